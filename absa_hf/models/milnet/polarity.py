"""Polarity, MILNET's measure of sentiment, which runs from -1 to 1."""

from collections.abc import Sequence

from ...core.records import Segment
from ...core.stars import StarRule

_CLASS_RULE = StarRule.with_neutral(scale=(-1, 1))


def star_polarity(rating: float, scale: Sequence[float]) -> float:
    """Return a rating's place on its scale, from -1 to 1."""
    lowest, highest = scale
    return 2 * (rating - lowest) / (highest - lowest) - 1


def class_sentiment(polarity: float) -> str:
    """Return the sentiment of one of the model's classes, such as four stars, from its polarity."""
    return _CLASS_RULE.sentiment(min(max(polarity, -1), 1))


def polarity_label(polarity: float, thresholds: Sequence[float]) -> str:
    """Label a segment: negative below the first threshold, positive above the second, and neutral in between."""
    if polarity < thresholds[0]:
        return "negative"
    return "positive" if polarity > thresholds[1] else "neutral"


def gated_scores(segments: Sequence[Segment], gate: str) -> list[float]:
    """Return what the thresholds are compared with, for each of one review's segments. See `MilnetConfig.gate`."""
    if gate == "none":
        return [segment["polarity"] for segment in segments]
    if gate == "attention":
        return [segment["gated_polarity"] for segment in segments]
    highest_attention = max((segment["attention"] for segment in segments), default=1.0)
    return [segment["gated_polarity"] / highest_attention for segment in segments]
