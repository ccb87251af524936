"""Shares and means with their intervals, and whether two shares differ by more than chance."""

import numpy as np
import pandas as pd

_Z_95 = 1.959964  # The normal quantile of a two-sided 95% interval.
_Z_99 = 2.575829  # A change has to be significant at 99%, because a report tests many topics at once.


def with_shares(counts: pd.DataFrame) -> pd.DataFrame:
    """Given a column of counts for each sentiment, add their total as `reviews`, and shares with Wilson intervals."""
    total = counts.sum(axis=1)
    correction = _Z_95**2 / total
    columns = {"reviews": total}
    for label in counts:
        share = counts[label] / total
        centre = (share + correction / 2) / (1 + correction)
        margin = _Z_95 * np.sqrt(share * (1 - share) / total + correction / (4 * total)) / (1 + correction)
        columns[label] = counts[label]
        columns[f"{label}_share"] = share
        columns[f"{label}_low"] = (centre - margin).clip(lower=0)
        columns[f"{label}_high"] = (centre + margin).clip(upper=1)
    return pd.DataFrame(columns)


def share_change(
    earlier_count: pd.Series, earlier_total: pd.Series, later_count: pd.Series, later_total: pd.Series
) -> np.ndarray:
    """Return `rising`, `falling` or `no clear change` for each row, by a z-test of two proportions."""
    difference = later_count / later_total - earlier_count / earlier_total
    pooled_share = (earlier_count + later_count) / (earlier_total + later_total)
    inverse_sizes = 1 / earlier_total + 1 / later_total
    standard_error = np.sqrt(pooled_share * (1 - pooled_share) * inverse_sizes)
    continuity_correction = inverse_sizes / 2
    is_significant = difference.abs() - continuity_correction > _Z_99 * standard_error
    direction = np.where(difference > 0, "rising", "falling")
    return np.where(is_significant, direction, "no clear change")


def sample_mean(sums: pd.DataFrame) -> pd.Series:
    """Return the mean of each row's sample, given its size `n` and the `sum` of its values."""
    return sums["sum"] / sums["n"]


def difference_margin(sums: pd.DataFrame, other_sums: pd.DataFrame) -> pd.Series:
    """Return half the width of the 95% interval of the difference between two samples' means.

    Each row describes a sample by its size `n`, the `sum` of its values and the sum of their `squares`.
    """
    return _Z_95 * np.sqrt(_sample_variance(sums) / sums["n"] + _sample_variance(other_sums) / other_sums["n"])


def _sample_variance(sums: pd.DataFrame) -> pd.Series:
    variance = (sums["squares"] - sums["sum"] ** 2 / sums["n"]) / (sums["n"] - 1)
    return variance.clip(lower=0)  # Rounding can take it just below zero.
