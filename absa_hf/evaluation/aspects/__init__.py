"""A module of `evaluate`, which loads it from this folder."""
