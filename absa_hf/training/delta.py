"""Writing a delta checkpoint, the small form in which models are bundled. The recipes in `examples/` use this."""

import copy
import json
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import resolve_revision
from safetensors.torch import load_file, save_file
from transformers import PreTrainedTokenizerBase

from ..core.delta import DELTA_NAME, DOWN, UP, borrowed_weights
from ..core.encoders import TOKENIZER_FILES, load_encoder, load_tokenizer, weights_hash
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
    """Save, in fp16, only what a model does not share with its Hub encoder. That is little after `add_lora`.

    The delta pins the encoder's commit: that of `model.encoder_revision`, or else of the main branch. It holds a
    tokenizer only if the model's differs from the encoder's, as after `add_tokens`.
    """
    config = copy.deepcopy(model.config)
    if config.encoder_name is None:
        raise ValueError("A delta needs an encoder that others can fetch. Build the model from a Hub id.")
    commit = _commit_hash(config.encoder_name, model.encoder_revision)
    borrowed = borrowed_weights(load_encoder(config.encoder_name, revision=commit), config)
    encoder_tokenizer = load_tokenizer(config.encoder_name, revision=commit)
    borrows_tokenizer = _tokenizer_state(model.tokenizer) == _tokenizer_state(encoder_tokenizer)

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
    config.delta = {
        "encoder_revision": commit,
        "encoder_hash": weights_hash(borrowed),
        "borrows_tokenizer": borrows_tokenizer,
        "tensors": len(weights),
    }
    config.architectures = [type(model).__name__]
    # The folder holds no code, so its configuration points to none.
    saved = {key: value for key, value in config.to_diff_dict().items() if key not in ("auto_map", "custom_pipelines")}
    (folder / "config.json").write_text(json.dumps(saved, indent=2, sort_keys=True) + "\n", encoding="utf-8")
    if borrows_tokenizer:
        for file in TOKENIZER_FILES:  # An earlier save into this folder may have left them.
            (folder / file).unlink(missing_ok=True)
    else:
        model.tokenizer.save_pretrained(folder)


def _commit_hash(name: str, revision: str | None) -> str | None:
    """Return the commit that a revision of a Hub repository points to now. A folder has none."""
    return None if Path(name).is_dir() else resolve_revision(name, revision=revision).resolved


def _tokenizer_state(tokenizer: PreTrainedTokenizerBase) -> dict[str, Any]:
    """Return what decides a tokenizer's output, without the padding and truncation of its last call."""
    state = json.loads(tokenizer.backend_tokenizer.to_str()) | {"padding": None, "truncation": None}
    settings = ("special_tokens_map", "model_input_names", "model_max_length", "padding_side", "truncation_side")
    return state | {name: getattr(tokenizer, name) for name in settings}
