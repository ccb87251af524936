"""Writing a delta checkpoint, the small form in which models are bundled. The recipes in `examples/` use this."""

import copy
import json
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from ..core.delta import DELTA_NAME, DOWN, UP, borrowed_weights
from ..core.encoders import load_encoder, weights_hash
from ..core.modeling_absa import AbsaModel
from .lora import ADAPTER, add_lora, lora_layers


def resume_delta(model: AbsaModel, folder: str | Path) -> None:
    """Give a new model's encoder the update of a delta over the same encoder, as LoRA factors that go on training."""
    delta = {key: tensor for key, tensor in load_file(Path(folder, DELTA_NAME)).items() if key.startswith("encoder.")}
    whole_tensors = {key: tensor for key, tensor in delta.items() if not key.endswith((UP, DOWN))}
    model.load_state_dict(whole_tensors, strict=False)
    add_lora(model, rank=next(len(tensor) for key, tensor in delta.items() if key.endswith(DOWN)))
    for name, layer in lora_layers(model).items():
        layer.lora_A[ADAPTER].load_state_dict({"weight": delta[f"{name}.weight{DOWN}"]})
        layer.lora_B[ADAPTER].load_state_dict({"weight": delta[f"{name}.weight{UP}"].float() / layer.scaling[ADAPTER]})


def save_delta(model: AbsaModel, folder: str | Path) -> None:
    """Save, in fp16, only what a model does not share with its Hub encoder. That is little after `add_lora`."""
    config = copy.deepcopy(model.config)
    if config.encoder_name is None:
        raise ValueError("A delta needs an encoder that others can fetch. Build the model from a Hub id.")
    borrowed = borrowed_weights(load_encoder(config.encoder_name), config)

    weights = {key: tensor.cpu() for key, tensor in model.state_dict().items() if ".lora_" not in key}
    # A matrix that only LoRA has changed is stored as its two factors, and one that nothing has changed is left out.
    for name, layer in lora_layers(model).items():
        if torch.equal(layer.base_layer.weight.cpu(), borrowed[f"{name}.weight"]):
            del weights[f"{name}.weight"]
            weights[f"{name}.weight{DOWN}"] = layer.lora_A[ADAPTER].weight.detach()
            weights[f"{name}.weight{UP}"] = layer.lora_B[ADAPTER].weight.detach() * layer.scaling[ADAPTER]
    for key, tensor in borrowed.items():
        if key in weights and torch.equal(weights[key], tensor):
            del weights[key]

    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    save_file({key: tensor.half().contiguous() for key, tensor in weights.items()}, folder / DELTA_NAME)
    config.delta = {"encoder_hash": weights_hash(borrowed), "tensors": len(weights)}
    config.architectures = [type(model).__name__]
    # The folder holds no code, so its configuration points to none.
    saved = {key: value for key, value in config.to_diff_dict().items() if key not in ("auto_map", "custom_pipelines")}
    (folder / "config.json").write_text(json.dumps(saved, indent=2, sort_keys=True) + "\n", encoding="utf-8")
    model.tokenizer.save_pretrained(folder)
