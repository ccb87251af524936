"""What the configurations of all architectures share."""

import math
from typing import Any

from huggingface_hub.dataclasses import strict
from transformers import AutoConfig, PreTrainedConfig

from .records import SENTIMENTS

FORMAT_VERSION = 1


def check_range(config: PreTrainedConfig, least: float, most: float, *names: str) -> None:
    """Refuse a number outside `least` to `most` in any of these settings."""
    for name in names:
        if isinstance(value := getattr(config, name), int | float) and not least <= value <= most:
            allowed = f"{least} or more" if math.isinf(most) else f"{least} to {most}"
            raise ValueError(f"{name}={value} is out of range. Give {allowed}.")


@strict
class AbsaConfig(PreTrainedConfig):
    """The base of every configuration. The sentiments are in `id2label`.

    Args:
        format_version: The layout of the checkpoint. One newer than this release knows is refused.
        language: The language code that guides sentence splitting and goes on the model card.
        encoder_config: The configuration of the pretrained encoder, if the model has one.
        encoder_name: The Hub id of that encoder, if it came from there.
        delta: Set only in a delta checkpoint: the `encoder_hash` of the weights that it applies to, and the number of
            its `tensors`.
    """

    _auto_class = "AutoConfig"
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
        if __name__.startswith("absa_hf."):  # installed: the registered pipeline runs, not the checkpoint's copy
            kwargs.pop("custom_pipelines", None)
        if isinstance(self.encoder_config, dict):
            self.encoder_config = AutoConfig.for_model(**self.encoder_config)
        if self.id2label is None and "num_labels" not in kwargs:
            self.id2label = dict(enumerate(SENTIMENTS))
        super().__post_init__(**kwargs)

    def get_text_config(self, *args: Any, **kwargs: Any) -> PreTrainedConfig:
        """The encoder's configuration, which `resize_token_embeddings` has to update."""
        return self.encoder_config if isinstance(self.encoder_config, PreTrainedConfig) else self

    @property
    def runs_encoder(self) -> bool:
        """Whether the model holds a whole pretrained encoder."""
        return True

    @property
    def labels(self) -> list[str]:
        """The sentiments, in the order of the logits."""
        return [label for _, label in sorted((self.id2label or {}).items())]

    def to_dict(self) -> dict[str, Any]:
        """The saved form, which names the pipeline for those without the package and holds no local path."""
        saved = super().to_dict()
        saved["label2id"] = {label: index for index, label in enumerate(self.labels)}
        saved["custom_pipelines"] = {
            "absa": {"impl": "pipeline_absa.AbsaPipeline", "pt": ["AutoModel"], "type": "text"}
        }
        if saved.get("encoder_config"):
            saved["encoder_config"].pop("_name_or_path", None)
        return saved

    def to_diff_dict(self) -> dict[str, Any]:
        """Every setting is saved, so that a later change of a default cannot change a stored model."""
        saved = self.to_dict()
        saved.pop("_name_or_path", None)
        return saved
