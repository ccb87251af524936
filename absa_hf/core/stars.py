"""Star ratings as sentiment. The lowest two fifths of a scale are negative, and the highest two fifths positive."""

import math
from collections.abc import Iterable, Mapping, Sequence

_NEUTRAL = 0.2 + 1e-9  # of a polarity from -1 to 1


def star_scale(ratings: Iterable[float]) -> list[float]:
    """The ends of the scale that the ratings are on. A sample of a five- or ten-star scale need not reach them."""
    values = sorted(set(ratings))
    low, high = values[0], values[-1]
    high = 5 if 4 < high <= 5 or (high == 4 and low >= 1) else 10 if 7 < high <= 10 else high
    if low == values[-1]:
        raise ValueError(f"Every rating is {low:g}. A model needs examples of at least two.")
    return [float(min(low, 1) if high >= 5 else low), float(high)]


def stray_stars(counts: Mapping[float, int]) -> set[float]:
    """Of the values in a column of five or ten stars: those that stand for "not rated", and the few past its top."""
    total = sum(counts.values())
    for top, unrated in [(5, {0, -1}), (10, {-1})]:
        above = {value for value in counts if value > top}
        few = sum(counts[value] for value in above) <= max(total // 100, total >= 10)
        if few and any(top - 1 < value <= top for value in counts) and min(counts) >= -1:
            return above | (unrated & counts.keys())
    return set()


def star_polarity(rating: float, scale: Sequence[float]) -> float:
    """A rating's place on its scale, from -1 to 1."""
    low, high = scale
    if not low <= rating <= high:
        raise ValueError(
            f"The rating {rating:g} is not on the model's scale of {low:g} to {high:g}. Convert it, or leave it empty."
        )
    return 2 * (rating - low) / (high - low) - 1


def polarity_label(polarity: float, thresholds: Sequence[float] = (-_NEUTRAL, _NEUTRAL)) -> str:
    """Negative below the first threshold, positive above the second, and neutral from one to the other."""
    return "negative" if polarity < thresholds[0] else "positive" if polarity > thresholds[1] else "neutral"


def least_stars(scale: Sequence[float]) -> list[float]:
    """The least whole ratings that are neutral and that are positive."""
    middle, half = (scale[0] + scale[1]) / 2, (scale[1] - scale[0]) / 2
    return [float(math.ceil(middle - _NEUTRAL * half)), float(math.floor(middle + _NEUTRAL * half) + 1)]
