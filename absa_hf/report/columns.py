"""The input's columns that a report uses: the groups to compare, the dates, and the reviewers' stars."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..core.inputs import is_missing
from ..core.records import brief
from ..data.cells import cell_text, read_stars, stray_stars
from ..data.columns import find_column, is_named
from .dates import day_text, read_dates
from .predictions import Predictions
from .tally import Cleaner, CodedColumn, Tally

_RENAMED_PREFIX = "input_"  # A record has a column under this prefix if the column's name is a key of predictions.
_SCALE_TOP = re.compile(r"(?:/|of)\s*(\d+)")  # the 5 in "4/5" or "4 out of 5"
_MIN_DAYS = 2  # A trend compares an earlier day with a later one.


@dataclass(frozen=True)
class ColumnNames:
    """The names of a report's columns, as the user asked for them or as `find_columns` found them."""

    by: Sequence[str]
    date: str | None
    rating: str | None


@dataclass(frozen=True)
class ReviewColumns:
    """The values of those columns for each review. A column that is missing or unusable is None, as is its name."""

    review_count: int
    groups: dict[str, CodedColumn[str | None]]
    date_column: str | None
    days: pd.Series | None
    rating_column: str | None
    stars: pd.Series | None


def cell_cleaner(requested: ColumnNames, date_format: str | None, key: str) -> Cleaner | None:
    """Return the function that cleans the cells under a key of the records, or None if the report cannot need them."""
    names = {key, key.removeprefix(_RENAMED_PREFIX)}

    def may_be(role: str, chosen: str | None) -> bool:
        return any(is_named(role, chosen, name) for name in names)

    if may_be("date", requested.date):
        return day_text if date_format is None else _clean_cell  # A format has to match the whole cell.
    if may_be("rating", requested.rating) or any(may_be("by", name) for name in requested.by):
        return _clean_cell
    return None


def find_columns(tally: Tally, requested: ColumnNames, source: Predictions, notes: list[str]) -> ColumnNames:
    """Return the input's names for the requested columns.

    A column of dates or stars that the user did not name is looked for under its usual names. If several columns could
    be meant, none is taken, and a line is added to `notes`.
    """
    keys = _keys_by_name(tally)

    def find(role: str, chosen: str | None) -> str | None:
        if chosen is not None:
            return _chosen_column(keys, role, chosen)
        try:
            return find_column(source, list(keys), role)
        except ValueError as error:
            notes.append(str(error).partition(": ")[2])  # the message without the file's name
            return None

    by = [_chosen_column(keys, "by", name) for name in requested.by]
    return ColumnNames(by, date=find("date", requested.date), rating=find("rating", requested.rating))


def read_columns(
    tally: Tally, found: ColumnNames, date_format: str | None, requires_dates: bool, notes: list[str]
) -> ReviewColumns:
    """Read the columns that were found, and add a line to `notes` for whatever cannot be used.

    Args:
        requires_dates: Whether unreadable dates are an error, as they are when the user has named their column.
    """
    keys = _keys_by_name(tally)
    stars = days = None
    if found.rating is not None:
        stars = _read_ratings(tally.columns[keys[found.rating]], found.rating, notes)
    if found.date is not None:
        try:
            days = _read_days(tally.columns[keys[found.date]], found.date, date_format)
        except ValueError as error:
            if requires_dates:
                raise
            notes.append(f"There are no trends. {error}")
        else:
            _note_missing(days, f"date in {found.date!r}", "the trends", notes)
    date_column = None if days is None else found.date
    rating_column = None if stars is None else found.rating
    groups = {name: tally.columns[keys[name]] for name in found.by if name != date_column}
    return ReviewColumns(tally.review_count, groups, date_column, days, rating_column, stars)


def _clean_cell(cell: object) -> str:
    return "" if is_missing(cell) else unicodedata.normalize("NFC", cell_text(cell))


def _keys_by_name(tally: Tally) -> dict[str, str]:
    """Return a mapping from the name that each column had in the input to its key in the records."""
    keys = {}
    for key in tally.input_keys:
        plain = key.removeprefix(_RENAMED_PREFIX)
        name = key if plain in tally.input_keys else plain
        keys[name] = key
    return keys


def _chosen_column(keys: dict[str, str], role: str, chosen: str) -> str:
    """Return the column that the user has named: exactly or, failing that, in another case or punctuation."""
    matches = [name for name, key in keys.items() if chosen in (name, key)]
    if not matches:
        matches = [name for name in keys if is_named(role, chosen, name)]
    if not matches:
        raise ValueError(f"There is no column {chosen!r}. The input's columns are: {', '.join(keys) or 'none'}.")
    return matches[0]


def _read_ratings(column: CodedColumn[str | None], name: str, notes: list[str]) -> pd.Series | None:
    """Return each review's stars or NaN. Return None if no review has any, or if they are on several scales."""
    scale_tops = {top for cell in column.distinct for top in _SCALE_TOP.findall(cell or "")}
    if len(scale_tops) > 1:
        notes.append(f"The stars are left out, as they are out of {' and '.join(sorted(scale_tops))}. Use one scale.")
        return None
    distinct_stars = np.array([_stars_or_none(cell) for cell in column.distinct], float)
    stars = pd.Series(distinct_stars[column.codes])
    stars = stars.mask(stars.isin(stray_stars(stars.value_counts().to_dict())))
    _note_missing(stars, f"rating in {name!r}", "the stars", notes)
    return stars if stars.count() else None


def _stars_or_none(cell: str | None) -> float | None:
    try:
        return read_stars(cell)
    except ValueError:
        return None


def _read_days(column: CodedColumn[str | None], name: str, date_format: str | None) -> pd.Series:
    """Return each review's day or NaT, or refuse a column that cannot show a trend."""
    texts = [text or "" for text in column.distinct]
    days = read_dates(texts, date_format).dt.normalize()
    if days.nunique() < _MIN_DAYS:
        example = next((text for text in texts if text), "")
        raise ValueError(
            f"The column {name!r} has fewer than two dates that can be read. "
            f"If {brief(example)} is one, give its `--date-format`."
        )
    return days.iloc[column.codes].reset_index(drop=True)


def _note_missing(values: pd.Series, what: str, section: str, notes: list[str]) -> None:
    if missing := int(values.isna().sum()):
        notes.append(f"{missing:,} of the reviews have no readable {what}, and are left out of {section}.")
