"""CSV and its relatives, as spreadsheets save them."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from ..core.records import MAX_TEXT_LENGTH, brief
from .files import FileFormatError, numbered_lines
from .jsonl import Located

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"  # for a single column, whose commas are text
_HEAD_ROWS = 40

Row = tuple[int, list[str]]


def column_key(name: str) -> str:
    """A column's name without its case, blanks and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold()) or name.strip()


def read_table(
    path: Path, is_wanted: Callable[[str], bool], encoding: str | None = None
) -> tuple[list[str], Iterator[Located]]:
    """The column names, and the rows that are not empty, with every cell a string.

    The header is the row near the top that names a wanted column, which also tells the separator; above it may stand
    a title. If no row does, the names are those of the likeliest header, for the caller's error message.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT_LENGTH))
    candidates = []
    for separator in _NO_SEPARATOR + _SEPARATORS:
        head = list(islice(_rows(path, encoding, separator, strict=False), _HEAD_ROWS))
        for index, (line, cells) in enumerate(head):
            if _may_be_header(cells, head[:index], head[index + 1 :]):
                merit = any(map(is_wanted, cells)), _filled(cells)
                candidates.append((merit, separator, line, cells))
    if not candidates:
        raise FileFormatError(path, None, "The file is empty. Give one with a header and a review in each row.")
    _, separator, line, header = max(candidates, key=lambda candidate: candidate[0])
    names = _distinct(header)
    rows = (row for row in _rows(path, encoding, separator, strict=True, skipped=line - 1) if row[0] > line)
    return [name for name, cell in zip(names, header, strict=True) if cell.strip()], _named(path, header, names, rows)


def _may_be_header(cells: list[str], above: Sequence[Row], below: Sequence[Row]) -> bool:
    """The first row may be. A later one is, only if it is fuller than all above it and most rows below are as wide."""
    if not above:
        return True
    fuller = _filled(cells) > max(_filled(row) for _, row in above)
    return fuller and 2 * sum(len(row) == len(cells) for _, row in below) > len(below)


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _distinct(header: list[str]) -> list[str]:
    """A name for each column, the unnamed and the repeated included."""
    names: list[str] = []
    for position, cell in enumerate(header, 1):
        name = cell.strip() or f"column_{position}"
        while name in names:
            name += f"_{position}"
        names.append(name)
    return names


def _named(path: Path, header: list[str], names: list[str], rows: Iterable[Row]) -> Iterator[Located]:
    for line, cells in rows:
        if _filled(cells[len(names) :]):
            problem = f"The row has {len(cells)} cells and the header {len(names)}: {brief(cells)}."
            raise FileFormatError(path, line, f"{problem} Put quotes around a text that holds the separator.")
        cells += [""] * (len(names) - len(cells))
        # A separator at the end of every line makes a column with neither name nor content.
        yield line, {name: cell for name, title, cell in zip(names, header, cells, strict=False) if title.strip() or cell}


def _rows(path: Path, encoding: str | None, separator: str, strict: bool, skipped: int = 0) -> Iterator[Row]:
    """Each row and its first line. Unless `strict`, which the wrong separator cannot meet, a mistake ends the rows."""
    lines = (line for _, line in islice(numbered_lines(path, encoding, newline=""), skipped, None))
    reader = csv.reader(lines, delimiter=separator, strict=strict, skipinitialspace=separator in ",;")
    line = skipped + 1
    try:
        for cells in reader:
            if _filled(cells) or cells == [""]:  # a lone "" is an empty text, written on purpose
                yield line, cells
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        if strict:
            problem = f"The row cannot be read ({error}). Put its text in quotes, and double each quote inside it."
            raise FileFormatError(path, line, problem) from None
