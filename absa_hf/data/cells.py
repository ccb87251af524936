"""Stars, sentiments and whole numbers, as people type them into cells."""

import re
from collections.abc import Iterable, Mapping

from ..core.records import CONFLICT, SENTIMENTS, brief, normalize_label

SHORT_SENTIMENTS = {"neg": "negative", "neu": "neutral", "pos": "positive"}
SIGNED_SENTIMENTS = {"-1": "negative", "0": "neutral", "1": "positive"}
# "-" is not among these, because it also marks an empty cell. Only the rest of its column can tell which is meant.
_ABBREVIATIONS = SHORT_SENTIMENTS | {"+": "positive"}

_EMPTY_MARKS = {"", "-", "--", "–", "—", "n/a", "na", "nan", "none", "null", "#n/a"}
_ABSENT_MARKS = {"none", "absent", "not mentioned", "not_mentioned"}

_EMOJI_SELECTOR = "\ufe0f"  # an invisible character that often follows ⭐
_DRAWN_STARS = re.compile(r"[★⭐*]+☆*")
_WRITTEN_STARS = re.compile(
    r"([-+]?\d+(?:[.,]\d{1,2}|\.\d+)?)"  # the rating: 4, 4.5 or 4,5, but not 4,500
    r"\s*(?:(?:/|of|out of)\s*\d+(?:[.,]0)?)?"  # the top of the scale, which is ignored
    r"[\s-]*(?:stars?|[★⭐*])?"
)
_NUMERIC_LABEL = re.compile(r"([-+]?\d+)(?:[.,]0+)?")
_INDEX = re.compile(r"(-?\d+)(?:[.,]0+)?")


def cell_text(cell: object) -> str:
    """Return a cell as text, without the blanks around it.

    The float 4.0 gives "4", because pandas turns whole numbers into floats in a column that has gaps.
    """
    if cell is None:
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell).strip()


def count_filled(cells: Iterable[object]) -> int:
    """Count the cells that hold anything but blanks."""
    return sum(cell is not None and bool(str(cell).strip()) for cell in cells)


def is_blank(cell: object) -> bool:
    """Return whether a cell of labels or numbers is empty, or holds a stand-in such as "-" or "N/A"."""
    text = cell_text(cell).lower()
    return text in _EMPTY_MARKS or text in _ABSENT_MARKS


def is_absent(cell: object) -> bool:
    """Return whether a cell says that a category is not discussed, as "not mentioned" does."""
    return cell_text(cell).lower() in _ABSENT_MARKS


def read_stars(cell: object) -> float | None:
    """Return the rating in a cell such as 4, "4,5", "4/5", "4.0 out of 5 stars" or "★★★★☆", or None if it is empty."""
    text = cell_text(cell).lower().replace(_EMOJI_SELECTOR, "")
    if text in _EMPTY_MARKS:
        return None
    if _DRAWN_STARS.fullmatch(text):
        return float(len(text.rstrip("☆")))
    if written := _WRITTEN_STARS.fullmatch(text):
        return float(written[1].replace(",", "."))
    raise ValueError(f"{brief(cell)} is no rating. Write a number of stars.")


def read_sentiment(cell: object) -> str | None:
    """Return the label in a cell, or None if it is blank.

    The usual sentiments are spelt out in lower case ("POS" gives "positive"), and whole numbers get their shortest
    form ("+1.0" gives "1"). Any other label stays as it is, and so does "-".
    """
    text = cell_text(cell)
    if number := _NUMERIC_LABEL.fullmatch(text):
        return str(int(number[1]))
    if is_blank(text) and text != "-":
        return None
    return _ABBREVIATIONS.get(text.lower()) or normalize_label(text)


def is_sentiment(cell: object) -> bool:
    """Return whether a cell holds negative, neutral, positive or conflict, in any accepted spelling."""
    return read_sentiment(cell) in (*SENTIMENTS, CONFLICT)


def are_signed_sentiments(cells: Iterable[object]) -> bool:
    """Return whether the cells are sentiments written as -1, 0 and 1. Both -1 and 1 have to occur."""
    labels = {read_sentiment(cell) for cell in cells} - {None}
    return "-1" in labels and "1" in labels and labels.issubset(SIGNED_SENTIMENTS)


def name_signed_sentiment(label: str) -> str:
    """Return the word for -1, 0 or 1, which may also be written like "+1" or "1.0". Any other label stays as it is."""
    return SIGNED_SENTIMENTS.get(label.removeprefix("+").removesuffix(".0"), label)


def read_index(cell: object) -> int | None:
    """Return the whole number in a cell of offsets or ordinals, or None if it is blank."""
    if is_blank(cell):
        return None
    if number := _INDEX.fullmatch(cell_text(cell)):
        return int(number[1])
    raise ValueError(f"{brief(cell)} is no whole number. Count from 0.")


def stray_stars(counts: Mapping[float, int]) -> set[float]:
    """Return the values in a column of five or ten stars that are no ratings, given how often each value occurs.

    They are the codes for "not rated", and any values above the top of the scale if those are rare enough to be typing
    mistakes: up to 1% of all values, or a single one among ten or more. For a column on any other scale there are none.
    """
    total = sum(counts.values())
    tolerated = max(total // 100, 1) if total >= 10 else 0
    for top, not_rated_codes in [(5, {0, -1}), (10, {-1})]:
        too_high = {value for value in counts if value > top}
        reaches_top = any(top - 1 < value <= top for value in counts)
        if reaches_top and sum(counts[value] for value in too_high) <= tolerated and min(counts) >= -1:
            return too_high | (not_rated_codes & counts.keys())
    return set()
