"""Scores of predictions against gold records."""

from pathlib import Path


def metric_path(name: str = "aspects") -> str:
    """Return the folder of a metric module, for `evaluate.load`. `aspects` gives every score of `score`."""
    if name != "aspects":
        raise ValueError(f"There is no metric {name!r}. Use 'aspects', which gives every score that the records allow.")
    return str(Path(__file__).with_name(name))
