"""Reading a column of dates as exports write them, and cutting it into periods."""

import re
import warnings
from collections.abc import Sequence

import pandas as pd

# 25/03/2024, 3/25/24 or 25. 3. 2024. The `first` and the `second` number are the day and the month, in either order.
_NUMERIC_DATE = re.compile(r"(?<![\d:./-])(?P<first>\d{1,2})[./-] ?(?P<second>\d{1,2})[./-] ?(?P<year>\d{4}|\d{2})\b")
# 15-Jan-24 and Jan-24, as Excel shows them. "Jan 24" does not match, because it is a day with no year.
_NAMED_MONTH_DATE = re.compile(r"(?:(?P<day>\d{1,2})[- ])?(?P<month>[A-Za-z]{3,9})(?(day)[- ]|-)(?P<year>\d{2})")
_UNIX_TIME = re.compile(r"\d{9,10}(\d{3})?(\.\d+)?")  # seconds or milliseconds since 1970
_EXCEL_SERIAL = re.compile(r"[2-6]\d{4}(\.\d+)?")  # days since `_EXCEL_EPOCH`, from 1954 to 2091
_FULL_YEAR = re.compile(r"(19|20)\d\d")
_TIME_OF_DAY = re.compile(r"[ T,]+\d{1,2}:\d\d.*")

_EXCEL_EPOCH = "1899-12-30"
_MAX_UNIX_SECONDS = 1e11  # As seconds this is after the year 5000, so a larger number is in milliseconds.
_LAST_MONTH = 12  # A larger number in a date has to be the day.

_PERIOD_NAMES = {"D": "day", "W": "week", "M": "month", "Q": "quarter", "Y": "year"}
# A chart has room for `_MAX_PERIODS` points. With few reviews it gets fewer, so that each point is a share of about
# `_REVIEWS_PER_PERIOD`, but it is always allowed `_MIN_PERIODS`.
_MAX_PERIODS = 24
_MIN_PERIODS = 4
_REVIEWS_PER_PERIOD = 10


def day_text(cell: object) -> str | None:
    """Return a cell as text, without the time after an ISO date, so that a column has few distinct values.

    Any time zone is dropped with the time, so the day is the reviewer's local one.
    """
    text = "" if cell is None else str(cell).strip()
    is_iso = text[4:5] == "-" and text[7:8] == "-"
    if is_iso:
        return text[: len("2024-03-25")]
    return text or None


def read_dates(texts: Sequence[str], date_format: str | None = None) -> pd.Series:
    """Return the date of each text, or NaT. Whether the day or the month comes first is told from all of them."""
    cells = pd.Series(texts, dtype=object)
    if date_format is not None:
        as_written = _to_datetime(cells, date_format)
        without_time = _to_datetime(cells.map(lambda text: _TIME_OF_DAY.sub("", text)), date_format)
        return as_written.combine_first(without_time)
    month_first = _is_month_first(texts)
    with warnings.catch_warnings(action="ignore"):
        return _to_datetime(cells.map(lambda text: _standard_form(text, month_first)), "mixed")


def periods_of(days: pd.Series) -> tuple[str, pd.Series]:
    """Return the finest kind of period of which the days span few enough to chart, and the period of each day."""
    first, last = days.min(), days.max()
    max_periods = min(_MAX_PERIODS, max(days.count() // _REVIEWS_PER_PERIOD, _MIN_PERIODS))
    for frequency, name in _PERIOD_NAMES.items():
        if (last.to_period(frequency) - first.to_period(frequency)).n < max_periods:
            return name, days.dt.to_period(frequency)
    return "year", days.dt.to_period("Y")


def _to_datetime(cells: pd.Series, date_format: str) -> pd.Series:
    return pd.to_datetime(cells, format=date_format, errors="coerce", utc=True).dt.tz_localize(None)


def _is_month_first(texts: Sequence[str]) -> bool:
    """Return whether the numeric dates among the texts begin with the month, or refuse them if that is in doubt."""
    dates = [date for date in map(_NUMERIC_DATE.search, texts) if date]
    for date in dates:
        if len(date["year"]) == 2 and "-" in date[0]:
            raise ValueError(
                f"In {date[0]!r}, the year could come first or last. Say which, as with `--date-format %y-%m-%d`."
            )
    some_day_first = any(int(date["first"]) > _LAST_MONTH for date in dates)
    some_month_first = any(int(date["second"]) > _LAST_MONTH for date in dates)
    if some_day_first != some_month_first:
        return some_month_first
    if not some_day_first and all("." in date[0] for date in dates):
        return False  # By convention, dates with dots begin with the day.
    raise ValueError(_ambiguous_order_message(dates[0]))


def _ambiguous_order_message(date: re.Match[str]) -> str:
    layout = re.sub(r"\d+", "{}", date[0])  # such as "{}/{}/{}"
    year = "%Y" if len(date["year"]) == 4 else "%y"
    day_first, month_first = layout.format("%d", "%m", year), layout.format("%m", "%d", year)
    return (
        f"In dates such as {date[0]!r}, either the day or the month could come first. "
        f"Say which with `--date-format {day_first}` or `--date-format {month_first}`."
    )


def _standard_form(text: str, month_first: bool) -> str | None:
    """Return the date in a text in a form that pandas reads rightly, or None if it has no year."""
    if date := _NUMERIC_DATE.search(text):
        month, day = date.group("first", "second") if month_first else date.group("second", "first")
        return f"{month}/{day}/{date['year']}"
    if _UNIX_TIME.fullmatch(text):
        unit = "s" if float(text) < _MAX_UNIX_SECONDS else "ms"
        return str(pd.Timestamp(float(text), unit=unit).date())
    if _EXCEL_SERIAL.fullmatch(text):
        return str(pd.to_datetime(float(text), unit="D", origin=_EXCEL_EPOCH).date())
    if date := _NAMED_MONTH_DATE.fullmatch(text):
        return f"{date['day'] or 1} {date['month']} 20{date['year']}"
    if _FULL_YEAR.search(text):
        return text.rpartition(" on ")[2]  # as in "Reviewed in Spain on March 25, 2024"
    return None
