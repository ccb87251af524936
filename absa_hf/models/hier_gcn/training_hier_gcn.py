"""How Hier-GCN learns from labelled records."""

from collections.abc import Sequence

from ...core.categories import NO_ABSENCE, category_names, gold_categories, has_absent_categories
from ...core.configuration_absa import Settings
from ...core.labels import label_settings
from ...core.records import Record
from ...core.training_policy import Axis, TrainingDefaults, TrainingPolicy, has_small_encoder
from .configuration_hier_gcn import HierGcnConfig


class HierGcnPolicy(TrainingPolicy[HierGcnConfig]):
    """Learns from categories with their sentiment, in records that also say which categories are absent."""

    label_kinds = ("categories",)
    learning_rates = {"attention": 1e-3, "detector": 1e-3}

    def settings_for(self, records: Sequence[Record]) -> Settings:
        sentiments = {sentiment for record in records for sentiment in gold_categories(record).values()}
        settings = label_settings(sentiments, "categories") | {"categories": category_names(records)}
        if not has_absent_categories(records):
            raise ValueError(NO_ABSENCE)
        return settings

    def named_axes(self, config: HierGcnConfig) -> dict[str, tuple[Axis, ...]]:
        classifier_axes: tuple[Axis, ...] = ("labels",) if config.has_graph_layers else ("labels", "categories")
        return {
            "attention.weight": () if config.is_flat else ("categories",),
            "detector.weight": ("outputs", "categories"),
            "detector.bias": ("outputs", "categories"),
            "classifier.weight": classifier_axes,
            "classifier.bias": classifier_axes,
        }

    def defaults(self, config: HierGcnConfig) -> TrainingDefaults:
        return TrainingDefaults(learning_rate=1e-4 if has_small_encoder(config) else 5e-5, epochs=12)
