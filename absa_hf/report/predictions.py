"""Reading the predictions that a report is made from."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import cast

import pandas as pd

from ..batch.flat import flat_records
from ..core.records import RecordLike
from ..data.columns import passed_through
from ..data.files import FileFormatError, file_kind
from ..data.rows import is_dataframe, read_rows

type Table = pd.DataFrame | Iterable[RecordLike]
"""Rows in memory: a DataFrame, a dataset, or any iterable of mappings."""

type Predictions = str | PathLike[str] | RecordLike | Table
"""The path of a file that `absa-hf predict` wrote, a single record, or many."""

_FLAT_TABLE_COLUMNS = {"row", "text", "term", "category", "sentiment", "context"}
"""A table that has these columns is taken for the flat table that `absa-hf predict` writes."""


def read_predictions(source: Predictions, encoding: str | None = None) -> Iterator[RecordLike]:
    """Return a stream of the records in a source, which may hold them as such or as a flat table."""
    if isinstance(source, str | PathLike):
        source = Path(source)
    rows = _rows(source, encoding)
    first = next(rows, None)
    if first is None:
        raise FileFormatError(source, None, "It holds no predictions. Give the output of `absa-hf predict`.")
    rows = chain([first], rows)
    if first.keys() >= _FLAT_TABLE_COLUMNS:
        is_csv = isinstance(source, Path) and file_kind(source) in (".csv", ".tsv")
        return flat_records(rows, guarded=is_csv)
    if not {"text", "aspects"} <= first.keys() or isinstance(first["aspects"], str):
        raise FileFormatError(source, None, "It holds no predictions. Run `absa-hf predict` on it first.")
    return rows


def with_columns(records: Iterable[RecordLike], table: Table | Path) -> Iterator[RecordLike]:
    """Return a stream of the records, each with the cells of the table's row at the same position."""
    _, rows = read_rows(table, bool)  # Any name is a wanted column.
    return ({**record, **passed_through(row)} for record, (_, row) in zip(records, rows, strict=True))


def _rows(source: Predictions, encoding: str | None) -> Iterator[RecordLike]:
    if isinstance(source, Mapping):
        return iter([source])
    if isinstance(source, Path) or is_dataframe(source):
        _, rows = read_rows(source, lambda name: name == "row", encoding, every_sheet=True)
        return (row for _, row in rows)
    return iter(cast(Iterable[RecordLike], source))
