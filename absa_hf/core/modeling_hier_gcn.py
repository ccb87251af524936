"""Hier-GCN: Aspect-Category based Sentiment Analysis with Hierarchical Graph Convolutional Network (Cai et al.)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn
from torch.nn import functional
from transformers import PreTrainedModel, initialization
from transformers.utils import ModelOutput

from .categories import (
    ABSENT,
    NO_ABSENCE,
    CategoryHeads,
    category_labels,
    category_loss,
    category_names,
    gold_categories,
    is_present,
    known_categories,
    knows_absence,
)
from .configuration_hier_gcn import HierGcnConfig
from .inputs import Request
from .layers import IGNORE, binary_loss, grouped, masked_softmax, mean_loss
from .modeling_absa import AbsaModel
from .passages import cut_passages, tokenize
from .processing_hier_gcn import read_categories
from .records import Record, predicted_record
from .terms import label_settings, token_tensors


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
    """Mc `(m, m)` and Ms `(sentiments, m, m)`: of the records with i, the share that have j, or j with a sentiment."""
    present = is_present(labels).float()  # (records, m)
    receivers = torch.stack([present, *((labels == sentiment).float() for sentiment in range(sentiments))])
    graphs = present.T @ receivers / (present.sum(dim=0)[:, None] + 1)
    graphs.diagonal(dim1=1, dim2=2).fill_(1)
    return graphs[0], graphs[1:]


def mix(graph: torch.Tensor, states: torch.Tensor) -> torch.Tensor:
    """Category i sends its state to j with the weight `graph[i, j]`."""
    return graph.T @ states


class GraphLayer(nn.Module):
    """The category sub-layer, and then the category-sentiment sub-layer, on states `(batch, m, size)`."""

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
        self, x: torch.Tensor, s: torch.Tensor, category_graph: torch.Tensor, sentiment_graphs: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        if self.feedback is not None:
            x = self.feedback(torch.cat([x, s], dim=-1)).tanh()
        x = self.category_norm(functional.gelu(self.category(mix(category_graph, x))))
        fused = self.fuse(torch.cat([x, s], dim=-1)).tanh()
        projected = self.by_sentiment(fused).chunk(len(sentiment_graphs), dim=-1)
        mixed = torch.stack([mix(graph, own) for graph, own in zip(sentiment_graphs, projected, strict=True)])
        return x, self.sentiment_norm(self.dense(functional.gelu(mixed)).tanh().amax(dim=0))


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
    serves = ("categories",)
    detects = True
    learns = ("categories",)
    own_learning_rates = {"attention": 1e-3, "detector": 1e-3}
    summary = "It says which of its categories each sentence discusses, named or not, and with what sentiment."
    limits = ("Its categories are fixed, and it reads each sentence by itself.",)
    citation = (
        'Cai, Tu, Zhou, Yu and Xia, "Aspect-Category based Sentiment Analysis with Hierarchical Graph Convolutional '
        'Network", COLING 2020.'
    )
    category_graph: torch.Tensor
    sentiment_graphs: torch.Tensor

    def __init__(self, config: HierGcnConfig, encoder: PreTrainedModel | None = None) -> None:
        super().__init__(config, encoder)
        size, m, sentiments = self.encoder.config.hidden_size, len(config.categories), len(config.labels)
        if not m:
            raise ValueError("Hier-GCN needs its categories. Give `records=` that have some, or `categories=`.")
        self.flat, graph = config.variant in ("cartesian", "add-one"), config.variant == "gcn"
        rare = -math.log(m)  # a sentence has about one category, so the untrained heads start from that prior
        self.attention = nn.Linear(size, 1 if self.flat else m, bias=False)
        self.pool = None if self.flat else nn.Linear(size, size)
        self.dropout = nn.Dropout(config.dropout)
        self.layers = nn.ModuleList(
            GraphLayer(size, sentiments, config.feedback and depth > 0) for depth in range(config.layers * graph)
        )
        self.detector = None if config.variant == "cartesian" else CategoryHeads(m, size, 1, rare * (not self.flat))
        # Without the graph layers every category has the same sentiment state, and so needs a head of its own.
        self.classifier = (
            nn.Linear(size, sentiments) if graph else CategoryHeads(m, size, sentiments, (rare - 1) * self.flat)
        )
        self.named_axes = {"attention.weight": () if self.flat else ("categories",)}
        for part in ("weight", "bias"):
            self.named_axes[f"detector.{part}"] = ("outputs", "categories")
            self.named_axes[f"classifier.{part}"] = ("labels",) if graph else ("labels", "categories")
        self.register_buffer("category_graph", torch.empty(m, m))
        self.register_buffer("sentiment_graphs", torch.empty(sentiments, m, m))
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
        """Run a batch of sentences. `encode` makes these arguments; a tokenizer's output will also do.

        Args:
            input_ids: `[CLS] sentence [SEP]`, `(sentences, seq)`.
            attention_mask: `(sentences, seq)`.
            token_type_ids: Accepted from a tokenizer and not used.
            sentence_counts: How many of the sentences belong to each record, `(records,)`.
            labels: `(records, categories)`: a sentiment's index; -1, not discussed; -2, discussed with no one
                sentiment; -100, not known.
            num_items_in_batch: The number of `labels` that the loss is divided by, under gradient accumulation.
        """
        config, m = self.config, len(self.config.categories)
        mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        states = self.states(input_ids, mask)
        weights = masked_softmax(self.attention(states).transpose(1, 2), mask.bool()[:, None])  # (sentences, m, seq)
        x = self.dropout(weights @ states).expand(-1, m, -1)
        s = x if self.pool is None else self.dropout(self.pool(states[:, :1]).tanh()).expand_as(x)

        identity = torch.eye(m, device=x.device, dtype=self.category_graph.dtype)
        category_graph = self.category_graph if config.category_graph else identity
        sentiment_graphs = (
            self.sentiment_graphs if config.sentiment_graph else identity.expand_as(self.sentiment_graphs)
        )
        for layer in self.layers:
            x, s = layer(x, s, category_graph, sentiment_graphs)

        logits = self.classifier(self.dropout(s) if self.layers else s).float()  # (sentences, m, num_labels)
        detection = logits.amax(dim=-1) if self.detector is None else self.detector(x).squeeze(-1).float()
        if config.variant == "add-one":  # the odds of any sentiment against "absent", in one softmax over them all
            detection = logits.logsumexp(dim=-1) - detection
        if sentence_counts is not None:
            detection, logits = self._by_record(detection, logits, sentence_counts)
        loss = None if labels is None else mean_loss(self._loss(detection, logits, labels), labels, num_items_in_batch)
        return HierGcnOutput(loss=loss, logits=logits, detection_logits=detection)

    def _by_record(self, detection: torch.Tensor, logits: torch.Tensor, counts: torch.Tensor) -> Any:
        """A record discusses what any of its sentences does, with the sentiment of those that do."""
        (detection, real), (logits, _) = grouped(detection, counts), grouped(logits, counts)
        floor = torch.finfo(logits.dtype).min
        if self.detector is None:
            logits = logits.masked_fill(~real[..., None, None], floor).amax(dim=1)
        else:
            logits = (masked_softmax(detection, real[..., None], dim=1)[..., None] * logits).sum(dim=1)
        return detection.masked_fill(~real[..., None], floor).amax(dim=1), logits

    def _loss(self, detection: torch.Tensor, logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        """Summed. Without a detector, each pair of a category and a sentiment is a question of its own."""
        if self.detector is not None:
            return category_loss(detection, logits, labels)
        pairs = labels[..., None] == torch.arange(logits.shape[-1], device=labels.device)
        return binary_loss(logits, pairs.long().masked_fill(((labels < 0) & (labels != ABSENT))[..., None], IGNORE))

    @classmethod
    def settings_for(cls, records: Sequence[Record]) -> dict[str, Any]:
        """The categories and their sentiments."""
        sentiments = {sentiment for record in records for sentiment in gold_categories(record).values()}
        settings = label_settings(sentiments, "categories") | {"categories": category_names(records)}
        if not knows_absence(records):
            raise ValueError(NO_ABSENCE)
        return settings

    def count(self, records: Sequence[Record]) -> None:
        graphs = count_graphs(self.label_tensors(records)["labels"], len(self.config.labels))
        self.category_graph, self.sentiment_graphs = (graph.to(self.category_graph) for graph in graphs)
        self.counted = True

    def training_defaults(self) -> dict[str, Any]:
        return {"learning_rate": 1e-4 if self.encoder.config.hidden_size < 512 else 5e-5, "epochs": 12}

    def check(self, request: Request) -> Request:
        if request.categories is not None:
            request.categories = known_categories(request, self.config.categories)
        return request

    def split(self, requests: Sequence[Request]) -> list[Sequence[Any]]:
        """The sentences of each request. Those of a labelled record are one piece, as they share their labels."""
        size, pieces = self.config.passage_tokens, []
        tokenized = tokenize(self.tokenizer, [request.text for request in requests], self.config.language)
        for request, tokens in zip(requests, tokenized, strict=True):
            sentences: Sequence[Any] = cut_passages(tokens, None, size, size // 8, self.token_limit, join=False)
            for sentence in sentences:
                sentence.threshold = request.threshold
            pieces.append(sentences if request.gold is None else [sentences])
        return pieces

    def collate(self, pieces: Sequence[Any], labelled: bool = False) -> dict[str, torch.Tensor]:
        tokenizer = self.tokenizer
        groups = [[sentence.ids for sentence in group] or [[]] for group in (pieces if labelled else [pieces])]
        rows = [[tokenizer.cls_token_id, *ids, tokenizer.sep_token_id] for group in groups for ids in group]
        counts = {"sentence_counts": torch.tensor([len(group) for group in groups])} if labelled else {}
        return token_tensors(rows, tokenizer.pad_token_id) | counts

    def label_tensors(self, records: Sequence[Record]) -> dict[str, torch.Tensor]:
        return {"labels": category_labels(records, self.config.categories, self.config.labels)}

    def decode(self, pieces: Sequence[Any], outputs: ModelOutput) -> list[Any]:
        return read_categories(pieces, outputs["detection_logits"], outputs["logits"], self.config)

    def assemble(self, request: Request, findings: Sequence[Any]) -> Record:
        aspects, asked = [aspect for found in findings for aspect in found], request.categories
        if asked is None:
            return predicted_record(request.text, aspects, [], ["categories"])
        found = {aspect["category"] for aspect in aspects}
        aspects = [aspect for aspect in aspects if aspect["category"] in asked]
        return predicted_record(request.text, aspects, [name for name in asked if name not in found], [])

    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if module is self:  # until they are counted, the graphs join nothing
            identity = torch.eye(len(self.config.categories))
            initialization.copy_(self.category_graph, identity)
            initialization.copy_(self.sentiment_graphs, identity.expand_as(self.sentiment_graphs))
        elif isinstance(module, CategoryHeads):
            module.reset_parameters()
        elif isinstance(module, nn.Linear) and module is not self.classifier:
            initialization.xavier_uniform_(module.weight)
