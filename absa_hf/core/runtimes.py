"""Ways to run a model's encoder. Everything before and after the encoder is the same for each of them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from transformers import PreTrainedModel

type Runner = Callable[..., torch.Tensor]
"""Takes a model and, by name, the inputs of its encoder, and returns the encoder's last hidden states."""

HALF_PRECISION = {"cuda": torch.float16}
"""The half precision for each type of device. float16 has three more bits than bfloat16, and every GPU has it."""
_HAS_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")


def run_fp32(model: PreTrainedModel, **inputs: torch.Tensor) -> torch.Tensor:
    """Run the encoder as it is, in the precision of its weights, which is fp32 unless the user chose another."""
    encoder: Any = model.encoder
    return encoder(**inputs).last_hidden_state


def run_auto(model: PreTrainedModel, **inputs: torch.Tensor) -> torch.Tensor:
    """Run an fp32 encoder in the fastest way that torch has: with oneDNN on a CPU, and in half precision on a GPU."""
    device_type = inputs["input_ids"].device.type
    if device_type not in HALF_PRECISION or not _runs_in_fp32(model, device_type):
        with onednn_linear(model):
            return run_fp32(model, **inputs)
    with torch.autocast(device_type, HALF_PRECISION[device_type]):
        states = run_fp32(model, **inputs).float()
    # A few encoders overflow in half precision.
    return states if states.isfinite().all() else run_fp32(model, **inputs)


def onednn_linear(model: PreTrainedModel) -> AbstractContextManager[object]:
    """Return a context in which linear layers run on oneDNN, if the model is in fp32 on an x86 CPU and not training."""
    is_possible = _HAS_ONEDNN and model.device.type == "cpu" and _runs_in_fp32(model, "cpu")
    return _OneDnnLinear() if is_possible and not torch.is_grad_enabled() else nullcontext()


class _OneDnnLinear(TorchFunctionMode):
    """Sends linear layers to oneDNN. MKL, which torch uses for fp32, runs at half that speed on AMD's processors."""

    def __torch_function__(
        self, function: Callable[..., Any], types: object, args: Sequence[Any] = (), kwargs: dict | None = None
    ) -> Any:
        if function is torch.nn.functional.linear and len(args) == 3 and type(args[1]) is torch.nn.Parameter:
            return torch.ops.mkldnn._linear_pointwise(*args, "none", [], "")
        return function(*args, **kwargs or {})


def _runs_in_fp32(model: PreTrainedModel, device_type: str) -> bool:
    return model.dtype == torch.float32 and not torch.is_autocast_enabled(device_type)


current_runner: ContextVar[Runner] = ContextVar("runner", default=run_fp32)


@contextmanager
def use_runner(runner: Runner) -> Iterator[None]:
    """Run encoders with this runner within the block, on this thread alone."""
    token = current_runner.set(runner)
    try:
        yield
    finally:
        current_runner.reset(token)
