"""The configuration of Hier-GCN."""

import math
from dataclasses import field
from typing import Any, Literal

from huggingface_hub.dataclasses import strict

from ...core.categories import check_categories
from ...core.configuration_absa import AbsaConfig, check_range


@strict
class HierGcnConfig(AbsaConfig):
    """Settings of `HierGcnModel`, besides those of `AbsaConfig`.

    Args:
        categories: The fixed set, in the order of the logits.
        variant: `gcn`, or one of the paper's baselines: `no-graph`, the two heads with no graph layers; `cartesian`, a
            sigmoid for each pair of category and sentiment; `add-one`, a softmax over the sentiments and "absent".
        layers: The number of graph layers.
        category_graph: Whether categories exchange their states. Without it, that graph is the identity.
        sentiment_graph: The same for the category-sentiment graphs.
        feedback: From the second layer on, merge the sentiment states back into the category states first.
        threshold: The probability above which a category is reported.
        one_sentiment: For `cartesian`, keep only a category's likeliest sentiment.
        dropout: Applied to the pooled states, and before the sentiment layer.
        passage_tokens: The most tokens of a sentence read at once. A longer one is read in overlapping windows.
    """

    model_type = "absa-hier-gcn"

    categories: list[str] = field(default_factory=list)
    variant: Literal["gcn", "no-graph", "cartesian", "add-one"] = "gcn"
    layers: int = 2
    category_graph: bool = True
    sentiment_graph: bool = True
    feedback: bool = False
    threshold: float | int = 0.5
    one_sentiment: bool = False
    dropout: float | int = 0.1
    passage_tokens: int = 128

    def __post_init__(self, **kwargs: Any) -> None:
        check_range(self, 1, math.inf, "layers", "passage_tokens")
        check_range(self, 0, 1, "threshold", "dropout")
        check_categories(self.categories)
        super().__post_init__(**kwargs)

    @property
    def has_graph_layers(self) -> bool:
        """Whether this is the paper's full model, and not one of its baselines."""
        return self.variant == "gcn"

    @property
    def is_flat(self) -> bool:
        """Whether this is a baseline in which all categories share one vector of the sentence."""
        return self.variant in ("cartesian", "add-one")
