"""The rows of a table in any form: a file, a DataFrame or a dataset. Prediction and training both read through it."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..core.inputs import is_missing
from ..core.records import Row, brief
from .aliases import Located, Source
from .csv_files import read_csv
from .files import FileFormatError, RowNumber, check_file, file_kind, numbered_lines
from .headers import NameTest
from .json_arrays import find_json_array, read_json_array
from .jsonl import read_jsonl
from .workbooks import read_workbook

if TYPE_CHECKING:
    from pandas import DataFrame

JSON_KINDS = (".jsonl", ".ndjson", ".json")
TYPED_KINDS = (".xlsx", ".xlsm", ".parquet")
"""The binary formats, whose cells keep their types."""
_UNREADABLE_KINDS = (".xls", ".xlsb", ".ods", ".numbers", ".pdf", ".docx", ".zip")

# Parquet is read a little at a time, so that memory does not grow with the file.
_PARQUET_BATCH_ROWS = 1000
_PARQUET_BUFFER_BYTES = 1 << 20


def read_rows(
    source: Source,
    is_wanted: NameTest,
    encoding: str | None = None,
    sheet: str | None = None,
    every_sheet: bool = False,
) -> tuple[list[str] | None, Iterator[Located[Row]]]:
    """Return a table's column names and a stream of its rows.

    The names are None for JSON and for a list of dictionaries, where each row has keys of its own.

    Args:
        source: A file, whose extension tells its format (any unknown one is CSV), or a table in memory.
        is_wanted: Recognises the name of a column that the caller needs. This finds the header, the sheet of a
            workbook, and the array of rows in a JSON document.
        encoding: The encoding of a text file. By default UTF-8.
        sheet: The title of the sheet to read from a workbook.
        every_sheet: Read all the sheets that have a wanted column, one after another.
    """
    if is_dataframe(source):
        return _read_dataframe(source)
    if not isinstance(source, Path):
        return getattr(source, "column_names", None), _number_rows(source)

    refuse_unreadable(source)
    kind = file_kind(source)
    if kind == ".parquet":
        return _read_parquet(source)
    if kind in TYPED_KINDS:
        return read_workbook(source, is_wanted, sheet, every_sheet)
    if kind in JSON_KINDS:
        return None, _read_json(source, is_wanted, encoding)
    return read_csv(source, is_wanted, encoding)


def is_dataframe(source: object) -> bool:
    """Return whether the source is a DataFrame, without importing pandas."""
    return hasattr(source, "iterrows")


def refuse_unreadable(path: Path) -> None:
    """Raise an error for a format that is known but not supported, such as `.xls`, before it is tried as text."""
    if (kind := file_kind(path)) in _UNREADABLE_KINDS:
        raise FileFormatError(path, None, f"{kind} files cannot be read. Save it as CSV, .xlsx or JSON Lines.")


def _read_dataframe(frame: DataFrame) -> tuple[list[str], Iterator[Located[Row]]]:
    names = [str(name) for name in frame.columns]
    if len(set(names)) < len(names):
        raise FileFormatError(frame, None, f"The columns {names} repeat a name. Rename one.")
    return names, _number_rows(dict(zip(names, cells, strict=True)) for cells in frame.itertuples(index=False))


def _read_json(path: Path, is_wanted: NameTest, encoding: str | None) -> Iterator[Located[Row]]:
    """Read an array of rows or JSON Lines. The content tells which, since either is found under either extension."""
    prefix = find_json_array(path, is_wanted, encoding)
    if prefix is None:
        return read_jsonl(path, numbered_lines(path, encoding))
    return _number_rows(read_json_array(path, prefix, encoding))


def _read_parquet(path: Path) -> tuple[list[str], Iterator[Located[Row]]]:
    import pyarrow.parquet as pq

    check_file(path)
    try:
        file = pq.ParquetFile(path, buffer_size=_PARQUET_BUFFER_BYTES, pre_buffer=False)
    except ValueError as error:
        raise FileFormatError(path, None, f"It is not a whole Parquet file ({error}). Save it again.") from None
    rows = (row for batch in file.iter_batches(_PARQUET_BATCH_ROWS, use_threads=False) for row in batch.to_pylist())
    return file.schema_arrow.names, _number_rows(rows)


def _number_rows(rows: Iterable[object]) -> Iterator[Located[Row]]:
    """Yield each row with its number and with plain Python cells. A bare string is a row that has only a text."""
    for number, row in enumerate(rows, 1):
        if not isinstance(row, Mapping | str):
            raise ValueError(f'Row {number}, {brief(row)}, is no object. Write each like {{"text": ...}}.')
        cells = {"text": row} if isinstance(row, str) else row
        yield RowNumber(number), {name: _plain_cell(cell) for name, cell in cells.items()}


def _plain_cell(cell: object) -> object:
    """Return a cell with lists in place of NumPy arrays, and None in place of pandas' marks for a missing value."""
    if isinstance(cell, np.ndarray):
        return [_plain_cell(item) for item in cell.tolist()]
    if isinstance(cell, dict):
        return {key: _plain_cell(value) for key, value in cell.items()}
    return None if is_missing(cell) else cell
