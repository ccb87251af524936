"""LSA: Local Sentiment Aggregation (Yang and Li, arXiv 2110.08604)."""

import torch
from torch import nn
from torch.nn import functional
from transformers import PreTrainedModel, initialization

from ...core.layers import masked_softmax
from ...core.modeling_absa import AbsaModel
from ...core.terms import TermOutput, term_output_fields
from .card_lsa import LSA_CARD
from .configuration_lsa import LsaConfig
from .processing_lsa import LsaProcessor
from .training_lsa import LsaPolicy

# For each setting of `window`, the terms whose features are aggregated.
_SLOTS = {
    "both": ("left", "target", "right"),
    "left": ("left", "target"),
    "right": ("target", "right"),
    "none": ("target",),
}


def local_weights(distances: torch.Tensor, lengths: torch.Tensor, seq: int, config: LsaConfig) -> torch.Tensor:
    """Return each token's weight for each term, `(terms, seq)`. It is 0 outside `[CLS] sentence [SEP]`."""
    distances = functional.pad(distances, (0, seq - distances.shape[1]))
    excess = (distances - config.alpha).clamp(min=0)
    if config.weighting == "cdw":
        weights = (1 - excess / lengths[:, None].clamp(min=1)).clamp(min=0)
    else:
        weights = (excess == 0).to(distances.dtype)
    in_sentence = torch.arange(seq, device=lengths.device) < lengths[:, None]
    return weights * in_sentence


class SelfAttention(nn.Module):
    """The paper's SA: tanh of multi-head self-attention, with no output projection, residual or feed-forward block."""

    def __init__(self, size: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(size, size)
        self.key_value = nn.Linear(size, 2 * size)

    def forward(self, states: torch.Tensor, mask: torch.Tensor, positions: int | None = None) -> torch.Tensor:
        """Map `(terms, seq, size)` to the same shape or, given `positions`, to only that many first positions."""
        query, key, value = (
            part.unflatten(-1, (self.heads, -1)).transpose(1, 2)  # (terms, heads, seq, size / heads)
            for part in (self.query(states[:, :positions]), *self.key_value(states).chunk(2, dim=-1))
        )
        weights = masked_softmax(query * query.shape[-1] ** -0.5 @ key.transpose(2, 3), mask[:, None, None])
        return (weights @ value).transpose(1, 2).flatten(2).tanh()


class LsaModel(AbsaModel):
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
    processor_class = LsaProcessor
    training_policy = LsaPolicy()
    card_text = LSA_CARD

    def __init__(self, config: LsaConfig, encoder: PreTrainedModel | None = None) -> None:
        super().__init__(config, encoder)
        size, heads = self.encoder.config.hidden_size, self.encoder.config.num_attention_heads
        self.slots = _SLOTS[config.window]
        is_local = config.variant != "P"  # T and S look at the words near a term, and P at the term's sentence pair.
        self.slot_attention = nn.ModuleDict({slot: SelfAttention(size, heads) for slot in self.slots if is_local})
        self.eta = nn.Parameter(torch.ones(2)) if config.eta == "learned" and config.window != "none" else None
        self.aggregate = nn.Linear(len(self.slots) * size, size)
        self.fuse = nn.Linear(2 * size if is_local else size, size)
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
            labels: The sentiment of the given terms, in order, `(records, terms)`. -100 stands for not known.
            term_counts: How many of the terms belong to each record, `(records,)`.
            num_items_in_batch: The number of `labels` that the loss is divided by, under gradient accumulation.
        """
        if attention_mask is None or sentence_lengths is None or neighbours is None:
            raise ValueError("LSA needs each term's place and neighbours. Make its inputs with `model.encode`.")
        token_types = {} if token_type_ids is None else {"token_type_ids": token_type_ids}
        states = self.run_encoder(input_ids, attention_mask, **token_types)  # (terms, seq, hidden)
        mask = attention_mask.bool()

        features = self._slot_features(states, mask, sentence_lengths, neighbours, distances)
        for slot, weight in zip(("left", "right"), self.differential_weights(), strict=True):
            if slot in features:
                features[slot] = weight * features[slot]
        window = self.aggregate(torch.cat([features[slot] for slot in self.slots], dim=-1))  # (terms, seq, hidden)
        fused = self.fuse(window if self.config.variant == "P" else torch.cat([states, window], dim=-1))

        first_token = self.attention(self.dropout(fused), mask, positions=1)[:, 0]  # (terms, hidden)
        logits = self.classifier(self.pool(first_token).tanh())[sentence_lengths > 0]
        return TermOutput(**term_output_fields(logits, labels, term_counts, num_items_in_batch))

    def _slot_features(
        self,
        states: torch.Tensor,
        mask: torch.Tensor,
        sentence_lengths: torch.Tensor,
        neighbours: torch.Tensor,
        distances: torch.Tensor | None,
    ) -> dict[str, torch.Tensor]:
        """Return the features `(terms, seq, hidden)` of each row's term, and of its neighbours, by slot."""
        targets = torch.arange(len(states), device=states.device)
        rows = {"left": targets + neighbours[:, 0], "target": targets, "right": targets + neighbours[:, 1]}
        if self.config.variant == "P":  # Each neighbour's sentence pair is a row of this batch already.
            pairs = states * mask[..., None]
            return {slot: pairs[rows[slot]] for slot in self.slots}

        if distances is None:
            raise ValueError(f"LSA_{self.config.variant} needs `distances`. Make its inputs with `model.encode`.")
        # Every slot reads the target's states, weighted by the distance from the slot's term.
        weights = local_weights(distances, sentence_lengths, states.shape[1], self.config).to(states.dtype)
        return {
            slot: attention(weights[rows[slot], :, None] * states, mask)
            for slot, attention in self.slot_attention.items()
        }

    def differential_weights(self) -> torch.Tensor | tuple[float, float]:
        """Return the weights of the left and the right neighbour, which are one pair for the whole model."""
        if self.eta is not None:
            return self.eta.clamp(min=0)
        if isinstance(self.config.eta, str):
            return 1.0, 1.0
        return self.config.eta, 1 - self.config.eta

    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if module is self and self.eta is not None:
            initialization.ones_(self.eta)
        elif isinstance(module, nn.Linear) and module is not self.classifier:
            initialization.xavier_uniform_(module.weight)  # Smaller values would fade away over five layers.
