"""The one-pass model: terms, their sentiment, their opinion words and categories, from one encoding of a passage."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import torch
from torch import nn
from torch.nn import functional
from transformers import PreTrainedModel

from ...core.batching import map_by_length
from ...core.layers import boolean_mask
from ...core.modeling_absa import AbsaModel
from ...core.passages import WORD_END, WORD_START
from ...core.runtimes import onednn_linear
from ...core.tensors import Tensors
from ...core.terms import TermOutput, flatten_spans, signed_offsets, span_means, term_output_fields
from .card_joint import CATEGORIES_ONLY_CARD, JOINT_CARD
from .category_reader import CategoryReader
from .category_texts import category_tensors
from .configuration_joint import JointConfig
from .processing_joint import JointProcessor
from .tagging import SpanTagger, best_spans
from .targets import JointTargets
from .temperature import tempered
from .term_reader import TermReader
from .training_joint import JointPolicy

_MAX_CACHED_CATEGORIES = 10_000
_CATEGORY_BATCH_TOKENS = 200
"""Most category texts have a few tokens, and a few have long descriptions. Small batches keep those two apart."""


@dataclass
class JointOutput(TermOutput):
    """One entry for each term of the whole batch: the given terms in order, then the found ones, which may overlap.

    Args:
        term_spans: Each term's row in the batch, first token and end, `(terms, 3)`.
        detection_scores: The probability that each span is a term, `(terms,)`. It is 1 for a given term.
        opinion_spans: Each opinion's index among the terms, first token and end, `(opinions, 3)`. It is not set when
            `labels` are given.
        opinion_scores: Their probabilities, `(opinions,)`.
        category_detection_logits: Given categories, whether each passage discusses each, `(batch, categories)`.
        category_logits: With what sentiment, `(batch, categories, num_labels)`.
        tie_logits: Whether each term is linked to each category, that is, belongs to it, `(terms, categories)`.
    """

    term_spans: torch.Tensor | None = None
    detection_scores: torch.Tensor | None = None
    opinion_spans: torch.Tensor | None = None
    opinion_scores: torch.Tensor | None = None
    category_detection_logits: torch.Tensor | None = None
    category_logits: torch.Tensor | None = None
    tie_logits: torch.Tensor | None = None


class JointModel(AbsaModel):
    """Finds terms, judges them and finds their opinion words, with one encoder pass however many terms there are.

    Example:
        ```python
        model = JointModel.from_encoder("sentence-transformers/all-MiniLM-L6-v2", records=records)
        model(**model.encode([{"text": "The curry was superb.", "terms": ["curry"]}])).logits  # (1, num_labels)
        ```
    """

    config: JointConfig
    config_class = JointConfig
    processor_class = JointProcessor
    training_policy = JointPolicy()
    card_text = JOINT_CARD

    def __init__(self, config: JointConfig, encoder: PreTrainedModel | None = None) -> None:
        super().__init__(config, encoder)
        hidden_size = self.encoder.config.hidden_size
        self.dropout = nn.Dropout(config.dropout)
        self.term_tagger = nn.Sequential(
            nn.Linear(hidden_size, config.head_size), nn.GELU(), SpanTagger(config.head_size)
        )
        self.reader = TermReader(hidden_size, config)
        if config.finds_categories:
            self.category_reader = CategoryReader(hidden_size, 2 * config.head_size, len(config.labels))
        if not config.judges_terms:
            self.card_text = CATEGORIES_ONLY_CARD
        self._category_cache: dict[str, torch.Tensor] = {}
        self._category_cache_state: Hashable = None
        self.post_init()

    @property
    def processor(self) -> JointProcessor:
        return JointProcessor(self.config, self.tokenizer, self.cached_category_vectors)

    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor | None = None,
        token_type_ids: torch.Tensor | None = None,
        word_edges: torch.Tensor | None = None,
        term_spans: torch.Tensor | None = None,
        search: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        category_vectors: torch.Tensor | None = None,
        threshold: torch.Tensor | None = None,
        num_items_in_batch: torch.Tensor | int | None = None,
        **training_targets: torch.Tensor,
    ) -> JointOutput:
        """Run a batch of passages. `encode` makes these arguments, and a tokenizer's output will also do.

        Args:
            input_ids: `(batch, seq)`, with the two special tokens and padded on the right.
            attention_mask: `(batch, seq)`.
            token_type_ids: Accepted from a tokenizer and not used, as a passage is one segment.
            word_edges: Where spans may begin and end, `(batch, seq)`. By default they may at any ordinary token.
            term_spans: The first token and the end of each given term, `(batch, terms, 2)`, padded with zeros.
            search: The rows in which to find terms, `(batch,)`. By default all, unless `term_spans` is given.
            labels: The sentiment of the given terms, in order, `(records, terms)`. -100 stands for not known.
            category_vectors: The categories to judge, from `encode_categories`, `(categories, width)`.
            threshold: One number that takes the place of the configuration's `term_threshold`.
            num_items_in_batch: The number of `labels` that the loss is divided by, under gradient accumulation.
            training_targets: The other labels, which `JointTargets` describes.
        """
        if not torch.is_tensor(input_ids):
            raise TypeError("The model takes tensors. Use `model.encode`, or the tokenizer's `return_tensors='pt'`.")
        if unknown := training_targets.keys() - JointTargets.__dataclass_fields__.keys():
            raise TypeError(f"JointModel.forward() got an unexpected keyword argument {min(unknown)!r}")
        targets = JointTargets(**training_targets)
        mask = boolean_mask(input_ids, attention_mask)
        if word_edges is None:
            word_edges = torch.where(_without_special_tokens(mask), WORD_START | WORD_END, 0)
        if search is None:
            search = mask.new_full((len(mask),), term_spans is None)
        if term_spans is None:
            term_spans = input_ids.new_zeros(len(mask), 0, 2)

        states = self.dropout(self.run_encoder(input_ids, mask))  # (batch, seq, hidden)
        term_logits = self.term_tagger(states)  # (batch, seq, 2)
        is_given, given_terms = flatten_spans(term_spans)
        found_terms, found_scores = self._find_terms(term_logits, word_edges * search[:, None], threshold)
        terms = torch.cat([given_terms, found_terms])  # (terms, 3)
        detection_scores = torch.cat([found_scores.new_ones(len(given_terms)), found_scores])
        logits, opinion_logits = self.reader(states, mask, terms)

        if targets.category_ids is not None and targets.category_mask is not None:
            category_vectors = self.encode_categories(targets.category_ids, targets.category_mask)
        categories = self._judge_categories(input_ids, states, mask, terms, category_vectors)

        extra_loss = targets.summed_loss(term_logits, opinion_logits, is_given, categories)
        fields = term_output_fields(logits, labels, targets.term_counts, num_items_in_batch, extra_loss)
        if labels is None:
            fields |= self._find_opinions(opinion_logits, word_edges[terms[:, 0]])
        return JointOutput(**fields, **categories, term_spans=terms, detection_scores=detection_scores)

    def _find_terms(
        self, term_logits: torch.Tensor, word_edges: torch.Tensor, threshold: torch.Tensor | float | None
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the spans `(terms, 3)` whose calibrated probability reaches the threshold, and those probabilities."""
        config = self.config
        temperature = config.temperature_of("term")
        threshold = config.term_threshold if threshold is None else threshold
        uncalibrated_threshold = float(tempered(torch.as_tensor(threshold), 1 / temperature))
        spans, scores = best_spans(term_logits.detach(), word_edges, uncalibrated_threshold, config.max_span_tokens)
        return spans, tempered(scores, temperature)

    def _find_opinions(self, opinion_logits: torch.Tensor, word_edges: torch.Tensor) -> Tensors:
        """Return the opinion fields of the output, given the logits and the word edges for each term's row."""
        config = self.config
        if not config.finds_opinions:
            word_edges = torch.zeros_like(word_edges)  # No span may begin anywhere.
        spans, scores = best_spans(
            opinion_logits.detach(), word_edges, config.opinion_threshold, config.max_span_tokens
        )
        return {"opinion_spans": spans, "opinion_scores": scores}

    def _judge_categories(
        self,
        input_ids: torch.Tensor,
        states: torch.Tensor,
        mask: torch.Tensor,
        terms: torch.Tensor,
        category_vectors: torch.Tensor | None,
    ) -> Tensors:
        """Return the category fields of the output. There are none if no category is asked about."""
        if category_vectors is None:
            return {}
        embeddings = self.get_input_embeddings()(input_ids)
        with onednn_linear(self):
            logits = self.category_reader(embeddings, states, mask, category_vectors)
        rows, firsts, ends = terms.unbind(dim=1)
        link_logits = span_means(logits.links, rows, signed_offsets(firsts, ends, mask.shape[1]))
        return {
            "category_detection_logits": logits.detection,
            "category_logits": logits.sentiment,
            "tie_logits": link_logits,
        }

    def encode_categories(self, category_ids: torch.Tensor, category_mask: torch.Tensor) -> torch.Tensor:
        """Return the vector that the category reader compares tokens with, for each category, `(categories, width)`."""

        def encode(ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
            is_word = _without_special_tokens(mask)[..., None]  # (categories, seq, 1)
            embeddings, states = self.get_input_embeddings()(ids), self.run_encoder(ids, mask)
            mean_embedding = (embeddings * is_word).sum(dim=1) / is_word.sum(dim=1)
            mean_state = (states * is_word).sum(dim=1) / is_word.sum(dim=1)
            return torch.cat(self.category_reader.views(mean_embedding, mean_state), dim=-1)

        return map_by_length(encode, category_ids, category_mask, _CATEGORY_BATCH_TOKENS)

    @torch.no_grad()
    def cached_category_vectors(self, texts: Sequence[str]) -> torch.Tensor:
        """Return the vectors of these category texts. Each is encoded once, and kept until a weight changes."""
        state, cache = self.weights_state(), self._category_cache
        if state != self._category_cache_state or len(cache) >= _MAX_CACHED_CATEGORIES:
            cache = {}
        if new_texts := [text for text in texts if text not in cache]:
            ids, mask = category_tensors(new_texts, self.tokenizer)
            vectors = self.encode_categories(ids.to(self.device), mask.to(self.device))
            cache.update(zip(new_texts, vectors.cpu(), strict=True))
        self._category_cache = cache
        self._category_cache_state = None if self.training else state  # In training, weights change without a trace.
        return torch.stack([cache[text] for text in texts])

    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if isinstance(module, CategoryReader):
            module.reset_parameters()


def _without_special_tokens(mask: torch.Tensor) -> torch.Tensor:
    """Switch off the first and the last token of each row in a mask that is padded on the right."""
    return functional.pad(mask[:, 2:], (1, 1))
