"""Hier-GCN: Aspect-Category based Sentiment Analysis with Hierarchical Graph Convolutional Network (Cai et al.)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import nn
from torch.nn import functional
from transformers import PreTrainedModel, initialization
from transformers.utils import ModelOutput

from ...core.category_layers import ABSENT, CategoryHeads, category_labels, category_loss, is_present, pool_sentiments
from ...core.layers import IGNORE, binary_loss, boolean_mask, group_rows, masked_softmax, mean_loss
from ...core.modeling_absa import AbsaModel
from ...core.records import Record
from .card_hier_gcn import HIER_GCN_CARD
from .configuration_hier_gcn import HierGcnConfig
from .processing_hier_gcn import HierGcnProcessor
from .training_hier_gcn import HierGcnPolicy


@dataclass
class HierGcnOutput(ModelOutput):
    """A row for each sentence or, given `sentence_counts`, for each record.

    Args:
        loss: Set when `labels` are given.
        logits: The sentiment of each category if it is discussed, `(rows, categories, num_labels)`.
        detection_logits: Whether it is discussed, `(rows, categories)`.
    """

    loss: torch.Tensor | None = None
    logits: torch.Tensor | None = None
    detection_logits: torch.Tensor | None = None


def count_graphs(labels: torch.Tensor, sentiments: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Count the paper's two kinds of graph in the `category_labels` of the training records.

    The category graph Mc is `(categories, categories)`. Of the records that discuss category i, `Mc[i, j]` is the
    share that also discuss j. The sentiment graphs Ms are `(sentiments, categories, categories)`, and give the share
    that discuss j with each sentiment.
    """
    present = is_present(labels).float()  # (records, categories)
    with_sentiment = [(labels == sentiment).float() for sentiment in range(sentiments)]
    co_occurrences = present.T @ torch.stack([present, *with_sentiment])  # (1 + sentiments, categories, categories)
    graphs = co_occurrences / (present.sum(dim=0)[:, None] + 1)
    graphs.diagonal(dim1=1, dim2=2).fill_(1)
    return graphs[0], graphs[1:]


def propagate(graph: torch.Tensor, states: torch.Tensor) -> torch.Tensor:
    """Send the state of each category i to each category j with the weight `graph[i, j]`, and add up what arrives."""
    return graph.T @ states


class GraphLayer(nn.Module):
    """One layer of the hierarchy: the category sub-layer, and then the category-sentiment sub-layer."""

    def __init__(self, size: int, sentiments: int, feedback: bool) -> None:
        super().__init__()
        self.feedback = nn.Linear(2 * size, size) if feedback else None
        self.category = nn.Linear(size, size)
        self.category_norm = nn.LayerNorm(size)
        self.fuse = nn.Linear(2 * size, size)
        self.by_sentiment = nn.Linear(size, sentiments * size, bias=False)
        self.dense = nn.Linear(size, size)
        self.sentiment_norm = nn.LayerNorm(size)

    def forward(
        self,
        category_states: torch.Tensor,
        sentiment_states: torch.Tensor,
        category_graph: torch.Tensor,
        sentiment_graphs: torch.Tensor,
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the next category states and sentiment states, each `(batch, categories, size)`."""
        if self.feedback is not None:
            category_states = self.feedback(torch.cat([category_states, sentiment_states], dim=-1)).tanh()
        category_states = self.category(propagate(category_graph, category_states))
        category_states = self.category_norm(functional.gelu(category_states))

        fused = self.fuse(torch.cat([category_states, sentiment_states], dim=-1)).tanh()
        projections = self.by_sentiment(fused).chunk(len(sentiment_graphs), dim=-1)
        # Each sentiment has a graph of its own, so this is (sentiments, batch, categories, size).
        propagated = torch.stack(list(map(propagate, sentiment_graphs, projections, strict=True)))
        sentiment_states = self.sentiment_norm(self.dense(functional.gelu(propagated)).tanh().amax(dim=0))
        return category_states, sentiment_states


class HierGcnModel(AbsaModel):
    """Says which of a fixed set of categories each sentence discusses, named or not, and with what sentiment.

    Example:
        ```python
        model = HierGcnModel.from_encoder("google-bert/bert-base-uncased", records=records)  # counts the graphs
        model(**model.encode(["It cost us a fortune."])).logits  # (1, categories, num_labels)
        ```
    """

    config: HierGcnConfig
    config_class = HierGcnConfig
    processor_class = HierGcnProcessor
    training_policy = HierGcnPolicy()
    card_text = HIER_GCN_CARD

    category_graph: torch.Tensor
    sentiment_graphs: torch.Tensor

    def __init__(self, config: HierGcnConfig, encoder: PreTrainedModel | None = None) -> None:
        super().__init__(config, encoder)
        size, categories, sentiments = self.encoder.config.hidden_size, len(config.categories), len(config.labels)
        if not categories:
            raise ValueError("Hier-GCN needs its categories. Give `records=` that have some, or `categories=`.")
        self.attention = nn.Linear(size, 1 if config.is_flat else categories, bias=False)
        self.pool = None if config.is_flat else nn.Linear(size, size)
        self.dropout = nn.Dropout(config.dropout)
        layers = config.layers if config.has_graph_layers else 0
        self.layers = nn.ModuleList(
            GraphLayer(size, sentiments, config.feedback and depth > 0) for depth in range(layers)
        )

        # A sentence discusses about one category, so the heads start from that prior. In a flat baseline, it is the
        # classifier that says whether a category is discussed.
        prior = -math.log(categories)
        detector_bias, classifier_bias = (0.0, prior - 1) if config.is_flat else (prior, 0.0)
        self.detector = None if config.variant == "cartesian" else CategoryHeads(categories, size, 1, detector_bias)
        self.classifier: nn.Module
        if config.has_graph_layers:
            self.classifier = nn.Linear(size, sentiments)
        else:  # Every category then has the same sentiment state, and so needs a head of its own.
            self.classifier = CategoryHeads(categories, size, sentiments, classifier_bias)

        self.register_buffer("category_graph", torch.empty(categories, categories))
        self.register_buffer("sentiment_graphs", torch.empty(sentiments, categories, categories))
        self.post_init()

    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor | None = None,
        token_type_ids: torch.Tensor | None = None,
        sentence_counts: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        num_items_in_batch: torch.Tensor | int | None = None,
    ) -> HierGcnOutput:
        """Run a batch of sentences. `encode` makes these arguments, and a tokenizer's output will also do.

        Args:
            input_ids: `[CLS] sentence [SEP]`, `(sentences, seq)`.
            attention_mask: `(sentences, seq)`.
            token_type_ids: Accepted from a tokenizer and not used.
            sentence_counts: How many of the sentences belong to each record, `(records,)`.
            labels: A sentiment's index, -1 for not discussed, -2 for discussed with no single sentiment, or -100 for
                not known, `(records, categories)`.
            num_items_in_batch: The number of `labels` that the loss is divided by, under gradient accumulation.
        """
        mask = boolean_mask(input_ids, attention_mask)
        category_states, sentiment_states = self._initial_states(self.run_encoder(input_ids, mask), mask)
        graphs = self._graphs()
        for layer in self.layers:
            category_states, sentiment_states = layer(category_states, sentiment_states, *graphs)
        if self.layers:
            sentiment_states = self.dropout(sentiment_states)

        logits = self.classifier(sentiment_states).float()  # (sentences, categories, num_labels)
        detection_logits = self._detect(category_states, logits)  # (sentences, categories)
        if sentence_counts is not None:
            detection_logits, logits = self._pool_sentences(detection_logits, logits, sentence_counts)

        loss = None
        if labels is not None:
            loss = mean_loss(self._summed_loss(detection_logits, logits, labels), labels, num_items_in_batch)
        return HierGcnOutput(loss=loss, logits=logits, detection_logits=detection_logits)

    def _initial_states(self, states: torch.Tensor, mask: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return each category's state, by attention over the tokens, and its sentiment state, from `[CLS]`."""
        weights = masked_softmax(self.attention(states).transpose(1, 2), mask[:, None])  # (sentences, categories, seq)
        category_states = self.dropout(weights @ states).expand(-1, len(self.config.categories), -1)
        if self.pool is None:
            return category_states, category_states
        return category_states, self.dropout(self.pool(states[:, :1]).tanh()).expand_as(category_states)

    def _graphs(self) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the category graph and the sentiment graphs. One that is switched off is the identity."""
        category_graph, sentiment_graphs = self.category_graph, self.sentiment_graphs
        identity = torch.eye(len(category_graph), device=category_graph.device, dtype=category_graph.dtype)
        if not self.config.category_graph:
            category_graph = identity
        if not self.config.sentiment_graph:
            sentiment_graphs = identity.expand_as(sentiment_graphs)
        return category_graph, sentiment_graphs

    def _detect(self, category_states: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        """Return the logit that each category is discussed."""
        if self.detector is None:
            return logits.amax(dim=-1)
        detector_logits = self.detector(category_states).squeeze(-1).float()
        if self.config.variant == "add-one":
            # Here the detector gives the logit of "absent", which shares one softmax with the sentiments.
            return logits.logsumexp(dim=-1) - detector_logits
        return detector_logits

    def _pool_sentences(
        self, detection_logits: torch.Tensor, logits: torch.Tensor, sentence_counts: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the logits of records. A record discusses what any of its sentences does, with their sentiment."""
        detection_logits, is_real = group_rows(detection_logits, sentence_counts)  # (records, sentences, categories)
        logits, _ = group_rows(logits, sentence_counts)
        floor = torch.finfo(logits.dtype).min
        if self.detector is None:
            logits = logits.masked_fill(~is_real[..., None, None], floor).amax(dim=1)
        else:
            logits = pool_sentiments(detection_logits, logits, is_real)
        return detection_logits.masked_fill(~is_real[..., None], floor).amax(dim=1), logits

    def _summed_loss(self, detection_logits: torch.Tensor, logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        if self.detector is not None:
            return category_loss(detection_logits, logits, labels)
        # Without a detector, each pair of a category and a sentiment is a yes-or-no question of its own.
        pair_labels = (labels[..., None] == torch.arange(logits.shape[-1], device=labels.device)).long()
        is_unknown = (labels < 0) & (labels != ABSENT)
        return binary_loss(logits, pair_labels.masked_fill(is_unknown[..., None], IGNORE))

    def fit_statistics(self, records: Sequence[Record]) -> None:
        """Count the graphs."""
        labels = category_labels(records, self.config.categories, self.config.labels)
        category_graph, sentiment_graphs = count_graphs(labels, len(self.config.labels))
        self.category_graph = category_graph.to(self.category_graph)
        self.sentiment_graphs = sentiment_graphs.to(self.sentiment_graphs)
        self.has_fitted_statistics = True

    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if module is self:  # Until they are counted, the graphs connect no two categories.
            identity = torch.eye(len(self.config.categories))
            initialization.copy_(self.category_graph, identity)
            initialization.copy_(self.sentiment_graphs, identity.expand_as(self.sentiment_graphs))
        elif isinstance(module, CategoryHeads):
            module.reset_parameters()
        elif isinstance(module, nn.Linear) and module is not self.classifier:
            initialization.xavier_uniform_(module.weight)
