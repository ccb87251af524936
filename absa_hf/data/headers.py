"""Finding the header of a table, which may stand below a title.

A header is recognised by naming a column that the caller wants, usually that of the text. There are three cases:

- `find_csv_header`: the file is a table, but its separator is unknown too.
- `find_sheet_header`: the rows of a workbook are already split into cells.
- `has_header`: a text file may be no table at all, but a review on each line.

The first two each pick the rows that could be the header, and then choose among them by `_header_rank`.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from .aliases import Located
from .cells import count_filled

SEPARATORS = ",;\t|"
HEADER_SEARCH_ROWS = 9
"""The header is among this many rows that are not empty, which allows for a title and a few lines of notes."""
CSV_SAMPLE_ROWS = 30
"""How many rows `find_csv_header` needs, to see whether those below a candidate are as wide as it is."""

# A gap further down a sheet is more likely an empty row among the data than the end of a title.
_SHEET_GAP_ROWS = 4
# Reviews with one comma each split into two cells, so it takes three to make a row look like a table's.
_MIN_TABLE_WIDTH = 3
# In a text file, the header is among the first three lines, and one more line is needed to compare it with.
_TEXT_SAMPLE_LINES = 4
# A name may be as long as "Date of your stay". Where the line could also be a sentence, names have to be short.
_MAX_NAME_WORDS = 8
_MAX_NAME_WORDS_IN_PROSE = 3
# A column name, possibly quoted or empty. Unlike a clause after a comma, it does not begin with a blank.
_PLAIN_NAME = re.compile(r'"?(?:[A-Za-z_][\w ()/:?-]*)?"?')

type NameTest = Callable[[str], bool]
"""Tells whether a cell is the name of a wanted column."""

type TopRows = Sequence[Located[list[str]]]
"""The first rows of a table that are not empty."""


class CsvHeader(NamedTuple):
    """A row of a CSV file that is, or could be, its header when the file is split at `separator`."""

    separator: str
    line: int
    cells: list[str]


def find_csv_header(rows_by_separator: Mapping[str, TopRows], is_wanted: NameTest) -> CsvHeader | None:
    """Return the header of a CSV file and its separator, given the first rows as each separator would split them.

    If no row names a wanted column, the likeliest header is returned all the same, so that an error can list its
    names. An empty file gives None.
    """
    candidates = [
        CsvHeader(separator, line, cells)
        for separator, rows in rows_by_separator.items()
        for index, (line, cells) in enumerate(rows[:HEADER_SEARCH_ROWS])
        if index == 0 or (_follows_csv_title(rows, index) and not _is_review_with_commas(rows, index, is_wanted))
    ]

    def rank(candidate: CsvHeader) -> tuple[bool, int, int]:
        rivals = [other.cells for other in candidates if _could_be_title_of(candidate, other)]
        return *_header_rank(candidate.cells, rivals, is_wanted), len(candidate.cells)

    return max(candidates, key=rank, default=None)


def find_sheet_header(rows: TopRows, is_wanted: NameTest) -> Located[list[str]]:
    """Return the header among a sheet's first rows or, if no row names a wanted column, the likeliest one."""
    candidates = [row for index, row in enumerate(rows) if index == 0 or _follows_sheet_title(rows, index)]

    def rank(candidate: Located[list[str]]) -> tuple[bool, int]:
        line, cells = candidate
        rivals = [other_cells for other_line, other_cells in candidates if other_line > line]
        return _header_rank(cells, rivals, is_wanted)

    return max(candidates, key=rank)


def has_header(lines: Iterable[str], is_wanted: NameTest, has_extension: bool) -> bool:
    """Return whether the lines of a text file begin like a table, as those that Excel saves with tabs do.

    An extension such as `.txt` suggests plain text, so the header has to name a wanted column among others. Without
    one, as on standard input, a wanted name alone on the first line will do, and so will a row of any names.
    """
    sample = list(islice(filter(str.strip, lines), _TEXT_SAMPLE_LINES))
    if not has_extension and sample and _is_lone_name(sample[0], is_wanted):
        return True
    for index, (line, next_line) in enumerate(pairwise(sample)):
        for separator in SEPARATORS:
            names = line.rstrip("\n").split(separator)
            next_width = next_line.count(separator) + 1
            if not (1 < len(names) <= next_width and _are_short(names)):
                continue
            if any(map(is_wanted, names)) and _are_title_lines(sample[:index], names, separator):
                return True
            if not has_extension and index == 0 and _are_plain(names) and _MIN_TABLE_WIDTH <= len(names) == next_width:
                return True
    return False


def _header_rank(cells: list[str], rivals: Iterable[list[str]], is_wanted: NameTest) -> tuple[bool, int]:
    """Rank a candidate for the header: first by whether it names a wanted column, then by how many names it has.

    A title such as "Reviews" is spelt like a wanted column too. It is told apart by the `rivals`, which are the
    candidates further down.
    """
    names_wanted_column = any(map(is_wanted, cells)) and not _is_title(cells, rivals)
    return names_wanted_column, count_filled(cells)


def _is_title(cells: list[str], rivals: Iterable[list[str]]) -> bool:
    """Return whether a row is a single cell that stands above the left edge of a wider rival, or further left."""
    if count_filled(cells) != 1:
        return False
    return any(count_filled(rival) > 1 and _first_filled(cells) <= _first_filled(rival) for rival in rivals)


def _first_filled(cells: list[str]) -> int:
    return next(index for index, cell in enumerate(cells) if cell.strip())


def _follows_sheet_title(rows: TopRows, index: int) -> bool:
    """Return whether the rows above `rows[index]` look like a title: they are emptier, or a gap sets them apart."""
    line, cells = rows[index]
    previous_line, previous_cells = rows[index - 1]
    is_fullest_so_far = all(count_filled(above) < count_filled(cells) for _, above in rows[:index])
    follows_gap = index < _SHEET_GAP_ROWS and line > previous_line + 1
    follows_lone_cell = index == 1 and count_filled(previous_cells) == 1
    return is_fullest_so_far or follows_gap or follows_lone_cell


def _follows_csv_title(rows: TopRows, index: int) -> bool:
    """Return whether the rows above `rows[index]` look like a title, and most rows below have its width."""
    line, cells = rows[index]
    width = len(cells)
    previous_line, previous_cells = rows[index - 1]
    previous_last_line = previous_line + "".join(previous_cells).count("\n")  # a quoted cell may span lines

    follows_gap = line > previous_last_line + 1
    # A spreadsheet pads a title with empty cells to the width of the table.
    follows_sparse_rows = all(len(above) < width or count_filled(above) <= width / 2 for _, above in rows[:index])
    follows_lone_cell = index == 1 and len(previous_cells) == 1
    if not (follows_gap or follows_sparse_rows or follows_lone_cell):
        return False
    widths_below = [len(below) for _, below in rows[index + 1 :]]
    return widths_below.count(width) > len(widths_below) / 2


def _is_review_with_commas(rows: TopRows, index: int, is_wanted: NameTest) -> bool:
    """Return whether `rows[index]` is a sentence such as "Nice place, good food" below a header of a single name."""
    line, cells = rows[index]
    _, first_cells = rows[0]
    has_no_gap_above = line == index + 1
    return has_no_gap_above and is_wanted("".join(first_cells)) and any(cell.startswith(" ") for cell in cells)


def _could_be_title_of(upper: CsvHeader, lower: CsvHeader) -> bool:
    """Return whether `lower` could be the real header of a file, with `upper` as its title."""
    if lower.line <= upper.line:
        return False
    if any(cell.startswith(" ") or cell.isdigit() for cell in lower.cells):  # a sentence or data, not names
        return False
    upper_has_separator = len(upper.cells) > 1 or any(separator in upper.cells[0] for separator in SEPARATORS)
    lower_is_set_apart = lower.line > upper.line + 1 and len(lower.cells) >= _MIN_TABLE_WIDTH
    return upper_has_separator or lower_is_set_apart


def _is_lone_name(line: str, is_wanted: NameTest) -> bool:
    """Return whether a line is the name of a wanted column, such as "Review", and no sentence, such as "Content!"."""
    return is_wanted(line) and not line.rstrip().endswith((".", "!", "?"))


def _are_plain(names: list[str]) -> bool:
    """Return whether the parts of a line are all written like column names, and not like the clauses of a sentence."""
    return all(map(_PLAIN_NAME.fullmatch, names))


def _are_short(names: list[str]) -> bool:
    """Return whether the parts of a line have few enough words to be column names."""
    max_words = _MAX_NAME_WORDS if _are_plain(names) else _MAX_NAME_WORDS_IN_PROSE
    return all(len(name.split()) <= max_words for name in names)


def _are_title_lines(lines: list[str], names: list[str], separator: str) -> bool:
    """Return whether the lines above a header of these `names` are narrow enough to be its title.

    They have to be narrower than the header. If the header could also be a sentence, they have to be single cells.
    """
    max_width = len(names) - 1 if _are_plain(names) else 1
    return all(len(line.strip(f"{separator}\n").split(separator)) <= max_width for line in lines)
