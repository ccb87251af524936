"""How MILNET learns from labelled records."""

from collections.abc import Sequence

from ...core.configuration_absa import Settings
from ...core.labels import label_settings
from ...core.records import CONFLICT, SENTIMENTS, Record
from ...core.stars import scale_assumptions, star_scale
from ...core.training_policy import TrainingDefaults, TrainingPolicy
from .configuration_milnet import MilnetConfig
from .polarity import star_polarity

MAX_RATINGS = 21
"""This is enough for a scale of 0 to 10 in half stars."""
_SENTIMENT_POLARITY = {"negative": -1, "neutral": 0, "positive": 1}


class MilnetPolicy(TrainingPolicy[MilnetConfig]):
    """Learns from the stars or, failing those, the sentiments of whole reviews. Each different value is a class."""

    label_kinds = ("reviews",)
    label_setting_names = ("id2label", "class_weights", "star_scale")
    # These start from random weights, so over a transformer they need a higher rate than it does.
    learning_rates = {"gru": 1e-3, "scorer": 1e-3, "classifier": 1e-3}

    def settings_for(self, records: Sequence[Record]) -> Settings:
        """Return the classes, from the worst to the best, and the polarity of each."""
        if ratings := {rating for record in records if (rating := record.get("rating")) is not None}:
            return _rating_classes(sorted(ratings))
        sentiments = {sentiment for record in records if (sentiment := record.get("sentiment"))}
        return _sentiment_classes(sorted(sentiments - {CONFLICT}))

    def defaults(self, config: MilnetConfig) -> TrainingDefaults:
        if config.runs_encoder:
            return TrainingDefaults(super().defaults(config).learning_rate, epochs=2)
        return TrainingDefaults(learning_rate=1e-3, epochs=4)

    def assumptions(self, config: MilnetConfig, records: Sequence[Record]) -> list[str]:
        return scale_assumptions(config.star_scale, records)


def _rating_classes(ratings: Sequence[float]) -> Settings:
    if len(ratings) > MAX_RATINGS:
        raise ValueError(
            f"The records have {len(ratings)} different ratings, and each is a class; the limit is {MAX_RATINGS}. "
            "Round them to whole or half stars."
        )
    scale = star_scale(ratings)
    return {
        "id2label": {index: f"{rating:g}" for index, rating in enumerate(ratings)},
        "class_weights": [star_polarity(rating, scale) for rating in ratings],
        "star_scale": scale,
    }


def _sentiment_classes(sentiments: list[str]) -> Settings:
    if not sentiments or not set(sentiments) <= set(SENTIMENTS):
        raise ValueError(
            f"MILNET learns from ordered verdicts on whole reviews, and the records have {sentiments or 'none'}. "
            f"Give them a `rating`, or a `sentiment` out of {', '.join(SENTIMENTS)}."
        )
    polarities = [_SENTIMENT_POLARITY[sentiment] for sentiment in sentiments]
    return label_settings(sentiments, "reviews") | {"class_weights": polarities}
