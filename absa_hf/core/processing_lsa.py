"""From sentences to LSA's tensors: one row, `[CLS] sentence [SEP] term [SEP]`, for each term."""

from collections.abc import Sequence

import numpy as np
import torch
from transformers import PreTrainedTokenizerBase

from .configuration_lsa import LsaConfig
from .modeling_given_terms import Sentence
from .syntax import tree_distances
from .terms import padded, token_tensors


def pair_tensors(
    sentences: Sequence[Sentence], tokenizer: PreTrainedTokenizerBase, config: LsaConfig
) -> dict[str, torch.Tensor]:
    """The inputs of `LsaModel.forward`. They depend on the places of a sentence's terms, never on their labels."""
    # The tokenizer shows on a pair of one-token texts which special tokens and types it wants.
    sample = tokenizer("a", "a", return_token_type_ids=True)
    parts, ids = sample.sequence_ids(), sample["input_ids"]
    opening, closing = ids[0], ids[-1]
    middle = [token for token, part in zip(ids[1:-1], parts[1:-1], strict=True) if part is None]

    rows, lengths, neighbours, distances = [], [], [], []
    for sentence in sentences:
        own, last = sentence.passage.ids, len(sentence.terms) - 1
        for index, (first, end) in enumerate(sentence.terms):
            rows.append([opening, *own, *middle, *own[first:end], closing])
            lengths.append(len(own) + 2)
            neighbours.append((-(index > 0), int(index < last)))  # without a neighbour, the term stands in for it
        if config.variant != "P":
            distances += list(_distances(sentence, config))
    if not rows:  # an encoder refuses a batch of no rows, so there is one that holds no sentence
        rows, lengths, neighbours, distances = [[opening, closing]], [0], [(0, 0)], [np.zeros(0)]

    inputs = token_tensors(rows, tokenizer.pad_token_id)
    inputs |= {"sentence_lengths": torch.tensor(lengths), "neighbours": torch.tensor(neighbours)}
    if "token_type_ids" in tokenizer.model_input_names:
        second = torch.arange(inputs["input_ids"].shape[1]) >= inputs["sentence_lengths"][:, None]
        inputs["token_type_ids"] = second * inputs["attention_mask"] * sample["token_type_ids"][-1]
    if config.variant != "P":
        inputs["distances"] = padded(distances, 0, np.float32)
    return inputs


def _distances(sentence: Sentence, config: LsaConfig) -> np.ndarray:
    """From each term to each token of `[CLS] sentence [SEP]`, `(terms, tokens + 2)`."""
    if config.variant == "S":
        inner = tree_distances(sentence.passage, sentence.request.syntax, config.spacy_model)
        farthest = inner.max(axis=1, keepdims=True)
        return np.concatenate([farthest, inner, farthest], axis=1)
    positions = np.arange(-1, len(sentence) - 1)
    reduce = np.min if config.distance == "edge" else np.mean
    return np.stack([reduce(abs(positions[:, None] - np.arange(*term)), axis=1) for term in sentence.terms])
