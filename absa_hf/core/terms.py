"""What the models that judge terms share: terms as tensors, their loss, and their predictions as aspects."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch.nn import functional
from transformers.utils import ModelOutput

from .gold import gold_terms
from .labels import label_id
from .layers import IGNORE, mean_loss
from .passages import Passage
from .records import Aspect, Record, predicted_aspect
from .tensors import Tensors, padded
from .words import Span


@dataclass
class TermOutput(ModelOutput):
    """What a model predicts for the terms of a batch.

    Args:
        loss: Set when `labels` are given.
        logits: The sentiment of each term, `(terms, num_labels)`.
        record_logits: Set when `labels` are given: the same logits laid out like them, `(records, terms, num_labels)`,
            and padded with -100. This is what a `Trainer` gathers as its predictions.
    """

    loss: torch.Tensor | None = None
    logits: torch.Tensor | None = None
    record_logits: torch.Tensor | None = None


def flatten_spans(term_spans: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """List the terms of `term_spans` `(batch, terms, 2)`, which are padded with zeros.

    Returns a mask of the real terms, `(batch, terms)`, and each one's row, first token and end, `(real terms, 3)`.
    """
    is_real = term_spans[..., 1] > 0
    return is_real, torch.cat([is_real.nonzero()[:, :1], term_spans[is_real]], dim=1)


def signed_offsets(firsts: torch.Tensor, ends: torch.Tensor, length: int) -> torch.Tensor:
    """Return each token's distance from each span, `(spans, length)`: negative on its left, and 0 inside it."""
    positions = torch.arange(length, device=firsts.device)
    return positions - positions.clamp(firsts[:, None], ends[:, None] - 1)


def span_means(states: torch.Tensor, rows: torch.Tensor, offsets: torch.Tensor) -> torch.Tensor:
    """Average `states` `(batch, seq, size)` over each span, given its row and its `signed_offsets`, `(spans, size)`."""
    inside = offsets == 0
    spans, tokens = inside.nonzero(as_tuple=True)
    sums = states.new_zeros(len(rows), states.shape[2]).index_add(0, spans, states[rows[spans], tokens])
    return sums / inside.sum(dim=1, keepdim=True)


def term_labels(records: Sequence[Record], labels: Sequence[str]) -> Tensors:
    """Return the `labels` `(records, terms)` of the gold records' terms in text order, and their `term_counts`."""
    rows = [[label_id(term.sentiment, labels) for term in gold_terms(record).values()] for record in records]
    return {"labels": padded(rows, IGNORE), "term_counts": torch.tensor([len(row) for row in rows])}


def term_output_fields(
    logits: torch.Tensor,
    labels: torch.Tensor | None,
    term_counts: torch.Tensor | None,
    num_items_in_batch: torch.Tensor | int | None,
    extra_loss: torch.Tensor | float = 0.0,
) -> Tensors:
    """Return the fields of a `TermOutput` for `logits` `(terms, num_labels)` and, in training, the `term_labels`.

    The loss is the summed cross-entropy plus `extra_loss`, which is a sum too, divided by the number of labels.
    """
    if labels is None:
        return {"logits": logits}
    if term_counts is None:
        raise ValueError(
            "The `labels` need their `term_counts`. Make both with `model.encode(records, labelled=True)`."
        )
    is_real = torch.arange(labels.shape[1], device=labels.device) < term_counts[:, None]  # (records, terms)
    total = functional.cross_entropy(logits.float(), labels[is_real], ignore_index=IGNORE, reduction="sum") + extra_loss
    record_logits = logits.new_full((*labels.shape, logits.shape[1]), IGNORE).index_put((is_real,), logits.detach())
    return {"loss": mean_loss(total, labels, num_items_in_batch), "logits": logits, "record_logits": record_logits}


def term_aspect(passage: Passage, span: Span, labels: Sequence[str], probabilities: Sequence[float]) -> Aspect:
    """Return the aspect for the term at `span`, given the probability of each label."""
    start, end = span
    aspect = predicted_aspect(labels, probabilities, passage.context(span))
    aspect.update({"term": passage.tokens.text[start:end], "start": start, "end": end})
    return aspect
