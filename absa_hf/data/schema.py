"""The record as an Arrow schema."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa
from datasets import Dataset, Features, List, Value

from ..core.records import CONFLICT, RECORD_KEYS, SENTIMENTS, Record


def features(labels: Iterable[str] = SENTIMENTS) -> Features:
    """The schema of records whose `scores` have these labels.

    Pass it wherever records enter `datasets` or Arrow. An inferred schema loses the keys that the first row lacks, and
    fails on columns that begin with nulls.
    """
    text, number = Value("string"), Value("float64")
    offsets = {"start": Value("int64"), "end": Value("int64")}
    verdict = {"sentiment": text, "score": number, "scores": dict.fromkeys(labels, number), "rating": number}
    aspect = {
        "term": text,
        **offsets,
        "category": text,
        **verdict,
        "opinions": List({"text": text, **offsets}),
        "context": offsets,
        "detection_score": number,
        "influence": number,
        "attention": List({"text": text, **offsets, "weights": List(number)}),
    }
    segment = {"text": text, **offsets, "sentiment": text}
    segment |= dict.fromkeys(["polarity", "attention", "gated_polarity"], number)
    return Features(
        {
            "text": text,
            "aspects": List(aspect),
            "not_mentioned": List(text),
            "complete": List(text),
            **verdict,
            "segments": List(segment),
        }
    )


def to_dataset(records: Sequence[Record]) -> Dataset:
    """Records, gold or predicted, as a dataset with the schema of `features`. Their other keys become columns too."""
    items = [item for record in records for item in (record, *(record.get("aspects") or ()))]
    labels: set[Any] = {label for item in items for label in (item.get("sentiment"), *(item.get("scores") or ()))}
    labels -= {None, CONFLICT}
    # Sets with some of the usual labels share one schema, so that they can be concatenated.
    schema = features(SENTIMENTS if labels <= set(SENTIMENTS) else sorted(labels)).arrow_schema
    table = pa.Table.from_pylist(list(records), schema)
    for name in dict.fromkeys(key for record in records for key in record if key not in RECORD_KEYS):
        table = table.append_column(name, _column([record.get(name) for record in records]))
    return Dataset(table.replace_schema_metadata())


def _column(values: list[Any]) -> pa.Array:
    try:
        return pa.array(values)
    except pa.ArrowException, OverflowError:  # no one type holds them all, as with the ids 7 and "7a"
        return pa.array([value if value is None or isinstance(value, str) else _as_text(value) for value in values])


def _as_text(value: Any) -> str:
    return value.isoformat() if hasattr(value, "isoformat") else json.dumps(value, default=str)
