"""Categories as tensors: their labels, their loss, and a head for each."""

from collections.abc import Sequence

import torch
from torch import nn
from torch.nn import functional
from transformers import initialization

from .categories import gold_categories
from .labels import label_id
from .layers import IGNORE, binary_loss, masked_softmax
from .records import Record
from .words import fold

ABSENT = -1
"""The label of a category that is not discussed."""
UNSETTLED = -2
"""The label of a category that is discussed, but with no sentiment or with conflicting ones."""


def category_labels(records: Sequence[Record], categories: Sequence[str], labels: Sequence[str]) -> torch.Tensor:
    """Return labels `(records, categories)`: a sentiment's index, `ABSENT`, `UNSETTLED`, or `IGNORE` if not known."""
    names = [fold(name) for name in categories]
    rows = []
    for record in records:
        stated = {fold(name): ABSENT for name in record["not_mentioned"]}
        for name, sentiment in gold_categories(record).items():
            if name in names:
                stated[name] = UNSETTLED if sentiment is None else label_id(sentiment, labels)
        unstated = ABSENT if "categories" in record["complete"] else IGNORE
        rows.append([stated.get(name, unstated) for name in names])
    return torch.tensor(rows, dtype=torch.long).view(len(rows), len(names))


def is_present(labels: torch.Tensor) -> torch.Tensor:
    """Return where `category_labels` say that a category is discussed."""
    return (labels >= 0) | (labels == UNSETTLED)


def category_loss(detection_logits: torch.Tensor, logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """Return the summed loss of detecting the categories and of judging them, for `category_labels`.

    The sentiment counts only where a category has one, since an absent category is not a neutral one.
    """
    detection_labels = is_present(labels).long().masked_fill(labels == IGNORE, IGNORE)
    detection_loss = binary_loss(detection_logits, detection_labels)
    has_sentiment = labels >= 0
    sentiment_loss = functional.cross_entropy(logits[has_sentiment].float(), labels[has_sentiment], reduction="sum")
    return detection_loss + sentiment_loss


def pool_sentiments(detection_logits: torch.Tensor, logits: torch.Tensor, is_real: torch.Tensor) -> torch.Tensor:
    """Average each category's sentiment over a record's chunks, weighted towards the chunks that discuss it.

    Args:
        detection_logits: `(records, chunks, categories)`.
        logits: `(records, chunks, categories, num_labels)`.
        is_real: Which chunks are not padding, `(records, chunks)`.
    """
    weights = masked_softmax(detection_logits, is_real[..., None], dim=1)
    return (weights[..., None] * logits).sum(dim=1)  # (records, categories, num_labels)


class CategoryHeads(nn.Module):
    """A separate linear layer for each category."""

    def __init__(self, categories: int, size: int, outputs: int, initial_bias: float = 0.0) -> None:
        super().__init__()
        self.initial_bias = initial_bias
        self.weight = nn.Parameter(torch.empty(outputs, categories, size))
        self.bias = nn.Parameter(torch.empty(outputs, categories))

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        """Map `(batch, categories, size)` to `(batch, categories, outputs)`."""
        return torch.einsum("bcd,ocd->bco", states, self.weight) + self.bias.T

    def reset_parameters(self) -> None:
        """Start with small weights, so that the outputs are near `initial_bias`."""
        initialization.normal_(self.weight, std=0.02)
        initialization.constant_(self.bias, self.initial_bias)
