"""Running batches on worker threads, while the calling thread prepares the next batch and decodes the last."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from enum import Enum, auto
from threading import Barrier, current_thread, main_thread

import torch

_ACCELERATORS = ("cuda",)
_MAX_SMALL_HIDDEN_SIZE = 512
"""An encoder up to this width cannot keep several cores busy with one batch."""
_MAX_WORKERS = 4
"""More workers than this would spend their time waiting for the interpreter's lock."""
_MIN_BATCHES_PER_WORKER = 3
"""With fewer batches, some workers would stand idle for too much of the time."""


class Schedule(Enum):
    """Where the batches run."""

    INLINE = auto()
    """On the calling thread, one after another."""
    BACKGROUND = auto()
    """On one worker, which keeps a GPU busy while the calling thread does the work around the model."""
    PARALLEL = auto()
    """On as many workers as torch has threads, each of which runs its batch on a single core."""


def choose_schedule(device: torch.device, hidden_size: int, batch_count: int) -> Schedule:
    """Return the fastest way to run this many batches through an encoder of this width."""
    if device.type not in (*_ACCELERATORS, "cpu"):
        return Schedule.INLINE
    # No thread can be started once the interpreter is shutting down, and autocast does not reach another thread.
    if not main_thread().is_alive() or torch.is_autocast_enabled(device.type):
        return Schedule.INLINE
    if device.type in _ACCELERATORS:
        return Schedule.BACKGROUND if batch_count > 1 else Schedule.INLINE
    # A caller on another thread is probably a server, whose threads share the cores already.
    if current_thread() is not main_thread() or hidden_size > _MAX_SMALL_HIDDEN_SIZE:
        return Schedule.INLINE
    useful_workers = min(_MAX_WORKERS, batch_count // _MIN_BATCHES_PER_WORKER)
    return Schedule.PARALLEL if 1 < torch.get_num_threads() <= useful_workers else Schedule.INLINE


def run_batches[Batch, Output](
    run: Callable[[Batch], Output], batches: Iterable[Batch], schedule: Schedule
) -> Iterator[Output]:
    """Yield what `run` returns for each batch, in order."""
    if schedule is Schedule.INLINE:
        yield from map(run, batches)
        return
    workers = torch.get_num_threads() if schedule is Schedule.PARALLEL else 1
    pool = ThreadPoolExecutor(workers)
    pending: deque[Future[Output]] = deque()
    try:
        if schedule is Schedule.PARALLEL:
            _limit_workers_to_one_core(pool, workers)
        for batch in batches:
            pending.append(pool.submit(run, batch))
            if len(pending) > workers + 1:  # One batch waits in the queue, so that no worker runs out of work.
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
    finally:
        pool.shutdown(cancel_futures=True)


def _limit_workers_to_one_core(pool: ThreadPoolExecutor, workers: int) -> None:
    """Set torch's thread count to 1 in each worker, and leave it at `workers` for every other thread.

    Each thread has its own count. But setting one also sets the count that later threads start with, so that is
    restored afterwards.
    """
    all_started = Barrier(workers)

    def limit_this_worker(_: int) -> None:
        torch.get_num_threads()  # This initialises the count now. Otherwise the first operation would reset it.
        all_started.wait()  # This makes each of these calls run on a different worker.
        torch.set_num_threads(1)

    try:
        list(pool.map(limit_this_worker, range(workers)))
    finally:
        all_started.abort()
        torch.set_num_threads(workers)
