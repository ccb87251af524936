"""What a caller asks about one text, checked and put in one form."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Number
from typing import Any, TypedDict, Unpack, cast

from .gold import gold_record, gold_terms
from .records import Record, RecordLike, brief, check_length, stated_span
from .segments import place_segments
from .words import PhraseFinder, Span

REQUEST_KEYS = ("terms", "categories", "segments")
"""What an input that is a mapping may ask for itself."""

type TextInput = str | Mapping[str, Any] | float | None
"""One input of the pipeline: a text, a mapping with the key `text`, or a table's cell that is a number or empty."""

type Phrase = str | Mapping[str, Any]
"""A term or a segment, as its words or as a mapping with `start` and `end`."""

type Category = str | Mapping[str, str | None]
"""The name of a category, or a mapping from names to descriptions."""


class RequestOptions(TypedDict, total=False):
    """What a caller may ask for besides the text. `AbsaPipeline.__call__` describes each option."""

    terms: Phrase | Iterable[Phrase] | None
    categories: Category | Iterable[Category] | None
    segments: Phrase | Iterable[Phrase] | None
    attention: bool
    threshold: float | None


@dataclass
class Request:
    """One text and what is wanted of it."""

    text: str
    spans: list[Span] | None = None
    """The terms to judge, in text order. None asks the model to find them."""
    not_mentioned: list[str] = field(default_factory=list)
    """The terms that were asked for and do not occur."""
    gold: Record | None = None
    """The labels, when the model is to learn from the text."""
    syntax: Any = None
    """The caller's parse of the text, for a model that uses one."""
    attention: bool = False
    """Whether each aspect is to show its attention over the words."""
    categories: list[str] | None = None
    """The categories to report. None asks for all that the model knows."""
    descriptions: dict[str, str] = field(default_factory=dict)
    """The descriptions that the caller gave of some of those categories."""
    segments: list[Span] | None = None
    """The segments that the caller gave."""
    threshold: float | None = None
    """The lowest `detection_score` to report. None stands for the model's threshold."""


def options_in_input(item: TextInput) -> RequestOptions:
    """Return the `terms`, `categories` and `segments` that an input asks for itself."""
    if not isinstance(item, Mapping):
        return {}
    if isinstance(item.get("categories"), str):
        raise ValueError(
            f"The input's `categories`, {brief(item['categories'])}, are no list. If that is only a column of your "
            "table, pass the texts alone."
        )
    return cast(RequestOptions, {key: item[key] for key in REQUEST_KEYS if not is_missing(item.get(key))})


def read_request(item: TextInput, **options: Unpack[RequestOptions]) -> Request:
    """Return the request for a text or a `{"text": ...}` mapping."""
    fields = item if isinstance(item, Mapping) else {"text": item}
    if "text" not in fields:
        raise ValueError(f"There is no key 'text' among {brief(list(fields))}. Put the review under that key.")
    request = Request(
        as_text(fields["text"]),
        syntax=fields.get("syntax"),
        attention=options.get("attention", False),
        threshold=options.get("threshold"),
    )
    if options.get("terms") is not None:
        request.spans, request.not_mentioned = _locate_terms(request.text, as_list(options["terms"]))
    if options.get("categories") is not None:
        descriptions = _category_descriptions(as_list(options["categories"]))
        request.categories = list(descriptions)
        request.descriptions = {name: description for name, description in descriptions.items() if description}
    if options.get("segments") is not None:
        request.segments = place_segments(request.text, as_list(options["segments"]))
    return request


def gold_request(record: RecordLike) -> Request:
    """Return the request that teaches a model a labelled record."""
    gold = gold_record(record)
    return Request(gold["text"], list(gold_terms(gold)), gold=gold, syntax=gold.get("syntax"))


def as_text(value: object) -> str:
    """Return a table's cell as text. A missing value is an empty text, and a number is its digits."""
    if isinstance(value, str):
        check_length(value)
        return str(value)
    if is_missing(value):
        return ""
    if isinstance(value, Number):
        return str(value)
    raise TypeError(f"Expected a text, not the {type(value).__name__} {brief(value)}. Convert it to a string first.")


def as_list(value: object) -> list[Any]:
    """Return the items of an option that takes one or many. A string or a mapping is a single item."""
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | Mapping) else [value]


def is_missing(value: object) -> bool:
    """Return whether a value is None, NaN, or pandas' `NA` or `NaT`."""
    is_pandas_gap = type(value).__name__ in ("NAType", "NaTType")  # by name, as importing pandas takes long
    is_nan = isinstance(value, Number) and value != value
    return value is None or is_pandas_gap or is_nan


def _category_descriptions(categories: list[Category]) -> dict[str, str | None]:
    """Return each category's description, or None, by its name."""
    descriptions: dict[str, str | None] = {}
    for category in categories:
        pairs = category.items() if isinstance(category, Mapping) else [(category, None)]
        for name, description in pairs:
            if not (isinstance(name, str) and name.strip() and isinstance(description, str | None)):
                raise ValueError(
                    f"{brief(category)} is no category. Give its name, or a mapping from that to a description."
                )
            descriptions[name.strip()] = description and description.strip()
    return descriptions


def _locate_terms(text: str, terms: list[Phrase]) -> tuple[list[Span], list[str]]:
    """Return the offsets of every occurrence of the terms, in text order, and the terms that do not occur."""
    spans: set[Span] = set()
    absent = []
    finder = None
    for term in terms:
        if isinstance(term, Mapping):
            spans.add(stated_span(text, term, "term"))
        elif isinstance(term, str) and term.strip():
            finder = finder or PhraseFinder(text)
            occurrences = finder.find(term)
            spans.update(occurrences)
            if not occurrences:
                absent.append(str(term))
        else:
            raise ValueError(f"{brief(term)} is no term. Give words, or offsets as {{'start': 4, 'end': 11}}.")
    return sorted(spans), list(dict.fromkeys(absent))
