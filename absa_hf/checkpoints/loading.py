"""Loading a model by the name that a user gives it."""

from pathlib import Path

from transformers import AutoConfig, AutoModel

from ..core.configuration_absa import AbsaConfig
from ..core.modeling_absa import AbsaModel
from . import bundled, bundled_names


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
