"""Reading a delta checkpoint, which stores only what training changed in a public encoder, and the heads.

Its `config.delta` holds:

- `encoder_revision`: the commit of the encoder's repository. Without one, the main branch is read.
- `encoder_hash`: a digest of the weights that it takes from there.
- `borrows_tokenizer`: whether the tokenizer comes from there too. Otherwise the checkpoint has its own.
- `tensors`: the number of tensors in its file.
"""

from collections.abc import Mapping
from typing import Any

import torch
from safetensors.torch import load_file
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from .configuration_absa import AbsaConfig
from .encoders import load_encoder, load_tokenizer, options_for_commit, weights_hash

DELTA_NAME = "delta.safetensors"
DOWN, UP = ".low_rank_down", ".low_rank_up"
"""The encoder's weight named `key` is updated by the product of the tensors named `key + UP` and `key + DOWN`."""


def borrowed_weights(encoder: PreTrainedModel, config: AbsaConfig) -> dict[str, torch.Tensor]:
    """Return the weights that a model takes from a pretrained encoder, under the model's names for them.

    A model that does not run the encoder takes only its embedding table, as word vectors.
    """
    if config.runs_encoder:
        return encoder.state_dict(prefix="encoder.")
    return {"embeddings.weight": encoder.get_input_embeddings().state_dict()["weight"]}


def load_delta(path: str, config: AbsaConfig, **hub_options: Any) -> dict[str, torch.Tensor]:
    """Fetch the encoder that a delta was trained over, and return the whole model's weights in fp32."""
    delta, expected = load_file(path), config.delta or {}
    if len(delta) != expected["tensors"]:
        raise OSError(f"{path} holds {len(delta)} tensors, not {expected['tensors']}. Install or download it again.")
    borrowed = borrowed_weights(load_encoder(str(config.encoder_name), **_encoder_options(config, hub_options)), config)
    digest = weights_hash(borrowed)
    if digest != expected["encoder_hash"]:
        raise OSError(
            f"The weights of {config.encoder_name} (digest {digest[:12]}) are not those that this model was trained "
            f"over ({expected['encoder_hash'][:12]}). Delete that encoder from the Hugging Face cache to fetch it "
            "again, or upgrade absa-hf."
        )
    return _merge(delta, borrowed)


def borrowed_tokenizer(config: AbsaConfig, **hub_options: Any) -> PreTrainedTokenizerBase | None:
    """Return the encoder's tokenizer for a delta that borrows it, and `None` for a checkpoint that has its own."""
    if config.delta is None or not config.delta.get("borrows_tokenizer"):
        return None
    return load_tokenizer(str(config.encoder_name), **_encoder_options(config, hub_options))


def pinned_revision(config: AbsaConfig) -> str | None:
    """Return the commit of the encoder's repository, if the configuration is that of a delta that pins one."""
    return (config.delta or {}).get("encoder_revision")


def _encoder_options(config: AbsaConfig, hub_options: Mapping[str, Any]) -> dict[str, Any]:
    return options_for_commit(str(config.encoder_name), pinned_revision(config), hub_options)


def _merge(delta: Mapping[str, torch.Tensor], borrowed: Mapping[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    """Add the delta's low-rank updates to the borrowed weights. Its other tensors are taken as they are."""
    weights = dict(borrowed)
    for key, tensor in delta.items():
        if key.endswith(UP):
            target = key.removesuffix(UP)
            weights[target] = weights[target] + tensor.float() @ delta[target + DOWN].float()
        elif not key.endswith(DOWN):
            weights[key] = tensor.float()
    return weights
