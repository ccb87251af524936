"""Polarity, MILNET's measure of sentiment, which runs from -1 to 1."""

from collections.abc import Sequence

from ...core.records import Segment
from ...core.stars import NEUTRAL_POLARITY


def star_polarity(rating: float, scale: Sequence[float]) -> float:
    """Return a rating's place on its scale, from -1 to 1."""
    lowest, highest = scale
    return 2 * (rating - lowest) / (highest - lowest) - 1


def polarity_label(polarity: float, thresholds: Sequence[float] = (-NEUTRAL_POLARITY, NEUTRAL_POLARITY)) -> str:
    """Return negative below the first threshold, positive above the second, and neutral from one to the other."""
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
