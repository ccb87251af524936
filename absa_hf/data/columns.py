"""Finding the column of a table that has a given role, such as the text or the rating, by its name."""

import re
from collections.abc import Collection, Mapping, Sequence

from ..core.records import RECORD_KEYS, Row, brief
from .aliases import Source
from .files import FileFormatError

# The usual names for each role, as `column_key` spells them. Each string is a group of equally good names, and a name
# from an earlier group wins over one from a later group.
_USUAL_NAMES = {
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
    "aspect": (),  # a column that rates one category has no usual name
    "date": ("date reviewdate reviewsdate", "createdat created published publishedat timestamp datetime time"),
}
_NAME_RANKS = {
    role: {name: rank for rank, group in enumerate(groups) for name in group.split()}
    for role, groups in _USUAL_NAMES.items()
}

ROLES = tuple(role for role in _USUAL_NAMES if role not in ("aspect", "date"))
"""The roles that one column each can have in a labelled table."""


def column_key(name: str) -> str:
    """Return the form in which column names are compared: "Review Text" and "review_text" both give "reviewtext"."""
    return re.sub(r"[\W_]", "", name.casefold()) or name.strip()


def is_named(role: str, chosen: str | None, name: str) -> bool:
    """Return whether `name` is the one that the user has `chosen` for a role or, without a choice, a usual one."""
    if chosen is None:
        return column_key(name) in _NAME_RANKS[role]
    return column_key(name) == column_key(chosen)


def is_label_name(name: str) -> bool:
    """Return whether `name` is a usual one for any of the `ROLES` but the text, as "polarity" and "stars" are."""
    return any(is_named(role, None, name) for role in ROLES if role != "text")


def find_column(
    source: Source, names: Sequence[str], role: str, chosen: str | None = None, line: int | None = None
) -> str | None:
    """Return the column that has a role, or None if there is none and the table can do without it.

    A table cannot do without its text, nor without a column that the user has `chosen`. See `require_column`.
    """
    is_optional = role != "text" and chosen is None
    if is_optional and not _best_matches(names, role, chosen):
        return None
    return require_column(source, names, role, chosen, line)


def require_column(
    source: Source, names: Sequence[str], role: str, chosen: str | None = None, line: int | None = None
) -> str:
    """Return the column that the user has `chosen` for a role or, without a choice, the one with the most usual name.

    Raises:
        FileFormatError: If no column fits, or several fit equally well. It names the `source` and the `line`.
    """
    matches = _best_matches(names, role, chosen)
    if len(matches) == 1:
        return matches[0]

    listed = ", ".join(map(brief, matches or names))
    if matches:
        content = "review" if role == "text" else role
        problem = f"Any of the columns {listed} could hold the {content}s."
    elif chosen is not None:
        problem = f"There is no column {chosen!r}, only {listed}."
    else:
        problem = f"None of the columns {listed} is named like a column of reviews."
    option = "--aspect-columns" if role == "aspect" else f"--{role}-column"
    raise FileFormatError(source, line, f"{problem} Name the one to read with `{option}`.")


def passed_through(columns: Mapping[str, object], taken: Collection[str] = RECORD_KEYS) -> Row:
    """Return a copy of a user's columns that can be merged into a record: `rating` becomes `input_rating`.

    Each name that is `taken` gets the prefix `input_`, as often as is needed to make it unique.
    """

    def free_name(name: str) -> str:
        if name in taken:
            name = f"input_{name}"
            while name in columns:
                name = f"input_{name}"
        return name

    return {free_name(name): value for name, value in columns.items()}


def _best_matches(names: Sequence[str], role: str, chosen: str | None) -> list[str]:
    """Return the names that fit a role best. There are several if they tie."""
    if chosen is not None and chosen in names:  # the exact spelling wins over "Text" beside "text"
        return [chosen]
    matches = [name for name in names if is_named(role, chosen, name)]
    ranks = {name: _NAME_RANKS[role].get(column_key(name), 0) for name in matches}
    best_rank = min(ranks.values(), default=0)
    return [name for name in matches if ranks[name] == best_rank]
