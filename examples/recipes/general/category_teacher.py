"""The teacher of categories: a cross-encoder, which reads a passage and one category's name together.

That is too slow for a product, as it takes a pass for every name, but it understands new names much better.
"""

import math
import random
from collections.abc import Iterable, Iterator
from itertools import batched

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer, PreTrainedModel

from absa_hf.core.batching import length_sorted_batches
from absa_hf.core.categories import gold_categories
from absa_hf.core.layers import binary_loss
from absa_hf.core.records import SENTIMENTS
from absa_hf.core.tensors import Tensors, token_tensors

from .drawing import Run
from .fitting import soft_loss

ABSENT_SHARE = 0.3
"""Only this share of the absent categories is trained on, and the odds are corrected for that afterwards."""
MAX_TOKENS = 200
SORTED_PAIRS = 4000

type Pair = tuple[str, str]
"""A passage and a category's name."""


class CategoryTeacher:
    """Its model gives four logits: that the passage discusses the category, and then those of the sentiments."""

    def __init__(self, name: str) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModelForSequenceClassification.from_pretrained(
            name, num_labels=1 + len(SENTIMENTS), ignore_mismatched_sizes=True
        )

    def encode(self, pairs: list[Pair], batch_tokens: int) -> Iterator[tuple[list[int], Tensors]]:
        """Yield batches of like length, each after the indices of its pairs."""
        # The name becomes a hypothesis, which suits an encoder that was trained on natural language inference.
        texts, hypotheses = [text for text, _ in pairs], [f"This is about {name}." for _, name in pairs]
        rows = self.tokenizer(texts, hypotheses, truncation="only_first", max_length=MAX_TOKENS)["input_ids"]
        for indices in length_sorted_batches([len(row) for row in rows], None, batch_tokens):
            yield indices, token_tensors([rows[index] for index in indices], self.tokenizer)

    def batches(self, runs: Iterable[Run], batch_tokens: int, rng: random.Random) -> Iterator[Tensors]:
        """Yield training batches, whose `targets` are laid out like the logits."""
        for group in batched(_labelled_pairs(runs, rng), SORTED_PAIRS, strict=False):
            targets = torch.tensor([target for _, target in group])
            batches = list(self.encode([pair for pair, _ in group], batch_tokens))
            for indices, inputs in rng.sample(batches, len(batches)):
                yield inputs | {"targets": targets[indices]}

    @torch.inference_mode()
    def logits(self, pairs: list[Pair], batch_tokens: int) -> torch.Tensor:
        """Return the four logits of each pair, `(pairs, 4)`."""
        logits = torch.empty(len(pairs), self.model.config.num_labels)
        for indices, inputs in self.encode(pairs, batch_tokens):
            inputs = {name: tensor.to(self.model.device) for name, tensor in inputs.items()}
            logits[indices] = self.model(**inputs).logits.float().cpu()
        logits[:, 0] += math.log(ABSENT_SHARE)
        return logits


def pair_loss(model: PreTrainedModel, batch: Tensors) -> torch.Tensor:
    """Return the loss of a batch of `CategoryTeacher.batches`, divided by a usual number of pairs."""
    targets = batch.pop("targets")
    logits = model(**batch).logits
    return (binary_loss(logits[:, 0], targets[:, 0]) + soft_loss(logits[:, 1:], targets[:, 1:])) / 128


def _labelled_pairs(runs: Iterable[Run], rng: random.Random) -> Iterator[tuple[Pair, list[float]]]:
    for run in runs:
        for record in run:
            present = gold_categories(record)
            for name, sentiment in present.items():
                yield (record["text"], name), [1.0, *(float(sentiment == label) for label in SENTIMENTS)]
            for name in record["not_mentioned"]:
                if name.lower() not in present and rng.random() < ABSENT_SHARE:
                    yield (record["text"], name), [0.0, 0.0, 0.0, 0.0]
