"""Gold records: checking the labels that a user gives, and finding the offsets that they leave out."""

import math
from bisect import bisect
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple, cast

from .records import (
    CONFLICT,
    RECORD_KEYS,
    Aspect,
    Opinion,
    Record,
    RecordLike,
    brief,
    check_length,
    normalize_label,
    span_of,
    stated_span,
)
from .words import PhraseFinder, Span

ANNOTATIONS = ("terms", "opinions", "categories")
"""What a record can be `complete` for."""

_ASPECT_KEYS = (
    *("term", "start", "end", "category", "sentiment", "score", "scores", "opinions", "context"),
    *("detection_score", "rating", "influence", "attention"),
)
_OPINION_KEYS = ("text", "start", "end")
_LIST_KEYS = ("aspects", "opinions", "attention", "not_mentioned", "complete", "segments")
_EXPECTED_TYPES: dict[str, tuple[type | tuple[type, ...], str]] = {
    **dict.fromkeys(["text", "term", "category", "sentiment"], (str, "a string")),
    **dict.fromkeys(["start", "end"], (Integral, "a whole number")),
    **dict.fromkeys(["score", "detection_score", "rating", "influence"], (Real, "a number")),
    **dict.fromkeys(_LIST_KEYS, ((list, tuple), "a list")),
    **dict.fromkeys(["scores", "context"], (Mapping, "an object")),
}


class GoldTerm(NamedTuple):
    """The labels of one term, merged from all the aspects that have its offsets."""

    sentiment: str | None
    """None if the term is a `conflict` or has two polarities."""
    opinions: set[Span | None]
    """None stands for an opinion that has no place in the text."""


def gold_record(given: RecordLike) -> Record:
    """Return a checked copy of a labelled record, with its lists present and the missing offsets filled in."""
    _check_record(given)
    text = given["text"]
    aspects = [_gold_aspect(text, aspect) for aspect in given.get("aspects") or []]
    if not all(map(is_placed, aspects)):
        finder = PhraseFinder(text)
        for aspect in aspects:
            _fill_in_offsets(aspect, text, finder)

    record = cast(Record, dict(given))
    if "sentiment" in given:
        record["sentiment"] = normalize_label(given["sentiment"])
    record["aspects"] = aspects
    record["not_mentioned"] = list(given.get("not_mentioned") or [])
    record["complete"] = list(given.get("complete") or [])
    return record


def gold_terms(record: Record) -> dict[Span, GoldTerm]:
    """Return the terms of a gold record that have offsets, in text order."""
    aspects_at: dict[Span, list[Aspect]] = {}
    for aspect in record["aspects"]:
        if span := span_of(aspect):
            aspects_at.setdefault(span, []).append(aspect)
    terms = {}
    for span, aspects in sorted(aspects_at.items()):
        opinions = {span_of(opinion) for aspect in aspects for opinion in aspect["opinions"]}
        terms[span] = GoldTerm(agreed_sentiment(aspects), opinions)
    return terms


def agreed_sentiment(aspects: Iterable[Aspect]) -> str | None:
    """Return the sentiment that all aspects of a term or a category share, or None if they conflict."""
    sentiments = {aspect.get("sentiment") for aspect in aspects} - {None}
    return sentiments.pop() if len(sentiments) == 1 and CONFLICT not in sentiments else None


def is_masked(aspect: Aspect) -> bool:
    """Return whether the aspect names a term that could not be placed in the text."""
    return aspect.get("term") is not None and aspect.get("start") is None


def is_placed(aspect: Aspect) -> bool:
    """Return whether the aspect's term, if it has one, and all its opinions have offsets."""
    return not is_masked(aspect) and all(map(span_of, aspect["opinions"]))


def masked_spans(record: Record) -> list[Span]:
    """Return where the masked terms of a gold record may stand, as sorted spans that do not overlap.

    A term may stand at any of its occurrences. One that does not occur may stand anywhere in the text.
    """
    terms = {aspect["term"] or "" for aspect in record["aspects"] if is_masked(aspect)}
    if not terms:
        return []
    finder, whole_text = PhraseFinder(record["text"]), (0, len(record["text"]))
    merged: list[Span] = []
    for start, end in sorted(span for term in terms for span in finder.find(term) or [whole_text]):
        if merged and start < merged[-1][1]:
            start, previous_end = merged.pop()
            end = max(end, previous_end)
        merged.append((start, end))
    return merged


def _check_record(given: RecordLike) -> None:
    _check_fields(given, "record", RECORD_KEYS)
    if given.get("text") is None:
        filled = [key for key, value in given.items() if value is not None]
        raise ValueError(f"The record has no `text`, only {brief(filled)}. Put the review under the key `text`.")
    check_length(given["text"])
    _check_lists(given)


def _check_lists(given: RecordLike) -> None:
    for name in given.get("complete") or []:
        if name not in ANNOTATIONS:
            raise ValueError(f"`complete` holds {brief(name)}. Use any of {list(ANNOTATIONS)}.")
    if not all(isinstance(segment, Mapping) for segment in given.get("segments") or []):
        raise ValueError(f"`segments` is {brief(given['segments'])}. Give objects with `text`, `start` and `end`.")
    for name in given.get("not_mentioned") or []:
        if not isinstance(name, str):
            raise ValueError(f"`not_mentioned` holds {brief(name)}. Give a list of names.")


def _check_fields(item: object, kind: str, keys: tuple[str, ...]) -> None:
    """Check the keys and the types of a `record`, an `aspect` or an `opinion`."""
    if not isinstance(item, Mapping):
        raise ValueError(f"Each {kind} must be an object with keys such as `{keys[0]}`, not {brief(item)}.")
    for key, value in item.items():
        if key not in keys:
            if kind != "record":  # a record's other keys are the user's own columns
                raise ValueError(f"An {kind} has the unknown key {brief(key)}. Use any of {', '.join(keys)}.")
        elif value is not None:
            _check_value(key, value)


def _check_value(key: str, value: Any) -> None:
    expected, description = _EXPECTED_TYPES[key]
    has_expected_type = isinstance(value, expected)
    if not has_expected_type:
        raise ValueError(f"`{key}` must be {description}, not {brief(value)}.")
    if key == "rating" and not math.isfinite(value):
        raise ValueError(f"`rating` is {value}. Give a number, or null.")
    if key == "scores" and not all(score is None or isinstance(score, Real) for score in value.values()):
        raise ValueError(f"`scores` must hold a number for each label, not {brief(value)}.")


def _gold_aspect(text: str, given: Mapping[str, Any]) -> Aspect:
    _check_fields(given, "aspect", _ASPECT_KEYS)
    aspect = cast(Aspect, _with_offsets(text, given, "term"))
    aspect["sentiment"] = normalize_label(aspect.get("sentiment"))
    aspect["opinions"] = []
    for opinion in given.get("opinions") or []:
        fields = {"text": opinion} if isinstance(opinion, str) else opinion
        _check_fields(fields, "opinion", _OPINION_KEYS)
        checked = cast(Opinion, _with_offsets(text, fields, "text"))
        if checked["text"]:
            aspect["opinions"].append(checked)
    return aspect


def _with_offsets(text: str, item: Mapping[str, Any], words_key: str) -> dict[str, Any]:
    """Copy an aspect or an opinion, with its words and both offsets present, if only as None."""
    if item.get("start") is None and item.get("end") is None:
        words = (item.get(words_key) or "").strip()
        return {**item, words_key: words or None, "start": None, "end": None}
    start, end = stated_span(text, item, words_key)
    return {**item, words_key: text[start:end], "start": start, "end": end}


def _fill_in_offsets(aspect: Aspect, text: str, finder: PhraseFinder) -> None:
    """Place the term at its occurrence nearest an opinion, and each opinion at its occurrence nearest the term."""

    def candidates(item: Aspect | Opinion, words: str | None) -> list[Span]:
        span = span_of(item)
        return [span] if span else finder.find(words or "")

    opinion_spans = [span for opinion in aspect["opinions"] for span in candidates(opinion, opinion["text"])]
    if span := _nearest(candidates(aspect, aspect["term"]), opinion_spans):
        aspect.update({"term": text[span[0] : span[1]], "start": span[0], "end": span[1]})
    term_spans = candidates(aspect, aspect["term"])
    for opinion in aspect["opinions"]:
        if span := _nearest(candidates(opinion, opinion["text"]), term_spans):
            opinion.update({"text": text[span[0] : span[1]], "start": span[0], "end": span[1]})


def _nearest(candidates: list[Span], partners: list[Span]) -> Span | None:
    """Return the candidate that is nearest to any of the `partners`, or None if no single one is."""
    partners = sorted(partners)
    gaps = [_gap(span, partners) for span in candidates]
    if not gaps or gaps.count(min(gaps)) > 1:
        return None
    return candidates[gaps.index(min(gaps))]


def _gap(span: Span, sorted_spans: list[Span]) -> int:
    """Count the characters between a span and the nearest of `sorted_spans`, or return 0 if there are none."""
    index = bisect(sorted_spans, span)
    neighbours = sorted_spans[max(index - 1, 0) : index + 1]
    return min((max(span[0] - end, start - span[1]) for start, end in neighbours), default=0)
