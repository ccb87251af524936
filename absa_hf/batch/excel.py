"""Writing a table as an Excel workbook, in constant memory and within Excel's limits."""

import datetime
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.extras import import_extra
from ..core.records import brief
from .values import to_cell, to_text

if TYPE_CHECKING:
    from xlsxwriter import Workbook
    from xlsxwriter.worksheet import Worksheet

EXCEL_ROWS = 1_048_576
"""The most rows that one sheet can have."""
EXCEL_CHARACTERS = 32_767
"""The most characters that one cell can hold. Excel counts them in UTF-16 units of two bytes."""
_INTEGER_LIMIT = 10**15  # Excel keeps 15 digits of a number, so a longer id is written as text.
_EPOCH_YEAR = 1900  # Excel has no dates before this year, and wrongly gives it a leap day.


def check_excel_cells(cells: Iterable[object]) -> None:
    """Refuse a cell that Excel would cut short."""
    for cell in map(to_cell, cells):
        if isinstance(cell, str) and len(cell.encode("utf-16-le")) > 2 * EXCEL_CHARACTERS:
            raise ValueError(
                f"{brief(cell)} is longer than the {EXCEL_CHARACTERS:,} characters of an Excel cell. "
                "Write .csv, .parquet or .jsonl instead."
            )


def write_excel(path: Path, names: Sequence[str], table: Iterable[Sequence[object]]) -> None:
    """Write the rows of `table` under a header of `names`. Rows that do not fit on one sheet go on the next."""
    xlsxwriter = import_extra("xlsxwriter", "excel")
    options = {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True, "nan_inf_to_errors": True}
    book = xlsxwriter.Workbook(path, options)
    writer = _SheetWriter(book, names)
    for cells in table:
        writer.append(cells)
    try:
        book.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None  # the OSError that it wraps, such as a full disk


class _SheetWriter:
    """Appends rows to a workbook, and starts a new sheet with the same header whenever one is full."""

    def __init__(self, book: Workbook, header: Sequence[str]) -> None:
        self._book = book
        self._header = header
        self._date_format = book.add_format({"num_format": "yyyy-mm-dd"})
        self._datetime_format = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        self._start_sheet()

    def append(self, cells: Sequence[object]) -> None:
        """Write one row. Dates and numbers keep their types where Excel can hold them, and the rest is text."""
        if self._row == EXCEL_ROWS:
            self._start_sheet()
        for column, cell in enumerate(cells):
            if cell is None:
                continue
            if isinstance(cell, datetime.date) and _is_excel_date(cell):
                self._write_date(column, cell)
            elif isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < _INTEGER_LIMIT):
                self._sheet.write(self._row, column, cell)
            elif text := to_text(cell):
                self._write_text(column, text)
        self._row += 1

    def _start_sheet(self) -> None:
        self._sheet: Worksheet = self._book.add_worksheet()
        self._row: int = 0
        self.append(self._header)
        self._sheet.freeze_panes(1, 0)

    def _write_date(self, column: int, date: datetime.date) -> None:
        has_time = isinstance(date, datetime.datetime) and date.time() != datetime.time()
        self._sheet.write_datetime(self._row, column, date, self._datetime_format if has_time else self._date_format)

    def _write_text(self, column: int, text: str) -> None:
        check_excel_cells([text])
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own XML of a rich string. Given in fragments, it is escaped.
            self._sheet.write_rich_string(self._row, column, text[:1], text[1:2], text[2:])
        else:
            self._sheet.write_string(self._row, column, text)


def _is_excel_date(date: datetime.date) -> bool:
    """Return whether Excel can hold a date as such. It has no time zones."""
    return getattr(date, "tzinfo", None) is None and date.year > _EPOCH_YEAR
