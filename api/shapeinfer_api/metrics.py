"""Prometheus metrics. Every label comes from a fixed set, never from a request's text."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest, multiprocess

from shapeinfer_api.failures import Failure

# With this variable set, prometheus_client keeps each process's figures in a file in that folder.
SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_BUCKETS = (0.0001, 0.00025, 0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60)


class Metrics:
    def __init__(self) -> None:
        own = self._registry = CollectorRegistry()
        self._requests = Counter(
            "shapeinfer_requests", "Requests that were answered.", ["route", "status", "code"], registry=own
        )
        self._seconds = Histogram(
            "shapeinfer_request_seconds", "Time to answer a request.", ["route"], buckets=_BUCKETS, registry=own
        )
        self.pool_requests = Gauge(
            "shapeinfer_pool_requests", "Requests in the pool or its queue.", multiprocess_mode="livesum", registry=own
        )
        self.workers_ended = Counter(
            "shapeinfer_pool_workers_ended", "Pool workers that had to be replaced.", ["reason"], registry=own
        )
        self._series: dict[tuple[str, int, str], tuple[Counter, Histogram]] = {}  # `labels` is slow
        if folder := os.environ.get(SHARED_FOLDER):
            # The first series of a kind makes its file. Later the folder may be gone, or full.
            self._seconds.labels("other")
            self.workers_ended.labels("died")
            _reserve_room(Path(folder))

    def record(self, route: str, status: int, code: str, seconds: float) -> None:
        series = self._series.get((route, status, code))
        if series is None:
            series = self._requests.labels(route, status, code), self._seconds.labels(route)
            self._series[route, status, code] = series
        requests, durations = series
        requests.inc()
        durations.observe(seconds)

    def render(self) -> bytes:
        """The figures of all server processes together."""
        folder = os.environ.get(SHARED_FOLDER)
        if not folder:
            return generate_latest(self._registry)
        if not os.path.isdir(folder):
            raise Failure("not_ready", "the folder in which the server processes share metrics is gone; restart them")
        _forget_dead_gauges(Path(folder))
        together = CollectorRegistry()
        multiprocess.MultiProcessCollector(together, folder)  # type: ignore[no-untyped-call]
        return generate_latest(together)


def _reserve_room(folder: Path) -> None:
    """The files are sparse and mapped into memory, so on a full disk a new series would end the process by SIGBUS."""
    if sys.platform == "linux":
        for path in folder.glob(f"*_{os.getpid()}.db"):
            with path.open("r+b") as file:
                os.posix_fallocate(file.fileno(), 0, path.stat().st_size)


def _forget_dead_gauges(folder: Path) -> None:
    """Drop the gauges of dead processes, which have no requests in a pool any more. Their counters stay."""
    if os.name != "posix":
        return
    for file in folder.glob("gauge_livesum_*.db"):
        try:
            os.kill(int(file.stem.rpartition("_")[2]), 0)  # signal 0 only asks whether it exists
        except OSError:
            file.unlink(missing_ok=True)
