"""How MAN learns from labelled records."""

from collections.abc import Sequence

from ...core.categories import category_names
from ...core.configuration_absa import Settings
from ...core.labels import label_settings
from ...core.records import CONFLICT, SENTIMENTS, Record, Verdict
from ...core.stars import scale_assumptions, star_scale, whole_star_cutoffs
from ...core.training_policy import Axis, TrainingDefaults, TrainingPolicy
from .configuration_man import ManConfig


class ManPolicy(TrainingPolicy[ManConfig]):
    """Learns from stars or sentiments on whole reviews and, where there are any, on their categories."""

    label_kinds = ("reviews", "categories")
    label_setting_names = ("id2label", "star_scale", "least_stars")

    def settings_for(self, records: Sequence[Record]) -> Settings:
        """Return the categories, and either the scale of the stars or, if there are no stars, the labels."""
        if not (_ratings(records) or _sentiments(records)):
            raise ValueError(
                "MAN learns from a verdict on each whole review. Give the records a `rating` or a `sentiment`."
            )
        aspects = [aspect for record in records for aspect in record["aspects"] if aspect.get("category")]
        sentiments = _sentiments([*records, *aspects]) - {CONFLICT}
        ratings = _ratings(records) or _ratings(aspects)
        settings: Settings = {"categories": category_names(records)}
        if not ratings:
            return settings | label_settings(sentiments, "reviews")

        if not sentiments <= set(SENTIMENTS):
            raise ValueError(f"The records mix stars with the sentiments {sorted(sentiments)}. Give one or the other.")
        scale = star_scale(ratings)
        lowest_neutral, lowest_positive = whole_star_cutoffs(scale)
        # As in the paper, there are two labels, unless the records call for a third.
        cutoffs = [lowest_neutral, lowest_positive] if "neutral" in sentiments else [lowest_positive]
        return settings | {"star_scale": scale, "least_stars": cutoffs}

    def adapted_settings(self, config: ManConfig, derived: Settings) -> Settings:
        """Keep the model's cutoffs and labels if the new data is on the same scale and needs no more labels."""
        settings = super().adapted_settings(config, derived)
        has_same_scale = settings.get("star_scale") == config.star_scale
        if has_same_scale and len(settings["least_stars"]) <= len(config.least_stars):
            settings |= {"least_stars": config.least_stars, "id2label": config.id2label}
        return settings

    def named_axes(self, config: ManConfig) -> dict[str, tuple[Axis, ...]]:
        return {
            "self_scorer.weight": ("categories",),
            "self_scorer.bias": ("categories",),
            "position_scorer.weight": ("categories",),
            "position_scorer.bias": ("categories",),
            "aspect_classifier.weight": ("labels", "categories"),
            "aspect_classifier.bias": ("labels", "categories"),
            "classifier.weight": ("labels", "categories"),
            "classifier.bias": ("labels",),
        }

    def defaults(self, config: ManConfig) -> TrainingDefaults:
        return TrainingDefaults(learning_rate=3e-3, epochs=4)

    def assumptions(self, config: ManConfig, records: Sequence[Record]) -> list[str]:
        return scale_assumptions(config.star_scale, records)


def _ratings(items: Sequence[Verdict]) -> list[float]:
    return [rating for item in items if (rating := item.get("rating")) is not None]


def _sentiments(items: Sequence[Verdict]) -> set[str]:
    return {sentiment for item in items if (sentiment := item.get("sentiment"))}
