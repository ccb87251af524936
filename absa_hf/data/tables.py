"""CSV and its relatives, as spreadsheets save them."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, starmap
from pathlib import Path
from typing import Any

from ..core.records import MAX_TEXT_LENGTH, brief
from .files import FileFormatError, numbered_lines
from .jsonl import Located

SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"  # for a single column, whose commas are text
TITLE_ROWS, _HEAD_ROWS = 8, 30
_QUOTED = re.compile(r'"[^"]*(?:""[^"]*)*"')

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
    for separator in _NO_SEPARATOR + SEPARATORS:
        head = list(islice(_rows(path, encoding, 0, delimiter=separator), _HEAD_ROWS))
        for index, (line, cells) in enumerate(head[: TITLE_ROWS + 1]):
            # Right below a header of one name, a row with blanks after its commas is a review.
            prose = line == index + 1 > 1 and is_wanted("".join(head[0][1])) and any(one[:1] == " " for one in cells)
            if index == 0 or (_follows_title(head, index) and not prose):
                candidates.append((separator, line, cells))
    if not candidates:
        raise FileFormatError(path, None, "The file is empty. Give one with a header and a review in each row.")

    def rank(separator: str, line: int, cells: list[str]) -> tuple[bool, int, int]:
        padded = len(cells) > 1 or any(one in cells[0] for one in SEPARATORS)
        below = [own for _, at, own in candidates if at > line and (padded or (at > line + 1 and len(own) > 2))]
        below = [own for own in below if not any(cell.startswith(" ") or cell.isdigit() for cell in own)]  # not prose
        return any(map(is_wanted, cells)) and not is_title(cells, below), filled_cells(cells), len(cells)

    separator, line, header = max(candidates, key=lambda candidate: rank(*candidate))
    # Blanks after the separators are the file's style if the header has them, and otherwise part of the cells.
    spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    rows = _rows(path, encoding, line - 1, delimiter=separator, strict=True, skipinitialspace=spaced)
    if separator == "\t" and all(len(cells) == len(header) for _, cells in _tabbed_rows(path, encoding, line - 1)):
        rows = _tabbed_rows(path, encoding, line - 1)
    _, header = next(rows)
    return named_rows(path, header, _unbroken(path, rows, len(header)))


def is_title(cells: list[str], below: Iterable[list[str]]) -> bool:
    """Whether a row is one cell, such as "Reviews", at the left of a wider one `below` that could be the header."""

    def first(row: list[str]) -> int:
        return next(index for index, cell in enumerate(row) if cell.strip())

    return filled_cells(cells) == 1 and any(filled_cells(row) > 1 and first(cells) <= first(row) for row in below)


def _unbroken(path: Path, rows: Iterable[Row], width: int) -> Iterator[Row]:
    """A row may lack its last cells. Two short ones that add up, of which only the first is numbered, are one."""
    above: list[str] = []
    for line, cells in rows:
        if 1 < len(above) < width == len(above) + len(cells) - 1 and above[0].isdigit() and not cells[0].isdigit():
            problem = (
                f"{brief(cells)} looks like the rest of the row above. Put quotes around a text with a line break."
            )
            raise FileFormatError(path, line, problem)
        above = list(cells)  # the caller pads its own
        yield line, cells


def named_rows(
    path: Path, header: list[str], rows: Iterable[tuple[int, list[Any]]], ragged: bool = False
) -> tuple[list[str], Iterator[Located]]:
    """The names in a header, and the rows by name. If they are `ragged`, cells beyond it are unnamed columns."""
    names = _distinct(header)
    # A separator at the end of every line makes a column with neither name nor content.
    titled = {name for name, cell in zip(names, header, strict=True) if cell.strip()}

    def named(line: int, cells: list[Any]) -> Located:
        own = names
        if len(cells) > len(names) and filled_cells(cells[len(names) :]):
            if not ragged:
                problem = f"The row has {len(cells)} cells and the header {len(names)}: {brief(cells)}."
                raise FileFormatError(path, line, f"{problem} Put quotes around a text that holds the separator.")
            own = _distinct(header + [""] * (len(cells) - len(header)))
        cells += [None if ragged else ""] * (len(own) - len(cells))
        return line, {
            name: cell for name, cell in zip(own, cells, strict=False) if name in titled or cell not in ("", None)
        }

    return [name for name in names if name in titled], starmap(named, rows)


def _follows_title(head: Sequence[Row], index: int) -> bool:
    """Whether the rows above are set apart, by a gap or by their few cells, and most rows below are as wide."""
    (line, cells), below = head[index], head[index + 1 :]
    previous_line, previous = head[index - 1]
    gap = line > previous_line + 1 + "".join(previous).count("\n")
    sparse = all(len(row) < len(cells) or 2 * filled_cells(row) <= len(cells) for _, row in head[:index])
    lone_title = index == len(previous) == 1
    return (gap or sparse or lone_title) and 2 * sum(len(row) == len(cells) for _, row in below) > len(below)


def filled_cells(cells: list[Any]) -> int:
    """How many cells are not empty."""
    return sum(cell is not None and bool(str(cell).strip()) for cell in cells)


def _distinct(header: list[str]) -> list[str]:
    """A name for each column, the unnamed and the repeated included."""
    names: list[str] = []
    for position, cell in enumerate(header, 1):
        name = cell.strip() or f"column_{position}"
        while name in names:
            name += f"_{position}"
        names.append(name)
    return names


def _tabbed_rows(path: Path, encoding: str | None, skipped: int) -> Iterator[Row]:
    """Each line as a row, as TSV is often written: a quote is text, unless a pair of them encloses the whole cell."""
    for number, line in islice(numbered_lines(path, encoding), skipped, None):
        cells = line.removesuffix("\n").split("\t")
        cells = [cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell for cell in cells]
        if filled_cells(cells):
            yield number, cells


def _rows(path: Path, encoding: str | None, skipped: int, **dialect: Any) -> Iterator[Row]:
    """Each row and its first line. Unless `strict`, which the wrong separator cannot meet, a mistake ends the rows."""
    lines = (line for _, line in islice(numbered_lines(path, encoding, newline=""), skipped, None))
    reader = csv.reader(lines, **dialect)
    line = skipped + 1
    try:
        for cells in reader:
            if filled_cells(cells) or cells == [""]:  # a lone "" is an empty text, written on purpose
                yield line, cells
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        if reader.dialect.strict:
            problem = f"The row cannot be read ({error}). Put its text in quotes, and double each quote inside it."
            raise FileFormatError(path, line, problem) from None
