"""Stopwatches for the benchmarks."""

import subprocess
import sys
import time
from collections.abc import Callable
from statistics import median

COMMAND = "from absa_hf.cli import main; assert not main()"


def median_seconds(jobs: dict[str, Callable[[], object]], repeats: int) -> dict[str, float]:
    """The jobs run in turns, so that a slow spell falls on all alike. With three turns, the first may warm up."""
    seconds = {name: [] for name in jobs}
    for _ in range(repeats):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            seconds[name].append(time.perf_counter() - start)
    return {name: median(times) for name, times in seconds.items()}


def process_cost(code: str, *arguments: object) -> tuple[float, float]:
    """A new process's seconds and peak megabytes, on Linux. `getrusage` would count this process's memory too."""
    start, code = time.perf_counter(), f"{code}; print(open('/proc/self/status').read())"
    status = subprocess.check_output([sys.executable, "-c", code, *map(str, arguments)], text=True)
    return time.perf_counter() - start, int(status.partition("VmHWM:")[2].split()[0]) / 1024


def row(*cells: object) -> None:
    """Print a row of a Markdown table."""

    def shown(cell: object) -> str:
        return f"{cell:,.{0 if cell >= 100 else 1 if cell >= 10 else 2}f}" if isinstance(cell, float) else str(cell)

    print("|", " | ".join(map(shown, cells)), "|", flush=True)


def heading(*titles: str) -> None:
    """Begin a Markdown table."""
    print(f"\n| {' | '.join(titles)} |\n|---|{'--:|' * (len(titles) - 1)}")
