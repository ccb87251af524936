"""How the one-pass model learns from labelled records."""

import logging
from collections.abc import Sequence

from ...core.categories import NO_ABSENCE, category_names, check_categories, gold_categories, has_absent_categories
from ...core.configuration_absa import Settings
from ...core.gold import gold_terms
from ...core.labels import label_settings
from ...core.records import Record
from ...core.training_policy import Axis, TrainingPolicy
from .configuration_joint import JointConfig

logger = logging.getLogger(__name__)


class JointPolicy(TrainingPolicy[JointConfig]):
    """Learns from any mix of terms, opinions and categories, and switches on the skills that the data can teach."""

    label_kinds = ("terms", "categories")
    # The heads start from random weights, so they need a higher rate than the pretrained encoder.
    learning_rates = {"term_tagger": 1e-3, "reader": 1e-3, "category_reader": 1e-3}
    joins_sentences = True

    def settings_for(self, records: Sequence[Record]) -> Settings:
        """Return the labels and the skills.

        Learning to find something takes negative examples. So the model finds terms, opinions or categories only if
        some records are `complete` for them or, for categories, list some as `not_mentioned`.
        """
        term_sentiments = [term.sentiment for record in records for term in gold_terms(record).values()]
        category_sentiments = [sentiment for record in records for sentiment in gold_categories(record).values()]
        judges_terms = any(term_sentiments)
        categories = category_names(records) if has_absent_categories(records) else []
        finds_categories = bool(categories)
        if any(category_sentiments) and not (judges_terms or finds_categories):
            raise ValueError(NO_ABSENCE)
        labels = label_settings([*term_sentiments, *category_sentiments], "terms")

        # A model that only judges categories answers about all of them by default. For any other, the list only says
        # which categories a `complete` record is a negative example of.
        if judges_terms:
            categories = category_names(record for record in records if "categories" in record["complete"])
        check_categories(categories)

        finds_terms = judges_terms and any("terms" in record["complete"] for record in records)
        if judges_terms and not finds_terms:
            logger.warning(
                "No record is `complete` for terms, so the model will learn to judge terms but not to find any."
            )
        return labels | {
            "judges_terms": judges_terms,
            "finds_terms": finds_terms,
            "finds_opinions": any(map(_teaches_opinions, records)),
            "finds_categories": finds_categories,
            "categories": categories,
        }

    def adapted_settings(self, config: JointConfig, derived: Settings) -> Settings:
        """Keep the model's skills, unless the new data brings new labels and has no examples of a skill.

        Such a skill would otherwise answer with labels that it has never been trained on.
        """
        taken_from_data = []
        if config.judges_terms:
            taken_from_data.append("categories")
        has_new_labels = not set(derived["id2label"].values()) <= set(config.labels)
        if has_new_labels:
            taken_from_data += ["finds_categories", "judges_terms"]
        if has_new_labels and not derived["judges_terms"]:
            taken_from_data += ["finds_terms", "finds_opinions"]
        return super().adapted_settings(config, derived) | {name: derived[name] for name in taken_from_data}

    def named_axes(self, config: JointConfig) -> dict[str, tuple[Axis, ...]]:
        return {
            "reader.classifier.weight": ("labels",),
            "reader.classifier.bias": ("labels",),
            "category_reader.classifier.weight": ("labels",),
            "category_reader.classifier.bias": ("labels",),
        }


def _teaches_opinions(record: Record) -> bool:
    return "opinions" in record["complete"] and any(term.opinions for term in gold_terms(record).values())
