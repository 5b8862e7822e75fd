"""Time and memory of one piece of work, in a process of its own."""

from __future__ import annotations

import multiprocessing
import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

MAX_RATIO = 15  # for ten times the size
MAX_MEGABYTES = 1000


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(repeats: int, work: Callable[..., float], *arguments: object) -> Cost:
    """The least time and the greatest peak memory of some runs. `work` gives the CPU time of its timed part."""
    # On Linux a spawned process's peak memory starts at its parent's. That of a fork server's child doesn't.
    context = multiprocessing.get_context("forkserver")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        runs = [pool.submit(_run, work, *arguments).result() for _ in range(repeats)]
    return Cost(min(run.seconds for run in runs), max(run.megabytes for run in runs))


def _run(work: Callable[..., float], *arguments: object) -> Cost:
    seconds = work(*arguments)
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6)


def within(claim: str, ratio: float, bound: float = MAX_RATIO) -> bool:
    """Print a ratio beside its bound, and say whether it keeps to it."""
    print(f"{claim}: {ratio:.1f}x, at most {bound:g}x{'' if ratio <= bound else ', missed'}", flush=True)
    return ratio <= bound
