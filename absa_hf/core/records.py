"""The record: one shape for training data, gold labels and predictions. `docs/records.md` describes it."""

import reprlib
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, Required, TypedDict

from .words import Span, fold, has_words

MAX_TEXT_LENGTH = 2_000_000
SENTIMENTS = ("negative", "neutral", "positive")
CONFLICT = "conflict"
RECORD_KEYS = ("text", "aspects", "not_mentioned", "complete", "sentiment", "score", "scores", "rating", "segments")


class Offsets(TypedDict):
    """A place in a text, counted in code points from 0, with the end exclusive."""

    start: int
    end: int


class Opinion(TypedDict):
    """The words that carry an aspect's sentiment. In a gold record, words that could not be placed have no offsets."""

    text: str
    start: int | None
    end: int | None


class WordAttention(Offsets):
    """The attention on one word, with a weight for each hop."""

    text: str
    weights: list[float]


class Verdict(TypedDict, total=False):
    """The sentiment of an aspect or of a whole text, with the probability of that label and of every label."""

    sentiment: str | None
    score: float | None
    scores: dict[str, float] | None
    rating: float | None


class Aspect(Verdict, total=False):
    """A term or a category that a text talks about. A predicted one has at least the keys of `predicted_aspect`."""

    term: str | None
    start: int | None
    end: int | None
    category: str | None
    opinions: list[Opinion]
    context: Offsets
    detection_score: float
    influence: float
    attention: list[WordAttention]


class Segment(Offsets, total=False):
    """A sentence or a clause with a sentiment of its own."""

    text: str
    sentiment: str | None
    polarity: float
    attention: float
    gated_polarity: float


class Record(Verdict, total=False):
    """A text with its labels or predictions. A record that was read from a file also has the file's other columns."""

    text: Required[str]
    aspects: list[Aspect]
    not_mentioned: list[str]
    complete: list[str]
    segments: list[Segment]
    syntax: Mapping[str, Any]
    """A dependency parse of the text, which a training record may bring for a model that uses one."""


type RecordLike = Mapping[str, Any]
"""A record as a user gives it, before `gold_record` has checked it."""

type Row = dict[str, Any]
"""A row of a table, from each column's name to its cell."""

NO_VERDICT: Verdict = {"sentiment": None, "score": None, "scores": None, "rating": None}

_short_repr = reprlib.Repr(maxstring=70, maxother=70)


def brief(value: object) -> str:
    """Return `repr(value)`, shortened for an error message."""
    return _short_repr.repr(value)


def predicted_record(
    text: str, aspects: Iterable[Aspect] = (), not_mentioned: Iterable[str] = (), complete: Iterable[str] = ()
) -> Record:
    """Return a record with the four keys that every prediction has."""
    return {"text": text, "aspects": list(aspects), "not_mentioned": list(not_mentioned), "complete": list(complete)}


def predicted_aspect(
    labels: Sequence[str], probabilities: Sequence[float], context: Span, category: str | None = None
) -> Aspect:
    """Return an aspect with every promised key and the likeliest sentiment. The caller adds any term."""
    return {
        "term": None,
        "start": None,
        "end": None,
        "category": category,
        **verdict(labels, probabilities),
        "opinions": [],
        "context": {"start": context[0], "end": context[1]},
    }


def verdict(labels: Sequence[str], probabilities: Sequence[float]) -> Verdict:
    """Return the likeliest `sentiment`, its `score`, and the `scores` of all labels."""
    best = max(probabilities)
    scores = dict(zip(labels, probabilities, strict=True))
    return {"sentiment": labels[probabilities.index(best)], "score": best, "scores": scores}


def normalize_label(label: str | None) -> str | None:
    """Strip a sentiment of the blanks around it and, if it is one of the usual ones, put it in lower case."""
    label = (label or "").strip()
    folded = fold(label).rstrip(".")
    if folded in (*SENTIMENTS, CONFLICT):
        return folded
    return label or None


def span_of(item: Mapping[str, Any]) -> Span | None:
    """Return the offsets of an aspect or an opinion, or None if it has no place in the text."""
    return None if item.get("start") is None else (item["start"], item["end"])


def check_length(text: str) -> None:
    """Refuse a text beyond the stated limit."""
    if len(text) > MAX_TEXT_LENGTH:
        raise ValueError(
            f"The text has {len(text):,} characters, and the limit is {MAX_TEXT_LENGTH:,}. Split it into its reviews."
        )


def check_span(text: str, start: object, end: object) -> Span:
    """Return the offsets as plain integers, or refuse them if they hold no words of `text`."""
    if isinstance(start, Integral) and isinstance(end, Integral):
        start, end = int(start), int(end)
        if 0 <= start < end <= len(text) and has_words(text[start:end]):
            return start, end
    raise ValueError(
        f"The offsets {start!r}:{end!r} hold no words of {brief(text)}, which has {len(text)} characters. "
        "Give `start` and `end` as whole numbers that count characters from 0, with the end exclusive."
    )


def stated_span(text: str, item: Mapping[str, Any], words_key: str) -> Span:
    """Return the offsets that an aspect, an opinion or a segment states, less any blanks at their ends.

    If the item also states its words, under `words_key`, they have to be the words at those offsets.
    """
    start, end = check_span(text, item.get("start"), item.get("end"))
    found, words = text[start:end], item.get(words_key)
    if words is not None and words.strip().lower() != found.strip().lower():
        raise ValueError(
            f"The offsets {start}:{end} hold {brief(found)}, not {brief(words)}. Correct them, or leave them out."
        )
    return trim_span(text, start, end)


def trim_span(text: str, start: int, end: int) -> Span:
    """Move a span's offsets past the blanks at its two ends."""
    words = text[start:end]
    return end - len(words.lstrip()), start + len(words.rstrip())
