"""LSA: Local Sentiment Aggregation (Yang and Li, arXiv 2110.08604)."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import torch
from torch import nn
from torch.nn import functional
from transformers import PreTrainedModel, initialization

from .configuration_lsa import LsaConfig
from .inputs import Request
from .layers import masked_softmax
from .modeling_given_terms import GivenTermsModel, Sentence
from .processing_lsa import pair_tensors
from .syntax import read_syntax
from .terms import TermOutput, supervise

_SLOTS = {
    "both": ("left", "target", "right"),
    "left": ("left", "target"),
    "right": ("target", "right"),
    "none": ("target",),
}


def local_weights(distances: torch.Tensor, lengths: torch.Tensor, seq: int, config: LsaConfig) -> torch.Tensor:
    """Each token's weight for each term, `(terms, seq)`: 0 beyond the `lengths` of `[CLS] sentence [SEP]`."""
    beyond = (functional.pad(distances, (0, seq - distances.shape[1])) - config.alpha).clamp(min=0)
    weights = (1 - beyond / lengths[:, None].clamp(min=1)).clamp(min=0) if config.weighting == "cdw" else beyond == 0
    return weights * (torch.arange(seq, device=lengths.device) < lengths[:, None])


class SelfAttention(nn.Module):
    """SA: tanh of multi-head self-attention, with no output projection, residual or feed-forward block."""

    def __init__(self, size: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(size, size)
        self.key_value = nn.Linear(size, 2 * size)

    def forward(self, states: torch.Tensor, mask: torch.Tensor, positions: int | None = None) -> torch.Tensor:
        """From `(terms, seq, size)` to the same shape, or to its first `positions` alone."""
        query, key, value = (
            part.unflatten(-1, (self.heads, -1)).transpose(1, 2)  # (terms, heads, seq, size / heads)
            for part in (self.query(states[:, :positions]), *self.key_value(states).chunk(2, dim=-1))
        )
        weights = masked_softmax(query * query.shape[-1] ** -0.5 @ key.transpose(2, 3), mask[:, None, None])
        return (weights @ value).transpose(1, 2).flatten(2).tanh()


class LsaModel(GivenTermsModel):
    """Judges a term together with the terms to its left and right, as neighbouring aspects tend to share a polarity.

    Every variant takes one encoder pass for each term. A term's answer can depend on which others are asked about.

    Example:
        ```python
        model = LsaModel.from_encoder("FacebookAI/roberta-base", records=records, variant="T")
        model(**model.encode([{"text": "Great curry, rude staff.", "terms": ["curry", "staff"]}])).logits  # (2, 3)
        ```
    """

    config: LsaConfig
    config_class = LsaConfig
    summary = "It judges a given term together with its neighbours."
    limits = ("Its answer for a term can depend on which other terms of the sentence are asked about.",)
    citation = "Yang and Li, Local Sentiment Aggregation, arXiv 2110.08604."
    # At an encoder's rate, the two scalars would hardly move.
    own_learning_rates = {"eta": 1e-3}

    def __init__(self, config: LsaConfig, encoder: PreTrainedModel | None = None) -> None:
        super().__init__(config, encoder)
        size, heads = self.encoder.config.hidden_size, self.encoder.config.num_attention_heads
        self.slots = _SLOTS[config.window]
        local = config.variant != "P"
        self.slot_attention = nn.ModuleDict({slot: SelfAttention(size, heads) for slot in self.slots if local})
        self.eta = nn.Parameter(torch.ones(2)) if config.eta == "learned" and config.window != "none" else None
        self.aggregate = nn.Linear(len(self.slots) * size, size)
        self.fuse = nn.Linear(2 * size if local else size, size)
        self.dropout = nn.Dropout(config.dropout)
        self.attention = SelfAttention(size, heads)
        self.pool = nn.Linear(size, size)
        self.classifier = nn.Linear(size, len(config.labels))
        self.post_init()

    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor | None = None,
        token_type_ids: torch.Tensor | None = None,
        sentence_lengths: torch.Tensor | None = None,
        neighbours: torch.Tensor | None = None,
        distances: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        term_counts: torch.Tensor | None = None,
        num_items_in_batch: torch.Tensor | int | None = None,
    ) -> TermOutput:
        """Run a batch with a row for each term, as `encode` makes it.

        Args:
            input_ids: `[CLS] sentence [SEP] term [SEP]`, `(terms, seq)`.
            attention_mask: `(terms, seq)`.
            token_type_ids: `(terms, seq)`, for an encoder that has them.
            sentence_lengths: The tokens in `[CLS] sentence [SEP]`, `(terms,)`. A row with 0 is padding.
            neighbours: How many rows away the left and the right neighbour are, `(terms, 2)`; 0 copies the term.
            distances: From the row's term to each token of its sentence, `(terms, longest sentence)`; not for `P`.
            labels: The sentiment of the given terms, in order, `(records, terms)`; -100 is not known.
            term_counts: How many of the terms belong to each record, `(records,)`.
            num_items_in_batch: The number of `labels` that the loss is divided by, under gradient accumulation.
        """
        if attention_mask is None or sentence_lengths is None or neighbours is None:
            raise ValueError("LSA needs each term's place and neighbours. Make its inputs with `model.encode`.")
        types = {} if token_type_ids is None else {"token_type_ids": token_type_ids}
        states = self.states(input_ids, attention_mask, **types)
        mask, own = attention_mask.bool(), torch.arange(len(states), device=states.device)
        rows = {"left": own + neighbours[:, 0], "target": own, "right": own + neighbours[:, 1]}

        if self.config.variant == "P":  # each neighbour's pair is a row of this batch already
            pairs = states * mask[..., None]
            features = {slot: pairs[rows[slot]] for slot in self.slots}
        elif distances is None:
            raise ValueError(f"LSA_{self.config.variant} needs `distances`. Make its inputs with `model.encode`.")
        else:  # each slot looks at the target's states, from its own term's place
            weights = local_weights(distances, sentence_lengths, states.shape[1], self.config).to(states.dtype)
            features = {
                slot: attention(weights[rows[slot], :, None] * states, mask)
                for slot, attention in self.slot_attention.items()
            }

        etas = dict(zip(("left", "right"), self.differential_weights(), strict=True))
        window = [etas[slot] * features[slot] if slot in etas else features[slot] for slot in self.slots]
        output = self.aggregate(torch.cat(window, dim=-1))  # (terms, seq, hidden)
        output = self.fuse(output if self.config.variant == "P" else torch.cat([states, output], dim=-1))
        first = self.attention(self.dropout(output), mask, positions=1)[:, 0]  # (terms, hidden)
        logits = self.classifier(self.pool(first).tanh())[sentence_lengths > 0]
        return TermOutput(**supervise(logits, labels, term_counts, num_items_in_batch))

    def differential_weights(self) -> Any:
        """The weights of the left and the right neighbour: one pair for the whole model."""
        if self.eta is not None:
            return self.eta.clamp(min=0)
        return (1.0, 1.0) if isinstance(self.config.eta, str) else (self.config.eta, 1 - self.config.eta)

    @property
    def token_limit(self) -> int:
        return super().token_limit // 2 - 1  # the term is read twice, and may be as long as its sentence

    def check(self, request: Request) -> Request:
        if self.config.variant == "S" and request.syntax is not None:
            request.syntax = read_syntax(request.text, request.syntax)
        return request

    def split(self, requests: Sequence[Request]) -> list[list[Sentence]]:
        pieces = super().split(requests)
        for sentence in chain.from_iterable(pieces):
            sentence.rows = len(sentence.terms)
        return pieces

    def collate(self, pieces: Sequence[Sentence], labelled: bool = False) -> dict[str, torch.Tensor]:
        return pair_tensors(pieces, self.tokenizer, self.config)

    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if module is self and self.eta is not None:
            initialization.ones_(self.eta)
        elif isinstance(module, nn.Linear) and module is not self.classifier:
            initialization.xavier_uniform_(module.weight)  # smaller values fade away through five layers in a row
