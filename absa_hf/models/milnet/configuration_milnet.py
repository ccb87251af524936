"""The configuration of MILNET."""

import math
from dataclasses import field
from typing import Any, Literal

from huggingface_hub.dataclasses import strict

from ...core.configuration_absa import check_range
from ...core.configuration_word_vectors import WordVectorConfig


@strict
class MilnetConfig(WordVectorConfig):
    """Settings of `MilnetModel`, besides those of `WordVectorConfig`. `id2label` holds the ratings, lowest first.

    Args:
        class_weights: The polarity of each rating, from -1 to 1. If there is not one for each, they run evenly.
        star_scale: The lowest and the highest rating.
        variant: `milnet` mixes the segments' distributions. `hiernet`, the paper's baseline, mixes their vectors, so
            every segment has the polarity of the review.
        segment_encoder: The paper's `cnn` over word vectors, or a pretrained `transformer`.
        segments: What a text that brings none of its own is cut into: `sentences`, or rule-based `clauses`.
        aggregation: The segments' weights come from `attention`, or are their `average`.
        filter_widths: The widths of the CNN's filters.
        filters: How many there are of each width.
        gru_size: The width of each direction of the GRU.
        attention_size: The width of the attention's hidden layer.
        dropout: Applied before the classifier and the GRU.
        polarity_source: Whose distribution a segment's polarity comes from: the `segment`'s, or the `review`'s.
        gate: What a segment's polarity is multiplied by before the `thresholds` label it. `none` leaves it as it is.
            `attention` is the published gate, which shrinks as a review gets longer. `relative` is the attention
            divided by the highest in the review.
        thresholds: A segment is negative below the first and positive above the second.
        segment_tokens: The most tokens read at once. A longer segment is read in overlapping windows.
    """

    model_type = "absa-milnet"
    keys_to_ignore_at_inference = ["segment_logits", "attention", "polarity", "gated_polarity"]

    class_weights: list[float | int] = field(default_factory=list)
    star_scale: list[float | int] = field(default_factory=lambda: [1, 5])
    variant: Literal["milnet", "hiernet"] = "milnet"
    segment_encoder: Literal["cnn", "transformer"] = "cnn"
    segments: Literal["sentences", "clauses"] = "sentences"
    aggregation: Literal["attention", "average"] = "attention"
    filter_widths: list[int] = field(default_factory=lambda: [3, 4, 5])
    filters: int = 100
    gru_size: int = 50
    attention_size: int = 100
    dropout: float | int = 0.3
    polarity_source: Literal["segment", "review"] = "segment"
    gate: Literal["none", "attention", "relative"] = "none"
    thresholds: list[float | int] = field(default_factory=lambda: [-0.2, 0.2])
    segment_tokens: int = 128

    def __post_init__(self, **kwargs: Any) -> None:
        check_range(self, 1, math.inf, "filters", "gru_size", "attention_size", "embedding_size")
        check_range(self, 0, 1, "dropout")
        if min(self.filter_widths, default=0) < 1:
            raise ValueError(f"filter_widths={self.filter_widths} makes no filter. Give widths of 1 or more.")
        check_range(self, 2 * max(self.filter_widths), math.inf, "segment_tokens")
        if len(self.thresholds) != 2 or self.thresholds[0] > self.thresholds[1]:
            raise ValueError(f"thresholds={self.thresholds} is no range. Give two numbers, the lower first.")
        super().__post_init__(**kwargs)

    @property
    def runs_encoder(self) -> bool:
        return self.segment_encoder == "transformer"

    @property
    def class_polarities(self) -> list[float]:
        """The polarity of each class: the `class_weights` or, if there is not one for each, even steps from -1 to 1."""
        count = len(self.labels)
        if len(self.class_weights) == count:
            return self.class_weights
        return [2 * index / (count - 1) - 1 for index in range(count)]

    @property
    def ratings(self) -> list[float] | None:
        """The stars of each class, or None if the classes are sentiments."""
        try:
            return [float(label) for label in self.labels]
        except ValueError:
            return None
