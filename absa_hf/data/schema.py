"""The record as an Arrow schema."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa
from datasets import Dataset, Features, List, Value

from ..core.records import RECORD_KEYS, SENTIMENTS, Record, sentiment_labels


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
    """Gold records as a dataset. Their other keys become columns too."""
    scored = {
        label for record in records for item in (record, *record["aspects"]) for label in item.get("scores") or ()
    }
    labels = scored | set(sentiment_labels(records))
    # Sets with some of the usual labels share one schema, so that they can be concatenated.
    schema = features(SENTIMENTS if labels <= set(SENTIMENTS) else sorted(labels)).arrow_schema
    table = pa.Table.from_pylist(list(records), schema)
    for name in dict.fromkeys(key for record in records for key in record if key not in RECORD_KEYS):
        table = table.append_column(name, _column([record.get(name) for record in records]))
    return Dataset(table.replace_schema_metadata())


def _column(values: list[Any]) -> pa.Array:
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError):  # no one type holds them all, as with the ids 7 and "7a"
        return pa.array([value if value is None or isinstance(value, str) else json.dumps(value) for value in values])
