"""MAN: Multiple Attention Network for tag-free aspect sentiment (Qiang, Li and Zhu, IJCNN 2020)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn
from torch.nn import functional
from transformers import initialization
from transformers.utils import ModelOutput

from .categories import CategoryHeads, known_categories
from .configuration_man import ManConfig
from .inputs import Request
from .layers import IGNORE, BiRnn, masked_softmax, mean_loss
from .passages import token_ids, tokenize
from .processing_man import Review, rating_labels, rating_settings, read_verdicts, with_sentiments
from .records import NO_VERDICT, Record, predicted_record
from .terms import token_tensors
from .word_vectors import WordVectorModel

PAIRWISE_TOKENS = 4096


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


class Bilinear(nn.Module):
    """Each aspect's scores tanh(left' W right + b).

    W is stored times the root of its size. Without that, Adam's first steps saturate the tanh, and the attention stays
    flat for good.
    """

    def __init__(self, aspects: int, left_size: int, right_size: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(aspects, left_size, right_size))
        self.bias = nn.Parameter(torch.empty(aspects))

    def forward(self, left: torch.Tensor, right: torch.Tensor, diagonal: bool = False) -> torch.Tensor:
        """From `(batch, i, size)` and `(batch, j, size)` to `(batch, aspects, i, j)`, or its `diagonal` i = j."""
        projected = (left @ matrix for matrix in self.weight)
        scores = [(one * right).sum(dim=-1)[:, None] if diagonal else one @ right.mT for one in projected]
        return (torch.stack(scores, dim=1).float() * self.weight[0].numel() ** -0.5 + self.bias[:, None, None]).tanh()

    def reset_parameters(self) -> None:
        """Scores that start well inside the tanh's range."""
        initialization.normal_(self.weight, std=0.1)
        initialization.zeros_(self.bias)


def overlap(maps: torch.Tensor, cosine: bool) -> torch.Tensor:
    """R = ||M M' - I||, `(batch,)`, of each review's attention maps `(batch, aspects, seq)`."""
    maps = functional.normalize(maps, dim=-1) if cosine else maps
    difference = (maps @ maps.mT).float() - torch.eye(maps.shape[1], device=maps.device)
    return (difference.square().sum(dim=(1, 2)) + 1e-12).sqrt()


def smallest_losses(losses: torch.Tensor, rated: torch.Tensor, delta: int | None, per_review: bool) -> torch.Tensor:
    """The sum of the `losses` `(batch, aspects)` of the `delta` rated aspects whose loss is smallest."""
    if delta is None:
        return losses.sum()
    if not per_review:
        losses, rated = losses.sum(dim=0, keepdim=True), rated.sum(dim=0, keepdim=True)
    order = (losses / rated).masked_fill(rated == 0, math.inf).argsort(dim=1)
    return losses.gather(1, order[:, :delta]).sum()


def contributions(vectors: torch.Tensor, weight: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
    """Each aspect's part, `(batch, aspects)`, of the margin between the overall verdict and the runner-up."""
    best, second = logits.topk(2).indices.unbind(dim=1)
    return ((weight[best] - weight[second]).view_as(vectors) * vectors).sum(dim=-1)


def claimed_attention(attention: torch.Tensor) -> torch.Tensor:
    """Each aspect's sum of `attention` `(batch, aspects, seq)` over the words on which it has the most."""
    most, owners = attention.max(dim=1)
    return attention.new_zeros(attention.shape[:2]).scatter_add(1, owners, most)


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
    serves = ("categories", "attention")
    learns = ("reviews", "categories")
    batch_factor = 8
    named_axes = {
        **{f"{name}_scorer.{part}": ("categories",) for name in ("self", "position") for part in ("weight", "bias")},
        **dict.fromkeys(["aspect_classifier.weight", "aspect_classifier.bias"], ("labels", "categories")),
        **{"classifier.weight": ("labels", "categories"), "classifier.bias": ("labels",)},
    }
    summary = "It rates a whole review and each of its categories, and ranks those by their influence on the verdict."
    limits = (
        "It rates every category, whether the review mentions it or not.",
        "The ranking explains the model's verdict, and not necessarily the reviewer's.",
    )
    citation = "Qiang, Li and Zhu, Multiple Attention Network, IJCNN 2020, arXiv 2003.09986."

    def __init__(self, config: ManConfig) -> None:
        super().__init__(config)
        aspects, labels = len(config.categories), len(config.labels)
        slots = max(aspects, 1)  # with no aspects, one vector serves the overall verdict
        width, size = config.embedding_size + config.position_size, config.hidden_size * (1 + config.bidirectional)
        self.positions = nn.Embedding(config.max_positions + 1, config.position_size) if config.position_size else None
        self.lstm = BiRnn(nn.LSTM, width, config.hidden_size, 1, config.dropout, config.bidirectional)
        self.self_scorer = Bilinear(slots, size, size)
        query_size = width if config.query == "embeddings" else size
        self.position_scorer = Bilinear(slots, query_size, size) if config.position_attention else None
        self.dropout = nn.Dropout(config.dropout)
        self.aspect_classifier = CategoryHeads(aspects, size, labels)
        self.classifier = nn.Linear(slots * size, labels)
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
        """Run a batch of whole reviews. `encode` makes these arguments; a tokenizer's output will also do.

        Args:
            input_ids: `(batch, seq)`, padded on the right. A tokenizer's two special tokens are left out.
            attention_mask: `(batch, seq)`.
            token_type_ids: Accepted from a tokenizer and not used.
            labels: The overall verdict, `(batch,)`; -100 is not known.
            aspect_labels: `(batch, aspects)`; -100 is a missing rating.
            num_items_in_batch: The number of `labels` that the loss is divided by, under gradient accumulation.
        """
        config = self.config
        mask = torch.ones_like(input_ids, dtype=torch.bool) if attention_mask is None else attention_mask.bool()
        if input_ids.shape[1] > 2 and input_ids[0, 0].item() == self.tokenizer.cls_token_id:
            input_ids, mask = input_ids[:, 1:-1], mask[:, 2:]
        x = self.embed(input_ids)
        if self.positions is not None:
            x = torch.cat([x, self.positions(mask.cumsum(dim=1).clamp(max=config.max_positions) * mask)], dim=-1)
        h = self.lstm(x, mask)  # (batch, seq, size)

        weights, alpha, beta = self._attend(x, h, mask)  # each (batch, aspects, seq)
        s = self.dropout(weights.to(h.dtype) @ h)  # (batch, aspects, size)
        logits, aspect_logits = self.classifier(s.flatten(1)), self.aspect_classifier(s[:, : len(config.categories)])
        if config.ranking == "contribution":
            influence = contributions(s, self.classifier.weight, logits)
        else:
            influence = claimed_attention(alpha if beta is None else alpha + beta)

        output = ManOutput(None, logits, aspect_logits, influence, weights, alpha, beta)
        if labels is None:
            return output
        return ManOutput(
            loss=mean_loss(self._loss(output, labels, aspect_labels), labels, num_items_in_batch), **output
        )

    def _attend(self, x: torch.Tensor, h: torch.Tensor, mask: torch.Tensor) -> tuple[Any, Any, Any]:
        """The weight of each word in each aspect's vector, and the two attentions that make it."""
        config, pairwise = self.config, self.config.self_attention == "pairwise"
        mean = (mask / mask.sum(dim=1, keepdim=True))[:, None]  # (batch, 1, seq)

        def softmax(scores: torch.Tensor) -> torch.Tensor:
            return masked_softmax(config.attention_scale * scores, mask[:, None, None])

        f = self.self_scorer(h, h, diagonal=not pairwise)  # (batch, aspects, seq or 1, seq)
        rows = softmax(f)
        alpha = (mean[:, None] @ rows if pairwise else rows).squeeze(2)
        if self.position_scorer is None:
            return alpha, alpha, None
        source = x if config.query == "embeddings" else h
        g = self.position_scorer(mean.to(source.dtype) @ source, h)  # (batch, aspects, 1, seq)
        beta = softmax(g)
        weights = beta @ rows if pairwise else softmax(f + g) if config.renormalize else rows * beta
        return weights.squeeze(2), alpha, beta.squeeze(2)

    def _loss(self, output: Any, labels: torch.Tensor, aspect_labels: torch.Tensor | None) -> torch.Tensor:
        """Summed over the reviews that have any label."""
        config, taught = self.config, labels != IGNORE
        total = functional.cross_entropy(output.logits.float(), labels, reduction="sum")
        if aspect_labels is not None and config.categories:
            rated = aspect_labels != IGNORE
            losses = functional.cross_entropy(output.aspect_logits.float().mT, aspect_labels, reduction="none")
            counted = smallest_losses(losses, rated, config.aspects_counted, config.count_per_review)
            total = total + config.aspect_weight * counted
            taught = taught | rated.any(dim=1)
        cosine = config.orthogonality == "cosine"
        penalty = config.l2 * self.squared_norm() + config.self_orthogonal * overlap(output.self_attention, cosine)
        if output.position_attention is not None:
            penalty = penalty + config.position_orthogonal * overlap(output.position_attention, cosine)
        return total + (penalty * taught).sum()

    @classmethod
    def settings_for(cls, records: Sequence[Record]) -> dict[str, Any]:
        return rating_settings(records)

    def adapted_settings(self, derived: dict[str, Any]) -> dict[str, Any]:
        """On the same scale, a model keeps its way of parting the stars, unless the data needs more labels."""
        own, derived = self.config.least_stars, super().adapted_settings(derived)
        if derived.get("star_scale") == self.config.star_scale and len(derived["least_stars"]) <= len(own):
            return derived | {"least_stars": own, "id2label": self.config.id2label}
        return derived

    def training_defaults(self) -> dict[str, Any]:
        return {"learning_rate": 3e-3, "epochs": 4}

    def as_gold(self, record: Record) -> Record:
        return with_sentiments(record, self.config)

    def check(self, request: Request) -> Request:
        if request.categories is not None:
            request.categories = known_categories(request, self.config.categories)
        if self.config.self_attention == "pairwise" and len(request.text) > PAIRWISE_TOKENS:
            (ids,) = token_ids(self.tokenizer, [request.text])
            if len(ids) > PAIRWISE_TOKENS:
                raise ValueError(
                    f"The text has {len(ids):,} tokens, and `pairwise` self-attention takes {PAIRWISE_TOKENS:,}. "
                    "Split it, or use a model with `diagonal`."
                )
        return request

    def split(self, requests: Sequence[Request]) -> list[list[Review]]:
        pieces = []
        for request, ids in zip(requests, token_ids(self.tokenizer, [one.text for one in requests]), strict=True):
            tokens = tokenize(self.tokenizer, [request.text], self.config.language)[0] if request.attention else None
            pieces.append([Review(request, ids, tokens)] if ids or request.gold else [])
        return pieces

    def collate(self, pieces: Sequence[Review], labelled: bool = False) -> dict[str, torch.Tensor]:
        pad = self.tokenizer.pad_token_id
        return token_tensors([review.ids or [pad] for review in pieces] or [[pad]], pad)

    def label_tensors(self, records: Sequence[Record]) -> dict[str, torch.Tensor]:
        return rating_labels(records, self.config)

    def decode(self, pieces: Sequence[Review], outputs: ModelOutput) -> list[Record]:
        return read_verdicts(pieces, outputs, self.config)

    def assemble(self, request: Request, findings: Sequence[Record]) -> Record:
        found = findings[0] if findings else {"not_mentioned": request.categories or []}
        return predicted_record(request.text, [], [], []) | NO_VERDICT | found

    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if module is self.positions:
            initialization.normal_(self.positions.weight, std=0.05)  # or they would drown the words at first
