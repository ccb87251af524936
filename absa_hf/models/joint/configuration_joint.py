"""The configuration of the one-pass model."""

import math
from dataclasses import field
from typing import Any, Literal

from huggingface_hub.dataclasses import strict

from ...core.configuration_absa import AbsaConfig, check_range

SCORES = ("term", "term_sentiment", "category", "category_sentiment", "implicit_sentiment")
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
        finds_implicit_opinions: Whether it learns to find opinions that name no term, such as "Never again". It is
            off in a model that finds no terms.
        implicit_opinions_labelled: Whether the training data labels such opinions. If so, a training record that is
            `complete` for terms is a negative example wherever it has none. If not, training leaves that skill alone.
        implicit_threshold: The lowest probability that a sentence holds an opinion at which any such is reported.
        implicit_words_threshold: The lowest probability at which words are taken for such an opinion.
        finds_categories: Whether it learns to judge categories that are named at call time.
        categories: The categories of the training data. A training record that is `complete` for categories is a
            negative example of each that it does not list. A call may name any others.
        category_threshold: The lowest probability at which a category is reported.
        category_context: What the `context` of a category with no term is: the `sentence` that discusses it most, or
            its whole `passage`. Training on records chooses `sentence`.
        tie_threshold: The lowest probability at which a term or an opinion is linked to a reported category.
        temperatures: What the pipeline divides logits by, as `calibrate` sets them: those of finding a `term` or a
            `category`, and those of a `term_sentiment`, a `category_sentiment` or an `implicit_sentiment`. One that is
            left out is 1.
    """

    model_type = "absa-joint"
    keys_to_ignore_at_inference = [
        *("logits", "term_spans", "detection_scores", "opinion_spans", "opinion_scores"),
        *("category_detection_logits", "category_logits", "tie_logits", "sentence_category_logits"),
        *("implicit_spans", "implicit_scores", "implicit_logits", "implicit_link_logits"),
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
    finds_implicit_opinions: bool = False
    implicit_opinions_labelled: bool = True
    implicit_threshold: float | int = 0.5
    implicit_words_threshold: float | int = 0.4
    finds_categories: bool = False
    categories: list[str] = field(default_factory=list)
    category_threshold: float | int = 0.4
    category_context: Literal["passage", "sentence"] = "passage"
    tie_threshold: float | int = 0.4
    temperatures: dict[str, float | int] = field(default_factory=dict)

    def __post_init__(self, **kwargs: Any) -> None:
        check_range(self, 1, math.inf, "head_size")
        check_range(self, 0, 1, "dropout", "term_threshold", "opinion_threshold", "category_threshold", "tie_threshold")
        check_range(self, 0, 1, "implicit_threshold", "implicit_words_threshold")
        if not 0 < 2 * self.max_span_tokens < self.passage_tokens:
            raise ValueError(
                f"passage_tokens={self.passage_tokens} leaves no room between two overlaps of max_span_tokens="
                f"{self.max_span_tokens}. Make it more than twice as large."
            )
        if not all(name in SCORES and value > 0 for name, value in self.temperatures.items()):
            raise ValueError(f"temperatures={self.temperatures} cannot be. Give numbers above 0 for any of {SCORES}.")
        if not self.judges_terms and (self.finds_terms or not (self.finds_categories and self.categories)):
            raise ValueError(
                "judges_terms=False needs finds_terms=False and `categories` to find. Leave it out or, if no training "
                "record has a term with a sentiment, add some that do. Opinions that name no term are not enough."
            )
        if not self.finds_terms:
            self.finds_implicit_opinions = False
        super().__post_init__(**kwargs)

    @property
    def reads_sentences(self) -> bool:
        """Whether the model has to be told where the sentences of a passage are."""
        return self.finds_implicit_opinions or (self.finds_categories and self.category_context == "sentence")

    def temperature_of(self, score: str) -> float:
        """Return the temperature of one of the `SCORES`."""
        return self.temperatures.get(score, 1)
