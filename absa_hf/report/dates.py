"""A column of dates, as exports write them, cut into periods."""

import re
import warnings
from collections.abc import Sequence

import pandas as pd

_NUMERIC = re.compile(r"(?<![\d:./-])(\d{1,2})[./-] ?(\d{1,2})[./-] ?(\d{4}|\d{2})\b")
_TIME = re.compile(r"[ T,]+\d{1,2}:\d\d.*")
# 15-Jan-24 and Jan-24, as Excel shows them. "Jan 24" is a day with no year.
_NAMED_MONTH = re.compile(r"(?:(\d{1,2})[- ])?([A-Za-z]{3,9})(?(1)[- ]|-)(\d{2})")
_PERIODS = {"D": "day", "W": "week", "M": "month", "Q": "quarter", "Y": "year"}
_MOST_PERIODS = 24


def day_text(cell: object) -> str | None:
    """A cell without any time of day that follows an ISO date, so that few are distinct. The day is the local one."""
    text = "" if cell is None else str(cell).strip()
    return text[:10] if text[4:5] == "-" and text[7:8] == "-" else text or None


def read_dates(texts: Sequence[str], date_format: str | None = None) -> pd.Series:
    """The day of each text, or NaT. Whether the day or the month comes first is told from all of them together."""
    cells = pd.Series(texts, dtype=object)
    if date_format is not None:
        whole, dated = (
            pd.to_datetime(own, format=date_format, errors="coerce", utc=True).dt.tz_localize(None)
            for own in (cells, cells.map(lambda text: _TIME.sub("", text)))
        )
        return whole.combine_first(dated)
    numeric = [parts for text in texts if (parts := _NUMERIC.search(text))]
    day_first, month_first = (any(int(parts[side]) > 12 for parts in numeric) for side in (1, 2))
    if short := next((parts[0] for parts in numeric if len(parts[3]) == 2 and "-" in parts[0]), None):
        raise ValueError(
            f"In {short!r}, the year could come first or last. Say which, as with `--date-format %y-%m-%d`."
        )
    if numeric and day_first == month_first and (day_first or not all("." in parts[0] for parts in numeric)):
        orders = (
            re.sub(r"\d+", "{}", numeric[0][0]).format(*pair, "%Y" if len(numeric[0][3]) == 4 else "%y")
            for pair in [("%d", "%m"), ("%m", "%d")]
        )
        raise ValueError(
            f"In dates such as {numeric[0][0]!r}, either the day or the month could come first. "
            f"Say which with {' or '.join(f'`--date-format {order}`' for order in orders)}."
        )

    def plain(text: str) -> str | None:
        if parts := _NUMERIC.search(text):
            month, day = (parts[1], parts[2]) if month_first else (parts[2], parts[1])
            return f"{month}/{day}/{parts[3]}"
        if re.fullmatch(r"\d{9,10}(\d{3})?(\.\d+)?", text):  # seconds or milliseconds since 1970
            return str(pd.Timestamp(float(text), unit="s" if float(text) < 1e11 else "ms").date())
        if re.fullmatch(r"[2-6]\d{4}(\.\d+)?", text):  # Excel's days since 1900
            return str(pd.to_datetime(float(text), unit="D", origin="1899-12-30").date())
        if parts := _NAMED_MONTH.fullmatch(text):
            return f"{parts[1] or 1} {parts[2]} 20{parts[3]}"
        return text.rpartition(" on ")[2] if re.search(r"(19|20)\d\d", text) else None

    with warnings.catch_warnings(action="ignore"):
        return pd.to_datetime(cells.map(plain), format="mixed", errors="coerce", utc=True).dt.tz_localize(None)


def periods_of(days: pd.Series) -> tuple[str, pd.Series]:
    """The finest kind of period of which the days span few enough to chart, and the period of each day."""
    first, last = days.min(), days.max()
    most = min(_MOST_PERIODS, max(days.count() // 10, 4))
    code = next((one for one in _PERIODS if (last.to_period(one) - first.to_period(one)).n < most), "Y")
    return _PERIODS[code], days.dt.to_period(code)
