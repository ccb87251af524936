"""Asking a model about what a gold record labels, without giving the labels away."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from .categories import category_names
from .gold import gold_terms
from .records import Record
from .words import fold


def gold_question(record: Record, supported_inputs: Collection[str]) -> dict[str, Any]:
    """Return the pipeline's input that asks about a gold record's terms or segments, whichever a model supports."""
    question: dict[str, Any] = {"text": record["text"], "syntax": record.get("syntax")}
    if "terms" in supported_inputs:
        question["terms"] = [{"start": start, "end": end} for start, end in gold_terms(record)]
    if "segments" in supported_inputs:
        question["segments"] = record.get("segments")
    return question


def labelled_categories(records: Sequence[Record]) -> Iterator[list[str]]:
    """Yield, for each gold record, the categories that it labels as either discussed or not discussed.

    A record that is `complete` for categories labels every category that any such record has.
    """
    all_categories = category_names(record for record in records if "categories" in record["complete"])
    for record in records:
        names = [*category_names([record]), *record["not_mentioned"]]
        if "categories" in record["complete"]:
            names += all_categories
        yield list({fold(name): name for name in names}.values())
