"""Reading a delta checkpoint, which stores only what training changed in a public encoder, and the heads."""

from collections.abc import Mapping
from typing import Any

import torch
from safetensors.torch import load_file
from transformers import PreTrainedModel

from .configuration_absa import AbsaConfig
from .encoders import load_encoder, weights_hash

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
    borrowed = borrowed_weights(load_encoder(str(config.encoder_name), **hub_options), config)
    digest = weights_hash(borrowed)
    if digest != expected["encoder_hash"]:
        raise OSError(
            f"The weights of {config.encoder_name} (digest {digest[:12]}) are not those that this model was trained "
            f"over ({expected['encoder_hash'][:12]}). Delete that encoder from the Hugging Face cache to fetch it "
            "again, or upgrade absa-hf."
        )
    return _merge(delta, borrowed)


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
