"""What the configurations of all architectures share."""

import dataclasses
import math
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from huggingface_hub import CommitInfo
from huggingface_hub.dataclasses import strict
from transformers import AutoConfig, PreTrainedConfig
from transformers.utils import CONFIG_NAME

from .publishing import publish
from .records import SENTIMENTS
from .remote_code import class_reference, is_our_class, save_config_code

FORMAT_VERSION = 1
# Two positions hold the special tokens, and RoBERTa skips two more.
_RESERVED_POSITIONS = 4

type Settings = dict[str, Any]
"""Values for a configuration, by the names of its fields."""


def check_range(config: PreTrainedConfig, minimum: float, maximum: float, *names: str) -> None:
    """Refuse a number outside `minimum` to `maximum` in any of the named settings."""
    for name in names:
        value = getattr(config, name)
        if isinstance(value, int | float) and not minimum <= value <= maximum:
            allowed = f"{minimum} or more" if math.isinf(maximum) else f"{minimum} to {maximum}"
            raise ValueError(f"{name}={value} is out of range. Give {allowed}.")


@strict
class AbsaConfig(PreTrainedConfig):
    """The base of every configuration. The sentiments are in `id2label`.

    Args:
        format_version: The layout of the checkpoint. A version that is newer than this release knows is refused.
        language: The language code that guides sentence splitting and goes on the model card.
        encoder_config: The configuration of the pretrained encoder, if the model has one.
        encoder_name: The Hub id of that encoder, if it came from there.
        delta: Set only in a delta checkpoint: the `encoder_hash` of the weights that it applies to, and the number of
            its `tensors`.
    """

    sub_configs = {"encoder_config": AutoConfig}

    format_version: int = FORMAT_VERSION
    language: str = "en"
    encoder_config: dict | PreTrainedConfig | None = None
    encoder_name: str | None = None
    delta: dict | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise ValueError(
                f"The checkpoint has format version {self.format_version}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade absa-hf."
            )
        if __name__.startswith("absa_hf."):
            # The package is installed, so its registered pipeline should run, and not the checkpoint's copy.
            kwargs.pop("custom_pipelines", None)
        if isinstance(self.encoder_config, dict):
            self.encoder_config = AutoConfig.for_model(**self.encoder_config)
        if self.id2label is None and "num_labels" not in kwargs:
            self.id2label = dict(enumerate(SENTIMENTS))
        super().__post_init__(**kwargs)

    @property
    def labels(self) -> list[str]:
        """The sentiments, in the order of the logits."""
        return [label for _, label in sorted((self.id2label or {}).items())]

    @property
    def known_categories(self) -> list[str]:
        """The categories of the training data, for an architecture that keeps them in a `categories` setting."""
        return getattr(self, "categories", [])

    @property
    def runs_encoder(self) -> bool:
        """Whether the model holds a whole pretrained encoder, as its `encoder`."""
        return True

    @property
    def token_limit(self) -> int:
        """The largest number of a text's tokens that fit in one row of a batch."""
        return getattr(self.get_text_config(), "max_position_embeddings", 512) - _RESERVED_POSITIONS

    def get_text_config(self, *args: Any, **kwargs: Any) -> PreTrainedConfig:
        """Return the encoder's configuration, which `resize_token_embeddings` has to update."""
        return self.encoder_config if isinstance(self.encoder_config, PreTrainedConfig) else self

    @classmethod
    def architecture_setting_names(cls) -> list[str]:
        """Return the names of the settings that this class adds to `AbsaConfig`."""
        shared = {field.name for field in dataclasses.fields(AbsaConfig)}
        return [field.name for field in dataclasses.fields(cls) if field.name not in shared]

    @classmethod
    def check_setting_names(cls, names: Iterable[str]) -> None:
        """Refuse a misspelt setting, which transformers would accept in silence."""
        if unknown := sorted(set(names) - {field.name for field in dataclasses.fields(cls)}):
            usual = sorted([*cls.architecture_setting_names(), "id2label", "language"])
            raise TypeError(f"{cls.__name__} has no setting {unknown[0]!r}. Use any of {usual}.")

    def to_dict(self) -> dict[str, Any]:
        """Return the saved form, which names the pipeline for users without the package and holds no local path."""
        saved = super().to_dict()
        saved["label2id"] = {label: index for index, label in enumerate(self.labels)}
        saved["custom_pipelines"] = {
            "absa": {"impl": "pipeline_absa.AbsaPipeline", "pt": ["AutoModel"], "type": "text"}
        }
        if saved.get("encoder_config"):
            saved["encoder_config"].pop("_name_or_path", None)
        return saved

    def to_diff_dict(self) -> dict[str, Any]:
        """Return every setting, so that a later change of a default cannot change a stored model."""
        saved = self.to_dict()
        saved.pop("_name_or_path", None)
        return saved

    @classmethod
    def register_for_auto_class(cls, auto_class: str | type = "AutoConfig") -> None:
        """Have transformers publish the file of a user's own class. See `AbsaModel.register_for_auto_class`."""
        if not is_our_class(cls):
            super().register_for_auto_class(auto_class)

    def save_pretrained(self, save_directory: str | PathLike[str], push_to_hub: bool = False, **kwargs: Any) -> None:
        """Write `config.json`, and the code that reads it without the package."""
        has_code = is_our_class(type(self))
        if has_code:
            self.auto_map = getattr(self, "auto_map", {}) | {"AutoConfig": class_reference(type(self))}
        super().save_pretrained(save_directory, push_to_hub, **kwargs)
        if has_code:
            save_config_code(type(self), Path(save_directory))

    def push_to_hub(self, repo_id: str, **options: Any) -> CommitInfo:
        """Push `config.json` alone. The repository keeps its code, which may be of another release."""
        return publish(lambda folder: self.to_json_file(folder / CONFIG_NAME), repo_id, **options)
