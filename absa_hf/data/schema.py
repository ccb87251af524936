"""The record as an Arrow schema."""

import json
from collections.abc import Iterable, Sequence

import pyarrow as pa
from datasets import Dataset, Features, List, Value

from ..core.records import CONFLICT, RECORD_KEYS, SENTIMENTS, RecordLike


def features(labels: Iterable[str] = SENTIMENTS) -> Features:
    """Return the schema of records whose `scores` have these labels.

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


def to_dataset(records: Sequence[RecordLike]) -> Dataset:
    """Return gold or predicted records as a dataset with the schema of `features`. Other keys become columns too."""
    table = pa.Table.from_pylist(list(records), features(_score_labels(records)).arrow_schema)
    other_keys = dict.fromkeys(key for record in records for key in record if key not in RECORD_KEYS)
    for key in other_keys:
        table = table.append_column(key, _arrow_column([record.get(key) for record in records]))
    return Dataset(table.replace_schema_metadata())  # the metadata describes the table without its other columns


def _score_labels(records: Sequence[RecordLike]) -> Sequence[str]:
    """Return the labels that `scores` needs a field for.

    Records with only some of the usual sentiments get all three, so that such datasets can be concatenated.
    """
    labels = set()
    for record in records:
        for verdict in (record, *(record.get("aspects") or ())):
            labels.add(verdict.get("sentiment"))
            labels.update(verdict.get("scores") or ())
    names = [label for label in labels if label is not None and label != CONFLICT]
    return SENTIMENTS if set(names) <= set(SENTIMENTS) else sorted(names)


def _arrow_column(values: list[object]) -> pa.Array:
    """Return the values as an array. If no one type holds them all, as with the ids 7 and "7a", they become text."""
    try:
        return pa.array(values)
    except pa.ArrowException, OverflowError:
        return pa.array([_as_text(value) for value in values])


def _as_text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if hasattr(value, "isoformat"):  # a date or a time
        return value.isoformat()
    return json.dumps(value, default=str)
