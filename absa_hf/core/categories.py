"""Categories: those of labelled records, those that a caller asks for, and a head for each."""

from collections.abc import Iterable, Sequence

import torch
from torch import nn
from transformers import initialization

from .gold import agreed_sentiment
from .inputs import Request
from .layers import IGNORE, binary_loss
from .records import Record, brief
from .terms import label_id
from .words import fold

MAX_CATEGORIES = 1000
NO_ABSENCE = (
    "No record says that a category is absent, so the model would find every one in every text. "
    'Give the records `"complete": ["categories"]` or `not_mentioned`, and leave out --partial.'
)
ABSENT, UNSETTLED = -1, -2
"""The labels of a category that is not discussed, and of one that is but has no one sentiment."""


def gold_categories(record: Record) -> dict[str, str | None]:
    """The sentiment of each category of a gold record, by its folded name. With `conflict` or two, it has none."""
    entries: dict[str, list[Record]] = {}
    for aspect in record["aspects"]:
        if aspect.get("category"):
            entries.setdefault(fold(aspect["category"]), []).append(aspect)
    return {name: agreed_sentiment(aspects) for name, aspects in entries.items()}


def category_names(records: Iterable[Record]) -> list[str]:
    """The categories of the gold records in alphabetical order, each as it is first spelt."""
    names: dict[str, str] = {}
    for name in filter(None, (aspect.get("category") for record in records for aspect in record["aspects"])):
        names.setdefault(fold(name), name)
    return [names[key] for key in sorted(names)]


def category_labels(records: Sequence[Record], categories: Sequence[str], labels: Sequence[str]) -> torch.Tensor:
    """`(records, categories)`: a sentiment's index, `ABSENT`, `UNSETTLED`, or -100 where the record does not say."""
    names, rows = [fold(name) for name in categories], []
    for record in records:
        known = {fold(name): ABSENT for name in record["not_mentioned"]} | {
            name: UNSETTLED if sentiment is None else label_id(sentiment, labels)
            for name, sentiment in gold_categories(record).items()
            if name in names
        }
        unlisted = ABSENT if "categories" in record["complete"] else IGNORE
        rows.append([known.get(name, unlisted) for name in names])
    return torch.tensor(rows, dtype=torch.long).view(len(rows), len(names))


def is_present(labels: torch.Tensor) -> torch.Tensor:
    """Where `category_labels` say that a category is discussed."""
    return (labels >= 0) | (labels == UNSETTLED)


def category_loss(detection: torch.Tensor, logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """Summed over `category_labels`. The sentiment counts for the gold categories alone, as "absent" is not neutral."""
    found, judged = binary_loss(detection, is_present(labels).long().masked_fill(labels == IGNORE, IGNORE)), labels >= 0
    return found + nn.functional.cross_entropy(logits[judged].float(), labels[judged], reduction="sum")


def knows_absence(records: Iterable[Record]) -> bool:
    """Whether any of the gold records says that a category is not discussed."""
    return any("categories" in record["complete"] or record["not_mentioned"] for record in records)


def check_categories(names: Sequence[str]) -> None:
    """Refuse a set of categories that a model cannot have."""
    if len(names) > MAX_CATEGORIES:
        raise ValueError(
            f"There are {len(names):,} categories, such as {brief(names[-1])}, and the limit is {MAX_CATEGORIES:,}. "
            "Merge the rare ones; or, if they are words of the texts, give them as terms."
        )
    if len({fold(name) for name in names}) < len(names):
        raise ValueError(f"The categories {brief(names)} repeat a name. Give each once.")


def known_categories(request: Request, known: Sequence[str]) -> list[str]:
    """The model's own spelling of each category that was asked for, once."""
    if request.descriptions:
        raise ValueError(
            f"The model's categories are fixed, and take no description. Give only {list(request.descriptions)}."
        )
    asked = request.categories or []
    spellings = {fold(name): name for name in known}
    for name in asked:
        if fold(name) not in spellings:
            raise ValueError(f"The model has no category {brief(name)}. It knows {', '.join(known) or 'none'}.")
    return list(dict.fromkeys(spellings[fold(name)] for name in asked))


class CategoryHeads(nn.Module):
    """A linear layer of its own for each category: from `(batch, categories, size)` to `(batch, categories, out)`."""

    def __init__(self, categories: int, size: int, outputs: int, start: float = 0.0) -> None:
        super().__init__()
        self.start = start
        self.weight = nn.Parameter(torch.empty(outputs, categories, size))
        self.bias = nn.Parameter(torch.empty(outputs, categories))

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        return torch.einsum("bcd,ocd->bco", states, self.weight) + self.bias.T

    def reset_parameters(self) -> None:
        """Small weights, and outputs near `start`."""
        initialization.normal_(self.weight, std=0.02)
        initialization.constant_(self.bias, self.start)
