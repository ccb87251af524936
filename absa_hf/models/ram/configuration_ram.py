"""The configuration of RAM."""

import math
from typing import Any, Literal

from huggingface_hub.dataclasses import strict

from ...core.configuration_absa import check_range
from ...core.configuration_word_vectors import WordVectorConfig


@strict
class RamConfig(WordVectorConfig):
    """Settings of `RamModel`, besides those of `WordVectorConfig`.

    Args:
        hidden_size: The width of each direction of the LSTM.
        lstm_layers: Its depth.
        episode_size: The width of the episode that the hops refine.
        hops: The number of attention hops.
        scorer: `linear` is the published score, in which the episode and the target cancel. `additive` has a hidden
            layer, so each hop's attention does depend on them.
        use_target: Whether the scorer is given the target's vector.
        share_hops: One scorer for all hops, instead of one for each.
        position_weighting: Whether the memory is weighted by the distance to the target.
        max_distance: The paper's t_max, at which the weight reaches 0: a number of tokens, or `sentence` for each
            sentence's own length.
        signed_offset: Whether the offset feature tells left from right.
        dropout: Applied to the input of each LSTM layer, and to the last episode.
        l2: The factor of the weights' squared norm in the loss.
        passage_tokens: The most tokens read at once. A longer sentence is read in overlapping windows.
        join_sentences: Read runs of sentences, not just the term's own.
    """

    model_type = "absa-ram"
    keys_to_ignore_at_inference = ["logits", "attentions"]

    hidden_size: int = 150
    lstm_layers: int = 2
    episode_size: int = 150
    hops: int = 3
    scorer: Literal["linear", "additive"] = "additive"
    use_target: bool = True
    share_hops: bool = False
    position_weighting: bool = True
    max_distance: int | Literal["sentence"] = 20
    signed_offset: bool = True
    dropout: float | int = 0.4
    l2: float | int = 1e-5
    passage_tokens: int = 128
    join_sentences: bool = False

    def __post_init__(self, **kwargs: Any) -> None:
        sizes = "hidden_size", "lstm_layers", "episode_size", "hops", "max_distance", "passage_tokens", "embedding_size"
        check_range(self, 1, math.inf, *sizes)
        check_range(self, 0, 1, "dropout", "l2")
        super().__post_init__(**kwargs)
