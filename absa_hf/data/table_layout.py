"""Working out what the columns of a labelled table mean, from their names and their cells.

A table has one of two shapes. Either it has a row for each term or category of a text:

    text                 term   sentiment
    Hot soup, cold tea.  soup   positive
    Hot soup, cold tea.  tea    negative

or it has a row for each review, perhaps with a column for each category:

    text                 stars  food  service
    Hot soup, cold tea.  3      4     2
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..core.records import Row
from ..core.stars import star_scale
from ..core.training_policy import LabelKind
from .aliases import Source
from .cells import are_signed_sentiments, cell_text, is_blank, is_sentiment, read_sentiment, read_stars, stray_stars
from .columns import ROLES, column_key, find_column, require_column

DEFAULT_SCALE = (1.0, 5.0)
"""The scale of stars that is assumed where the ratings do not show one."""
UNRATED_STARS = (0, -1)
"""What exports write for "not rated"."""

# A table with any of these has a row for each aspect.
_ASPECT_ROLES = {"term", "category", "start"}
# Terms are words of their text, apart from typing mistakes. Categories such as "service" are so only now and then.
_MIN_SHARE_OF_TERMS_IN_TEXT = 0.8
# A product's category is one per text, while a review often discusses several aspect categories.
_MIN_TEXTS_PER_PRODUCT_CATEGORY = 0.9
# A category's column may have one unreadable cell in this many, since people mistype.
_CELLS_PER_MISTAKE = 10
# A shorter column has too few cells to tell a mistake from a column of something else.
_MIN_CELLS_FOR_A_MISTAKE = 3
# The share of a column's numbers that must be on the scale, even where the column is short. Prices and counts are not.
_MIN_SHARE_ON_SCALE = 0.8
_STAR_STEP = 0.5  # people give whole or half stars, so finer numbers are measurements or averages

# The names of columns whose small numbers are no ratings.
_COUNT_NAME = re.compile(
    r"\b(id|no|nr|num|number|index|row|column|unnamed|count|total|votes?|helpful|useful|funny|likes?|year|month|week|days"
    r"|nights|age|guests|adults|qty|version|fold|split|rank|photos|numerator|denominator)\b"
    r"|^(helpfulness|cool|day|night|guest|children|quantity|floor|class|photo)$"
)
# The names of columns whose sentiments are about the whole review.
_WHOLE_REVIEW_NAME = re.compile("label|predict|overall")
# What is cut from a column's name to give its category: "value_rating" and "Value (stars)" both rate value.
_RATING_WORD = "(ratings?|stars?|score|sentiment|polarity)"
_RATING_AFFIX = re.compile(rf"^{_RATING_WORD}[\W_]+|[\W_]+{_RATING_WORD}\)?$", re.IGNORECASE)

type ChosenColumns = Mapping[str, Any]
"""The user's choice of a column's name for any of the `ROLES` and, under "aspects", of a list of category columns."""


@dataclass
class Layout:
    """What the columns of a labelled table mean."""

    roles: dict[str, str]
    """The column for each of the `ROLES` that has one, and for "aspect rating": the stars of a row's aspect."""
    categories: dict[str, str]
    """The category that each category column rates, such as `{"value_rating": "value"}`."""
    scale: Sequence[float] | None
    """The lowest and the highest number of stars, or None if the table has no ratings."""
    strays: set[float]
    """The values in the rating column that are off the scale, such as a 0 for "not rated" or a mistyped 55."""

    @property
    def lists_aspects(self) -> bool:
        """Whether the table has a row for each term or category of a text, and not one for each review."""
        return _lists_aspects(self.roles)

    @property
    def used_columns(self) -> set[str]:
        """The columns that are read as the text or as labels. All others are passed through to the records."""
        return {*self.roles.values(), *self.categories}


def table_layout(
    source: Source,
    names: list[str],
    rows: Sequence[Row],
    chosen: ChosenColumns,
    about: LabelKind | None = None,
    has_label_names: bool = False,
) -> Layout:
    """Return the layout of a table. Columns are found by their names, and those guesses are checked against the cells.

    Args:
        chosen: The columns that the user has named.
        about: What the model learns from: "terms", "categories" or "reviews". It decides where a table could be read
            in two ways.
        has_label_names: The user has named the values of the labels, so numbers are sentiments and not stars.
    """
    # Each step corrects `roles` in place, and relies on the corrections before it.
    roles = _roles_by_name(source, names, chosen)
    _drop_unusable_columns(roles, rows, chosen)
    if _score_is_confidence(roles, chosen):
        del roles["rating"]
    if _terms_are_categories(roles, rows, chosen, about):
        roles["category"] = roles.pop("term")
    if _category_is_of_product(roles, rows, chosen, about):
        del roles["category"]
    if "term" not in roles and "start" not in roles:
        for role in ("end", "ordinal", "opinion"):  # these only add to a term
            roles.pop(role, None)
    if _lists_aspects(roles):
        _assign_aspect_rating(roles, source, names)
    else:
        _assign_review_label(roles, rows, has_label_names)

    rating_column = roles.get("rating") or roles.get("aspect rating", "")
    scale, strays = _scale_and_strays(_filled_cells(rows, rating_column))

    unused = _unused_columns(names, roles)
    if "aspects" in chosen:
        category_columns = [require_column(source, unused, "aspect", name) for name in chosen["aspects"]]
    elif _lists_aspects(roles):
        category_columns = []
    else:
        category_columns = [name for name in unused if _rates_a_category(name, _filled_cells(rows, name), scale)]
    categories = {name: _RATING_AFFIX.sub("", name) or name for name in category_columns}
    return Layout(roles, categories, scale, strays)


def _roles_by_name(source: Source, names: list[str], chosen: ChosenColumns) -> dict[str, str]:
    """Return the column for each role that has one by name. The user's choices are served first."""
    if unknown := sorted(chosen.keys() - {*ROLES, "aspects"}):
        raise ValueError(f"A column cannot have the role {unknown[0]!r}. Use any of {', '.join(ROLES)} or aspects.")
    roles: dict[str, str] = {}
    for role in sorted(ROLES, key=lambda role: role not in chosen):
        name = find_column(source, _unused_columns(names, roles), role, chosen.get(role))
        if name is not None:
            roles[role] = name
    return roles


def _drop_unusable_columns(roles: dict[str, str], rows: Sequence[Row], chosen: ChosenColumns) -> None:
    """Drop the guessed columns that are empty, and those of offsets that hold no number, like an email's "from"."""
    for role in roles.keys() - {"text", *chosen}:
        cells = _filled_cells(rows, roles[role])
        needs_numbers = role in ("start", "end", "ordinal")
        if not cells or (needs_numbers and not any(_as_number(cell) or cell_text(cell) == "0" for cell in cells)):
            del roles[role]


def _score_is_confidence(roles: dict[str, str], chosen: ChosenColumns) -> bool:
    """Return whether the rating column is a "score" beside a sentiment, which is a model's confidence and not stars."""
    return "sentiment" in roles and "rating" not in chosen and column_key(roles.get("rating", "")) == "score"


def _terms_are_categories(
    roles: dict[str, str], rows: Sequence[Row], chosen: ChosenColumns, about: LabelKind | None
) -> bool:
    """Return whether the term column holds categories, as one called "aspect" or "target" may."""
    if "term" not in roles or "term" in chosen or column_key(roles["term"]) not in ("aspect", "target"):
        return False
    if roles.keys() & {"category", "start", "ordinal"}:  # the categories are elsewhere, or the terms have places
        return False
    if about in ("terms", "categories"):
        return about == "categories"
    pairs = _text_cell_pairs(rows, roles, "term")
    occurs = [term.lower() in text.lower() for text, term in pairs if text and not is_blank(term)]
    return sum(occurs) < _MIN_SHARE_OF_TERMS_IN_TEXT * len(occurs)


def _category_is_of_product(
    roles: dict[str, str], rows: Sequence[Row], chosen: ChosenColumns, about: LabelKind | None
) -> bool:
    """Return whether the category column says what kind of product is reviewed, such as "Books", and is no label."""
    if "category" not in roles or "category" in chosen or "term" in roles:
        return False
    if "sentiment" in roles and about != "reviews":  # the sentiment is taken to be the category's
        return False
    pairs = set(_text_cell_pairs(rows, roles, "category"))
    texts = {text for text, _ in pairs}
    return len(texts) >= _MIN_TEXTS_PER_PRODUCT_CATEGORY * len(pairs)


def _assign_aspect_rating(roles: dict[str, str], source: Source, names: list[str]) -> None:
    """In a table of aspects that has stars but no sentiments, find the column whose stars rate each row's aspect."""
    if "rating" not in roles or "sentiment" in roles:
        return
    if "overall" not in column_key(roles["rating"]):
        roles["aspect rating"] = roles.pop("rating")
    elif second_rating := find_column(source, _unused_columns(names, roles), "rating"):
        roles["aspect rating"] = second_rating


def _assign_review_label(roles: dict[str, str], rows: Sequence[Row], has_label_names: bool) -> None:
    """In a table of reviews with one label column, read numbers as stars and words as sentiments, whatever its name."""
    label_roles = roles.keys() & {"sentiment", "rating"}
    if len(label_roles) != 1:
        return
    name = roles.pop(label_roles.pop())
    labels = Counter(map(read_sentiment, _filled_cells(rows, name)))
    number_count = sum(count for label, count in labels.items() if _as_number(label) is not None)
    holds_stars = number_count > labels.total() / 2 and not has_label_names
    roles["rating" if holds_stars else "sentiment"] = name


def _scale_and_strays(cells: list[object]) -> tuple[Sequence[float] | None, set[float]]:
    """Return the scale that a column of ratings is on, if it has any, and the values in it that are off the scale."""
    counts = Counter(_numbers(cells))
    strays = stray_stars(counts)
    ratings = counts.keys() - strays
    if not ratings:
        return None, strays
    if len(ratings) == 1:
        return DEFAULT_SCALE, strays
    return star_scale(ratings), strays


def _rates_a_category(name: str, cells: list[object], scale: Sequence[float] | None) -> bool:
    """Return whether a column that has no role rates a category, by sentiments or by stars on the overall scale."""
    if not cells:
        return False
    is_count = _COUNT_NAME.search(_name_words(name)) is not None
    holds_words = sum(map(is_sentiment, cells)) >= _min_readable_cells(cells)
    if holds_words or (are_signed_sentiments(cells) and not is_count):
        return not _WHOLE_REVIEW_NAME.search(column_key(name))
    return scale is not None and not is_count and _holds_stars(cells, scale)


def _holds_stars(cells: list[object], scale: Sequence[float]) -> bool:
    """Return whether nearly all cells are whole or half stars on the scale, or stand for "not rated"."""
    low, high = scale
    numbers = _numbers(cells)
    stars = [number for number in numbers if low <= number <= high or number in UNRATED_STARS]
    if len(stars) < _min_readable_cells(cells) or len(stars) < _MIN_SHARE_ON_SCALE * len(numbers):
        return False
    is_flag = max(stars) <= low  # a column of only 0 and 1 says no or yes
    return not is_flag and all(number % _STAR_STEP == 0 for number in stars)


def _min_readable_cells(cells: list[object]) -> int:
    """Return how many of a column's cells have to be sentiments, or stars, for it to count as a column of them."""
    if len(cells) < _MIN_CELLS_FOR_A_MISTAKE:
        return len(cells)
    allowed_mistakes = max(len(cells) // _CELLS_PER_MISTAKE, 1)
    return len(cells) - allowed_mistakes


def _lists_aspects(roles: dict[str, str]) -> bool:
    return not _ASPECT_ROLES.isdisjoint(roles)


def _unused_columns(names: list[str], roles: dict[str, str]) -> list[str]:
    return [name for name in names if name not in roles.values()]


def _filled_cells(rows: Sequence[Row], name: str) -> list[object]:
    return [row[name] for row in rows if not is_blank(row.get(name))]


def _text_cell_pairs(rows: Sequence[Row], roles: dict[str, str], role: str) -> list[tuple[str, str]]:
    """Return each row's text together with its cell for a role."""
    return [(cell_text(row.get(roles["text"])), cell_text(row.get(roles[role]))) for row in rows]


def _name_words(name: str) -> str:
    """Return a column's name as words in lower case: "helpfulVotes" and "Helpful_votes" both give "helpful votes"."""
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).lower().strip()


def _numbers(cells: list[object]) -> list[float]:
    return [number for number in map(_as_number, cells) if number is not None]


def _as_number(cell: object) -> float | None:
    """Return the number in a cell, written in any way that stars may be, or None if it holds something else."""
    try:
        return read_stars(cell)
    except ValueError:
        return None
