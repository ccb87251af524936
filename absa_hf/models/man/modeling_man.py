"""MAN: Multiple Attention Network for tag-free aspect sentiment (Qiang, Li and Zhu, IJCNN 2020)."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import nn
from torch.nn import functional
from transformers import initialization
from transformers.utils import ModelOutput

from ...core.category_layers import CategoryHeads
from ...core.layers import IGNORE, BiRnn, boolean_mask, masked_softmax, mean_loss
from ...core.modeling_word_vectors import WordVectorModel
from .card_man import MAN_CARD
from .configuration_man import ManConfig
from .processing_man import ManProcessor
from .training_man import ManPolicy


@dataclass
class ManOutput(ModelOutput):
    """What MAN says of each review.

    Args:
        loss: Set when `labels` are given.
        logits: The overall verdict, `(batch, num_labels)`.
        aspect_logits: `(batch, aspects, num_labels)`.
        influence: The ranking score of each aspect, `(batch, aspects)`.
        word_weights: Each token's weight in each aspect's vector, `(batch, aspects, seq)`.
        self_attention: The paper's alpha, of the same shape.
        position_attention: Its beta, if the model has that attention.
    """

    loss: torch.Tensor | None = None
    logits: torch.Tensor | None = None
    aspect_logits: torch.Tensor | None = None
    influence: torch.Tensor | None = None
    word_weights: torch.Tensor | None = None
    self_attention: torch.Tensor | None = None
    position_attention: torch.Tensor | None = None


class Attention(NamedTuple):
    """Each aspect's attention over the words, `(batch, aspects, seq)`."""

    word_weights: torch.Tensor
    """The weights with which the words are averaged, which combine the other two."""
    alpha: torch.Tensor
    """The self-attention."""
    beta: torch.Tensor | None
    """The position-aware attention, if the model has it."""


class Bilinear(nn.Module):
    """Computes each aspect's scores tanh(left' W right + b).

    The product is divided by the square root of the number of values in W. Without that, Adam's first steps saturate
    the tanh, and the attention stays flat for good.
    """

    def __init__(self, aspects: int, left_size: int, right_size: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(aspects, left_size, right_size))
        self.bias = nn.Parameter(torch.empty(aspects))

    def forward(self, left: torch.Tensor, right: torch.Tensor, diagonal: bool = False) -> torch.Tensor:
        """Score each vector of `left` `(batch, i, size)` against each of `right` `(batch, j, size)`.

        Returns `(batch, aspects, i, j)` or, with `diagonal`, only the scores for i = j, `(batch, aspects, 1, j)`.
        """
        if diagonal:
            products = [(left @ matrix * right).sum(dim=-1)[:, None] for matrix in self.weight]
        else:
            products = [left @ matrix @ right.mT for matrix in self.weight]
        scale = self.weight[0].numel() ** -0.5
        return (torch.stack(products, dim=1).float() * scale + self.bias[:, None, None]).tanh()

    def reset_parameters(self) -> None:
        """Start with scores that lie well inside the range of the tanh."""
        initialization.normal_(self.weight, std=0.1)
        initialization.zeros_(self.bias)


def overlap(maps: torch.Tensor, cosine: bool) -> torch.Tensor:
    """Return the penalty R = ||M M' - I||, `(batch,)`, of each review's attention maps M, `(batch, aspects, seq)`."""
    maps = functional.normalize(maps, dim=-1) if cosine else maps
    difference = (maps @ maps.mT).float() - torch.eye(maps.shape[1], device=maps.device)
    return (difference.square().sum(dim=(1, 2)) + 1e-12).sqrt()


def smallest_losses(losses: torch.Tensor, rated: torch.Tensor, delta: int | None, per_review: bool) -> torch.Tensor:
    """Add up the `losses` `(batch, aspects)` of the `delta` rated aspects whose loss is smallest, or of all."""
    if delta is None:
        return losses.sum()
    if not per_review:
        losses, rated = losses.sum(dim=0, keepdim=True), rated.sum(dim=0, keepdim=True)
    order = (losses / rated).masked_fill(rated == 0, math.inf).argsort(dim=1)
    return losses.gather(1, order[:, :delta]).sum()


def contributions(vectors: torch.Tensor, weight: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
    """Return each aspect's part, `(batch, aspects)`, of the margin between the overall verdict and the runner-up."""
    best, second = logits.topk(2).indices.unbind(dim=1)
    return ((weight[best] - weight[second]).view_as(vectors) * vectors).sum(dim=-1)


def claimed_attention(attention: torch.Tensor) -> torch.Tensor:
    """Add up each aspect's `attention` `(batch, aspects, seq)` over the words on which no other aspect has more."""
    highest, aspects = attention.max(dim=1)
    return attention.new_zeros(attention.shape[:2]).scatter_add(1, aspects, highest)


class ManModel(WordVectorModel):
    """Rates a whole review and each of a fixed set of aspects, mentioned or not, having learnt from stars alone.

    Example:
        ```python
        model = ManModel.from_encoder("sentence-transformers/all-MiniLM-L6-v2", records=records)  # its table only
        model(**model.encode(["Spotless rooms, rude staff."])).aspect_logits  # (1, aspects, num_labels)
        ```
    """

    config: ManConfig
    config_class = ManConfig
    processor_class = ManProcessor
    training_policy = ManPolicy()
    card_text = MAN_CARD

    def __init__(self, config: ManConfig) -> None:
        super().__init__(config)
        aspects, num_labels = len(config.categories), len(config.labels)
        vectors = max(aspects, 1)  # With no aspects, one vector serves the overall verdict.
        input_size = config.embedding_size + config.position_size
        self.positions = nn.Embedding(config.max_positions + 1, config.position_size) if config.position_size else None
        self.lstm = BiRnn(nn.LSTM, input_size, config.hidden_size, 1, config.dropout, config.bidirectional)
        size = self.lstm.output_size
        self.self_scorer = Bilinear(vectors, size, size)
        query_size = input_size if config.query == "embeddings" else size
        self.position_scorer = Bilinear(vectors, query_size, size) if config.position_attention else None
        self.dropout = nn.Dropout(config.dropout)
        self.aspect_classifier = CategoryHeads(aspects, size, num_labels)
        self.classifier = nn.Linear(vectors * size, num_labels)
        self.post_init()

    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor | None = None,
        token_type_ids: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        aspect_labels: torch.Tensor | None = None,
        num_items_in_batch: torch.Tensor | int | None = None,
    ) -> ManOutput:
        """Run a batch of whole reviews. `encode` makes these arguments, and a tokenizer's output will also do.

        Args:
            input_ids: `(batch, seq)`, padded on the right. A tokenizer's two special tokens are left out.
            attention_mask: `(batch, seq)`.
            token_type_ids: Accepted from a tokenizer and not used.
            labels: The overall verdict, `(batch,)`. -100 stands for not known.
            aspect_labels: `(batch, aspects)`. -100 stands for a missing rating.
            num_items_in_batch: The number of `labels` that the loss is divided by, under gradient accumulation.
        """
        config = self.config
        mask = boolean_mask(input_ids, attention_mask)
        if input_ids.shape[1] > 2 and input_ids[0, 0].item() == self.tokenizer.cls_token_id:
            input_ids, mask = input_ids[:, 1:-1], mask[:, 2:]
        inputs = self.embed(input_ids)
        if self.positions is not None:
            positions = mask.cumsum(dim=1).clamp(max=config.max_positions) * mask  # from 1, with 0 for padding
            inputs = torch.cat([inputs, self.positions(positions)], dim=-1)
        states = self.lstm(inputs, mask)  # (batch, seq, size)

        attention = self._attend(inputs, states, mask)
        aspect_vectors = self.dropout(attention.word_weights.to(states.dtype) @ states)  # (batch, aspects, size)
        logits = self.classifier(aspect_vectors.flatten(1))
        aspect_logits = self.aspect_classifier(aspect_vectors[:, : len(config.categories)])

        loss = None
        if labels is not None:
            total = self._summed_loss(logits, aspect_logits, attention, labels, aspect_labels)
            loss = mean_loss(total, labels, num_items_in_batch)
        return ManOutput(
            loss=loss,
            logits=logits,
            aspect_logits=aspect_logits,
            influence=self._influence(aspect_vectors, logits, attention),
            word_weights=attention.word_weights,
            self_attention=attention.alpha,
            position_attention=attention.beta,
        )

    def _attend(self, inputs: torch.Tensor, states: torch.Tensor, mask: torch.Tensor) -> Attention:
        """Compute both attentions from the LSTM's `inputs` and its `states`, and combine them."""
        config = self.config
        is_pairwise = config.self_attention == "pairwise"
        mean_weights = (mask / mask.sum(dim=1, keepdim=True))[:, None]  # (batch, 1, seq)

        def softmax(scores: torch.Tensor) -> torch.Tensor:
            return masked_softmax(config.attention_scale * scores, mask[:, None, None])

        self_scores = self.self_scorer(states, states, diagonal=not is_pairwise)  # (batch, aspects, seq or 1, seq)
        self_weights = softmax(self_scores)
        alpha = (mean_weights[:, None] @ self_weights if is_pairwise else self_weights).squeeze(2)
        if self.position_scorer is None:
            return Attention(alpha, alpha, None)

        source = inputs if config.query == "embeddings" else states
        query = mean_weights.to(source.dtype) @ source  # (batch, 1, size)
        position_scores = self.position_scorer(query, states)  # (batch, aspects, 1, seq)
        beta = softmax(position_scores)
        if is_pairwise:
            word_weights = beta @ self_weights
        elif config.renormalize:
            word_weights = softmax(self_scores + position_scores)
        else:
            word_weights = self_weights * beta
        return Attention(word_weights.squeeze(2), alpha, beta.squeeze(2))

    def _influence(self, aspect_vectors: torch.Tensor, logits: torch.Tensor, attention: Attention) -> torch.Tensor:
        if self.config.ranking == "contribution":
            return contributions(aspect_vectors, self.classifier.weight, logits)
        return claimed_attention(attention.alpha if attention.beta is None else attention.alpha + attention.beta)

    def _summed_loss(
        self,
        logits: torch.Tensor,
        aspect_logits: torch.Tensor,
        attention: Attention,
        labels: torch.Tensor,
        aspect_labels: torch.Tensor | None,
    ) -> torch.Tensor:
        """Add up the cross-entropies, and the penalties of the reviews that have any label."""
        config = self.config
        total = functional.cross_entropy(logits.float(), labels, reduction="sum")
        has_label = labels != IGNORE
        if aspect_labels is not None and config.categories:
            is_rated = aspect_labels != IGNORE
            losses = functional.cross_entropy(aspect_logits.float().mT, aspect_labels, reduction="none")
            counted = smallest_losses(losses, is_rated, config.aspects_counted, config.count_per_review)
            total = total + config.aspect_weight * counted
            has_label = has_label | is_rated.any(dim=1)

        cosine = config.orthogonality == "cosine"
        penalty = config.l2 * self.squared_norm() + config.self_orthogonal * overlap(attention.alpha, cosine)
        if attention.beta is not None:
            penalty = penalty + config.position_orthogonal * overlap(attention.beta, cosine)
        return total + (penalty * has_label).sum()

    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if module is self.positions:
            initialization.normal_(self.positions.weight, std=0.05)  # Larger ones would drown the words at first.
