"""The configuration of MAN."""

import math
from dataclasses import field
from typing import Any, Literal

from huggingface_hub.dataclasses import strict

from ...core.categories import check_categories
from ...core.configuration_absa import check_range
from ...core.configuration_word_vectors import WordVectorConfig

# The usual labels, by the number of cutoffs in `least_stars`.
_DEFAULT_LABELS = {1: ("negative", "positive"), 2: ("negative", "neutral", "positive")}


@strict
class ManConfig(WordVectorConfig):
    """Settings of `ManModel`, besides those of `WordVectorConfig`.

    Args:
        categories: The aspects that it rates, in the order of the logits. With none, it gives only the overall verdict.
        star_scale: The lowest and the highest rating.
        least_stars: The lowest rating of each label but the first: `[4]` makes 4 and 5 stars positive and the rest
            negative, and `[3, 4]` makes 3 neutral. For more labels, name them in `id2label`.
        position_size: The width of the position embedding; 0 leaves it out.
        max_positions: The positions that have an embedding of their own. Later words share the last.
        hidden_size: The width of each direction of the LSTM.
        bidirectional: A BiLSTM, or an LSTM.
        self_attention: `diagonal` scores each word against itself. `pairwise` scores it against every other, and takes
            reviews of up to 4,096 tokens.
        position_attention: Whether there is the second, position-aware attention.
        query: What the second attention compares the words with: the mean of the `embeddings`, or of `hidden` states.
        renormalize: Bring the product of the two `diagonal` attentions back to a sum of 1.
        attention_scale: The factor on the scores after their tanh. At the published 1, no word can get more than 7.4
            times another's weight.
        aspect_weight: The factor of the aspects' cross-entropies in the loss.
        aspects_counted: The paper's delta: only this many of those cross-entropies count, the smallest ones. By default
            all of them do.
        count_per_review: Choose those aspects within each review, instead of by their mean loss over the batch.
        self_orthogonal: The factor of the term that keeps the aspects' self-attentions apart.
        position_orthogonal: The same for the second attention.
        orthogonality: `cosine` penalises overlap only; `identity` is the published term, which also asks for peaks.
        l2: The factor of the weights' squared norm.
        dropout: Applied to the LSTM's input and to the aspects' vectors.
        ranking: What `influence` is: an aspect's `contribution` to the margin of the overall verdict, or the
            `attention` on the words that it attends to more than any other aspect does.
    """

    model_type = "absa-man"
    keys_to_ignore_at_inference = ["influence", "word_weights", "self_attention", "position_attention"]

    categories: list[str] = field(default_factory=list)
    star_scale: list[float | int] = field(default_factory=lambda: [1, 5])
    least_stars: list[float | int] = field(default_factory=lambda: [4])
    position_size: int = 32
    max_positions: int = 512
    hidden_size: int = 100
    bidirectional: bool = True
    self_attention: Literal["diagonal", "pairwise"] = "diagonal"
    position_attention: bool = True
    query: Literal["embeddings", "hidden"] = "embeddings"
    renormalize: bool = True
    attention_scale: float | int = 3.0
    aspect_weight: float | int = 0.5
    aspects_counted: int | None = None
    count_per_review: bool = False
    self_orthogonal: float | int = 0.02
    position_orthogonal: float | int = 0.02
    orthogonality: Literal["identity", "cosine"] = "cosine"
    l2: float | int = 1e-6
    dropout: float | int = 0.2
    ranking: Literal["contribution", "attention"] = "contribution"

    def __post_init__(self, **kwargs: Any) -> None:
        check_range(self, 1, math.inf, "max_positions", "hidden_size", "embedding_size", "aspects_counted")
        factors = "aspect_weight", "self_orthogonal", "position_orthogonal", "attention_scale"
        check_range(self, 0, math.inf, "position_size", *factors)
        check_range(self, 0, 1, "dropout", "l2")
        check_categories(self.categories)
        if self.least_stars != sorted(self.least_stars):
            raise ValueError(f"least_stars={self.least_stars} does not rise. Give the lowest first.")
        if self.id2label is None and "num_labels" not in kwargs:
            if len(self.least_stars) not in _DEFAULT_LABELS:
                count = len(self.least_stars) + 1
                raise ValueError(f"least_stars={self.least_stars} makes {count} labels. Name them in `id2label`.")
            self.id2label = dict(enumerate(_DEFAULT_LABELS[len(self.least_stars)]))
        super().__post_init__(**kwargs)
