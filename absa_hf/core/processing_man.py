"""Between reviews with star ratings and the tensors of MAN."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from .categories import category_names, gold_categories
from .configuration_man import ManConfig
from .inputs import Request
from .passages import Tokens, word_weights
from .records import CONFLICT, SENTIMENTS, Record, predicted_aspect, verdict
from .stars import least_stars, star_polarity, star_scale
from .terms import label_id, label_settings
from .words import fold


@dataclass
class Review:
    """A whole text."""

    request: Request
    ids: list[int]
    tokens: Tokens | None
    """The tokens' places, if the caller wants the words' weights."""

    def __len__(self) -> int:
        return len(self.ids)


def rating_settings(records: Sequence[Record]) -> dict[str, Any]:
    """The aspects, and either the scale of the stars or the words that stand in their place."""
    if not any(record.get("rating") is not None or record.get("sentiment") for record in records):
        raise ValueError(
            "MAN learns from a verdict on each whole review. Give the records a `rating` or a `sentiment`."
        )
    items = [item for record in records for item in (record, *filter(_has_category, record["aspects"]))]
    words = {item["sentiment"] for item in items if item.get("sentiment")} - {CONFLICT}
    settings: dict[str, Any] = {"categories": category_names(records)}
    if not (stars := [item["rating"] for item in items if item.get("rating") is not None]):
        return settings | label_settings(words, "reviews")
    if not words <= set(SENTIMENTS):
        raise ValueError(f"The records mix stars with the sentiments {sorted(words)}. Give one or the other.")
    scale = star_scale([record["rating"] for record in records if record.get("rating") is not None] or stars)
    return settings | {"star_scale": scale, "least_stars": least_stars(scale)["neutral" not in words :]}


def with_sentiments(record: Record, config: ManConfig) -> Record:
    """A gold record in which the review, and each of the model's aspects, has the sentiment of its stars."""
    labels, names = config.labels, {fold(name) for name in config.categories}

    def judged(item: Record) -> Record:
        if item.get("sentiment") is not None or item.get("rating") is None:
            return item
        if len(labels) != len(config.least_stars) + 1:
            raise ValueError(
                f"least_stars={config.least_stars} does not part the stars into the labels {labels}. "
                "Give the least rating of each label but the first."
            )
        star_polarity(item["rating"], config.star_scale)
        return item | {"sentiment": labels[bisect_right(config.least_stars, item["rating"])]}

    own = [aspect for aspect in filter(_has_category, record["aspects"]) if fold(aspect["category"]) in names]
    return judged(record) | {"aspects": [judged(aspect) for aspect in own]}


def rating_labels(records: Sequence[Record], config: ManConfig) -> dict[str, torch.Tensor]:
    """The overall `labels` `(records,)` and the `aspect_labels` `(records, aspects)`, with -100 for what is missing."""
    records, labels = [with_sentiments(record, config) for record in records], config.labels
    rows = [
        [label_id(sentiments.get(fold(name)), labels) for name in config.categories]
        for sentiments in map(gold_categories, records)
    ]
    return {
        "labels": torch.tensor([label_id(record.get("sentiment"), labels) for record in records]),
        "aspect_labels": torch.tensor(rows, dtype=torch.long),
    }


def read_verdicts(reviews: Sequence[Review], outputs: Any, config: ManConfig) -> list[Record]:
    """Each review's overall verdict, and its `aspects` with the most influential first."""
    overall, by_aspect = (outputs[name].float().softmax(dim=-1).tolist() for name in ("logits", "aspect_logits"))
    influence, labels, findings = outputs["influence"].float().tolist(), config.labels, []
    for row, review in enumerate(reviews):
        asked, aspects = review.request.categories, []
        for column, name in enumerate(config.categories):
            if asked is None or name in asked:
                aspect = predicted_aspect(labels, by_aspect[row][column], (0, 0), name)
                aspect |= {"context": {"start": 0, "end": len(review.request.text)}}
                aspect |= {"influence": influence[row][column]}
                if review.tokens is not None:
                    weights = outputs["word_weights"][row, column, None]
                    aspect["attention"] = word_weights(review.tokens, range(len(review)), weights)
                aspects.append(aspect)
        aspects.sort(key=lambda aspect: -aspect["influence"])
        findings.append({"aspects": aspects, **verdict(labels, overall[row])})
    return findings


def _has_category(aspect: Record) -> bool:
    return bool(aspect.get("category"))
