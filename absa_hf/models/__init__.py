"""A folder for each architecture. Each imports only `core`, and only `absa_hf/__init__.py` imports them."""
