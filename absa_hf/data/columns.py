"""Which column of a user's table holds what."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ..core.records import RECORD_KEYS, Record, brief
from .files import FileFormatError
from .tables import column_key

# The usual names for each role, without case or punctuation. One from an earlier group is taken before a later one.
_USUAL = {
    "text": (
        "text reviewtext reviewbody reviewcontent reviewstext",
        "review reviews comment comments feedback content body sentence message",
    ),
    "term": ("term aspectterm span", "aspect target"),
    "category": ("category aspectcategory", "topic"),
    "sentiment": ("sentiment polarity aspectsentiment aspectpolarity", "label"),
    "start": ("start from begin startchar charstart startoffset offsetstart termstart spanstart",),
    "end": ("end to endchar charend endoffset offsetend termend spanend",),
    "ordinal": ("ordinal",),
    "opinion": ("opinion opinions opinionterm opinionword opinionwords",),
    "rating": (
        "overall overallrating overallstars ratingoverall",
        "rating stars star starrating reviewrating reviewsrating ratings",
        "score overallscore reviewscore",
    ),
    "aspect": (),
    "date": ("date reviewdate reviewsdate", "createdat created published publishedat timestamp datetime time"),
}
ROLES = tuple(role for role in _USUAL if role not in ("aspect", "date"))
_RANKS = {
    role: {name: rank for rank, group in enumerate(groups) for name in group.split()} for role, groups in _USUAL.items()
}


def is_named(role: str, chosen: str | None, name: str) -> bool:
    """Whether a column has the name that the user has `chosen` for a role or, without one, a usual name for it."""
    return column_key(name) in _RANKS[role] if chosen is None else column_key(name) == column_key(chosen)


def find_column(
    source: Any, names: Sequence[str], role: str, chosen: str | None = None, line: int | None = None
) -> str | None:
    """The one column for a role, if there is any. There has to be one for the text, and one of a `chosen` name."""
    if chosen in names:
        return chosen
    found = [name for name in names if is_named(role, chosen, name)]
    best = min((_RANKS[role].get(column_key(name), 0) for name in found), default=0)
    found = [name for name in found if _RANKS[role].get(column_key(name), 0) == best]
    if len(found) == 1 or not (found or chosen is not None or role == "text"):
        return found[0] if found else None
    listed = ", ".join(map(brief, found or names))
    if found:
        problem = f"Any of the columns {listed} could hold the {'review' if role == 'text' else role}s."
    elif chosen is not None:
        problem = f"There is no column {chosen!r}, only {listed}."
    else:
        problem = f"None of the columns {listed} is named like a column of reviews."
    raise FileFormatError(
        source, line, f"{problem} Name the one to read with `--{role}-column{'s' * (role == 'aspect')}`."
    )


def passed_through(columns: Mapping[str, Any], taken: Collection[str] = RECORD_KEYS) -> Record:
    """The columns, with the prefix `input_` on each whose name is `taken`."""

    def free_name(name: str) -> str:
        if name in taken:
            name = f"input_{name}"
            while name in columns:
                name = f"input_{name}"
        return name

    return {free_name(name): value for name, value in columns.items()}
