"""Layers that several architectures share."""

import torch
from torch import nn

IGNORE = -100
"""The label of what is not known."""


def masked_softmax(scores: torch.Tensor, mask: torch.Tensor, dim: int = -1) -> torch.Tensor:
    """A softmax over the places where `mask` is true. The floor is finite, as -inf turns an empty row into NaN."""
    return scores.masked_fill(~mask, torch.finfo(scores.dtype).min).softmax(dim=dim)


class BiLstm(nn.Module):
    """A stacked bidirectional LSTM that padding does not reach.

    Each row is reversed within its own length for the backward direction. That equals a packed sequence, but it runs
    on the fused CPU kernel and it exports.
    """

    def __init__(self, input_size: int, hidden_size: int, layers: int, dropout: float = 0.0) -> None:
        super().__init__()
        sizes = [input_size] + [2 * hidden_size] * (layers - 1)
        self.forwards = nn.ModuleList(nn.LSTM(size, hidden_size, batch_first=True) for size in sizes)
        self.backwards = nn.ModuleList(nn.LSTM(size, hidden_size, batch_first=True) for size in sizes)
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """From `(batch, seq, input_size)`, padded on the right, to `(batch, seq, 2 * hidden_size)`."""
        positions = torch.arange(states.shape[1], device=states.device)
        rows = torch.arange(len(states), device=states.device)[:, None]
        mirrored = torch.where(mask, mask.sum(dim=1, keepdim=True) - 1 - positions, positions)  # (batch, seq)
        for forwards, backwards in zip(self.forwards, self.backwards, strict=True):
            states = self.dropout(states)
            states = torch.cat([forwards(states)[0], backwards(states[rows, mirrored])[0][rows, mirrored]], dim=-1)
        return states
