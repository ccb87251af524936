"""The configuration of LSA."""

import math
from typing import Any, Literal

from huggingface_hub.dataclasses import strict

from ...core.configuration_absa import AbsaConfig, check_range


@strict
class LsaConfig(AbsaConfig):
    """Settings of `LsaModel`, besides those of `AbsaConfig`.

    Args:
        variant: Where an aspect's features come from: `P`, its own sentence pair; `T`, the tokens near it; `S`, the
            words near it in the dependency tree.
        window: Which neighbouring aspects are aggregated. `none` is the control.
        eta: The neighbours' weights: `learned` from 1; `off`, both 1; or a number x, for x on the left and 1 - x on
            the right.
        weighting: Beyond `alpha`, `cdw` lets a token's weight fall with its distance, and `cdm` makes it 0.
        alpha: The distance up to which a token has full weight.
        distance: For `T`, whether distance is to the term's nearer `edge`, or the `mean` over its tokens.
        spacy_model: For `S`, the spaCy pipeline that parses the texts that bring no `syntax` of their own.
        dropout: Applied before the last self-attention.
        passage_tokens: The most tokens of a sentence read at once. A longer one is read in overlapping windows.
        join_sentences: Read runs of sentences, not just the term's own.
    """

    model_type = "absa-lsa"
    keys_to_ignore_at_inference = ["logits"]

    variant: Literal["P", "T", "S"] = "T"
    window: Literal["both", "left", "right", "none"] = "both"
    eta: Literal["learned", "off"] | float | int = "learned"
    weighting: Literal["cdw", "cdm"] = "cdw"
    alpha: int = 3
    distance: Literal["edge", "mean"] = "edge"
    spacy_model: str = "en_core_web_sm"
    dropout: float | int = 0.0
    passage_tokens: int = 128
    join_sentences: bool = False

    def __post_init__(self, **kwargs: Any) -> None:
        check_range(self, 0, math.inf, "alpha")
        check_range(self, 1, math.inf, "passage_tokens")
        check_range(self, 0, 1, "eta", "dropout")
        super().__post_init__(**kwargs)

    @property
    def token_limit(self) -> int:
        """A row holds the sentence and then the term again, and a term may be as long as its sentence."""
        return super().token_limit // 2 - 1
