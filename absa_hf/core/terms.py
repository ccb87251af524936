"""What the models that judge terms share: terms as tensors, and verdicts as aspects."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn import functional
from transformers.utils import ModelOutput

from .gold import gold_terms
from .layers import IGNORE, mean_loss
from .passages import Passage
from .records import CONFLICT, Record, predicted_aspect
from .words import Span


@dataclass
class TermOutput(ModelOutput):
    """What a model says of the terms of a batch.

    Args:
        loss: Set when `labels` are given.
        logits: The sentiment of each term, `(terms, num_labels)`.
        record_logits: With `labels`, the same laid out like them, `(records, terms, num_labels)`, padded with -100.
            It is what a `Trainer` gathers as its predictions.
    """

    loss: torch.Tensor | None = None
    logits: torch.Tensor | None = None
    record_logits: torch.Tensor | None = None


def padded(rows: Sequence[Any], fill: float, dtype: Any = np.int64, trailing: tuple[int, ...] = ()) -> torch.Tensor:
    """Rows of any lengths as one tensor `(rows, longest, *trailing)`."""
    array = np.full((len(rows), max(map(len, rows), default=0), *trailing), fill, dtype)
    for index, row in enumerate(rows):
        if len(row):
            array[index, : len(row)] = row
    return torch.from_numpy(array)


def token_tensors(rows: Sequence[Sequence[int]], pad_token_id: Any) -> dict[str, torch.Tensor]:
    """`input_ids` and `attention_mask`, padded on the right."""
    input_ids, lengths = padded(rows, pad_token_id), torch.tensor([len(row) for row in rows])
    return {"input_ids": input_ids, "attention_mask": (torch.arange(input_ids.shape[1]) < lengths[:, None]).long()}


def listed_terms(term_spans: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """From spans `(batch, terms, 2)`, padded with zeros: which are real, and their row, first token and end."""
    real = term_spans[..., 1] > 0
    return real, torch.cat([real.nonzero()[:, :1], term_spans[real]], dim=1)


def signed_offsets(firsts: torch.Tensor, ends: torch.Tensor, length: int) -> torch.Tensor:
    """Each token's distance from the nearer edge of each span, negative on its left, `(spans, length)`."""
    positions = torch.arange(length, device=firsts.device)
    return positions - positions.clamp(firsts[:, None], ends[:, None] - 1)


def span_means(states: torch.Tensor, rows: torch.Tensor, offsets: torch.Tensor) -> torch.Tensor:
    """The mean of `states` `(batch, seq, size)` over each span, given its row and `signed_offsets`, `(spans, size)`."""
    inside = offsets == 0
    spans, tokens = inside.nonzero(as_tuple=True)
    sums = states.new_zeros(len(rows), states.shape[2]).index_add(0, spans, states[rows[spans], tokens])
    return sums / inside.sum(dim=1, keepdim=True)


def label_settings(sentiments: Iterable[Any], owners: str) -> dict[str, Any]:
    """The `id2label` for the sentiments that the records' terms, categories or reviews have."""
    labels = sorted(set(sentiments) - {None, CONFLICT})
    if len(labels) < 2:
        raise ValueError(f"The records' {owners} have the sentiments {labels}. A model needs examples of at least two.")
    return {"id2label": dict(enumerate(labels))}


def label_id(sentiment: str | None, labels: Sequence[str]) -> int:
    """A sentiment's index, or -100 for none."""
    if sentiment is None or sentiment == CONFLICT:
        return IGNORE
    if sentiment not in labels:
        raise ValueError(
            f"The sentiment {sentiment!r} is not among the model's labels, {list(labels)}. Correct it, or build the "
            "model from records that include it."
        )
    return labels.index(sentiment)


def label_tensors(records: Sequence[Record], labels: Sequence[str]) -> dict[str, torch.Tensor]:
    """The `labels` `(records, terms)` of the gold records' terms in text order, and their `term_counts`."""
    rows = [[label_id(term.sentiment, labels) for term in gold_terms(record).values()] for record in records]
    return {"labels": padded(rows, IGNORE), "term_counts": torch.tensor([len(row) for row in rows])}


def supervise(
    logits: torch.Tensor, labels: torch.Tensor | None, term_counts: Any, count: Any, other: Any = 0.0
) -> dict[str, torch.Tensor]:
    """The fields of a `TermOutput` for `logits` `(terms, num_labels)` and what `label_tensors` made, if anything.

    The loss is the `mean_loss` of the summed cross-entropy plus any `other` sum.
    """
    if labels is None:
        return {"logits": logits}
    real = torch.arange(labels.shape[1], device=labels.device) < term_counts[:, None]
    total = functional.cross_entropy(logits.float(), labels[real], ignore_index=IGNORE, reduction="sum") + other
    by_record = logits.new_full((*labels.shape, logits.shape[1]), IGNORE).index_put((real,), logits.detach())
    return {"loss": mean_loss(total, labels, count), "logits": logits, "record_logits": by_record}


def judged_aspect(passage: Passage, span: Span, labels: Sequence[str], scores: list[float], **more: Any) -> Record:
    """The aspect for the term at `span`, given the probability of each label."""
    aspect = predicted_aspect(labels, scores, tuple(passage.context(span).values()))
    return aspect | {"term": passage.tokens.text[span[0] : span[1]], "start": span[0], "end": span[1]} | more
