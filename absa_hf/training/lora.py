"""LoRA fine-tuning whose every checkpoint is an ordinary, complete one."""

from typing import Any

import torch
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from torch import nn

from ..core.modeling_absa import AbsaModel
from ..core.tensors import Tensors

type AnyLoraLayer = Any
"""A `LoraLayer` of PEFT. Its members are modules that are looked up at run time, which a type checker cannot follow."""

ADAPTER = "default"
LORA_RATE_FACTOR = 10
"""A low-rank update trains best at this many times the learning rate of a whole encoder."""


def add_lora(model: AbsaModel, rank: int = 16) -> None:
    """Freeze the encoder's matrices and train an update of this rank to each linear layer.

    The heads, and the encoder's biases and norms, go on training. Saving merges the update into the weights, so
    loading needs no PEFT; the factors are saved too, for a Trainer to resume from.
    """
    if not model.config.runs_encoder:
        raise ValueError(f"{type(model).__name__} has no encoder for LoRA to update. Train it without.")
    if rank < 1:
        raise ValueError(f"A LoRA update cannot have rank {rank}. Give 1 or more; 16 is usual.")
    linear = [name for name, module in model.encoder.named_modules() if isinstance(module, nn.Linear)]
    inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=linear), model.encoder, ADAPTER)
    for parameter in model.encoder.parameters():
        if parameter.ndim == 1:
            parameter.requires_grad_()
    for layer in lora_layers(model).values():
        layer.register_state_dict_post_hook(_save_merged)
        layer.register_load_state_dict_pre_hook(_load_merged)


def lora_layers(model: AbsaModel) -> dict[str, AnyLoraLayer]:
    """Return the layers that carry an update, by name."""
    return {name: module for name, module in model.named_modules() if isinstance(module, LoraLayer)}


def merge_lora(model: AbsaModel) -> None:
    """Fold the updates into the encoder and take their layers out."""
    for name, layer in lora_layers(model).items():
        layer.merge()
        model.set_submodule(name, layer.get_base_layer())
    if model.config.runs_encoder and vars(model.encoder).pop("peft_config", None):
        model.encoder.requires_grad_()


@torch.no_grad()
def _save_merged(layer: AnyLoraLayer, weights: Tensors, prefix: str, _metadata: object) -> None:
    """Put the layer into a state dict as a plain linear layer, with its update merged, beside its factors."""
    weights[f"{prefix}weight"] = weights.pop(f"{prefix}base_layer.weight") + layer.get_delta_weight(ADAPTER)
    if f"{prefix}base_layer.bias" in weights:
        weights[f"{prefix}bias"] = weights.pop(f"{prefix}base_layer.bias")


def _load_merged(layer: AnyLoraLayer, weights: Tensors, prefix: str, *_: object) -> None:
    """Undo `_save_merged` in a state dict that is about to be loaded."""
    merged = weights.pop(f"{prefix}weight", None)
    # If the factors are there too, a run is being resumed. They hold the update, and the frozen weight is in place.
    if merged is None or f"{prefix}lora_A.{ADAPTER}.weight" in weights:
        weights[f"{prefix}base_layer.weight"] = layer.base_layer.weight
    else:
        weights[f"{prefix}base_layer.weight"] = merged
    if f"{prefix}bias" in weights:
        weights[f"{prefix}base_layer.bias"] = weights.pop(f"{prefix}bias")
