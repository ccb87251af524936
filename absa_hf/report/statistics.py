"""Shares with intervals, and whether two differ by more than chance."""

from typing import Any

import numpy as np
import pandas as pd

_Z = 1.959964  # for 95%
_CHANGE_Z = 2.575829  # for 99%, as a report tests many topics at once


def with_shares(counts: pd.DataFrame) -> pd.DataFrame:
    """From a column of counts for each sentiment: the `reviews`, and each one's count, share and Wilson interval."""
    total = counts.sum(axis=1)
    columns = {"reviews": total}
    for label in counts:
        share, widening = counts[label] / total, _Z**2 / total
        middle = (share + widening / 2) / (1 + widening)
        reach = _Z * np.sqrt(share * (1 - share) / total + widening / (4 * total)) / (1 + widening)
        columns |= {label: counts[label], f"{label}_share": share}
        columns |= {f"{label}_low": (middle - reach).clip(lower=0), f"{label}_high": (middle + reach).clip(upper=1)}
    return pd.DataFrame(columns)


def change(hits: Any, total: Any, later_hits: Any, later_total: Any) -> Any:
    """`rising`, `falling` or `no clear change`, by a test of two proportions with a correction for continuity."""
    pooled, scale = (hits + later_hits) / (total + later_total), 1 / total + 1 / later_total
    difference = later_hits / later_total - hits / total
    clear = difference.abs() - scale / 2 > _CHANGE_Z * np.sqrt(pooled * (1 - pooled) * scale)
    return np.where(clear, np.where(difference > 0, "rising", "falling"), "no clear change")


def difference_reach(variance: Any, count: Any, other_variance: Any, other_count: Any) -> Any:
    """Half the 95% interval of the difference between two means."""
    return _Z * np.sqrt(variance / count + other_variance / other_count)
