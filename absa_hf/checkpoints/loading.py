"""Loading a model by the name that a user gives it."""

from pathlib import Path
from typing import Any

from transformers import AutoConfig, AutoModel

from ..core.configuration_absa import AbsaConfig
from ..core.hooks import hooks
from ..core.modeling_absa import AbsaModel
from ..core.pipeline_absa import AbsaPipeline
from . import DEFAULT_MODEL, bundled, bundled_names


def load_pipeline(name: str | None, **options: Any) -> AbsaPipeline:
    """Return a pipeline on the named model or, with no name, one that picks a bundled model for each text."""
    if name is None:
        return AbsaPipeline(load_model(bundled(DEFAULT_MODEL)), fallback=hooks.multilingual_model, **options)
    return AbsaPipeline(load_model(name), **options)


def load_model(name: str) -> AbsaModel:
    """Load a bundled model by its name, or else the one in a folder or on the Hub."""
    if name in bundled_names():
        if Path(name, "config.json").exists():
            raise ValueError(f"{name!r} is both a bundled model and a folder here. Write ./{name} for the folder.")
        name = bundled(name)
    try:
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise OSError(
            f"Cannot load the model {name!r}. Give a bundled one ({', '.join(bundled_names())}), a checkpoint's folder "
            f"or a Hub id. The cause: {str(error).splitlines()[0]}"
        ) from error
    if not isinstance(config, AbsaConfig):
        raise ValueError(f"{name} is a {config.model_type} model, not an ABSA one. Train over it with `absa-hf train`.")
    return AutoModel.from_pretrained(name, config=config)
