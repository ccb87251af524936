"""The architectures that are known by name."""

from transformers import AutoConfig, AutoModel

from .modeling_absa import AbsaModel

ARCHITECTURES: dict[str, type[AbsaModel]] = {}
"""The model classes, by the names that `absa-hf train` takes."""


def register_architecture(name: str, model_class: type[AbsaModel]) -> None:
    """Make an architecture known to `AutoModel`, to `pipeline("absa")` and, as `name`, to `absa-hf train`."""
    AutoConfig.register(model_class.config_class.model_type, model_class.config_class)
    AutoModel.register(model_class.config_class, model_class)
    ARCHITECTURES[name] = model_class
