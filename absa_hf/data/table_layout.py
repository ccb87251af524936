"""What the columns of a labelled table mean."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..core.records import Record
from ..core.stars import star_scale
from .cells import cell_text, is_blank, is_sentiment, read_sentiment, read_stars
from .columns import ROLES, find_column
from .tables import column_key

# Words in the names of columns whose small numbers are no ratings.
_COUNTS = re.compile(
    r"\b(id|no|nr|num|number|index|row|column|unnamed|count|total|votes?|helpful\w*|useful|funny|cool|likes?|year|month"
    r"|week|days?|nights?|age|guests?|adults?|children|quantity|qty|floor|version|fold|split|class|rank|photos?)\b"
)
_VERDICT = "(ratings?|stars?|score|sentiment|polarity)"
_RATING_WORDS = re.compile(rf"^{_VERDICT}[\W_]+|[\W_]+{_VERDICT}\)?$", re.IGNORECASE)


@dataclass
class Layout:
    """The column for each role that has one, and the columns that each stand for a category."""

    roles: dict[str, str]
    categories: dict[str, str] = field(default_factory=dict)
    """From a column to its category."""
    scale: list[float] | None = None
    """Of the overall ratings."""

    @property
    def lists_aspects(self) -> bool:
        """Whether there is a row for each term or category of a text."""
        return bool(self.roles.keys() & {"term", "category", "start"})


def table_layout(
    source: Any, names: list[str], rows: Sequence[Record], chosen: Mapping[str, Any], about: str | None = None
) -> Layout:
    """Find the columns by the names that the user has `chosen`, or by the usual ones.

    Where a table could be read in two ways, it is taken to be `about` terms, categories or whole reviews.
    """
    if unknown := sorted(chosen.keys() - {*ROLES, "aspects"}):
        raise ValueError(f"A column cannot have the role {unknown[0]!r}. Use any of {', '.join(ROLES)} or aspects.")
    roles: dict[str, str] = {}
    for role in sorted(ROLES, key=lambda role: role not in chosen):
        free = [name for name in names if name not in roles.values()]
        if (name := find_column(source, free, role, chosen.get(role))) is not None:
            roles[role] = name

    def cells(name: str) -> list[Any]:
        return [row[name] for row in rows if not is_blank(row.get(name))]

    for role in [role for role, name in roles.items() if role not in (*chosen, "text") and not cells(name)]:
        del roles[role]
    for role in {"start", "end", "ordinal"} & roles.keys() - chosen.keys():  # not the "from" of an address
        if not any(map(_stars, cells(roles[role]))) and "0" not in map(cell_text, cells(roles[role])):
            del roles[role]
    _settle_roles(roles, rows, chosen, about)

    layout = Layout(roles)
    stars = {value for value in map(_stars, cells(roles["rating"])) if value is not None} if "rating" in roles else ()
    layout.scale = star_scale(stars) if len(stars) > 1 else [1.0, 5.0] if stars else None
    free = [name for name in names if name not in roles.values()]
    if "aspects" in chosen:
        own = [str(find_column(source, free, "aspect", name)) for name in chosen["aspects"]]
    else:
        own = [name for name in free if not layout.lists_aspects and _rates_a_category(name, cells(name), layout.scale)]
    layout.categories = {name: _RATING_WORDS.sub("", name) or name for name in own}
    return layout


def _settle_roles(roles: dict[str, str], rows: Sequence[Record], chosen: Mapping[str, Any], about: str | None) -> None:
    """Decide by the cells what a name alone does not tell."""
    texts = [cell_text(row.get(roles["text"])) for row in rows]
    if "sentiment" in roles and "rating" not in chosen and column_key(roles.get("rating", "")) == "score":
        del roles["rating"]  # a model's confidence
    if "term" in roles and not roles.keys() & {"category", "start", "ordinal"} and "term" not in chosen:
        terms = [
            (cell_text(row.get(roles["term"])).lower(), text.lower()) for row, text in zip(rows, texts, strict=True)
        ]
        occurs = [term in text for term, text in terms if text and not is_blank(term)]
        vague = column_key(roles["term"]) in ("aspect", "target")
        if vague and (about == "categories" or (about != "terms" and sum(occurs) < 0.8 * len(occurs))):
            roles["category"] = roles.pop("term")
    if "category" in roles and "term" not in roles and "category" not in chosen:
        repeats = len(set(texts)) < 0.9 * len(texts)
        if not repeats and (about == "reviews" or "sentiment" not in roles):
            del roles["category"]  # of the product
    if "sentiment" in roles and not roles.keys() & {"term", "category", "start", "rating"}:
        labels = {read_sentiment(row.get(roles["sentiment"])) for row in rows} - {None}
        if all(_stars(label) is not None for label in labels):  # on whole reviews, numbers are stars
            roles["rating"] = roles.pop("sentiment")
    if "term" not in roles and "start" not in roles:
        for role in ("end", "ordinal", "opinion"):
            roles.pop(role, None)


def _rates_a_category(name: str, cells: list[Any], scale: list[float] | None) -> bool:
    """Whether a column holds sentiments, or stars on the overall scale with 0 or -1 for none."""
    if cells and all(map(is_sentiment, cells)):
        return not re.search("label|predict|overall", column_key(name))
    values = [value for value in map(_stars, cells) if value is not None]
    if scale is None or len(values) <= 0.9 * len(cells) or _COUNTS.search(_words(name)):
        return False
    fitting = [value for value in values if scale[0] <= value <= scale[1] or value in (0, -1)]
    return len(fitting) > 0.9 * len(values) and max(fitting) > scale[0] and all(2 * one % 1 == 0 for one in fitting)


def _words(name: str) -> str:
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).lower().strip()


def _stars(cell: Any) -> float | None:
    try:
        return read_stars(cell)
    except ValueError:
        return None
