"""MILNET: Multiple Instance Learning Networks for Fine-Grained Sentiment Analysis (Angelidis and Lapata, TACL 2018)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn
from torch.nn import functional
from transformers import PreTrainedModel
from transformers.utils import ModelOutput

from .batching import map_by_length, token_budget
from .configuration_milnet import MilnetConfig
from .inputs import Request
from .layers import BiRnn, grouped, mean_loss
from .processing_milnet import (
    Document,
    class_of,
    class_settings,
    documents,
    read_documents,
    segment_tensors,
    with_sentiment,
)
from .records import NO_VERDICT, Record, predicted_record
from .segments import place_segments
from .word_vectors import WordVectorModel


@dataclass
class MilnetOutput(ModelOutput):
    """What MILNET says of each review, and of all their segments in order.

    Args:
        loss: Set when `labels` are given.
        logits: The logarithm of each review's distribution over the ratings, `(reviews, num_labels)`.
        segment_logits: The same for each segment, `(segments, num_labels)`.
        attention: Each segment's weight in its review, `(segments,)`.
        polarity: From -1 to 1, `(segments,)`.
        gated_polarity: The product of those two.
    """

    loss: torch.Tensor | None = None
    logits: torch.Tensor | None = None
    segment_logits: torch.Tensor | None = None
    attention: torch.Tensor | None = None
    polarity: torch.Tensor | None = None
    gated_polarity: torch.Tensor | None = None


class SegmentCnn(nn.Module):
    """Filters of several widths, ReLU, and the maximum over the places that lie within the segment."""

    def __init__(self, config: MilnetConfig) -> None:
        super().__init__()
        self.widths = config.filter_widths
        self.filters = nn.ModuleList(nn.Conv1d(config.embedding_size, config.filters, width) for width in self.widths)

    def forward(self, vectors: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """From `(segments, seq, embedding)` to `(segments, widths * filters)`."""
        widest = max(self.widths)  # a shorter segment is padded to this with zeros, whatever else is in the batch
        lengths = mask.sum(dim=1).clamp(min=widest)[:, None, None]
        vectors = functional.pad((vectors * mask[..., None]).mT, (0, max(widest - mask.shape[1], 0)))
        maps = [convolve(vectors).relu() for convolve in self.filters]  # each (segments, filters, places)
        inside = (torch.arange(width, vectors.shape[2] + 1, device=mask.device) <= lengths for width in self.widths)
        return torch.cat([(one * own).max(dim=2).values for one, own in zip(maps, inside, strict=True)], dim=1)


class MilnetModel(WordVectorModel):
    """Gives each segment of a review a polarity, having learnt only from the stars of whole reviews.

    Example:
        ```python
        model = MilnetModel.from_encoder("sentence-transformers/all-MiniLM-L6-v2", records=records)  # its table only
        model = MilnetModel.from_encoder("FacebookAI/roberta-base", records=records, segment_encoder="transformer")
        model(**model.encode(["Lovely room. Shame about the noise."])).polarity  # (2,)
        ```
    """

    config: MilnetConfig
    config_class = MilnetConfig
    serves = ("segments",)
    learns = ("reviews",)
    batch_factor = 16  # `forward` sorts the segments into batches of their own
    summary = "It rates a whole review and gives each of its segments a polarity, having learnt from stars alone."
    limits = ("It knows no aspects. No segment was labelled for it, so `neutral` is only a band of weak polarity.",)
    citation = (
        'Angelidis and Lapata, "Multiple Instance Learning Networks for Fine-Grained Sentiment Analysis", TACL 2018.'
    )
    own_learning_rates = dict.fromkeys(["gru", "scorer", "classifier"], 1e-3)

    def __init__(self, config: MilnetConfig, encoder: PreTrainedModel | None = None) -> None:
        super().__init__(config, encoder)
        size = self.encoder.config.hidden_size if self.runs_encoder else config.filters * len(config.filter_widths)
        attends, mixes_vectors = config.aggregation == "attention", config.variant == "hiernet"
        self.cnn = None if self.runs_encoder else SegmentCnn(config)
        self.gru = BiRnn(nn.GRU, size, config.gru_size, 1, config.dropout) if attends or mixes_vectors else None
        hidden = nn.Linear(2 * config.gru_size, config.attention_size)
        key = nn.Linear(config.attention_size, 1, bias=False)
        self.scorer = nn.Sequential(hidden, nn.Tanh(), key) if attends else None
        self.dropout = nn.Dropout(config.dropout)
        self.classifier = nn.Linear(2 * config.gru_size if mixes_vectors else size, len(config.labels))
        self.post_init()

    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor | None = None,
        token_type_ids: torch.Tensor | None = None,
        row_segments: torch.Tensor | None = None,
        segment_counts: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        num_items_in_batch: torch.Tensor | int | None = None,
    ) -> MilnetOutput:
        """Run a batch of reviews, as `encode` makes it.

        Args:
            input_ids: A row for each segment, or for each window of a long one, `(rows, seq)`.
            attention_mask: `(rows, seq)`.
            token_type_ids: Not used.
            row_segments: The segment that each row belongs to, `(rows,)`.
            segment_counts: How many of the segments belong to each review, `(reviews,)`.
            labels: The index of each review's rating, `(reviews,)`; -100 is not known.
            num_items_in_batch: The number of `labels` that the loss is divided by, under gradient accumulation.
        """
        if attention_mask is None or row_segments is None or segment_counts is None:
            raise ValueError("MILNET needs each review's segments. Make its inputs with `model.encode`.")
        config = self.config
        v, real = grouped(self._segment_vectors(input_ids, attention_mask, row_segments), segment_counts)
        h = v if self.gru is None else self.gru(v, real)  # (reviews, segments, 2 * gru_size)
        scores = torch.zeros_like(real) if self.scorer is None else self.scorer(h).squeeze(-1)
        log_a = scores.float().masked_fill(~real, -1e4).log_softmax(dim=1)[..., None]  # (reviews, segments, 1)

        if config.variant == "hiernet":
            logits = self.classifier(self.dropout((log_a.exp().to(h.dtype) * h).sum(dim=1))).float().log_softmax(dim=-1)
        else:  # a mixture of probabilities, each of which depends on its own segment alone
            log_p = self.classifier(self.dropout(v)).float().log_softmax(dim=-1)  # (reviews, segments, num_labels)
            logits = (log_a + log_p).logsumexp(dim=1)
        if config.variant == "hiernet" or config.polarity_source == "review":
            log_p = logits[:, None].expand(-1, real.shape[1], -1)

        attention = log_a[real].squeeze(-1).exp()
        polarity = (log_p[real].exp() * logits.new_tensor(config.weights)).sum(dim=-1).clamp(-1, 1)
        total = None if labels is None else functional.nll_loss(logits, labels, reduction="sum")
        loss = None if total is None else mean_loss(total, labels, num_items_in_batch)
        return MilnetOutput(loss, logits, log_p[real], attention, polarity, attention * polarity)

    def _segment_vectors(self, input_ids: torch.Tensor, mask: torch.Tensor, owners: torch.Tensor) -> torch.Tensor:
        """`(segments, size)`."""

        def encode(ids: torch.Tensor, own: torch.Tensor) -> torch.Tensor:
            if self.cnn is not None:
                return self.cnn(self.embed(ids), own)
            return (self.states(ids, own) * own[..., None]).sum(dim=1) / own.sum(dim=1, keepdim=True)

        windows = map_by_length(encode, input_ids, mask, token_budget(mask.device))
        index, empty = owners[:, None].expand_as(windows), windows.new_zeros(int(owners[-1]) + 1, windows.shape[1])
        return empty.scatter_reduce(0, index, windows, "amax", include_self=False)

    @classmethod
    def settings_for(cls, records: Sequence[Record]) -> dict[str, Any]:
        return class_settings(records)

    def training_defaults(self) -> dict[str, Any]:
        return (
            super().training_defaults() | {"epochs": 2} if self.runs_encoder else {"learning_rate": 1e-3, "epochs": 4}
        )

    def as_gold(self, record: Record) -> Record:
        return with_sentiment(record, self.config)

    def check(self, request: Request) -> Request:
        if request.gold is not None:
            request.segments = place_segments(request.text, request.gold.get("segments") or [])
        return request

    def split(self, requests: Sequence[Request]) -> list[list[Document]]:
        pairs = zip(requests, documents(requests, self.tokenizer, self.config), strict=True)
        return [[document] if document.spans or request.gold else [] for request, document in pairs]

    def collate(self, pieces: Sequence[Document], labelled: bool = False) -> dict[str, torch.Tensor]:
        return segment_tensors(pieces, self.tokenizer, self.config, self.token_limit)

    def label_tensors(self, records: Sequence[Record]) -> dict[str, torch.Tensor]:
        return {"labels": torch.tensor([class_of(record, self.config) for record in records])}

    def decode(self, pieces: Sequence[Document], outputs: ModelOutput) -> list[Record]:
        return read_documents(pieces, outputs, self.config)

    def assemble(self, request: Request, findings: Sequence[Record]) -> Record:
        return predicted_record(request.text, [], [], []) | NO_VERDICT | (findings[0] if findings else {"segments": []})
