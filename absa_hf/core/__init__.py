"""All that a checkpoint needs in order to run.

Saving a model copies these files beside its weights, so the folder is flat: its files import third-party packages and
`from .sibling import name`, and nothing else of `absa_hf`. Such a copy may define a class more than once, so they do
not use `isinstance` or `except` on classes of another file.
"""
