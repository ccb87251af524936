"""Star ratings: the scale that they are on, and the sentiment that they stand for."""

import math
from bisect import bisect_right
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Self, cast

from .records import SENTIMENTS, Record, Verdict
from .words import fold

_NEUTRAL_POLARITY = 0.2 + 1e-9
"""With a scale's ends at -1 and 1, its middle fifth is neutral. The margin keeps the two bounds inside it."""


@dataclass(frozen=True)
class StarRule:
    """Turns stars into sentiments. For example, `StarRule([1, 5], [4], ["negative", "positive"])`.

    Args:
        scale: The lowest and the highest rating.
        cutoffs: The lowest rating of each label but the first.
        labels: The sentiments, from the worst to the best.
    """

    scale: Sequence[float]
    cutoffs: Sequence[float]
    labels: Sequence[str]

    @classmethod
    def with_neutral(cls, scale: Sequence[float]) -> Self:
        """Return the usual rule: the lowest two fifths of a scale are negative, and the highest two positive."""
        return cls(scale, _neutral_range(scale), SENTIMENTS)

    @classmethod
    def without_neutral(cls, scale: Sequence[float]) -> Self:
        """Return the usual rule for two labels, by which the middle of the scale is negative too."""
        _, lowest_positive = whole_star_cutoffs(scale)
        return cls(scale, [lowest_positive], ("negative", "positive"))

    def sentiment(self, rating: float) -> str:
        """Return the sentiment of a rating."""
        check_rating(rating, self.scale)
        return self.labels[bisect_right(self.cutoffs, rating)]

    def apply(self, record: Record, categories: Collection[str] = ()) -> Record:
        """Return a gold record in which the review, and each aspect of these categories, has its stars' sentiment.

        A sentiment that the record states is kept.
        """
        names = {fold(name) for name in categories}
        labelled = self._with_sentiment(record)
        labelled["aspects"] = [
            self._with_sentiment(aspect) if fold(aspect.get("category") or "") in names else aspect
            for aspect in record["aspects"]
        ]
        return labelled

    def _with_sentiment[Item: Verdict](self, item: Item) -> Item:
        labelled = item.copy()
        if has_only_stars(item):
            labelled["sentiment"] = self.sentiment(cast(float, item["rating"]))
        return labelled


def has_only_stars(item: Verdict) -> bool:
    """Return whether a review or an aspect has a rating and no sentiment."""
    return item.get("rating") is not None and item.get("sentiment") is None


def star_scale(ratings: Iterable[float]) -> list[float]:
    """Return the lowest and the highest rating of the scale that these ratings are on.

    A sample need not reach the ends of its scale. So ratings of 2 to 4 are taken to be out of five, and ratings of 3 to
    9 out of ten. Ratings of 0 to 4, or of 1 to 3, are taken as they are.
    """
    values = set(ratings)
    lowest, highest = min(values), max(values)
    if lowest == highest:
        raise ValueError(f"Every rating is {lowest:g}. A model needs examples of at least two.")
    if 4 < highest <= 5 or (highest == 4 and lowest >= 1):
        highest = 5
    elif 7 < highest <= 10:
        highest = 10
    if highest >= 5:
        lowest = min(lowest, 1)
    return [float(lowest), float(highest)]


def sample_star_scale(ratings: Collection[float]) -> list[float]:
    """Return the scale of a test set, which may be too small to show it. It is five stars if all the ratings fit."""
    return [1.0, 5.0] if min(ratings) >= 1 and max(ratings) <= 5 else star_scale(ratings)


def check_rating(rating: float, scale: Sequence[float]) -> None:
    """Refuse a rating that is not on the scale."""
    lowest, highest = scale
    if not lowest <= rating <= highest:
        raise ValueError(
            f"The rating {rating:g} is not on the model's scale of {lowest:g} to {highest:g}. "
            "Convert it, or leave it empty."
        )


def whole_star_cutoffs(scale: Sequence[float]) -> tuple[float, float]:
    """Return the lowest whole rating that is neutral and the lowest that is positive: 3 and 4 for five stars."""
    neutral_start, neutral_end = _neutral_range(scale)
    return float(math.ceil(neutral_start)), float(math.floor(neutral_end) + 1)


def scale_assumptions(scale: Sequence[float], records: Iterable[Record]) -> list[str]:
    """Return the sentence that tells the user which scale a model takes the records' stars to be on, if any."""
    if all(record.get("rating") is None for record in records):
        return []
    lowest, highest = scale
    return [f"Stars run from {lowest:g} to {highest:g}. If they do not, pass --set star_scale=[LOW,HIGH]."]


def _neutral_range(scale: Sequence[float]) -> tuple[float, float]:
    lowest, highest = scale
    middle, half_width = (lowest + highest) / 2, (highest - lowest) / 2
    return middle - _NEUTRAL_POLARITY * half_width, middle + _NEUTRAL_POLARITY * half_width
