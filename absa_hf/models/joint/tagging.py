"""Spans as two decisions per word: does one begin here and, if one has reached this word, does it end here?

A span's probability is that it begins at its first word, goes on at each word but the last, and ends there. Each
decision has a label of its own, so a record teaches exactly the decisions that it annotates.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ...core.layers import IGNORE
from ...core.passages import WORD_END, WORD_START
from ...core.words import Span

BEGIN, END = 0, 1


class SpanTagger(nn.Module):
    """Maps `features` `(batch, seq, size)` to the two logits `(batch, seq, 2)`, from a token and its two neighbours."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.votes = nn.Linear(size, 6)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        # Rolling wraps around only at the special tokens, which take no decision.
        for_self, for_next, for_previous = self.votes(features).float().chunk(3, dim=-1)  # each (batch, seq, 2)
        # Few words begin a span, so the untrained tagger starts from that prior.
        return for_self + for_next.roll(1, dims=1) + for_previous.roll(-1, dims=1) - for_self.new_tensor([3.0, 0.0])


def tag_labels(edges: np.ndarray, spans: Iterable[Span], complete: bool, unknown: Iterable[Span] = ()) -> np.ndarray:
    """Return the labels `(seq, 2)` of spans of tokens, which may reach outside `edges`.

    A word inside a span is a negative example of a beginning. If the spans are `complete`, so is every other word,
    except those in the `unknown` spans.
    """
    labels = np.full((len(edges), 2), IGNORE, np.int8)
    if complete:
        labels[:, BEGIN] = 0
        for first, end in unknown:
            labels[max(first, 0) : max(end, 0), BEGIN] = IGNORE
    spans = [(first, end) for first, end in spans if end > 0 and first < len(edges)]
    for first, end in spans:
        labels[max(first, 0) : end] = 0
    for first, end in spans:
        if first >= 0:
            labels[first, BEGIN] = 1
        if end <= len(edges):
            labels[end - 1, END] = 1
    labels[edges & WORD_START == 0, BEGIN] = IGNORE
    labels[edges & WORD_END == 0, END] = IGNORE
    return labels


def best_spans(
    logits: torch.Tensor, edges: torch.Tensor, threshold: float, max_tokens: int
) -> tuple[torch.Tensor, torch.Tensor]:
    """Find the likeliest span from each word, where it reaches `threshold`. They may overlap.

    Returns `(spans, 3)`, holding the row, the first token and the end, and the probabilities `(spans,)`.
    """
    begins = logits[..., BEGIN].sigmoid()
    rows, firsts = ((begins >= threshold) & (edges & WORD_START > 0)).nonzero(as_tuple=True)
    ends = functional.pad(logits[..., END].sigmoid() * (edges & WORD_END > 0), (0, max_tokens))
    ends = ends[rows[:, None], firsts[:, None] + torch.arange(max_tokens, device=logits.device)]  # (spans, max_tokens)
    reached = functional.pad((1 - ends[:, :-1]).cumprod(dim=1), (1, 0), value=1.0)
    end_probabilities, widths = (reached * ends).max(dim=1)
    scores = begins[rows, firsts] * end_probabilities
    kept = (scores >= threshold) & (end_probabilities > 0)
    return torch.stack([rows, firsts, firsts + widths + 1], dim=1)[kept], scores[kept]


def without_overlaps(spans: Sequence[Span], scores: Sequence[float]) -> list[int]:
    """Return the indices, in order, of the spans that are left when the higher score wins each overlap."""
    taken: set[int] = set()
    kept = []
    for index in sorted(range(len(spans)), key=scores.__getitem__, reverse=True):
        if taken.isdisjoint(covered := range(*spans[index])):
            taken.update(covered)
            kept.append(index)
    return sorted(kept)
