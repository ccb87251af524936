"""The configuration of the one-pass model."""

import math
from dataclasses import field
from typing import Any

from huggingface_hub.dataclasses import strict

from ...core.configuration_absa import AbsaConfig, check_range

SCORES = ("term", "term_sentiment", "category", "category_sentiment")
"""The kinds of score that each have a temperature."""


@strict
class JointConfig(AbsaConfig):
    """Settings of `JointModel`, besides those of `AbsaConfig`.

    Args:
        passage_tokens: The most tokens in a passage. A longer sentence is read in overlapping windows.
        max_span_tokens: The most tokens in a found term or opinion, and the overlap on each side of a window.
        head_size: The width of the layers above the encoder.
        dropout: Applied to the encoder's output and before the sentiment layer.
        judges_terms: Whether the model learns the sentiment of terms. Without it, it answers only about categories,
            by default its own `categories`.
        finds_terms: Whether it learns to find terms. Without it, it only judges given ones.
        finds_opinions: Whether it learns to find opinion words.
        term_threshold: The lowest probability at which a term is reported.
        opinion_threshold: The same for an opinion.
        finds_categories: Whether it learns to judge categories that are named at call time.
        categories: The categories of the training data. A training record that is `complete` for categories is a
            negative example of each that it does not list. A call may name any others.
        category_threshold: The lowest probability at which a category is reported.
        tie_threshold: The lowest probability at which a term is linked to a reported category.
        temperatures: What the pipeline divides logits by, as `calibrate` sets them: those of finding a `term` or a
            `category`, and those of a `term_sentiment` or a `category_sentiment`. One that is left out is 1.
    """

    model_type = "absa-joint"
    keys_to_ignore_at_inference = [
        *("logits", "term_spans", "detection_scores", "opinion_spans", "opinion_scores"),
        *("category_detection_logits", "category_logits", "tie_logits"),
    ]

    passage_tokens: int = 128
    max_span_tokens: int = 24
    head_size: int = 192
    dropout: float | int = 0.1
    judges_terms: bool = True
    finds_terms: bool = True
    finds_opinions: bool = True
    term_threshold: float | int = 0.4
    opinion_threshold: float | int = 0.4
    finds_categories: bool = False
    categories: list[str] = field(default_factory=list)
    category_threshold: float | int = 0.4
    tie_threshold: float | int = 0.4
    temperatures: dict[str, float | int] = field(default_factory=dict)

    def __post_init__(self, **kwargs: Any) -> None:
        check_range(self, 1, math.inf, "head_size")
        check_range(self, 0, 1, "dropout", "term_threshold", "opinion_threshold", "category_threshold", "tie_threshold")
        if not 0 < 2 * self.max_span_tokens < self.passage_tokens:
            raise ValueError(
                f"passage_tokens={self.passage_tokens} leaves no room between two overlaps of max_span_tokens="
                f"{self.max_span_tokens}. Make it more than twice as large."
            )
        if not all(name in SCORES and value > 0 for name, value in self.temperatures.items()):
            raise ValueError(f"temperatures={self.temperatures} cannot be. Give numbers above 0 for any of {SCORES}.")
        if not self.judges_terms and (self.finds_terms or not (self.finds_categories and self.categories)):
            raise ValueError("judges_terms=False needs finds_terms=False and `categories` to find. Leave it out.")
        super().__post_init__(**kwargs)

    def temperature_of(self, score: str) -> float:
        """Return the temperature of one of the `SCORES`."""
        return self.temperatures.get(score, 1)
