"""A model's encoder as a standard ONNX graph."""

import logging
import warnings
from pathlib import Path
from typing import Any

import torch

from ..core.extras import import_extra
from ..core.modeling_absa import AbsaModel

OPSET = 20
OUTPUT = "last_hidden_state"


class _States(torch.nn.Module):
    def __init__(self, encoder: torch.nn.Module, names: list[str]) -> None:
        super().__init__()
        self.encoder, self.names = encoder, names

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.encoder(**dict(zip(self.names, inputs, strict=True))).last_hidden_state


def input_names(model: AbsaModel) -> list[str]:
    """Of the graph's inputs, which are all int64 `(batch, sequence)`."""
    typed = getattr(model.encoder.config, "type_vocab_size", 0) > 1
    return ["input_ids", "attention_mask", *["token_type_ids"] * typed]


def check_encoder(model: AbsaModel) -> None:
    """Refuse a model that has no fp32 encoder on the CPU."""
    if not model.runs_encoder:
        raise ValueError(f"This {type(model).__name__} has no transformer to convert. Run it in torch, as by default.")
    if model.device.type != "cpu" or model.dtype != torch.float32:
        raise ValueError(
            f"The model is in {model.dtype} on {model.device}. To convert it, load it with `device='cpu'` "
            "(`--device cpu`) and `dtype='float32'`."
        )


def save_encoder(model: AbsaModel, path: Path, apart: bool = False) -> None:
    """Write the graph, for any batch size and length. Its weights go in a file `apart` if told so, or if over 2 GB."""
    check_encoder(model)
    import_extra("onnxscript", "onnx")
    names, encoder = input_names(model), model.encoder
    examples = tuple(torch.full((2, 8), int(name != "token_type_ids")) for name in names)
    attention, exporter = encoder.config._attn_implementation, logging.getLogger("torch.onnx")
    level = exporter.level
    try:
        encoder.set_attn_implementation("eager")  # the other kinds export with checks that cost time
        exporter.setLevel(logging.ERROR)
        with warnings.catch_warnings(action="ignore"):
            program: Any = torch.onnx.export(
                _States(encoder, names).eval(),
                examples,
                input_names=names,
                output_names=[OUTPUT],
                dynamic_shapes=(({0: "batch", 1: "sequence"},) * len(names),),
                opset_version=OPSET,
                verbose=False,
            )
    finally:
        encoder.set_attn_implementation(attention)
        exporter.setLevel(level)
    # The exporter notes on every node the paths of the source files that it came from.
    import_extra("onnx_ir.passes.common", "onnx").ClearMetadataAndDocStringPass()(program.model)
    program.save(path, external_data=apart or None)
