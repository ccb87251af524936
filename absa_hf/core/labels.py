"""Sentiments as a model's labels."""

from collections.abc import Iterable, Sequence

from .configuration_absa import Settings
from .layers import IGNORE
from .records import CONFLICT


def label_settings(sentiments: Iterable[str | None], subject: str) -> Settings:
    """Return the `id2label` for these sentiments. `subject` says what they are of, such as "terms", for the error."""
    labels = sorted({sentiment for sentiment in sentiments if sentiment is not None and sentiment != CONFLICT})
    if len(labels) < 2:
        raise ValueError(
            f"The records' {subject} have the sentiments {labels}. A model needs examples of at least two."
        )
    return {"id2label": dict(enumerate(labels))}


def label_id(sentiment: str | None, labels: Sequence[str]) -> int:
    """Return the index of a sentiment among the labels, or `IGNORE` if there is no sentiment to learn."""
    if sentiment is None or sentiment == CONFLICT:
        return IGNORE
    if sentiment not in labels:
        raise ValueError(
            f"The sentiment {sentiment!r} is not among the model's labels, {list(labels)}. Correct it, or build the "
            "model from records that include it."
        )
    return labels.index(sentiment)
