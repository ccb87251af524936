"""What the architectures share, and a checkpoint needs in order to run.

Saving a model copies the modules that it uses from here and from its own folder into the checkpoint, for users who load
it with `trust_remote_code=True`. `remote_code.py` states the rules that follow from that.
"""
