"""The rows of an Excel workbook."""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from ..core.extras import import_extra
from .files import FileFormatError, RowNumber, check_file
from .jsonl import Located
from .tables import TITLE_ROWS, filled_cells, is_title, named_rows


def read_workbook(
    path: Path, is_wanted: Callable[[str], bool], sheet: str | None = None, every_sheet: bool = False
) -> tuple[list[str], Iterator[Located]]:
    """The column names and the rows of the one sheet that has a wanted column, or of `every_sheet` that does.

    Numbers and dates keep their types.
    """
    book = _open(path, formulas=True)
    titles = [one.title for one in book.worksheets]
    if sheet is not None and not (titles := [one for one in titles if one.casefold() == sheet.casefold()]):
        raise FileFormatError(path, None, f"There is no sheet {sheet!r}, only {book.sheetnames}. Name one of those.")

    headers = {}
    for title in titles:
        head = [
            (line, [str(_value(cell) or "") for cell in cells])
            for line, cells in islice(_cells(path, book[title]), TITLE_ROWS + 1)
        ]
        if head:
            headers[title] = _header(head, is_wanted)
    if not headers:
        raise FileFormatError(path, None, "The sheet is empty. Give one with a header and a review in each row.")
    title, *others = [title for title, (_, names) in headers.items() if any(map(is_wanted, names))] or list(headers)[:1]
    if others and not every_sheet:
        raise FileFormatError(path, None, f"Any of the sheets {[title, *others]} could be meant. Name one: `--sheet`.")
    rows = (row for one in (title, *others) for row in _rows(path, book[one]) if row[0] > headers[one][0])
    return named_rows(path, headers[title][1], rows, ragged=True)


def _header(head: list[tuple[RowNumber, list[str]]], is_wanted: Callable[[str], bool]) -> tuple[RowNumber, list[str]]:
    """The first row, or one that a gap or its width sets apart from those above."""
    candidates = [
        (line, cells)
        for index, (line, cells) in enumerate(head)
        if all(filled_cells(row) < filled_cells(cells) for _, row in head[:index])
        or (index < 4 and line > head[index - 1][0] + 1)
        or (index == 1 and filled_cells(head[0][1]) == 1)
    ]

    def rank(line: int, cells: list[str]) -> tuple[bool, int]:
        below = [row for at, row in candidates if at > line]
        return any(map(is_wanted, cells)) and not is_title(cells, below), filled_cells(cells)

    return max(candidates, key=lambda candidate: rank(*candidate))


@contextmanager
def _whole(path: Path) -> Iterator[None]:
    unreadable = import_extra("openpyxl", "excel").utils.exceptions.InvalidFileException
    try:
        yield
    except (BadZipFile, KeyError, SyntaxError, unreadable) as error:
        problem = f"It is not a whole Excel workbook ({error}). Save it again as .xlsx, without a password."
        raise FileFormatError(path, None, problem) from None


def _open(path: Path, formulas: bool) -> Any:
    openpyxl = import_extra("openpyxl", "excel")
    check_file(path)
    with _whole(path), warnings.catch_warnings(action="ignore"):  # about styles
        return openpyxl.load_workbook(path, read_only=True, data_only=not formulas)


def _cells(path: Path, sheet: Any) -> Iterator[tuple[RowNumber, Any]]:
    sheet.reset_dimensions()  # some programs state too few rows
    with _whole(path):
        for number, cells in enumerate(sheet.iter_rows(), 1):
            if filled_cells([cell.value for cell in cells]):
                yield RowNumber(number), cells


def _rows(path: Path, sheet: Any) -> Iterator[tuple[int, list[Any]]]:
    """A formula gives its saved result. Where there is none, a program has written a text that begins with `=`."""

    def computed() -> Iterator[tuple[int, Any]]:
        other = _open(path, formulas=False)[sheet.title]
        other.reset_dimensions()
        yield from enumerate(other.iter_rows(), 1)

    results = computed()
    for number, cells in _cells(path, sheet):
        if any(cell.data_type == "f" for cell in cells):
            saved = next(row for line, row in results if line == number)
            cells = [one if result.value is None else result for one, result in zip(cells, saved, strict=True)]
        yield number, [_value(cell) for cell in cells]


def _value(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, str):  # control characters are stored like _x000D_
        return re.sub("_x(00[01][0-9A-F])_", lambda code: chr(int(code[1], 16)), value)
    if type(value) is int and re.fullmatch("00+", cell.number_format):  # the number 7, shown as 007
        return str(value).zfill(len(cell.number_format))
    return value
