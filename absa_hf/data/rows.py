"""The rows of a table in any form: a file, a DataFrame or a dataset. Prediction and training both read through it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import ijson
import numpy as np

from ..core.inputs import is_missing
from ..core.records import brief
from .files import FileFormatError, RowNumber, check_file, file_kind, numbered_lines, open_text
from .jsonl import Located, read_jsonl
from .tables import read_table
from .workbooks import read_workbook

JSON_KINDS = (".jsonl", ".ndjson", ".json")
TYPED_KINDS = (".xlsx", ".xlsm", ".parquet")
_UNREADABLE = (".xls", ".xlsb", ".ods", ".numbers", ".pdf", ".docx", ".zip")
_BATCH = 1000


def read_rows(
    source: Any,
    is_wanted: Callable[[str], bool],
    encoding: str | None = None,
    sheet: str | None = None,
    every_sheet: bool = False,
) -> tuple[list[str] | None, Iterator[Located]]:
    """The column names, which in JSON each row has for itself, and a stream of the rows.

    A file's extension tells its kind; any unknown one is CSV. The header is the row that names a wanted column.
    """
    if hasattr(source, "iterrows"):
        if len(set(names := list(map(str, source.columns)))) < len(names):
            raise FileFormatError(source, None, f"The columns {names} repeat a name. Rename one.")
        return names, _numbered(dict(zip(names, row, strict=True)) for row in source.itertuples(index=False))
    if not isinstance(source, Path):
        return getattr(source, "column_names", None), _numbered(source)
    kind = file_kind(source)
    refuse_unreadable(source)
    if kind == ".parquet":
        return _read_parquet(source)
    if kind in TYPED_KINDS:
        return read_workbook(source, is_wanted, sheet, every_sheet)
    if kind not in JSON_KINDS:
        return read_table(source, is_wanted, encoding)
    if (prefix := json_array(source, is_wanted, encoding)) is not None:
        return None, _numbered(_json_items(source, prefix, encoding))
    return None, read_jsonl(source, numbered_lines(source, encoding))


def refuse_unreadable(path: Path) -> None:
    """Name a kind of file that holds no table that can be read."""
    if (kind := file_kind(path)) in _UNREADABLE:
        raise FileFormatError(path, None, f"{kind} files cannot be read. Save it as CSV, .xlsx or JSON Lines.")


def json_array(path: Path, is_wanted: Callable[[str], bool], encoding: str | None) -> str | None:
    """Where the rows of a JSON document are, as `ijson` names it. JSON Lines have no such place."""
    keys: dict[str, set[str]] = {}  # of the outermost object, and of those in each outermost array
    whole = False
    with open_text(path, encoding) as file, suppress(ijson.JSONError):  # whoever reads the rows names the mistake
        for prefix, event, value in ijson.parse(_blocks(file), multiple_values=True):
            if not prefix and event not in ("map_key", "end_map") and keys:  # a second value
                return None
            if not prefix and event == "start_array":
                return "item"
            if event == "map_key" and (not prefix or (prefix.endswith(".item") and ".item." not in prefix)):
                keys.setdefault(prefix, set()).add(value)
        whole = True
    if not whole and file_kind(path) != ".json":  # such as JSON Lines with a NaN
        return None
    own = keys.pop("", set())
    # A row has a text of its own. Beside an array, a "message" is an API's status.
    texts = [
        name for name in own - {"message"} if is_wanted(name) and not any(one.startswith(f"{name}.") for one in keys)
    ]
    if texts or own & {"aspects", "segments", "terms"}:
        return None
    arrays = [prefix for prefix, names in keys.items() if any(map(is_wanted, names))]
    arrays = arrays or ([] if "message" in own else list(keys)[:1])
    if len(arrays) > 1:
        names = [prefix.removesuffix(".item") for prefix in arrays]
        raise FileFormatError(path, None, f"Any of the arrays {names} could hold the rows. Join them into one.")
    return next(iter(arrays), None)


def _blocks(file: Any) -> Any:
    return ijson.from_iter(block.encode() for block in iter(lambda: file.read(1 << 16), ""))


def _json_items(path: Path, prefix: str, encoding: str | None) -> Iterator[Any]:
    with open_text(path, encoding) as file:
        try:
            yield from ijson.items(_blocks(file), prefix, use_float=True)
        except ijson.JSONError as error:
            problem = f"It is not JSON ({' '.join(str(error).split())}). Give an array of objects, or JSON Lines."
            raise FileFormatError(path, None, problem) from None


def _read_parquet(path: Path) -> tuple[list[str], Iterator[Located]]:
    import pyarrow.parquet as pq

    check_file(path)
    try:
        file = pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False)
    except ValueError as error:
        raise FileFormatError(path, None, f"It is not a whole Parquet file ({error}). Save it again.") from None
    rows = (row for batch in file.iter_batches(_BATCH, use_threads=False) for row in batch.to_pylist())
    return file.schema_arrow.names, _numbered(rows)


def _numbered(rows: Iterable[Any]) -> Iterator[Located]:
    for number, row in enumerate(rows, 1):
        if not isinstance(row, Mapping | str):
            raise ValueError(f'Row {number}, {brief(row)}, is no object. Write each like {{"text": ...}}.')
        cells = {"text": row} if isinstance(row, str) else row
        yield RowNumber(number), {name: _plain(cell) for name, cell in cells.items()}


def _plain(cell: Any) -> Any:
    """Without the arrays and the NaN of pandas."""
    if isinstance(cell, np.ndarray):
        return [_plain(one) for one in cell.tolist()]
    if isinstance(cell, dict):
        return {key: _plain(value) for key, value in cell.items()}
    return None if is_missing(cell) else cell
