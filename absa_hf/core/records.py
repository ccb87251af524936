"""The record: one shape for training data, gold labels and predictions. `docs/records.md` describes it."""

import math
import reprlib
from bisect import bisect
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

from .words import PhraseFinder, Span, fold, has_words

Record = dict[str, Any]

MAX_TEXT_LENGTH = 2_000_000
SENTIMENTS = ("negative", "neutral", "positive")
CONFLICT = "conflict"
ANNOTATIONS = ("terms", "opinions", "categories")

RECORD_KEYS = ("text", "aspects", "not_mentioned", "complete", "sentiment", "score", "scores", "rating", "segments")
_PREDICTED_KEYS = ("term", "start", "end", "category", "sentiment", "score", "scores", "opinions", "context")
ASPECT_KEYS = (*_PREDICTED_KEYS, "detection_score", "rating", "influence", "attention")

NO_VERDICT = dict.fromkeys(["sentiment", "score", "scores", "rating"])
"""The keys of a verdict on a whole text."""

_TYPES: dict[str, tuple[type | tuple[type, ...], str]] = {
    **dict.fromkeys(["text", "term", "category", "sentiment"], (str, "a string")),
    **dict.fromkeys(["start", "end"], (Integral, "a whole number")),
    **dict.fromkeys(["score", "detection_score", "rating", "influence"], (Real, "a number")),
    **dict.fromkeys(
        ["aspects", "opinions", "attention", "not_mentioned", "complete", "segments"], ((list, tuple), "a list")
    ),
    **dict.fromkeys(["scores", "context"], (Mapping, "an object")),
}

_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 70
brief = _brief.repr
"""`repr`, shortened for an error message."""


def prediction(text: str, aspects: list[Record], not_mentioned: list[str], complete: list[str]) -> Record:
    """A predicted record."""
    return {"text": text, "aspects": aspects, "not_mentioned": not_mentioned, "complete": complete}


def predicted_aspect(**known: Any) -> Record:
    """An aspect with every promised key, null or empty where the model has nothing to say."""
    return {**dict.fromkeys(_PREDICTED_KEYS), "opinions": [], **known}


def verdict(labels: Sequence[str], scores: Sequence[float]) -> Record:
    """The likeliest `sentiment`, its `score` and all the `scores`, given the probability of each label."""
    best = max(scores)
    return {"sentiment": labels[scores.index(best)], "score": best, "scores": dict(zip(labels, scores, strict=True))}


def settled(aspects: Iterable[Record]) -> str | None:
    """The one sentiment of the entries for a term or a category. With `conflict` or two there is none."""
    sentiments = {aspect.get("sentiment") for aspect in aspects} - {None}
    return sentiments.pop() if len(sentiments) == 1 and CONFLICT not in sentiments else None


def usual_label(label: str | None) -> str | None:
    """A sentiment without blanks around it and, if it is one of the usual ones, in lower case."""
    label = (label or "").strip()
    usual = fold(label).rstrip(".")
    return usual if usual in (*SENTIMENTS, CONFLICT) else label or None


def check_length(text: str) -> None:
    """Refuse a text beyond the stated limit."""
    if len(text) > MAX_TEXT_LENGTH:
        raise ValueError(
            f"The text has {len(text):,} characters, and the limit is {MAX_TEXT_LENGTH:,}. Split it into its reviews."
        )


def check_span(text: str, start: Any, end: Any) -> Span:
    """The offsets as plain integers, if they hold a piece of `text`."""
    if isinstance(start, Integral) and isinstance(end, Integral):
        start, end = int(start), int(end)
        if 0 <= start < end <= len(text) and has_words(text[start:end]):
            return start, end
    raise ValueError(
        f"The offsets {start!r}:{end!r} hold no words of {brief(text)}, which has {len(text)} characters. "
        "Give `start` and `end` as whole numbers that count characters from 0, with the end exclusive."
    )


def span_of(item: Mapping[str, Any]) -> Span | None:
    """The offsets of an aspect or an opinion, if it has a place in the text."""
    return None if item.get("start") is None else (item["start"], item["end"])


def is_masked(aspect: Mapping[str, Any]) -> bool:
    """Whether the aspect names a term that could not be placed in the text."""
    return aspect.get("term") is not None and aspect.get("start") is None


def is_placed(aspect: Mapping[str, Any]) -> bool:
    """Whether the aspect's term, if any, and all its opinions have offsets."""
    return not is_masked(aspect) and all(map(span_of, aspect["opinions"]))


def gold_record(given: Mapping[str, Any]) -> Record:
    """A checked copy of a labelled record, with its lists present and the missing offsets filled in."""
    _check_fields(given, "record")
    text = given.get("text")
    if text is None:
        filled = [key for key, value in given.items() if value is not None]
        raise ValueError(f"The record has no `text`, only {brief(filled)}. Put the review under the key `text`.")
    check_length(text)
    for name in given.get("complete") or []:
        if name not in ANNOTATIONS:
            raise ValueError(f"`complete` holds {brief(name)}. Use any of {list(ANNOTATIONS)}.")
    if not all(isinstance(segment, Mapping) for segment in given.get("segments") or []):
        raise ValueError(f"`segments` is {brief(given['segments'])}. Give objects with `text`, `start` and `end`.")
    for name in given.get("not_mentioned") or []:
        if not isinstance(name, str):
            raise ValueError(f"`not_mentioned` holds {brief(name)}. Give a list of names.")

    aspects = [_gold_aspect(text, aspect) for aspect in given.get("aspects") or []]
    if not all(map(is_placed, aspects)):
        finder = PhraseFinder(text)
        for aspect in aspects:
            _place(aspect, text, finder)
    return {
        **given,
        **({"sentiment": usual_label(given["sentiment"])} if "sentiment" in given else {}),
        "aspects": aspects,
        "not_mentioned": list(given.get("not_mentioned") or []),
        "complete": list(given.get("complete") or []),
    }


def gold_terms(record: Record) -> dict[Span, Record]:
    """A gold record's placed terms in text order, each with one `sentiment` (or None) and its `opinions`.

    A term with `conflict` or with two polarities has no sentiment. An opinion that has no place is None.
    """
    entries: dict[Span, list[Record]] = {}
    for aspect in record["aspects"]:
        if span := span_of(aspect):
            entries.setdefault(span, []).append(aspect)
    terms = {}
    for span, aspects in sorted(entries.items()):
        terms[span] = {
            "sentiment": settled(aspects),
            "opinions": {span_of(opinion) for aspect in aspects for opinion in aspect["opinions"]},
        }
    return terms


def masked_spans(record: Record) -> list[Span]:
    """Where the masked terms of a gold record may stand: each occurrence or, if one has none, the whole text.

    The spans are in order and do not overlap.
    """
    terms = {aspect["term"] for aspect in record["aspects"] if is_masked(aspect)}
    if not terms:
        return []
    finder = PhraseFinder(record["text"])
    spans: list[Span] = []
    for start, end in sorted(span for term in terms for span in finder.find(term) or [(0, len(record["text"]))]):
        if spans and start < spans[-1][1]:
            start, end = spans[-1][0], max(end, spans.pop()[1])
        spans.append((start, end))
    return spans


def _check_fields(item: Any, kind: str, keys: tuple[str, ...] = RECORD_KEYS) -> None:
    if not isinstance(item, Mapping):
        raise ValueError(f"Each {kind} must be an object with keys such as `{keys[0]}`, not {brief(item)}.")
    for key, value in item.items():
        if key not in keys and kind != "record":  # a record's other keys are the user's own columns
            raise ValueError(f"An {kind} has the unknown key {brief(key)}. Use any of {', '.join(keys)}.")
        if key in keys and value is not None and not isinstance(value, _TYPES[key][0]):
            raise ValueError(f"`{key}` must be {_TYPES[key][1]}, not {brief(value)}.")
        if key == "rating" and value is not None and not math.isfinite(value):
            raise ValueError(f"`rating` is {value}. Give a number, or null.")
    scores = (item.get("scores") or {}).values() if "scores" in keys else ()
    if not all(score is None or isinstance(score, Real) for score in scores):
        raise ValueError(f"`scores` must hold a number for each label, not {brief(item['scores'])}.")


def _gold_aspect(text: str, given: Any) -> Record:
    _check_fields(given, "aspect", ASPECT_KEYS)
    aspect = with_offsets(text, given, "term")
    aspect["sentiment"] = usual_label(aspect.get("sentiment"))
    aspect["opinions"] = []
    for opinion in given.get("opinions") or []:
        fields = {"text": opinion} if isinstance(opinion, str) else opinion
        _check_fields(fields, "opinion", ("text", "start", "end"))
        if (placed := with_offsets(text, fields, "text"))["text"]:
            aspect["opinions"].append(placed)
    return aspect


def with_offsets(text: str, item: Mapping[str, Any], key: str) -> Record:
    """A copy of an aspect or an opinion whose words, under `key`, agree with its offsets."""
    words = item.get(key)
    if item.get("start") is None and item.get("end") is None:
        return {**item, key: (words or "").strip() or None, "start": None, "end": None}
    start, end = check_span(text, item.get("start"), item.get("end"))
    held = text[start:end]
    if words is not None and words.strip().lower() != held.strip().lower():
        raise ValueError(
            f"The offsets {start}:{end} hold {brief(held)}, not {brief(words)}. Correct them, or leave them out."
        )
    start += len(held) - len(held.lstrip())
    return {**item, key: held.strip(), "start": start, "end": start + len(held.strip())}


def _gap(span: Span, others: list[Span]) -> int:
    """The characters between a span and the nearest of `others`, which are sorted; 0 if there are none."""
    after = bisect(others, span)
    return min((max(span[0] - end, start - span[1]) for start, end in others[max(after - 1, 0) : after + 1]), default=0)


def _place(aspect: Record, text: str, finder: PhraseFinder) -> None:
    """Give the term and its opinions the offsets that they lack, where one place is better than all others."""

    def places(item: Record, key: str) -> list[Span]:
        return [span] if (span := span_of(item)) else finder.find(item[key] or "")

    def settle(item: Record, key: str, partners: list[Span]) -> None:
        spans = places(item, key)
        partners = sorted(partners)
        gaps = [_gap(span, partners) for span in spans]
        if gaps and gaps.count(min(gaps)) == 1:
            start, end = spans[gaps.index(min(gaps))]
            item.update({key: text[start:end], "start": start, "end": end})

    settle(aspect, "term", [span for opinion in aspect["opinions"] for span in places(opinion, "text")])
    for opinion in aspect["opinions"]:
        settle(opinion, "text", places(aspect, "term"))
