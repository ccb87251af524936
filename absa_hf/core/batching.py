"""Grouping a stream into windows, and a window into batches with little padding."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import torch

Item = TypeVar("Item")


def token_budget(device: torch.device) -> int:
    """The tokens in a batch at which an encoder is fastest: on a CPU, few enough to stay in its cache."""
    return 1024 if device.type == "cpu" else 16384


def windows[Item](items: Iterable[Item], size: Callable[[Item], int], budget: int) -> Iterator[list[Item]]:
    """Consecutive runs of `items`, each ending as soon as its sizes add up to `budget`."""
    window, total = [], 0
    for item in items:
        window.append(item)
        total += size(item)
        if total >= budget:
            yield window
            window, total = [], 0
    if window:
        yield window


def length_sorted_batches(
    lengths: Sequence[int], rows: Sequence[int], max_tokens: int, max_items: int | None = None
) -> Iterator[list[int]]:
    """Indices of items that each fill some `rows` of some length, longest first, in batches of at most `max_tokens`.

    Padding counts. An item that exceeds the budget is a batch by itself.
    """
    batch: list[int] = []
    filled = 0
    for index in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        if batch and ((filled + rows[index]) * lengths[batch[0]] > max_tokens or len(batch) == max_items):
            yield batch
            batch, filled = [], 0
        batch.append(index)
        filled += rows[index]
    if batch:
        yield batch


def map_by_length(
    encode: Callable[[torch.Tensor, torch.Tensor], torch.Tensor], ids: torch.Tensor, mask: torch.Tensor, max_tokens: int
) -> torch.Tensor:
    """A vector for each row, in order. Rows of like length are encoded together, without the others' padding."""
    lengths = mask.sum(dim=1).tolist()
    batches = list(length_sorted_batches(lengths, [1] * len(lengths), max_tokens))
    vectors = torch.cat([encode(ids[rows, : lengths[rows[0]]], mask[rows, : lengths[rows[0]]]) for rows in batches])
    return vectors[torch.tensor([row for rows in batches for row in rows]).argsort()]
