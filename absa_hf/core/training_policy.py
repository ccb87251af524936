"""How an architecture learns from labelled records."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from .configuration_absa import AbsaConfig, Settings
from .gold import gold_terms
from .labels import label_settings
from .records import Record
from .words import fold

type LabelKind = Literal["terms", "categories", "reviews"]
"""What a label is on: a term, a category, or a whole review."""

type Axis = Literal["labels", "categories", "outputs"]
"""What an axis of a weight runs over. `outputs` is an axis that depends on neither the labels nor the categories."""

_BASE_HIDDEN_SIZE = 512
"""An encoder that is narrower than this, such as MiniLM, trains best at a higher rate than a base-size one."""


class TrainingDefaults(NamedTuple):
    """What suits training the whole of a model on a few thousand records."""

    learning_rate: float
    epochs: int


class TrainingPolicy[Config: AbsaConfig = Any]:
    """Says which labels an architecture learns from, which settings follow from them, and how it is best trained.

    The defaults suit a `classifier` over a pretrained encoder that learns the sentiment of terms.

    Attributes:
        label_kinds: The kinds of label that it learns from. The training data needs at least one of them. If
            `reviews` is among them, that kind is required, and the others are optional.
        learning_rates: The rates of those of the model's members, by name, that do not train at the rate of the rest.
        joins_sentences: Whether it reads several sentences at once, so that `AbsaTrainer` should also show it short
            records joined into passages.
        label_setting_names: The settings that describe its labels. They have to cover the dev records too.
    """

    label_kinds: tuple[LabelKind, ...] = ("terms",)
    learning_rates: Mapping[str, float] = {}
    joins_sentences = False
    label_setting_names: tuple[str, ...] = ("id2label",)

    def settings_for(self, records: Sequence[Record]) -> Settings:
        """Return the values of the configuration that follow from the gold training records."""
        return label_settings((term.sentiment for record in records for term in gold_terms(record).values()), "terms")

    def adapted_settings(self, config: Config, derived: Settings) -> Settings:
        """Return the settings for training a trained model further, such that it forgets nothing that it can do.

        It keeps all of its categories if the new data names no other. A boolean setting that follows from the data
        stands for a skill, such as `finds_opinions`, and stays on if the trained model has it on.

        Args:
            config: The configuration of the trained model.
            derived: The `settings_for` the new data.
        """
        settings = dict(derived)
        if "categories" in derived and set(map(fold, derived["categories"])) <= set(map(fold, config.known_categories)):
            settings["categories"] = config.known_categories
        for name in derived:
            if getattr(config, name) is True:
                settings[name] = True
        return settings

    def named_axes(self, config: Config) -> dict[str, tuple[Axis, ...]]:
        """Return the weights whose first axes run over labels or categories, so that `adapt` can carry rows over."""
        return {"classifier.weight": ("labels",), "classifier.bias": ("labels",)}

    def defaults(self, config: Config) -> TrainingDefaults:
        """Return the learning rate and the number of epochs that `absa-hf train` starts from."""
        return TrainingDefaults(learning_rate=1e-4 if has_small_encoder(config) else 3e-5, epochs=4)

    def assumptions(self, config: Config, records: Sequence[Record]) -> list[str]:
        """Return a sentence for each guess about the training records that the user should check."""
        return []


def has_small_encoder(config: AbsaConfig) -> bool:
    """Return whether the model's encoder is narrower than a base-size one."""
    return config.get_text_config().hidden_size < _BASE_HIDDEN_SIZE
