"""What the columns of a labelled table mean."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..core.records import Record
from ..core.stars import star_scale, stray_stars
from .cells import cell_text, is_blank, is_sentiment, read_sentiment, read_stars
from .columns import ROLES, column_key, find_column

# Words in the names of columns whose small numbers are no ratings.
_COUNTS = re.compile(
    r"\b(id|no|nr|num|number|index|row|column|unnamed|count|total|votes?|helpful|useful|funny|likes?|year|month|week|days"
    r"|nights|age|guests|adults|qty|version|fold|split|rank|photos|numerator|denominator)\b"
    r"|^(helpfulness|cool|day|night|guest|children|quantity|floor|class|photo)$"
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
    strays: set[float] = field(default_factory=set)
    """The overall ratings that are not on it."""

    @property
    def lists_aspects(self) -> bool:
        """Whether there is a row for each term or category of a text."""
        return bool(self.roles.keys() & {"term", "category", "start"})


def table_layout(
    source: Any,
    names: list[str],
    rows: Sequence[Record],
    chosen: Mapping[str, Any],
    about: str | None = None,
    named: bool = False,
) -> Layout:
    """Find the columns by the names that the user has `chosen`, or by the usual ones.

    Where a table could be read in two ways, it is taken to be `about` terms, categories or whole reviews.
    If the user has `named` the labels, numbers are sentiments and not stars.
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
    _settle_verdicts(roles, rows, named)

    layout = Layout(roles)
    if layout.lists_aspects and "rating" in roles and "sentiment" not in roles:
        others = [name for name in names if name not in roles.values()]
        if "overall" not in column_key(roles["rating"]):
            roles["aspect rating"] = roles.pop("rating")
        elif (own_stars := find_column(source, others, "rating")) is not None:
            roles["aspect rating"] = own_stars
    values = Counter(map(_stars, cells(roles.get("rating") or roles.get("aspect rating", ""))))
    counts = {value: count for value, count in values.items() if value is not None}
    layout.strays = stray_stars(counts)
    stars = counts.keys() - layout.strays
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
        pairs = {(text, cell_text(row.get(roles["category"]))) for row, text in zip(rows, texts, strict=True)}
        if len(set(texts)) >= 0.9 * len(pairs) and (about == "reviews" or "sentiment" not in roles):
            del roles["category"]  # of the product
    if "term" not in roles and "start" not in roles:
        for role in ("end", "ordinal", "opinion"):
            roles.pop(role, None)


def _settle_verdicts(roles: dict[str, str], rows: Sequence[Record], named: bool) -> None:
    """On whole reviews, numbers are stars and words are sentiments, whatever their column is called."""
    if roles.keys() & {"term", "category", "start"} or len(verdicts := roles.keys() & {"sentiment", "rating"}) != 1:
        return
    name = roles.pop(verdicts.pop())
    labels = Counter(read_sentiment(row.get(name)) for row in rows if not is_blank(row.get(name)))
    numbers = sum(count for label, count in labels.items() if _stars(label) is not None)
    roles["rating" if 2 * numbers > labels.total() and not named else "sentiment"] = name


def is_signed(cells: Iterable[Any]) -> bool:
    """Whether the cells are sentiments written as -1, 0 and 1."""
    return {"-1", "1"} <= {read_sentiment(cell) for cell in cells} - {None} <= {"-1", "0", "1"}


def _rates_a_category(name: str, cells: list[Any], scale: list[float] | None) -> bool:
    """Whether a column holds sentiments, or stars on the overall scale with 0 or -1 for none. A few cells may not."""
    enough = len(cells) - max(len(cells) // 10, len(cells) > 2)
    if cells and (sum(map(is_sentiment, cells)) >= enough or (is_signed(cells) and not _COUNTS.search(_words(name)))):
        return not re.search("label|predict|overall", column_key(name))
    values = [value for value in map(_stars, cells) if value is not None]
    if scale is None or not values or len(values) < enough or _COUNTS.search(_words(name)):
        return False
    fitting = [value for value in values if scale[0] <= value <= scale[1] or value in (0, -1)]
    return (
        len(fitting) >= max(enough, 0.8 * len(values))
        and max(fitting) > scale[0]
        and all(2 * one % 1 == 0 for one in fitting)
    )


def _words(name: str) -> str:
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).lower().strip()


def _stars(cell: Any) -> float | None:
    try:
        return read_stars(cell)
    except ValueError:
        return None
