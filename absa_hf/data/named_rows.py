"""Naming the cells of each row by the table's header."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from pathlib import Path

from ..core.records import Row, brief
from .aliases import Located
from .cells import count_filled
from .files import FileFormatError


def name_rows(
    path: Path, header: list[str], rows: Iterable[Located[Sequence[object]]], ragged: bool = False
) -> tuple[list[str], Iterator[Located[Row]]]:
    """Return the column names that a header states, and a stream of the rows as dictionaries.

    A column that has no name is called `column_3`, by its position, and appears only in the rows that fill it. This
    drops the empty column that a separator at the end of every line makes.

    Args:
        ragged: Rows may have any length, as in a sheet: further cells are unnamed columns, and missing ones are None.
            Otherwise a further cell is an error, and missing ones are empty strings.
    """
    names = _unique_names(header)
    stated_names = [name for name, cell in zip(names, header, strict=True) if cell.strip()]
    always_kept = set(stated_names)
    padding = None if ragged else ""

    def name_cells(line: int, cells: Sequence[object]) -> Row:
        row_names = names
        if len(cells) < len(names):
            cells = [*cells, *repeat(padding, len(names) - len(cells))]
        elif len(cells) > len(names) and count_filled(cells[len(names) :]):
            if not ragged:
                problem = f"The row has {len(cells)} cells and the header {len(names)}: {brief(cells)}."
                raise FileFormatError(path, line, f"{problem} Put quotes around a text that holds the separator.")
            row_names = _unique_names([*header, *repeat("", len(cells) - len(header))])
        pairs = zip(row_names, cells, strict=False)
        return {name: cell for name, cell in pairs if name in always_kept or cell not in ("", None)}

    return stated_names, ((line, name_cells(line, cells)) for line, cells in rows)


def _unique_names(header: list[str]) -> list[str]:
    """Return a different name for each column: `note,note,` gives `note`, `note_2` and `column_3`."""
    names: list[str] = []
    for position, cell in enumerate(header, 1):
        name = cell.strip() or f"column_{position}"
        while name in names:
            name += f"_{position}"
        names.append(name)
    return names
