"""Running batches on other threads, while this one prepares the next and reads the last."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Barrier, current_thread, main_thread
from typing import Any

import torch

_ACCELERATORS = ("cuda",)
_NARROW = 512
_MOST_LANES = 4  # more would wait for the interpreter's lock
_BATCHES_IN_LANE = 3  # with fewer, a lane stands idle for too much of the time


def lane_count(device: torch.device, width: int, batches: int) -> int:
    """How many batches to run at once for an encoder of this `width`, or 0 to run them on this thread.

    A narrow encoder leaves a CPU's other cores idle for much of the time, so there each thread takes its own batch.
    Not so for a server's threads, which share the cores already.
    """
    if device.type not in (*_ACCELERATORS, "cpu") or not main_thread().is_alive():
        return 0
    if torch.is_autocast_enabled(device.type):  # which would not reach another thread
        return 0
    if device.type in _ACCELERATORS:
        return int(batches > 1)
    threads = torch.get_num_threads()
    suits = width <= _NARROW and 1 < threads <= min(_MOST_LANES, batches // _BATCHES_IN_LANE)
    return threads if suits and current_thread() is main_thread() else 0


def run_batches(run: Callable[[Any], Any], batches: Iterable[Any], lanes: int) -> Iterator[Any]:
    """What `run` gives for each batch, in order."""
    if not lanes:
        yield from map(run, batches)
        return
    pool, running = ThreadPoolExecutor(lanes), deque[Future[Any]]()
    try:
        if lanes > 1:
            _take_one_thread_each(pool, lanes)
        for batch in batches:
            running.append(pool.submit(run, batch))
            if len(running) > lanes + 1:
                yield running.popleft().result()
        yield from (one.result() for one in running)
    finally:
        pool.shutdown(cancel_futures=True)


def _take_one_thread_each(pool: ThreadPoolExecutor, lanes: int) -> None:
    """A thread keeps its own count of torch's threads, but setting it also sets what later threads start with."""
    everyone = Barrier(lanes)

    def take_one(_: int) -> None:
        torch.get_num_threads()  # or the thread's first operation would take up the count again
        everyone.wait()
        torch.set_num_threads(1)

    try:
        list(pool.map(take_one, range(lanes)))
    finally:
        everyone.abort()
        torch.set_num_threads(lanes)
