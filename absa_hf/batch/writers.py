"""Rows to JSON Lines, CSV, Excel or Parquet, in constant memory. A text stays a text in each."""

import base64
import csv
import datetime
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from ..core.batching import windows
from ..core.extras import import_extra
from ..core.records import Record, brief
from ..core.sentences import encodable

JSON_LINES, TABLES = (".jsonl", ".ndjson"), (".csv", ".tsv", ".xlsx", ".parquet")
EXCEL_ROWS, EXCEL_CHARACTERS = 1_048_576, 32_767
# What a spreadsheet would run, and what would look as if it had been guarded already. A number is safe.
FORMULA = re.compile(r"(?![-+]?[\d.,]+(?:[eE][-+]?\d+)?\Z)'*(?:[\t\r]|\s*[-=+@])")
# JSON allows these three raw, but many programs take them for the end of a line.
_LINE_ENDS = re.compile("[\x85\u2028\u2029]")

Rows = Callable[[], Iterable[Record]]


def check_output(output: Path, source: Any, overwrite: bool, kinds: Sequence[str] = JSON_LINES + TABLES) -> None:
    """Refuse a name of another kind, the input's name and, unless asked, that of a file that exists."""
    if output.suffix.lower() not in kinds:
        raise ValueError(f"{output} is of no kind that can be written. End its name with {' or '.join(kinds)}.")
    if output.suffix.lower() == ".xlsx":
        import_extra("xlsxwriter", "excel")
    if output.exists():
        if not output.is_file() or (isinstance(source, Path) and source.exists() and output.samefile(source)):
            raise ValueError(f"{output} is {'the input' if output.is_file() else 'not a file'}. Choose another name.")
        if not overwrite:
            raise FileExistsError(f"{output} exists. Choose another name, or pass --overwrite.")


def check_excel_cells(cells: Iterable[Any]) -> None:
    """Refuse a cell that Excel would cut short."""
    for cell in map(_scalar, cells):
        if isinstance(cell, str) and len(cell.encode("utf-16-le")) > 2 * EXCEL_CHARACTERS:
            raise ValueError(
                f"{brief(cell)} is longer than the {EXCEL_CHARACTERS:,} characters of an Excel cell. "
                "Write .csv, .parquet or .jsonl instead."
            )


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A path to write to, which gets the name `path` only if all goes well."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as folder:
        yield (partial := Path(folder, "partial"))
        partial.replace(path)


def json_line(value: Any) -> bytes:
    """One line of UTF-8 JSON. A date is in ISO form, and bytes are in Base64."""
    line = json.dumps(value, ensure_ascii=False, default=_as_text)
    line = line if line.isascii() else _LINE_ENDS.sub(lambda end: f"\\u{ord(end[0]):04x}", line)
    return line.encode(errors="backslashreplace") + b"\n"


def write_jsonl(records: Iterable[Record], file: BinaryIO) -> None:
    """A line for each record."""
    file.writelines(map(json_line, records))


def write_rows(path: Path, kind: str, rows: Rows, order: Callable[[list[str]], list[str]] = list) -> None:
    """Write a file of a `kind`, which is an extension. `rows` is called once more, to put the columns in `order`."""
    if kind.lower() in JSON_LINES:
        with path.open("wb") as file:
            write_jsonl(rows(), file)
    elif kind.lower() == ".parquet":
        _write_parquet(path, rows, order)
    else:
        found: Record = {}
        for row in rows():
            found |= row
        names = order(list(found))
        table = ([_scalar(row.get(name)) for name in names] for row in rows())
        if kind.lower() == ".xlsx":
            _write_excel(path, names, table)
        else:
            _write_csv(path, names, table, "\t" if kind.lower() == ".tsv" else ",")


def _write_csv(path: Path, names: list[str], table: Iterable[list[Any]], separator: str) -> None:
    def guarded(cells: list[Any]) -> list[Any]:
        return [f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell for cell in cells]

    with path.open("w", encoding="utf-8-sig", newline="") as file:  # without the mark, Excel misreads UTF-8
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(guarded(names))
        writer.writerows(map(guarded, table))


def _write_excel(path: Path, names: list[str], table: Iterable[list[Any]]) -> None:
    """Rows that do not fit on one sheet go on in the next."""
    xlsxwriter = import_extra("xlsxwriter", "excel")
    options = {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True, "nan_inf_to_errors": True}
    book = xlsxwriter.Workbook(path, options)
    day, moment = (book.add_format({"num_format": form}) for form in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"))

    def write(sheet: Any, row: int, cells: list[Any]) -> None:
        for column, cell in enumerate(cells):
            if isinstance(cell, datetime.date) and getattr(cell, "tzinfo", None) is None and cell.year > 1900:
                timed = isinstance(cell, datetime.datetime) and cell.time() != datetime.time()
                sheet.write_datetime(row, column, cell, moment if timed else day)
            elif isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < 10**15):  # Excel keeps 15 digits
                sheet.write(row, column, cell)
            elif cell is not None and (text := _as_text(cell)):
                check_excel_cells([text])
                if text.startswith("<r>") and text.endswith("</r>"):  # which the library would take for its own XML
                    sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
                else:
                    sheet.write_string(row, column, text)

    def new_sheet() -> Any:
        write(sheet := book.add_worksheet(), 0, names)
        sheet.freeze_panes(1, 0)
        return sheet

    sheet, row = new_sheet(), 1
    for cells in table:
        if row == EXCEL_ROWS:
            sheet, row = new_sheet(), 1
        write(sheet, row, cells)
        row += 1
    try:
        book.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None


def _write_parquet(path: Path, rows: Rows, order: Callable[[list[str]], list[str]]) -> None:
    """A column gets the type that holds all its values. If none does, as with the ids 7 and "7a", it is text."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    def batches() -> Iterator[list[Record]]:
        return windows(rows(), lambda row: 500 + len(row.get("text") or ""), 10_000_000)

    types: dict[str, Any] = {}
    for batch in batches():
        for name in dict.fromkeys(name for row in batch for name in row):
            try:
                own = pa.array([row.get(name) for row in batch]).type
                schemas = [pa.schema({name: one}) for one in (types.get(name, own), own)]
                types[name] = pa.unify_schemas(schemas, promote_options="permissive")[0].type
            except pa.ArrowException, OverflowError, UnicodeError:
                types[name] = pa.string()
    types |= {name: pa.string() for name, own in types.items() if "struct<>" in str(own)}  # Parquet has no such type
    schema = pa.schema({name: types.get(name, pa.null()) for name in order(list(types))})

    def column(batch: list[Record], field: Any) -> Any:
        values = [row.get(field.name) for row in batch]
        if field.type == pa.string():
            values = [None if value is None else _as_text(_scalar(value)) for value in values]
        return pa.array(values, field.type)

    with pq.ParquetWriter(path, schema) as writer:
        for batch in batches():
            writer.write_table(pa.table([column(batch, field) for field in schema], schema=schema))


def _scalar(cell: Any) -> Any:
    if isinstance(cell, list | tuple | dict):
        return json_line(cell).decode().rstrip()
    return encodable(cell) if isinstance(cell, str) else _as_text(cell) if isinstance(cell, bytes) else cell


def _as_text(value: Any) -> str:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return value.isoformat() if hasattr(value, "isoformat") else str(value)
