"""Ways to run a model's encoder. All that comes before and after it is the same for each."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

Runner = Callable[..., torch.Tensor]
"""From a model and the named inputs of its encoder to the encoder's last states."""

HALF_PRECISION = {"cuda": torch.float16}
"""By the type of device. It has three more bits than bfloat16, and every GPU has it."""
_HAS_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")


def exactly(model: Any, **inputs: torch.Tensor) -> torch.Tensor:
    """In the precision of the weights."""
    return model.encoder(**inputs).last_hidden_state


class _OneDnnProducts(TorchFunctionMode):
    """Sends linear layers to oneDNN. MKL, which torch uses for fp32, runs at half that speed on AMD's processors."""

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is torch.nn.functional.linear and len(args) == 3 and type(args[1]) is torch.nn.Parameter:
            return torch.ops.mkldnn._linear_pointwise(*args, "none", [], "")
        return function(*args, **kwargs or {})


def quick_products(model: Any) -> AbstractContextManager[Any]:
    """A block in which an fp32 model's linear layers go to oneDNN, on an x86 CPU and where no gradient is wanted."""
    suits = _HAS_ONEDNN and model.device.type == "cpu" and _is_fp32(model, "cpu") and not torch.is_grad_enabled()
    return _OneDnnProducts() if suits else nullcontext()


def _is_fp32(model: Any, device: str) -> bool:
    return model.dtype == torch.float32 and not torch.is_autocast_enabled(device)


def fastest(model: Any, **inputs: torch.Tensor) -> torch.Tensor:
    """With `quick_products` on a CPU, and an fp32 model in half precision on a GPU."""
    device = inputs["input_ids"].device.type
    if device not in HALF_PRECISION or not _is_fp32(model, device):
        with quick_products(model):
            return exactly(model, **inputs)
    with torch.autocast(device, HALF_PRECISION[device]):
        states = exactly(model, **inputs).float()
    return states if states.isfinite().all() else exactly(model, **inputs)  # a few encoders overflow


current_runner: ContextVar[Runner] = ContextVar("runner", default=exactly)


@contextmanager
def running(runner: Runner) -> Iterator[None]:
    """Run encoders in this way within the block, on this thread alone."""
    token = current_runner.set(runner)
    try:
        yield
    finally:
        current_runner.reset(token)
