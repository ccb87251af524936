"""CSV and its relatives, as spreadsheets save them."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from ..core.records import MAX_TEXT_LENGTH, Row, brief
from .aliases import Located
from .files import FileFormatError, numbered_lines
from .headers import CSV_SAMPLE_ROWS, SEPARATORS, CsvHeader, NameTest, find_csv_header
from .named_rows import name_rows

# A control character that text does not hold. Splitting at it reads a file as a single column whose commas are text.
_NO_SEPARATOR = "\x1f"
_QUOTED_CELL = re.compile(r'"[^"]*(?:""[^"]*)*"')


def read_csv(path: Path, is_wanted: NameTest, encoding: str | None = None) -> tuple[list[str], Iterator[Located[Row]]]:
    """Return the column names, and a stream of the rows that are not empty. Every cell is a string.

    The header is the row near the top that names a wanted column, which also tells the separator.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT_LENGTH))
    samples = {
        separator: list(islice(_parse_csv(path, encoding, separator), CSV_SAMPLE_ROWS))
        for separator in (_NO_SEPARATOR, *SEPARATORS)
    }
    header = find_csv_header(samples, is_wanted)
    if header is None:
        raise FileFormatError(path, None, "The file is empty. Give one with a header and a review in each row.")

    rows = _rows_from_header(path, encoding, header)
    _, names = next(rows)
    return name_rows(path, names, _refuse_split_rows(path, rows, len(names)))


def _rows_from_header(path: Path, encoding: str | None, header: CsvHeader) -> Iterator[Located[list[str]]]:
    """Return the header and the rows below it, parsed in the style that the file is written in."""
    width = len(header.cells)
    if header.separator == "\t" and all(len(cells) == width for _, cells in _split_tabs(path, encoding, header.line)):
        return _split_tabs(path, encoding, header.line)
    # Blanks after the separators are the file's style if the header has them, and otherwise part of the cells.
    is_spaced = width > 1 and all(cell.startswith(" ") for cell in header.cells[1:])
    return _parse_csv(path, encoding, header.separator, header.line, strict=True, skip_blanks=is_spaced)


def _parse_csv(
    path: Path,
    encoding: str | None,
    separator: str,
    first_line: int = 1,
    *,
    strict: bool = False,
    skip_blanks: bool = False,
) -> Iterator[Located[list[str]]]:
    """Yield the rows that are not empty, from `first_line` on.

    Args:
        strict: Raise an error for a malformed row. Otherwise it just ends the rows, which suits trying out a separator.
        skip_blanks: Drop the blanks that follow a separator.
    """
    lines = (line for _, line in islice(numbered_lines(path, encoding, newline=""), first_line - 1, None))
    reader = csv.reader(lines, delimiter=separator, strict=strict, skipinitialspace=skip_blanks)
    line = first_line
    try:
        for cells in reader:
            if any(map(str.strip, cells)) or cells == [""]:  # a lone "" is an empty text, written on purpose
                yield line, cells
            line = first_line + reader.line_num
    except csv.Error as error:
        if strict:
            problem = f"The row cannot be read ({error}). Put its text in quotes, and double each quote inside it."
            raise FileFormatError(path, line, problem) from None


def _split_tabs(path: Path, encoding: str | None, first_line: int) -> Iterator[Located[list[str]]]:
    """Yield each line as a row, as TSV is often written: a quote is text, unless a pair encloses the whole cell."""
    for number, line in islice(numbered_lines(path, encoding), first_line - 1, None):
        cells = line.removesuffix("\n").split("\t")
        cells = [cell[1:-1].replace('""', '"') if _QUOTED_CELL.fullmatch(cell) else cell for cell in cells]
        if any(map(str.strip, cells)):
            yield number, cells


def _refuse_split_rows(path: Path, rows: Iterable[Located[list[str]]], width: int) -> Iterator[Located[list[str]]]:
    """Pass the rows on, but raise an error where an unquoted line break has split one in two.

    A short row alone is no error, since a row may lack its last cells.
    """
    previous: list[str] = []
    for line, cells in rows:
        if 1 < len(previous) < width and _are_halves_of_a_row(previous, cells, width):
            problem = f"{brief(cells)} looks like the rest of the row above."
            raise FileFormatError(path, line, f"{problem} Put quotes around a text with a line break.")
        previous = cells
        yield line, cells


def _are_halves_of_a_row(first: list[str], second: list[str], width: int) -> bool:
    """Return whether two rows add up to the table's width, and only the first begins with a numeric id."""
    joined_width = len(first) + len(second) - 1  # the split cell is in both
    return joined_width == width and first[0].isdigit() and not second[0].isdigit()
