"""Layers that several architectures share."""

from typing import Any

import torch
from torch import nn
from torch.nn import functional

IGNORE = -100
"""The label of what is not known."""


def masked_softmax(scores: torch.Tensor, mask: torch.Tensor, dim: int = -1) -> torch.Tensor:
    """A softmax over the places where `mask` is true. The floor is finite, as -inf turns an empty row into NaN."""
    return scores.masked_fill(~mask, torch.finfo(scores.dtype).min).softmax(dim=dim)


def tempered(chances: torch.Tensor, temperature: float) -> torch.Tensor:
    """Probabilities whose logits are divided by `temperature`. Its inverse undoes that."""
    return chances if temperature == 1 else (chances.float().logit() / temperature).sigmoid()


def grouped(rows: torch.Tensor, counts: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Runs of `counts` rows as `(groups, longest, ...)`, padded with zeros, and which places are real."""
    real = torch.arange(int(counts.max()), device=counts.device) < counts[:, None]
    return rows.new_zeros(*real.shape, *rows.shape[1:]).index_put((real,), rows), real


def binary_loss(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """The summed binary cross-entropy of the `labels` that are known."""
    known = labels != IGNORE
    return functional.binary_cross_entropy_with_logits(logits[known].float(), labels[known].float(), reduction="sum")


def mean_loss(total: torch.Tensor, labels: Any, count: torch.Tensor | int | None) -> torch.Tensor:
    """A summed loss over the number of known `labels`.

    Under gradient accumulation that is the `count` of all the batches, so that they add up to one large batch.
    """
    return total / ((labels != IGNORE).sum() if count is None else torch.as_tensor(count)).clamp(min=1)


class BiRnn(nn.Module):
    """A stacked bidirectional LSTM or GRU that padding does not reach.

    Each row is reversed within its own length for the backward direction. That equals a packed sequence, but it runs
    on the fused CPU kernel.
    """

    def __init__(
        self, kind: Any, input_size: int, hidden_size: int, layers: int, dropout: float = 0.0, both_ways: bool = True
    ) -> None:
        super().__init__()
        sizes = [input_size] + [(1 + both_ways) * hidden_size] * (layers - 1)
        self.forwards = nn.ModuleList(kind(size, hidden_size, batch_first=True) for size in sizes)
        self.backwards = nn.ModuleList(kind(size, hidden_size, batch_first=True) for size in sizes if both_ways)
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """From `(batch, seq, input_size)`, padded on the right, to `(batch, seq, directions * hidden_size)`."""
        positions = torch.arange(mask.numel(), device=mask.device).view_as(mask)
        mirrored = torch.where(mask, 2 * positions[:, :1] + mask.sum(dim=1, keepdim=True) - 1 - positions, positions)

        def reverse(rows: torch.Tensor) -> torch.Tensor:
            return rows.flatten(0, 1).index_select(0, mirrored.flatten()).view(rows.shape)

        for depth, forwards in enumerate(self.forwards):
            inputs = self.dropout(states)
            states = forwards(inputs)[0]
            if self.backwards:
                states = torch.cat([states, reverse(self.backwards[depth](reverse(inputs))[0])], dim=-1)
        return states
