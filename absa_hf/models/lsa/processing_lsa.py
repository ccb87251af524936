"""The processor of LSA, which makes one row, `[CLS] sentence [SEP] term [SEP]`, for each term."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from ...core.given_terms import GivenTermsProcessor, Sentence
from ...core.inputs import Request
from ...core.tensors import Tensors, padded, token_tensors
from .configuration_lsa import LsaConfig
from .syntax import read_syntax, tree_distances


class PairTemplate(NamedTuple):
    """The special tokens that a tokenizer puts around a pair of texts, and the token type of the second text."""

    opening: int
    middle: list[int]
    closing: int
    second_type: int


class LsaProcessor(GivenTermsProcessor[LsaConfig]):
    """Pairs a sentence with each of its terms. The inputs depend on where the terms are, and never on their labels."""

    def check(self, request: Request) -> Request:
        if self.config.variant == "S" and request.syntax is not None:
            request.syntax = read_syntax(request.text, request.syntax)
        return request

    def count_rows(self, chunk: Sentence) -> int:
        return len(chunk.terms)

    def collate(self, chunks: Sequence[Sentence]) -> Tensors:
        template = self._pair_template()
        rows, sentence_lengths, neighbours = [], [], []
        for sentence in chunks:
            ids, last = sentence.passage.ids, len(sentence.terms) - 1
            for index, (first, end) in enumerate(sentence.terms):
                rows.append([template.opening, *ids, *template.middle, *ids[first:end], template.closing])
                sentence_lengths.append(len(sentence))
                # Where a term has no neighbour, the offset 0 makes the term itself stand in for it.
                neighbours.append((-1 if index > 0 else 0, 1 if index < last else 0))
        if not rows:  # An encoder refuses a batch of no rows, so there is one that holds no sentence.
            rows, sentence_lengths, neighbours = [[template.opening, template.closing]], [0], [(0, 0)]

        inputs = token_tensors(rows, self.tokenizer)
        inputs["sentence_lengths"] = torch.tensor(sentence_lengths)
        inputs["neighbours"] = torch.tensor(neighbours)
        if "token_type_ids" in self.tokenizer.model_input_names:
            follows_sentence = torch.arange(inputs["input_ids"].shape[1]) >= inputs["sentence_lengths"][:, None]
            inputs["token_type_ids"] = torch.where(follows_sentence, template.second_type, 0) * inputs["attention_mask"]
        if self.config.variant != "P":
            distances = [row for sentence in chunks for row in self._distances(sentence)]
            inputs["distances"] = padded(distances or [[]], 0, np.float32)
        return inputs

    def _pair_template(self) -> PairTemplate:
        """Read the template off the tokenizer's output for a pair of one-token texts."""
        sample = self.tokenizer("a", "a", return_token_type_ids=True)
        ids, sequences = sample["input_ids"], sample.sequence_ids()
        middle = [token for token, sequence in zip(ids[1:-1], sequences[1:-1], strict=True) if sequence is None]
        return PairTemplate(ids[0], middle, ids[-1], sample["token_type_ids"][-1])

    def _distances(self, sentence: Sentence) -> np.ndarray:
        """Return the distance from each term to each token of `[CLS] sentence [SEP]`, `(terms, tokens + 2)`."""
        if self.config.variant == "S":
            distances = tree_distances(sentence.passage, sentence.request.syntax, self.config.spacy_model)
            farthest = distances.max(axis=1, keepdims=True)  # The special tokens are in no tree.
            return np.concatenate([farthest, distances, farthest], axis=1)
        positions = np.arange(-1, len(sentence) - 1)[:, None]
        to_term_tokens = [abs(positions - np.arange(first, end)) for first, end in sentence.terms]
        if self.config.distance == "edge":
            return np.stack([distances.min(axis=1) for distances in to_term_tokens])
        return np.stack([distances.mean(axis=1) for distances in to_term_tokens])
