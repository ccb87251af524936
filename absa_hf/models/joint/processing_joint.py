"""The processor of the one-pass model."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional
from transformers import PreTrainedTokenizerBase
from transformers.utils import ModelOutput

from ...core.categories import check_categories
from ...core.inputs import Request
from ...core.passages import Passage, cut_passages
from ...core.processing_absa import AbsaProcessor
from ...core.records import Aspect, Record, predicted_record, span_of
from ...core.tensors import Tensors, padded, token_tensors, with_special_tokens
from ...core.terms import term_labels
from .category_texts import category_text
from .configuration_joint import JointConfig
from .decoding import (
    AskedPassage,
    FoundCategory,
    batch_category_texts,
    decode_categories,
    decode_terms,
    link_categories,
)
from .labelling import LabelledPassage, category_targets, label_passages, tag_tensors
from .tagging import without_overlaps


class PassagePrediction(NamedTuple):
    """What the model found in one passage."""

    terms: list[Aspect]
    categories: list[FoundCategory]


class JointProcessor(AbsaProcessor[JointConfig, AskedPassage, PassagePrediction]):
    """Cuts a text into passages of whole sentences, and merges the terms and categories that are found in them.

    Args:
        category_vectors: The model's function from category texts to their vectors, `(categories, width)`.
    """

    has_detection_scores = True

    def __init__(
        self,
        config: JointConfig,
        tokenizer: PreTrainedTokenizerBase,
        category_vectors: Callable[[Sequence[str]], torch.Tensor],
    ) -> None:
        super().__init__(config, tokenizer)
        self.category_vectors = category_vectors
        self.finds_terms = config.finds_terms
        self.has_open_categories = config.finds_categories
        if config.judges_terms:
            self.supported_inputs += ("terms",)
        if config.finds_categories:
            self.supported_inputs += ("categories",)

    def check(self, request: Request) -> Request:
        if not self.config.judges_terms and request.gold is None:
            # Such a model looks for no terms, and answers about the categories of its training data by default.
            request.spans = []
            if request.categories is None:
                request.categories = self.config.categories
        if request.categories is not None:
            check_categories(request.categories)
        return request

    def split(self, requests: Sequence[Request]) -> list[list[AskedPassage]]:
        chunks = []
        for request, passages in zip(requests, self._cut_passages(requests), strict=True):
            texts = {name: category_text(name, request.descriptions.get(name)) for name in request.categories or ()}
            if request.spans is not None and not texts:  # Only the passages that hold a given term need to be read.
                passages = [passage for passage in passages if passage.spans]
            chunks.append([AskedPassage(passage, texts, request.threshold) for passage in passages])
        return chunks

    def collate(self, chunks: Sequence[AskedPassage]) -> Tensors:
        inputs = self._passage_tensors([asked.passage for asked in chunks])
        if texts := batch_category_texts(chunks):
            inputs["category_vectors"] = self.category_vectors(texts)
        if chunks and chunks[0].threshold is not None:
            inputs["threshold"] = torch.tensor(chunks[0].threshold)
        return inputs

    def collate_labelled(self, requests: Sequence[Request]) -> Tensors:
        batch: list[LabelledPassage] = []
        records, passage_counts = [], []
        for request, passages in zip(requests, self._cut_passages(requests), strict=True):
            if passages and request.gold is not None:  # A blank text has no passages.
                batch += label_passages(passages, request.gold)
                records.append(request.gold)
                passage_counts.append(len(passages))
        inputs = self._passage_tensors([labelled.passage for labelled in batch])
        inputs |= tag_tensors(batch, inputs)
        if self.config.finds_categories:
            inputs |= category_targets(records, passage_counts, self.tokenizer, self.config)
        return inputs

    def label_tensors(self, records: Sequence[Record]) -> Tensors:
        return term_labels(records, self.config.labels)

    def decode(self, chunks: Sequence[AskedPassage], outputs: ModelOutput) -> list[PassagePrediction]:
        terms = decode_terms([asked.passage for asked in chunks], outputs, self.config)
        categories = decode_categories(chunks, terms, outputs, self.config)
        return [
            PassagePrediction(list(passage_terms.values()), passage_categories)
            for passage_terms, passage_categories in zip(terms, categories, strict=True)
        ]

    def assemble(self, request: Request, predictions: Sequence[PassagePrediction]) -> Record:
        aspects = [term for prediction in predictions for term in prediction.terms]
        complete, not_mentioned = [], request.not_mentioned
        if request.spans is None:
            aspects = _without_overlapping_terms(aspects)
            complete.append("terms")
        if self.config.finds_opinions:
            complete.append("opinions")
        if request.categories:
            categories = [category for prediction in predictions for category in prediction.categories]
            aspects = link_categories(aspects, categories)
            found = {aspect["category"] for aspect in aspects}
            asked = dict.fromkeys([*not_mentioned, *request.categories])
            not_mentioned = [name for name in asked if name not in found]
        return predicted_record(request.text, aspects, not_mentioned, complete)

    def _cut_passages(self, requests: Sequence[Request]) -> list[list[Passage]]:
        # With a margin as long as the longest span, every term lies whole in the window that it begins in.
        size, margin, limit = self.config.passage_tokens, self.config.max_span_tokens, self.config.token_limit
        return [
            cut_passages(tokens, request.spans, size, margin, limit)
            for request, tokens in zip(requests, self.tokenize(requests), strict=True)
        ]

    def _passage_tensors(self, passages: Sequence[Passage]) -> Tensors:
        # An encoder refuses a batch of no rows, so no passages give one empty row.
        ids = [passage.ids for passage in passages] or [[]]
        edges = [passage.edges for passage in passages] or [np.zeros(0)]
        term_spans = [passage.term_tokens(lead=1) for passage in passages] or [[]]
        search = [passage.spans is None for passage in passages] or [False]
        return token_tensors(with_special_tokens(ids, self.tokenizer), self.tokenizer) | {
            "word_edges": functional.pad(padded(edges, 0, np.int8), (1, 1)),
            "term_spans": padded(term_spans, 0, trailing=(2,)),
            "search": torch.tensor(search),
        }


def _without_overlapping_terms(terms: Sequence[Aspect]) -> list[Aspect]:
    spans = [span for term in terms if (span := span_of(term))]
    kept = without_overlaps(spans, [term["detection_score"] for term in terms])
    return [terms[index] for index in kept]
