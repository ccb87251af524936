"""The rows of an Excel workbook."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING
from zipfile import BadZipFile

from ..core.extras import import_extra
from ..core.records import Row
from .aliases import Located
from .cells import count_filled
from .files import FileFormatError, RowNumber, check_file
from .headers import HEADER_SEARCH_ROWS, NameTest, TopRows, find_sheet_header
from .named_rows import name_rows

if TYPE_CHECKING:  # openpyxl is an optional dependency
    from openpyxl import Workbook
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet._read_only import ReadOnlyWorksheet

_ESCAPED_CONTROL = re.compile("_x(00[01][0-9A-F])_")  # Excel stores a carriage return as _x000D_
_ZERO_PADDED_FORMAT = re.compile("00+")  # the format 000 shows the number 7 as 007


def read_workbook(
    path: Path, is_wanted: NameTest, sheet: str | None = None, every_sheet: bool = False
) -> tuple[list[str], Iterator[Located[Row]]]:
    """Return the column names and a stream of the rows. Numbers and dates keep their types.

    Args:
        sheet: The title of the sheet to read. By default it is the one that has a wanted column.
        every_sheet: If several sheets have a wanted column, read them all under the first one's header.
    """
    book = _open_workbook(path, formulas=True)
    headers = {}
    for title in _sheet_titles(path, book, sheet):
        if top_rows := _top_rows(path, book[title]):
            headers[title] = find_sheet_header(top_rows, is_wanted)
    if not headers:
        raise FileFormatError(path, None, "The sheet is empty. Give one with a header and a review in each row.")

    titles = [title for title, (_, names) in headers.items() if any(map(is_wanted, names))]
    if not titles:  # the caller's error will list the columns of the first sheet
        titles = [next(iter(headers))]
    if len(titles) > 1 and not every_sheet:
        raise FileFormatError(path, None, f"Any of the sheets {titles} could be meant. Name one: `--sheet`.")

    def rows_below_headers() -> Iterator[Located[list[object]]]:
        for title in titles:
            header_number, _ = headers[title]
            yield from ((number, cells) for number, cells in _value_rows(path, book[title]) if number > header_number)

    _, names = headers[titles[0]]
    return name_rows(path, names, rows_below_headers(), ragged=True)


def _sheet_titles(path: Path, book: Workbook, chosen: str | None) -> list[str]:
    """Return the title of the sheet that the user has `chosen`, in any case, or else the titles of all sheets."""
    titles = [sheet.title for sheet in book.worksheets]
    if chosen is None:
        return titles
    if matches := [title for title in titles if title.casefold() == chosen.casefold()]:
        return matches
    raise FileFormatError(path, None, f"There is no sheet {chosen!r}, only {book.sheetnames}. Name one of those.")


def _top_rows(path: Path, sheet: ReadOnlyWorksheet) -> TopRows:
    """Return the rows among which the header is looked for, with their cells as text."""
    rows = islice(_filled_rows(path, sheet), HEADER_SEARCH_ROWS)
    return [(number, [str(_cell_value(cell) or "") for cell in cells]) for number, cells in rows]


@contextmanager
def _explain_damage(path: Path) -> Iterator[None]:
    """Turn the various errors that openpyxl raises for a damaged or encrypted workbook into a `FileFormatError`."""
    invalid_file = import_extra("openpyxl", "excel").utils.exceptions.InvalidFileException
    try:
        yield
    except (BadZipFile, KeyError, SyntaxError, invalid_file) as error:
        problem = f"It is not a whole Excel workbook ({error}). Save it again as .xlsx, without a password."
        raise FileFormatError(path, None, problem) from None


def _open_workbook(path: Path, formulas: bool) -> Workbook:
    """Open a workbook for streaming. Its computed cells hold either their `formulas` or their saved results."""
    openpyxl = import_extra("openpyxl", "excel")
    check_file(path)
    with _explain_damage(path), warnings.catch_warnings(action="ignore"):  # openpyxl warns about styles
        return openpyxl.load_workbook(path, read_only=True, data_only=not formulas)


def _filled_rows(path: Path, sheet: ReadOnlyWorksheet) -> Iterator[Located[Sequence[ReadOnlyCell]]]:
    """Yield the rows of a sheet that are not empty."""
    sheet.reset_dimensions()  # some programs state too few rows
    with _explain_damage(path):
        for number, cells in enumerate(sheet.iter_rows(), 1):
            if count_filled(cell.value for cell in cells):
                yield RowNumber(number), cells


def _value_rows(path: Path, sheet: ReadOnlyWorksheet) -> Iterator[Located[list[object]]]:
    """Yield the values in each row that is not empty, with the saved result in place of each formula.

    A formula that has no saved result is kept as text: a program has written a review that begins with `=`.
    """
    result_rows = _result_rows(path, sheet.title)  # a generator, so the file is opened again only if it has a formula
    for number, cells in _filled_rows(path, sheet):
        if any(cell.data_type == "f" for cell in cells):
            results = next(row for result_number, row in result_rows if result_number == number)
            cells = [cell if result.value is None else result for cell, result in zip(cells, results, strict=True)]
        yield number, [_cell_value(cell) for cell in cells]


def _result_rows(path: Path, title: str) -> Iterator[Located[Sequence[ReadOnlyCell]]]:
    """Yield every row of a sheet, with the saved results of its formulas."""
    sheet = _open_workbook(path, formulas=False)[title]
    sheet.reset_dimensions()
    yield from enumerate(sheet.iter_rows(), 1)


def _cell_value(cell: ReadOnlyCell) -> object:
    """Return a cell's value, with the control characters of a text and the leading zeros of an id restored."""
    value = cell.value
    if isinstance(value, str):
        return _ESCAPED_CONTROL.sub(lambda escape: chr(int(escape[1], 16)), value)
    if type(value) is int and _ZERO_PADDED_FORMAT.fullmatch(cell.number_format):  # `isinstance` would let a bool in
        return str(value).zfill(len(cell.number_format))
    return value
