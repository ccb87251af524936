"""Grouping a stream into windows, and a window into batches with little padding."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def windows(items: Iterable[Item], size: Callable[[Item], int], budget: int) -> Iterator[list[Item]]:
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


def length_sorted_batches(lengths: Sequence[int], max_tokens: int, max_rows: int | None = None) -> Iterator[list[int]]:
    """Indices into `lengths`, longest first, in batches of at most `max_tokens` with padding, or else of one row."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    start = 0
    while start < len(order):
        rows = min(max(1, max_tokens // max(1, lengths[order[start]])), max_rows or len(order))
        yield order[start : start + rows]
        start += rows
