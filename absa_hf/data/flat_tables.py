"""Recognising the flat table that `absa-hf predict` writes, and undoing its guard against formulas."""

import re
from collections.abc import Iterable
from pathlib import Path

from ..core.records import RecordLike, Row
from .files import file_kind

FORMULA = re.compile(
    r"""
    (?! [-+]? [\d.,]+ (?:[eE][-+]?\d+)? \Z )  # A signed number is safe.
    '*                                        # A text that only looks guarded is guarded too, so that it reads back.
    (?: [\t\r] | \s*[-=+@] )
    """,
    re.VERBOSE,
)
"""Matches a cell that a spreadsheet would run as a formula. In CSV, an apostrophe is put before it as a guard."""

_FLAT_TABLE_COLUMNS = {"row", "text", "term", "category", "sentiment", "context"}


def is_flat_table(names: Iterable[str]) -> bool:
    """Return whether a table with these columns is taken for one that `absa-hf predict` wrote."""
    return _FLAT_TABLE_COLUMNS.issubset(names)


def is_guarded(source: object) -> bool:
    """Return whether a flat table from this source has an apostrophe before each formula."""
    return isinstance(source, Path) and file_kind(source) in (".csv", ".tsv")


def without_guards(row: RecordLike) -> Row:
    """Copy a row, without the apostrophes that guard formulas."""
    return {
        name: cell[1:] if isinstance(cell, str) and cell.startswith("'") and FORMULA.match(cell[1:]) else cell
        for name, cell in row.items()
    }
