"""MILNET's opinion extraction."""

from collections.abc import Mapping
from typing import Any

from ..core.records import Record


def snippets(
    record: Mapping[str, Any], count: int | None = None, words: float | None = None
) -> dict[str, list[Record]]:
    """The most `positive` and the most `negative` of a prediction's segments, strongest first by gated polarity.

    Args:
        count: The most on each side. With neither this nor `words`, 3.
        words: The most words on both sides together or, below 1, their share of the review's words. A segment that
            does not fit is passed over.
    """
    if record.get("segments") is None:
        raise ValueError("The record has no `segments`. Give a prediction of MILNET.")
    if (count or 0) < 0 or (words or 0) < 0:
        raise ValueError(f"count={count} and words={words} leave no room. Give numbers of 0 or more.")
    count = 3 if count is None and words is None else count
    left = float("inf") if words is None else words * len(record["text"].split()) if words < 1 else words
    sides: dict[str, list[Record]] = {"positive": [], "negative": []}
    for segment in sorted(record["segments"], key=lambda segment: -abs(segment["gated_polarity"])):
        side, length = sides["positive" if segment["gated_polarity"] > 0 else "negative"], len(segment["text"].split())
        if segment["gated_polarity"] and length <= left and len(side) != count:
            side.append(segment)
            left -= length
    return sides
