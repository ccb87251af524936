"""Saving a model's encoder as a standard ONNX graph."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

import torch
from transformers import PreTrainedModel

from ..core.extras import import_extra
from ..core.modeling_absa import AbsaModel

OPSET = 20
OUTPUT = "last_hidden_state"
_EXAMPLE_SHAPE = (2, 8)  # (batch, sequence). The exporter would take an axis of size 1 for a fixed one.


class _EncoderWrapper(torch.nn.Module):
    """An encoder in the form that the exporter needs: positional tensors in, and one tensor out."""

    def __init__(self, encoder: torch.nn.Module, names: list[str]) -> None:
        super().__init__()
        self.encoder = encoder
        self.names = names

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.encoder(**dict(zip(self.names, inputs, strict=True))).last_hidden_state


def input_names(model: AbsaModel) -> list[str]:
    """Return the names of the graph's inputs, which are all int64 `(batch, sequence)`."""
    names = ["input_ids", "attention_mask"]
    if getattr(model.encoder.config, "type_vocab_size", 0) > 1:
        names.append("token_type_ids")
    return names


def check_encoder(model: AbsaModel) -> None:
    """Refuse a model that has no fp32 encoder on the CPU."""
    if not model.config.runs_encoder:
        raise ValueError(f"This {type(model).__name__} has no transformer to convert. Run it in torch, as by default.")
    if model.device.type != "cpu" or model.dtype != torch.float32:
        raise ValueError(
            f"The model is in {model.dtype} on {model.device}. To convert it, load it with `device='cpu'` "
            "(`--device cpu`) and `dtype='float32'`."
        )


def save_encoder(model: AbsaModel, path: Path, external_data: bool = False) -> None:
    """Write the encoder's graph, for any batch size and length.

    The weights go in a file of their own if `external_data` is set, and always if they are over 2 GB.
    """
    check_encoder(model)
    import_extra("onnxscript", "onnx")
    names = input_names(model)
    examples = tuple(torch.full(_EXAMPLE_SHAPE, 0 if name == "token_type_ids" else 1) for name in names)
    dynamic_axes = tuple({0: "batch", 1: "sequence"} for _ in names)
    with _eager_attention(model.encoder), _quiet_exporter():
        exported = torch.onnx.export(
            _EncoderWrapper(model.encoder, names).eval(),
            examples,
            input_names=names,
            output_names=[OUTPUT],
            dynamic_shapes=(dynamic_axes,),  # `forward` has a single parameter, `*inputs`.
            opset_version=OPSET,
            verbose=False,
        )
    program = cast(torch.onnx.ONNXProgram, exported)
    # The exporter notes on every node the paths of the source files that it came from.
    import_extra("onnx_ir.passes.common", "onnx").ClearMetadataAndDocStringPass()(program.model)
    program.save(path, external_data=external_data or None)


@contextmanager
def _eager_attention(encoder: PreTrainedModel) -> Iterator[None]:
    """Use eager attention within the block. The other kinds are exported with checks that slow the graph down."""
    implementation = encoder.config._attn_implementation
    try:
        encoder.set_attn_implementation("eager")
        yield
    finally:
        encoder.set_attn_implementation(implementation)


@contextmanager
def _quiet_exporter() -> Iterator[None]:
    """Hide the exporter's warnings within the block, as a user can do nothing about them."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
