"""What the models that judge terms share: terms as tensors, and verdicts as aspects."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from .layers import IGNORE
from .passages import Passage
from .records import Record, gold_terms, predicted_aspect
from .words import Span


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


def sentiment_ids(gold: Record, labels: Sequence[str]) -> dict[Span, int]:
    """The label of each placed term of a gold record."""
    ids: dict[str | None, int] = {None: IGNORE} | {label: index for index, label in enumerate(labels)}
    try:
        return {span: ids[term["sentiment"]] for span, term in gold_terms(gold).items()}
    except KeyError as error:
        raise ValueError(
            f"The sentiment {error} is not among the model's labels, {list(labels)}. Correct it, or build the model "
            "from records that include it."
        ) from None


def judged_aspect(passage: Passage, span: Span, labels: Sequence[str], scores: list[float], **more: Any) -> Record:
    """The aspect for the term at `span`, given the probability of each label."""
    best = max(scores)
    return predicted_aspect(
        term=passage.tokens.text[span[0] : span[1]],
        start=span[0],
        end=span[1],
        sentiment=labels[scores.index(best)],
        score=best,
        scores=dict(zip(labels, scores, strict=True)),
        context=passage.context(span),
        **more,
    )
