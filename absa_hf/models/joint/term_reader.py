"""Reading each term's sentiment and opinion words off the states of its passage."""

import torch
from torch import nn
from torch.nn import functional

from ...core.layers import masked_softmax
from ...core.terms import signed_offsets, span_means
from .configuration_joint import JointConfig
from .tagging import SpanTagger

_MAX_DISTANCE = 32
"""Each distance in tokens up to this one has an embedding. Larger distances share the last."""
_BARRIER_KINDS = 8
_BARRIER_BIAS = -2
"""With it, an untrained model takes few tokens for barriers."""
_OPENNESS_SCALE = 4
"""Openness is from 0 to 1. Scaled up, it weighs about as much as the other parts of a pair's description."""
_ATTENTION_HEADS = 4


class TermReader(nn.Module):
    """Looks at a passage from each of its terms, to find the term's sentiment and its opinion words.

    Each pair of a term and a token is described by their two states, their distance, and what lies between them. For
    the last, each token learns how much of a barrier it is (as "but" and a full stop are), and the barriers between
    the term and the token are added up.
    """

    def __init__(self, hidden_size: int, config: JointConfig) -> None:
        super().__init__()
        size = config.head_size
        self.token = nn.Linear(hidden_size, size)
        self.term = nn.Linear(hidden_size, size, bias=False)
        self.distance = nn.Embedding(2 * _MAX_DISTANCE + 1, size)
        self.barrier = nn.Linear(hidden_size, _BARRIER_KINDS)
        self.between = nn.Linear(_BARRIER_KINDS, size, bias=False)
        self.mix = nn.Linear(size, size)
        self.norm = nn.LayerNorm(size)
        self.opinion_tagger = SpanTagger(size)
        self.attention = nn.Linear(size, _ATTENTION_HEADS, bias=False)
        self.dropout = nn.Dropout(config.dropout)
        self.classifier = nn.Linear(hidden_size + _ATTENTION_HEADS * size, len(config.labels))

    def forward(
        self, states: torch.Tensor, mask: torch.Tensor, terms: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the sentiment logits `(terms, num_labels)` and the logits of the opinion tags `(terms, seq, 2)`.

        Args:
            states: `(batch, seq, hidden)`.
            mask: `(batch, seq)`.
            terms: Each term's row in the batch, first token and end, `(terms, 3)`.
        """
        rows, firsts, ends = terms.unbind(dim=1)
        distances = signed_offsets(firsts, ends, states.shape[1])  # (terms, seq)
        term_states = span_means(states, rows, distances)  # (terms, hidden)
        openness = self._openness(states, rows, distances)  # (terms, seq, barrier kinds)

        pairs = self.token(states).index_select(0, rows) + self.term(term_states)[:, None]  # (terms, seq, size)
        pairs = pairs + self.distance(distances.clamp(-_MAX_DISTANCE, _MAX_DISTANCE) + _MAX_DISTANCE)
        pairs = functional.gelu(pairs + self.between(_OPENNESS_SCALE * openness.to(states.dtype)))
        pairs = self.norm(pairs + functional.gelu(self.mix(pairs)))

        weights = masked_softmax(self.attention(pairs), mask[rows, :, None], dim=1)  # (terms, seq, heads)
        evidence = (weights.transpose(1, 2) @ pairs).flatten(1)  # (terms, heads * size)
        logits = self.classifier(self.dropout(torch.cat([term_states, evidence], dim=1)))
        return logits, self.opinion_tagger(pairs)

    def _openness(self, states: torch.Tensor, rows: torch.Tensor, distances: torch.Tensor) -> torch.Tensor:
        """Return 1 where no barrier lies between a term and a token, and less the more of them do."""
        barriers = (self.barrier(states).float() + _BARRIER_BIAS).sigmoid()  # (batch, seq, barrier kinds)
        barriers_so_far = barriers.cumsum(dim=1)
        nearest_term_token = torch.arange(states.shape[1], device=states.device) - distances  # (terms, seq)
        barriers_between = (barriers_so_far[rows] - barriers_so_far[rows[:, None], nearest_term_token]).abs()
        return (-barriers_between).exp()
