"""MILNET: Multiple Instance Learning Networks for Fine-Grained Sentiment Analysis (Angelidis and Lapata, TACL 2018)."""

from dataclasses import dataclass

import torch
from torch import nn
from torch.nn import functional
from transformers import PreTrainedModel
from transformers.utils import ModelOutput

from ...core.batching import map_by_length, token_budget
from ...core.layers import BiRnn, group_rows, mean_loss
from ...core.modeling_word_vectors import WordVectorModel
from .card_milnet import MILNET_CARD
from .configuration_milnet import MilnetConfig
from .processing_milnet import MilnetProcessor
from .training_milnet import MilnetPolicy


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
        """Map `(segments, seq, embedding)` to `(segments, widths * filters)`."""
        # A segment that is shorter than the widest filter is padded to it with zeros, whatever else is in the batch.
        widest = max(self.widths)
        lengths = mask.sum(dim=1).clamp(min=widest)[:, None, None]
        vectors = (vectors * mask[..., None]).mT  # (segments, embedding, seq)
        vectors = functional.pad(vectors, (0, max(widest - mask.shape[1], 0)))

        pooled = []
        for width, convolve in zip(self.widths, self.filters, strict=True):
            features = convolve(vectors).relu()  # (segments, filters, places)
            is_inside = torch.arange(width, vectors.shape[2] + 1, device=mask.device) <= lengths
            pooled.append((features * is_inside).max(dim=2).values)
        return torch.cat(pooled, dim=1)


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
    processor_class = MilnetProcessor
    training_policy = MilnetPolicy()
    card_text = MILNET_CARD

    def __init__(self, config: MilnetConfig, encoder: PreTrainedModel | None = None) -> None:
        super().__init__(config, encoder)
        size = self.encoder.config.hidden_size if config.runs_encoder else config.filters * len(config.filter_widths)
        has_attention, is_hiernet = config.aggregation == "attention", config.variant == "hiernet"
        self.cnn = None if config.runs_encoder else SegmentCnn(config)
        self.gru = BiRnn(nn.GRU, size, config.gru_size, 1, config.dropout) if has_attention or is_hiernet else None
        hidden = nn.Linear(2 * config.gru_size, config.attention_size)
        key = nn.Linear(config.attention_size, 1, bias=False)
        self.scorer = nn.Sequential(hidden, nn.Tanh(), key) if has_attention else None
        self.dropout = nn.Dropout(config.dropout)
        self.classifier = nn.Linear(2 * config.gru_size if is_hiernet else size, len(config.labels))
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
            labels: The index of each review's rating, `(reviews,)`. -100 stands for not known.
            num_items_in_batch: The number of `labels` that the loss is divided by, under gradient accumulation.
        """
        if attention_mask is None or row_segments is None or segment_counts is None:
            raise ValueError("MILNET needs each review's segments. Make its inputs with `model.encode`.")
        config = self.config
        vectors = self._segment_vectors(input_ids, attention_mask, row_segments)
        vectors, is_real = group_rows(vectors, segment_counts)  # (reviews, segments, size)
        states = vectors if self.gru is None else self.gru(vectors, is_real)  # (reviews, segments, 2 * gru_size)
        scores = torch.zeros_like(is_real) if self.scorer is None else self.scorer(states).squeeze(-1)
        log_attention = scores.float().masked_fill(~is_real, -1e4).log_softmax(dim=1)[..., None]

        if config.variant == "hiernet":
            logits = self._classify((log_attention.exp().to(states.dtype) * states).sum(dim=1))
        else:  # The review's distribution is a mixture of the segments', each of which depends on its segment alone.
            segment_logits = self._classify(vectors)  # (reviews, segments, num_labels)
            logits = (log_attention + segment_logits).logsumexp(dim=1)
        if config.variant == "hiernet" or config.polarity_source == "review":
            segment_logits = logits[:, None].expand(-1, is_real.shape[1], -1)

        segment_logits = segment_logits[is_real]  # (all segments, num_labels)
        attention = log_attention[is_real].squeeze(-1).exp()
        polarity = (segment_logits.exp() * logits.new_tensor(config.class_polarities)).sum(dim=-1).clamp(-1, 1)
        loss = None
        if labels is not None:
            loss = mean_loss(functional.nll_loss(logits, labels, reduction="sum"), labels, num_items_in_batch)
        return MilnetOutput(
            loss=loss,
            logits=logits,
            segment_logits=segment_logits,
            attention=attention,
            polarity=polarity,
            gated_polarity=attention * polarity,
        )

    def _classify(self, vectors: torch.Tensor) -> torch.Tensor:
        """Return the logarithm of each vector's distribution over the ratings."""
        return self.classifier(self.dropout(vectors)).float().log_softmax(dim=-1)

    def _segment_vectors(self, input_ids: torch.Tensor, mask: torch.Tensor, row_segments: torch.Tensor) -> torch.Tensor:
        """Return a vector for each segment, `(segments, size)`. That of a long one is the maximum over its windows."""
        windows = map_by_length(self._encode_rows, input_ids, mask, token_budget(mask.device))  # (rows, size)
        vectors = windows.new_zeros(int(row_segments[-1]) + 1, windows.shape[1])
        return vectors.scatter_reduce(0, row_segments[:, None].expand_as(windows), windows, "amax", include_self=False)

    def _encode_rows(self, input_ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        if self.cnn is not None:
            return self.cnn(self.embed(input_ids), mask)
        return (self.run_encoder(input_ids, mask) * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
