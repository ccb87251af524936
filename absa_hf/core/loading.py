"""Loading a checkpoint, whole or delta, and refusing the faults that transformers would only log."""

import copy
import logging
from collections.abc import Callable, Mapping
from os import PathLike
from typing import Any

from safetensors import SafetensorError
from transformers import PreTrainedModel
from transformers.utils import cached_file

from .configuration_absa import AbsaConfig
from .delta import DELTA_NAME, load_delta
from .encoders import HUB_OPTIONS, load_tokenizer, quietly

logger = logging.getLogger(__name__)

type LoadingReport = Mapping[str, Any]
"""What `from_pretrained` gives with `output_loading_info=True`: the missing and the mismatched keys, among others."""


def load_checkpoint[Model: PreTrainedModel](
    model_class: type[Model], stock_loader: Callable[..., Any], name: str, **options: Any
) -> tuple[Model, LoadingReport]:
    """Load a model with its tokenizer.

    Args:
        model_class: The architecture that the checkpoint has to hold.
        stock_loader: transformers' own `from_pretrained` for that class.
        name: A folder or a Hub id.
        options: The options of `from_pretrained`.
    """
    hub_options = {key: options[key] for key in HUB_OPTIONS if key in options}
    location = hub_options | {key: options[key] for key in ("revision", "subfolder") if key in options}
    config, options = _load_config(model_class, name, options)
    allows_new_heads = options.get("ignore_mismatched_sizes", False)
    # Mismatched weights are always let through here, and judged by `_check_weights`, whose message is clearer.
    options = {"use_safetensors": True} | options | location | {"ignore_mismatched_sizes": True}

    try:
        source: str | None = name
        if config.delta is not None:
            options["state_dict"] = load_delta(str(cached_file(name, DELTA_NAME, **location)), config, **hub_options)
            source, config = None, copy.deepcopy(config)
            config.delta = None  # From here on it is an ordinary, whole model.
        with quietly():
            model, report = stock_loader(source, config=config, output_loading_info=True, **options)
    except SafetensorError as error:
        raise OSError(f"The weights of {name} are damaged or cut short ({error}). Save or download it again.") from None

    _check_weights(name, report, allows_new_heads)
    model.name_or_path = model.config.name_or_path = name
    model.tokenizer = load_tokenizer(name, config=config.get_text_config(), **location)
    return model, report


def _load_config(
    model_class: type[PreTrainedModel], name: str, options: dict[str, Any]
) -> tuple[AbsaConfig, dict[str, Any]]:
    """Return the configuration, and the options that it has not used up."""
    config_class: Any = model_class.config_class
    config = options.pop("config", None) or name
    if isinstance(config, str | PathLike):
        with quietly():
            config, options = config_class.from_pretrained(config, return_unused_kwargs=True, **options)
    expected_type = config_class.model_type
    if config.model_type != expected_type:
        raise ValueError(
            f"{name} holds a model of type {config.model_type!r}, not {expected_type!r}. Use "
            f"`AutoModel.from_pretrained`, or `{model_class.__name__}.from_encoder` to train a new model over an "
            "encoder."
        )
    return config, options


def _check_weights(name: str, report: LoadingReport, allows_new_heads: bool) -> None:
    if missing := sorted(report["missing_keys"]):
        raise OSError(f"{name} lacks {len(missing)} weights, such as {missing[0]}. Save or download it again.")
    if not report["mismatched_keys"]:
        return
    if not allows_new_heads:
        key, saved_shape, wanted_shape = min(report["mismatched_keys"])
        raise ValueError(
            f"In {name}, {key} has the shape {tuple(saved_shape)}, and the configuration asks for "
            f"{tuple(wanted_shape)}. For a fresh head with other labels, pass `ignore_mismatched_sizes=True`."
        )
    new_keys = sorted(key for key, *_ in report["mismatched_keys"])
    logger.warning("These weights are new, so train the model before it predicts: %s", ", ".join(new_keys))
