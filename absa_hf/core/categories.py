"""Categories: those of labelled records, and those that a caller asks for."""

from collections.abc import Iterable, Sequence

from .gold import agreed_sentiment
from .inputs import Request
from .records import Aspect, Record, brief
from .words import fold

MAX_CATEGORIES = 1000
NO_ABSENCE = (
    "No record says that a category is absent, so the model would find every one in every text. "
    'Give the records `"complete": ["categories"]` or `not_mentioned`, and leave out --partial.'
)


def gold_categories(record: Record) -> dict[str, str | None]:
    """Return the sentiment of each category of a gold record, by its folded name. It is None if they conflict."""
    aspects_by_name: dict[str, list[Aspect]] = {}
    for aspect in record["aspects"]:
        if name := aspect.get("category"):
            aspects_by_name.setdefault(fold(name), []).append(aspect)
    return {name: agreed_sentiment(aspects) for name, aspects in aspects_by_name.items()}


def category_names(records: Iterable[Record]) -> list[str]:
    """Return the categories of the gold records in alphabetical order, each as it is first spelt."""
    spellings: dict[str, str] = {}
    for record in records:
        for aspect in record["aspects"]:
            if name := aspect.get("category"):
                spellings.setdefault(fold(name), name)
    return [spellings[key] for key in sorted(spellings)]


def has_absent_categories(records: Iterable[Record]) -> bool:
    """Return whether any of the gold records says that a category is not discussed."""
    return any("categories" in record["complete"] or record["not_mentioned"] for record in records)


def check_categories(names: Sequence[str]) -> None:
    """Refuse a list of categories that is too long or that repeats a name."""
    if len(names) > MAX_CATEGORIES:
        raise ValueError(
            f"There are {len(names):,} categories, such as {brief(names[-1])}, and the limit is {MAX_CATEGORIES:,}. "
            "Merge the rare ones; or, if they are words of the texts, give them as terms."
        )
    if len({fold(name) for name in names}) < len(names):
        raise ValueError(f"The categories {brief(names)} repeat a name. Give each once.")


def match_fixed_categories(request: Request, known: Sequence[str]) -> list[str] | None:
    """Return the request's categories as a model with a fixed set spells them, and refuse any that it lacks."""
    if request.categories is None:
        return None
    if request.descriptions:
        raise ValueError(
            f"The model's categories are fixed, and take no description. Give only {list(request.descriptions)}."
        )
    spellings = {fold(name): name for name in known}
    for name in request.categories:
        if fold(name) not in spellings:
            raise ValueError(f"The model has no category {brief(name)}. It knows {', '.join(known) or 'none'}.")
    return list(dict.fromkeys(spellings[fold(name)] for name in request.categories))
