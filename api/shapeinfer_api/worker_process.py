"""The server's handle on one pool worker.

A worker is a new interpreter. A fork would be quicker, but the server has threads, and a fork copies the locks that
they hold. `multiprocessing` would run the main script again in each worker.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from concurrent.futures import Executor, Future
from contextlib import suppress
from typing import Any

from shapeinfer_api.failures import Failure
from shapeinfer_api.jobs import Given, Job
from shapeinfer_api.worker import Outcome

# Ctrl+C and a service manager signal the whole group, but requests in flight are to be finished.
_PROGRAM = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); signal.signal(signal.SIGTERM, signal.SIG_IGN); "
    "from shapeinfer_api.worker import work; work()"
)


class WorkerProcess:
    """Pickles go to its standard input, and come from its standard output."""

    def __init__(self, packed_engine: bytes, threads: Executor) -> None:
        # NumPy's idle threads would each reserve address space.
        variables = {"OPENBLAS_NUM_THREADS": "1", **os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
        command = [sys.executable, "-P", "-c", _PROGRAM]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=variables)
        self.start: Future[Failure | None] = threads.submit(self._warm_up, packed_engine)

    @property
    def is_warm(self) -> bool:
        return self.start.done() and self.start.result() is None

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None or (self.start.done() and not self.is_warm)

    def _warm_up(self, packed_engine: bytes) -> Failure | None:
        """Blocks until the worker can take a job, or gives the reason why it never will."""
        outcome = self._ask(packed_engine)
        if outcome is None:
            return Failure("worker_lost", "a pool worker died while it started; another takes its place")
        return outcome.answer if isinstance(outcome.answer, Failure) else None

    def do(self, job: Job[Given], given: Given) -> Outcome | None:
        """Blocks until the job is done. None where the worker died."""
        return self._ask((job, given))

    def _ask(self, message: Any) -> Outcome | None:
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()
            outcome: Outcome = pickle.load(self._process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):  # ValueError: `close` came first
            return None
        return outcome

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        """Blocks until a worker that was killed is gone."""
        with suppress(OSError), self._process:
            pass
