"""Timing, and the rows of the report."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable
from statistics import geometric_mean
from typing import NamedTuple

Run = Callable[[], object]


class Row(NamedTuple):
    """Seconds for one piece of work. `most` is the highest ratio of ours to the peer's that is acceptable."""

    work: str
    ours: float
    peer_name: str
    peer: float
    most: float | None = None

    @property
    def ok(self) -> bool:
        return self.most is None or self.ours / self.peer <= self.most


def best_of(repeats: int, *preparers: Callable[[], Run]) -> list[float]:
    """The least CPU time of each contender. They take turns, and each run is prepared afresh, off the clock."""
    best = [float("inf")] * len(preparers)
    for _ in range(repeats):
        for index, prepare in enumerate(preparers):
            run = prepare()
            gc.collect()
            start = time.process_time()
            run()
            best[index] = min(best[index], time.process_time() - start)
    return best


def mean_row(work: str, rows: list[Row], most: float) -> Row:
    ours, peer = geometric_mean(row.ours for row in rows), geometric_mean(row.peer for row in rows)
    return Row(work, ours, rows[0].peer_name, peer, most)


def duration(seconds: float) -> str:
    scale, unit = next((pair for pair in ((1, "s"), (1e3, "ms")) if seconds * pair[0] >= 1), (1e6, "µs"))
    return f"{seconds * scale:.3g} {unit}"


def ratio(value: float) -> str:
    return f"{value:.2f}x" if value >= 0.1 else f"1/{1 / value:,.0f}"
