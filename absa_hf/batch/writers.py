"""Writing rows to an output file of any kind, in constant memory. No kind lets a text run as a formula."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, BinaryIO

from ..core.extras import import_extra
from ..core.records import RecordLike, Row
from .excel import write_excel
from .values import FORMULA, json_line, to_cell

if TYPE_CHECKING:
    from datasets import Dataset

JSON_LINES = (".jsonl", ".ndjson")
TABLES = (".csv", ".tsv", ".xlsx", ".parquet")


def check_output(
    output: Path, source: Path | Dataset | None, overwrite: bool, kinds: Sequence[str] = JSON_LINES + TABLES
) -> None:
    """Refuse an output whose extension is not in `kinds`, that is the input, or that exists without `overwrite`."""
    if output.suffix.lower() not in kinds:
        raise ValueError(f"{output} is of no kind that can be written. End its name with {' or '.join(kinds)}.")
    if output.suffix.lower() == ".xlsx":
        import_extra("xlsxwriter", "excel")
    if not output.exists():
        return
    if not output.is_file():
        raise ValueError(f"{output} is not a file. Choose another name.")
    if isinstance(source, Path) and source.exists() and output.samefile(source):
        raise ValueError(f"{output} is the input. Choose another name.")
    if not overwrite:
        raise FileExistsError(f"{output} exists. Choose another name, or pass --overwrite.")


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write to, and rename it to `path` only if the block ends without an error."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as folder:
        partial = Path(folder, "partial")
        yield partial
        partial.replace(path)


def write_jsonl(records: Iterable[RecordLike], file: BinaryIO) -> None:
    """Write a line of JSON for each record."""
    file.writelines(map(json_line, records))


def write_rows(
    path: Path, kind: str, rows: Callable[[], Iterable[Row]], order: Callable[[list[str]], list[str]] = list
) -> None:
    """Write rows to a file.

    Args:
        kind: The extension that decides the format, such as `.csv`. `path` itself may have none.
        rows: Returns the rows from the start. For a table it is called twice, first to find all the columns.
        order: Given the names of the columns that were found, returns those of the table in their order.
    """
    kind = kind.lower()
    if kind in JSON_LINES:
        with path.open("wb") as file:
            write_jsonl(rows(), file)
    elif kind == ".parquet":
        from .parquet import write_parquet  # Only this format needs pyarrow, which is slow to import.

        write_parquet(path, rows, order)
    else:
        names = order(_column_names(rows()))
        table = ([to_cell(row.get(name)) for name in names] for row in rows())
        if kind == ".xlsx":
            write_excel(path, names, table)
        else:
            _write_csv(path, names, table, separator="\t" if kind == ".tsv" else ",")


def _column_names(rows: Iterable[Row]) -> list[str]:
    """Return the keys of all the rows, in the order in which they first appear."""
    merged: Row = {}
    for row in rows:
        merged |= row
    return list(merged)


def _write_csv(path: Path, names: Sequence[str], table: Iterable[Sequence[object]], separator: str) -> None:
    # Without the byte-order mark of "utf-8-sig", Excel misreads UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(_guard_formulas(names))
        writer.writerows(map(_guard_formulas, table))


def _guard_formulas(cells: Sequence[object]) -> list[object]:
    """Put an apostrophe before each cell that a spreadsheet would run as a formula."""
    return [f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell for cell in cells]
