"""Ways to run a model's encoder. All that comes before and after it is the same for each."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch

Runner = Callable[..., torch.Tensor]
"""From a model and the named inputs of its encoder to the encoder's last states."""

HALF_PRECISION = {"cuda": torch.float16}
"""By the type of device. It has three more bits than bfloat16, and every GPU has it."""


def exactly(model: Any, **inputs: torch.Tensor) -> torch.Tensor:
    """In the precision of the weights."""
    return model.encoder(**inputs).last_hidden_state


def in_half_precision(model: Any, **inputs: torch.Tensor) -> torch.Tensor:
    """With the matrix products in half precision on a GPU, and `exactly` elsewhere."""
    device = inputs["input_ids"].device.type
    if device not in HALF_PRECISION or model.dtype != torch.float32:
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
