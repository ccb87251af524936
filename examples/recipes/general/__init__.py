"""The parts of `train_general.py`, the recipe of the models that read feedback of any domain."""
