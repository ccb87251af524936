"""A training set, with what the recipe has to know about the way in which it was labelled."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass
class Source:
    """Training records, and how to learn from them.

    Args:
        passes: How often each record is drawn, relative to those of other sources.
        terms: Which terms it marks: `all`, only the `judged` ones, or ones that the model is `not` to learn to find.
        sentences: Which opinions it labels. With `all`, a sentence that has no label has no opinion. With `some`, only
            the labelled sentences teach anything, and with `not` none does.
        implicit_words: Whether it marks the words of the opinions that name no term.
        neutral_offset: What is added to the logit of `neutral` for its terms. It explains away a share of neutral
            terms that comes from the way in which the set was sampled.
        concepts: From a pattern over its category codes to the names of that concept, parted by `|`.
        thing: What it reviews, such as `hotel`.
        tokenised: Whether the texts have blanks around their punctuation.
        augmented: Whether some records are changed or joined as they are drawn.
    """

    records: list[dict]
    passes: float
    terms: Literal["all", "judged", "not"] = "all"
    sentences: Literal["all", "some", "not"] = "some"
    implicit_words: bool = False
    neutral_offset: float = 0.0
    concepts: dict[str, str] = field(default_factory=dict)
    thing: str = ""
    language: str = "en"
    tokenised: bool = False
    augmented: bool = True

    @property
    def convention(self) -> dict:
        """What a drawn record carries along, so that a batch can mix the records of many sources."""
        return {name: getattr(self, name) for name in ("terms", "sentences", "implicit_words", "neutral_offset")}
