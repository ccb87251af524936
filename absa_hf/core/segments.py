"""Placing the segments that a caller supplies in their text."""

from collections.abc import Iterable, Mapping
from typing import Any

from .records import brief, stated_span
from .words import Span, has_words


def place_segments(text: str, segments: Iterable[str | Mapping[str, Any]]) -> list[Span]:
    """Return the offsets of a caller's segments. One that is given as words is looked for after the previous one."""
    spans, position = [], 0
    for segment in segments:
        if isinstance(segment, Mapping) and segment.get("start") is not None:
            span = stated_span(text, segment, "text")
        else:
            span = _find_segment(text, segment, position)
        spans.append(span)
        position = span[1]
    return spans


def _find_segment(text: str, segment: str | Mapping[str, Any], position: int) -> Span:
    words = segment.get("text") if isinstance(segment, Mapping) else segment
    if not (isinstance(words, str) and has_words(words)):
        raise ValueError(f"{brief(segment)} is no segment. Give words, or offsets as {{'start': 0, 'end': 12}}.")
    start = text.find(words.strip(), position)
    if start < 0:
        raise ValueError(
            f"The segment {brief(words)} does not occur from character {position} of {brief(text)}. "
            "Give the segments in order and exactly as they are written, or give their offsets."
        )
    return start, start + len(words.strip())
