"""Grouping a stream into windows, and a window into batches with little padding."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import torch


def token_budget(device: torch.device) -> int:
    """Return the number of tokens in a batch at which an encoder is fastest. On a CPU they have to fit its cache."""
    return 1024 if device.type == "cpu" else 16384


def windows[Item](items: Iterable[Item], size: Callable[[Item], int], budget: int) -> Iterator[list[Item]]:
    """Yield consecutive runs of `items`, each of which ends as soon as its sizes add up to `budget`."""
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
    lengths: Sequence[int], rows: Sequence[int] | None, max_tokens: int, max_items: int | None = None
) -> Iterator[list[int]]:
    """Yield the indices of items in batches, the longest items first.

    Args:
        lengths: The number of tokens in each item's rows.
        rows: The number of rows that each item fills. None stands for one row each.
        max_tokens: The most tokens in a batch, padding included. An item that exceeds it is a batch by itself.
        max_items: The most items in a batch.
    """
    batch: list[int] = []
    batch_rows = 0
    for index in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        item_rows = 1 if rows is None else rows[index]
        if batch and ((batch_rows + item_rows) * lengths[batch[0]] > max_tokens or len(batch) == max_items):
            yield batch
            batch, batch_rows = [], 0
        batch.append(index)
        batch_rows += item_rows
    if batch:
        yield batch


def map_by_length(
    encode: Callable[[torch.Tensor, torch.Tensor], torch.Tensor], ids: torch.Tensor, mask: torch.Tensor, max_tokens: int
) -> torch.Tensor:
    """Return the vector that `encode` gives each row. Rows of similar length are encoded together, to save padding."""
    lengths = mask.sum(dim=1).tolist()
    vectors, order = [], []
    for rows in length_sorted_batches(lengths, None, max_tokens):
        longest = lengths[rows[0]]
        vectors.append(encode(ids[rows, :longest], mask[rows, :longest]))
        order += rows
    return torch.cat(vectors)[torch.tensor(order).argsort()]
