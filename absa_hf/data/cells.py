"""Stars, sentiments and whole numbers, as people type them into cells."""

import re
from typing import Any

from ..core.records import CONFLICT, SENTIMENTS, brief, normalize_label

_NOTHING = {"", "-", "--", "–", "—", "n/a", "na", "nan", "none", "null", "#n/a"}
_ABSENT = {"none", "absent", "not mentioned", "not_mentioned"}
_STARS = re.compile(r"([-+]?\d+(?:[.,]\d{1,2}|\.\d+)?)\s*(?:(?:/|of|out of)\s*\d+(?:[.,]0)?)?[\s-]*(?:stars?|[★⭐*])?")
SHORT_SENTIMENTS = {name[:3]: name for name in SENTIMENTS}
SIGNED_SENTIMENTS: dict[Any, str] = dict(zip(("-1", "0", "1"), SENTIMENTS, strict=True))
_SHORT = SHORT_SENTIMENTS | {"+": "positive"}


def cell_text(cell: Any) -> str:
    """A cell without the blanks around it. 4.0, which a table makes of 4 in a column with gaps, is 4."""
    return "" if cell is None else str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()


def is_blank(cell: Any) -> bool:
    """Whether a cell of labels or numbers says nothing."""
    return cell_text(cell).lower() in _NOTHING or is_absent(cell)


def is_absent(cell: Any) -> bool:
    """Whether a cell says that a category is not discussed."""
    return cell_text(cell).lower() in _ABSENT


def read_stars(cell: Any) -> float | None:
    """The rating in 4, "4,5", "4/5", "4.0 out of 5 stars" or "★★★★☆"."""
    text = cell_text(cell).lower().replace("\ufe0f", "")
    if text in _NOTHING:
        return None
    if re.fullmatch(r"[★⭐*]+☆*", text):
        return float(len(text.rstrip("☆")))
    if not (number := _STARS.fullmatch(text)):
        raise ValueError(f"{brief(cell)} is no rating. Write a number of stars.")
    return float(number[1].replace(",", "."))


def read_sentiment(cell: Any) -> str | None:
    """A label, with the usual ones spelt out in lower case and numbers in their shortest form."""
    text = cell_text(cell)
    if re.fullmatch(r"[-+]?\d+([.,]0+)?", text):
        return str(int(re.split("[.,]", text)[0]))
    return None if text != "-" and is_blank(text) else _SHORT.get(text.lower()) or normalize_label(text)


def is_sentiment(cell: Any) -> bool:
    """Whether a cell holds one of the usual sentiments."""
    return read_sentiment(cell) in (*SENTIMENTS, CONFLICT)


def read_index(cell: Any) -> int | None:
    """An offset or an ordinal."""
    if is_blank(cell):
        return None
    if not (digits := re.fullmatch(r"(-?\d+)(?:[.,]0+)?", cell_text(cell))):
        raise ValueError(f"{brief(cell)} is no whole number. Count from 0.")
    return int(digits[1])
