"""Running batches on other threads, while this one prepares the next and reads the last."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Barrier
from typing import Any

import torch

_ACCELERATORS = ("cuda",)
_NARROW = 512
_LEAST_CPU_BATCHES = 6  # with fewer, a lane stands idle for too much of the time


def lane_count(device: torch.device, width: int, batches: int) -> int:
    """How many batches to run at once, for an encoder of this `width`.

    A narrow one leaves a CPU's other cores idle for much of the time, so two batches get half of the threads each.
    """
    if device.type in _ACCELERATORS:
        return int(batches > 1)
    halves = device.type == "cpu" and torch.get_num_threads() % 2 == 0
    return 2 if halves and width <= _NARROW and batches >= _LEAST_CPU_BATCHES else 0


def run_batches(run: Callable[[Any], Any], batches: Iterable[Any], lanes: int, device: torch.device) -> Iterator[Any]:
    """What `run` gives for each batch, in order. With no `lanes`, or under this thread's autocast, it runs here."""
    if not lanes or (torch.amp.is_autocast_available(device.type) and torch.is_autocast_enabled(device.type)):
        yield from map(run, batches)
        return
    with ThreadPoolExecutor(lanes) as pool:
        _share_threads(pool, lanes)
        running: deque[Future[Any]] = deque()
        for batch in batches:
            running.append(pool.submit(run, batch))
            if len(running) > lanes + 1:
                yield running.popleft().result()
        yield from (one.result() for one in running)


def _share_threads(pool: ThreadPoolExecutor, lanes: int) -> None:
    """A thread keeps its own count of torch's threads, but setting it also sets what later threads start with."""
    threads, everyone = torch.get_num_threads(), Barrier(lanes)

    def take_share(_: int) -> None:
        torch.get_num_threads()  # or the thread's first operation would take up the count again
        everyone.wait()
        torch.set_num_threads(threads // lanes)

    list(pool.map(take_share, range(lanes)))
    torch.set_num_threads(threads)
