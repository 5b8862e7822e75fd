"""A bounded pool of processes with a deadline.

Each worker has a pipe of its own. The usual pools share one queue and its lock, so that a worker which is killed at
the wrong moment breaks the whole pool, and the requests of other clients with it.
"""

from __future__ import annotations

import asyncio
import multiprocessing
import multiprocessing.util
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from starlette.requests import ClientDisconnect
from starlette.types import Receive

from shapeinfer import Registry
from shapeinfer_api.failures import Failure, setting
from shapeinfer_api.jobs import Given, Job
from shapeinfer_api.metrics import Metrics
from shapeinfer_api.settings import Settings
from shapeinfer_api.worker import Outcome, work


class _Worker:
    def __init__(self, settings: Settings, registry: Registry | None) -> None:
        # Only a fork can inherit a registry. Without one, the worker builds its own from the settings.
        context: Any = multiprocessing.get_context("spawn" if registry is None else "fork")
        self._pipe, theirs = context.Pipe()
        with theirs:
            self.process = context.Process(target=work, args=(theirs, settings, registry), daemon=True)
            self.process.start()
        # Workers ignore the SIGTERM that multiprocessing sends at exit, so it would wait for them for ever.
        self.kill = multiprocessing.util.Finalize(self, self.process.kill, exitpriority=1)

    def exchange(self, job: Job[Given], given: Given) -> Outcome | None:
        """Blocks until the job is done. None where the worker died."""
        try:
            self._pipe.send((job, given))
            outcome: Outcome = self._pipe.recv()
        except (EOFError, OSError):
            return None
        return outcome


class Pool:
    """Workers start when they are first needed. All methods are called on the event loop."""

    def __init__(self, settings: Settings, registry: Registry, metrics: Metrics, *, custom_registry: bool) -> None:
        self._settings, self._metrics = settings, metrics
        self._registry = registry if custom_registry or sys.platform == "linux" else None
        self._idle: list[_Worker] = []
        self._admitted = 0
        self._turns = asyncio.Semaphore(settings.pool_workers)
        self._threads = ThreadPoolExecutor(2 * settings.pool_workers, "shapeinfer-pool")

    def check_room(self) -> None:
        settings = self._settings
        if self._admitted >= settings.pool_workers + settings.max_queue:
            detail = f"every worker is busy, and the queue of {settings.max_queue} is full {setting('max_queue')}"
            raise Failure("busy", detail)

    async def run(self, job: Job[Given], given: Given, receive: Receive) -> bytes:
        """`receive` is the request's, with its body read: it tells when the client leaves."""
        self.check_room()
        self._admitted += 1
        try:
            with self._metrics.pool_requests.track_inprogress():
                await self._wait_for_turn(receive)
                try:
                    return await self._run_now(job, given)
                finally:
                    self._turns.release()
        finally:
            self._admitted -= 1

    async def _wait_for_turn(self, receive: Receive) -> None:
        """A client that gives up, as the web page does at each edit, frees its place in the queue at once."""
        has_left = False

        async def watch_client() -> None:
            nonlocal has_left
            has_left = (await receive())["type"] == "http.disconnect"
            if has_left and not patience.expired():
                patience.reschedule(0)

        try:
            async with asyncio.timeout(self._settings.deadline) as patience:
                watching = asyncio.create_task(watch_client())
                try:
                    await self._turns.acquire()
                finally:
                    watching.cancel()
        except TimeoutError:
            if has_left:
                raise ClientDisconnect from None
            detail = f"no worker was free within {self._settings.deadline:g} s {setting('deadline')}"
            raise Failure("busy", detail) from None

    async def _run_now(self, job: Job[Given], given: Given) -> bytes:
        worker = self._take_worker()
        outcome = None
        try:
            async with asyncio.timeout(self._settings.deadline):
                outcome = await asyncio.get_running_loop().run_in_executor(self._threads, worker.exchange, job, given)
        except TimeoutError:
            self._metrics.workers_ended.labels("deadline").inc()
            detail = f"the work took over {self._settings.deadline:g} s {setting('deadline')}"
            raise Failure("deadline", detail) from None
        finally:
            if outcome is None or outcome.retire:
                worker.kill()
            else:
                self._idle.append(worker)
        if outcome is None:
            self._metrics.workers_ended.labels("died").inc()
            raise Failure("worker_lost", "the process that worked on this request died; another takes its place")
        if outcome.retire:
            self._metrics.workers_ended.labels("grown").inc()
        if isinstance(outcome.answer, Failure):
            raise outcome.answer
        return outcome.answer

    def _take_worker(self) -> _Worker:
        multiprocessing.active_children()  # reaps those that were killed
        while self._idle:
            worker = self._idle.pop()
            if worker.process.is_alive():
                return worker
            self._metrics.workers_ended.labels("died").inc()
        try:
            # Forked from the loop's thread: the other threads only wait for I/O, so they hold no lock of ours.
            return _Worker(self._settings, self._registry)
        except OSError as error:
            raise Failure("busy", f"no worker could be started: {error.strerror}") from None

    def close(self) -> None:
        while self._idle:
            worker = self._idle.pop()
            worker.kill()
            worker.process.join()
