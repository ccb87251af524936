"""Layers and losses that several architectures share."""

import torch
from torch import nn
from torch.nn import functional

IGNORE = -100
"""The label of what is not known, which no loss counts."""


def masked_softmax(scores: torch.Tensor, mask: torch.Tensor, dim: int = -1) -> torch.Tensor:
    """Return a softmax over the places where `mask` is true."""
    # The floor is finite, because -inf turns a fully masked row into NaN.
    return scores.masked_fill(~mask, torch.finfo(scores.dtype).min).softmax(dim=dim)


def boolean_mask(input_ids: torch.Tensor, attention_mask: torch.Tensor | None) -> torch.Tensor:
    """Return the attention mask as booleans. Without one, every token counts."""
    return torch.ones_like(input_ids, dtype=torch.bool) if attention_mask is None else attention_mask.bool()


def group_rows(rows: torch.Tensor, counts: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Gather consecutive rows into groups of the sizes `counts`, such as the sentences of each review.

    Returns the groups, `(groups, largest, ...)`, padded with zeros, and a mask of the real rows, `(groups, largest)`.
    """
    is_real = torch.arange(int(counts.max()), device=counts.device) < counts[:, None]
    return rows.new_zeros(*is_real.shape, *rows.shape[1:]).index_put((is_real,), rows), is_real


def binary_loss(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """Return the summed binary cross-entropy of the `labels` that are known."""
    known = labels != IGNORE
    return functional.binary_cross_entropy_with_logits(logits[known].float(), labels[known].float(), reduction="sum")


def mean_loss(total: torch.Tensor, labels: torch.Tensor, num_items_in_batch: torch.Tensor | int | None) -> torch.Tensor:
    """Divide a summed loss by the number of known `labels`.

    Under gradient accumulation the Trainer passes that number for all the accumulated batches, as `num_items_in_batch`,
    so that their losses add up to that of one large batch.
    """
    count = (labels != IGNORE).sum() if num_items_in_batch is None else torch.as_tensor(num_items_in_batch)
    return total / count.clamp(min=1)


class BiRnn(nn.Module):
    """A stacked bidirectional LSTM or GRU whose output does not depend on padding.

    For the backward direction, each row is reversed within its length. That gives the result of a packed sequence, but
    runs on the faster fused CPU kernel.
    """

    def __init__(
        self,
        rnn_class: type[nn.LSTM | nn.GRU],
        input_size: int,
        hidden_size: int,
        layers: int,
        dropout: float = 0.0,
        bidirectional: bool = True,
    ) -> None:
        super().__init__()
        self.output_size = 2 * hidden_size if bidirectional else hidden_size
        input_sizes = [input_size if depth == 0 else self.output_size for depth in range(layers)]
        self.forwards = nn.ModuleList(rnn_class(size, hidden_size, batch_first=True) for size in input_sizes)
        self.backwards = nn.ModuleList()
        if bidirectional:
            self.backwards.extend(rnn_class(size, hidden_size, batch_first=True) for size in input_sizes)
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """Map `(batch, seq, input_size)`, padded on the right, to `(batch, seq, output_size)`."""
        positions = torch.arange(mask.numel(), device=mask.device).view_as(mask)  # in the flattened batch
        firsts = positions[:, :1]
        lasts = firsts + mask.sum(dim=1, keepdim=True) - 1
        mirrored = torch.where(mask, firsts + lasts - positions, positions).flatten()

        def reverse(rows: torch.Tensor) -> torch.Tensor:
            return rows.flatten(0, 1).index_select(0, mirrored).view(rows.shape)

        for depth, forward_rnn in enumerate(self.forwards):
            inputs = self.dropout(states)
            states, _ = forward_rnn(inputs)
            if self.backwards:
                backward_states, _ = self.backwards[depth](reverse(inputs))
                states = torch.cat([states, reverse(backward_states)], dim=-1)
        return states
