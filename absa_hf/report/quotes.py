"""Choosing the few passages that a report quotes as examples."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ..core.records import Offsets

MAX_QUOTES = 3
"""The most examples that are given of one topic and sentiment."""
# A passage of about one line makes the best example. Each character more or fewer costs 1/2000 of a probability, so
# length decides only between passages of which the model is about equally confident.
_IDEAL_LENGTH = 90
_CHARACTERS_PER_MERIT = 2000
_MARGIN = 140  # The most characters that are quoted on each side of a term.


class Quote(NamedTuple):
    """A passage of a review, split around the `term` that is highlighted. Without a term, it is all in `after`."""

    merit: float
    """The model's confidence, less a penalty for a passage that is very short or long."""
    review: int
    """The review's number, counted from 1."""
    before: str
    term: str
    after: str

    @property
    def words(self) -> tuple[str, str, str]:
        """The three parts of the passage."""
        return self.before, self.term, self.after


def offer_quote(
    best: list[Quote],
    review: int,
    text: str,
    confidence: float,
    passage: Offsets | None,
    aspect: Mapping[str, Any] | None = None,
) -> None:
    """Add a passage to the `best` quotes so far, in place, if it is among the best and is not there already.

    Args:
        passage: The part of the text to quote, or None for all of it.
        aspect: If it has a term with offsets, the quote highlights it.
    """
    start, end = (passage["start"], passage["end"]) if passage else (0, len(text))
    merit = confidence - abs(end - start - _IDEAL_LENGTH) / _CHARACTERS_PER_MERIT
    if len(best) == MAX_QUOTES and merit <= best[-1].merit:
        return
    if aspect is None or aspect.get("start") is None:
        words = _excerpt(text, start, end, term_start=start, term_end=start)
    else:
        words = _excerpt(text, start, end, aspect["start"], aspect["end"])
    if all(quote.words != words for quote in best):
        best.append(Quote(merit, review, *words))
        best.sort(key=lambda quote: -quote.merit)
        del best[MAX_QUOTES:]


def _excerpt(text: str, start: int, end: int, term_start: int, term_end: int) -> tuple[str, str, str]:
    """Return the words before a term, the term, and the words after it, with an ellipsis where the passage is cut."""
    margin_after = 2 * _MARGIN if term_start == term_end else _MARGIN  # With no term, both margins follow the start.
    left = max(start, term_start - _MARGIN)
    right = min(end, term_end + margin_after)
    before, after = text[left:term_start], text[term_end:right]
    if left > start:
        before = "…" + before
    if right < end:
        after += "…"
    return before, text[term_start:term_end], after
