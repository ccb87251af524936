"""What a caller asks about one text, checked and put in one form."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Number
from typing import Any

from .gold import gold_record, gold_terms
from .records import Record, brief, check_length, check_span, stated_span
from .segments import place_segments
from .words import PhraseFinder, Span

REQUEST_KEYS = ("terms", "categories", "segments")


@dataclass
class Request:
    """One text and what is wanted of it."""

    text: str
    spans: list[Span] | None = None
    """The terms to judge, in text order. None asks the model to find them."""
    not_mentioned: list[str] = field(default_factory=list)
    """What was asked for and does not occur."""
    gold: Record | None = None
    """The labels, when the model is to learn from the text."""
    syntax: Any = None
    """The caller's own parse of the text, for a model that uses one."""
    attention: bool = False
    """Whether each aspect is to show its attention over the words."""
    categories: list[str] | None = None
    """The categories to report. None asks for all that the model knows."""
    descriptions: dict[str, str] = field(default_factory=dict)
    """What the caller says some of them mean."""
    segments: list[Span] | None = None
    """The caller's own segments."""
    threshold: float | None = None
    """The least `detection_score` to report, in place of the model's own."""


def asked_of(item: Any) -> dict[str, Any]:
    """The requests that an input carries itself."""
    keys = REQUEST_KEYS if isinstance(item, Mapping) else ()
    if keys and isinstance(item.get("categories"), str):
        raise ValueError(
            f"The input's `categories`, {brief(item['categories'])}, are no list. If that is only a column of your "
            "table, pass the texts alone."
        )
    return {key: item[key] for key in keys if not is_missing(item.get(key))}


def read_request(
    item: Any,
    terms: Any = None,
    categories: Any = None,
    segments: Any = None,
    attention: bool = False,
    threshold: float | None = None,
) -> Request:
    """The request for a text or a `{"text": ...}` mapping."""
    fields = item if isinstance(item, Mapping) else {"text": item}
    if "text" not in fields:
        raise ValueError(f"There is no key 'text' among {brief(list(fields))}. Put the review under that key.")
    request = Request(as_text(fields["text"]), syntax=fields.get("syntax"), attention=attention, threshold=threshold)
    if terms is not None:
        request.spans, request.not_mentioned = _locate(request.text, as_terms(terms))
    if categories is not None:
        described = _described(as_terms(categories))
        request.categories = list(described)
        request.descriptions = {name: words for name, words in described.items() if words}
    if segments is not None:
        request.segments = place_segments(request.text, as_terms(segments))
    return request


def gold_request(record: Mapping[str, Any]) -> Request:
    """The request that teaches a model a labelled record."""
    gold = gold_record(record)
    return Request(gold["text"], list(gold_terms(gold)), gold=gold, syntax=gold.get("syntax"))


def as_text(value: Any) -> str:
    """A cell as text: a missing value is empty, and a number is its digits."""
    if isinstance(value, str):
        check_length(value)
        return str(value)
    if is_missing(value):
        return ""
    if isinstance(value, Number):
        return str(value)
    raise TypeError(f"Expected a text, not the {type(value).__name__} {brief(value)}. Convert it to a string first.")


def as_terms(terms: Any) -> list[Any]:
    """`terms` as a list; a lone term stands for a list of one."""
    return list(terms) if isinstance(terms, Iterable) and not isinstance(terms, str | Mapping) else [terms]


def _described(items: list[Any]) -> dict[str, str | None]:
    described: dict[str, str | None] = {}
    for item in items:
        for name, words in [(item, None)] if isinstance(item, str) or not isinstance(item, Mapping) else item.items():
            if not (isinstance(name, str) and name.strip() and (words is None or isinstance(words, str))):
                raise ValueError(
                    f"{brief(item)} is no category. Give its name, or a mapping from that to a description."
                )
            described[name.strip()] = words and words.strip()
    return described


def is_missing(value: Any) -> bool:
    """Whether a value is None, NaN, or one of pandas' own marks for a gap."""
    pandas = type(value).__name__ in ("NAType", "NaTType")  # known without importing it
    return value is None or pandas or (isinstance(value, Number) and value != value)


def _locate(text: str, terms: list[Any]) -> tuple[list[Span], list[str]]:
    spans: set[Span] = set()
    absent: dict[str, None] = {}
    finder = None
    for term in terms:
        if isinstance(term, Mapping):
            check_span(text, term.get("start"), term.get("end"))
            spans.add(stated_span(text, term, "term"))
        elif isinstance(term, str) and term.strip():
            finder = finder or PhraseFinder(text)
            spans.update(found := finder.find(term))
            if not found:
                absent[str(term)] = None
        else:
            raise ValueError(f"{brief(term)} is no term. Give words, or offsets as {{'start': 4, 'end': 11}}.")
    return sorted(spans), list(absent)
