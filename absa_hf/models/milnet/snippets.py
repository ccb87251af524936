"""MILNET's opinion extraction: a review's most positive and most negative segments."""

import math

from ...core.records import RecordLike, Segment

_DEFAULT_COUNT = 3


def snippets(record: RecordLike, count: int | None = None, words: float | None = None) -> dict[str, list[Segment]]:
    """Return the most `positive` and the most `negative` segments of a prediction, strongest first by gated polarity.

    Args:
        count: The most segments on each side. If neither this nor `words` is given, it is 3.
        words: The most words on both sides together or, below 1, their share of the review's words. A segment that
            does not fit is passed over.
    """
    if record.get("segments") is None:
        raise ValueError("The record has no `segments`. Give a prediction of MILNET.")
    if (count or 0) < 0 or (words or 0) < 0:
        raise ValueError(f"count={count} and words={words} leave no room. Give numbers of 0 or more.")
    if count is None and words is None:
        count = _DEFAULT_COUNT
    words_left = _word_budget(record["text"], words)

    chosen: dict[str, list[Segment]] = {"positive": [], "negative": []}
    for segment in sorted(record["segments"], key=lambda segment: -abs(segment["gated_polarity"])):
        side = chosen["positive" if segment["gated_polarity"] > 0 else "negative"]
        length = len(segment["text"].split())
        if segment["gated_polarity"] != 0 and length <= words_left and len(side) != count:
            side.append(segment)
            words_left -= length
    return chosen


def _word_budget(text: str, words: float | None) -> float:
    if words is None:
        return math.inf
    return words * len(text.split()) if words < 1 else words
