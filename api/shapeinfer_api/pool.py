"""A bounded pool of processes with a deadline.

Each worker has a pipe of its own. The usual pools share one queue and its lock, so that a worker which is killed at
the wrong moment breaks the whole pool, and the requests of other clients with it.
"""

from __future__ import annotations

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from starlette.requests import ClientDisconnect
from starlette.types import Receive

from shapeinfer_api import handover
from shapeinfer_api.failures import Failure, setting
from shapeinfer_api.jobs import Engine, Given, Job
from shapeinfer_api.metrics import Metrics
from shapeinfer_api.worker import START_SECONDS
from shapeinfer_api.worker_process import WorkerProcess


class Pool:
    """A worker that ends is replaced at once. All methods are called on the event loop."""

    def __init__(self, engine: Engine, metrics: Metrics) -> None:
        self._settings, self._metrics = engine.settings, metrics
        self._packed_engine = handover.pack(engine)
        self._workers: set[WorkerProcess] = set()
        self._idle: list[WorkerProcess] = []  # warm, or still starting
        self._can_start = False  # as far as the last start has shown
        self._admitted = 0
        self._turns = asyncio.Semaphore(self._settings.pool_workers)
        self._threads = ThreadPoolExecutor(2 * self._settings.pool_workers, "shapeinfer-pool")

    async def get_ready(self) -> None:
        """Raises where workers can't start. It waits for the first ones, but not for one that replaces another."""
        try:
            self._fill()
            if not self._can_start:
                for worker in list(self._idle):
                    await self._until_warm(worker)
        except Failure as failure:
            raise Failure("not_ready", failure.detail) from None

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
            await self._until_warm(worker)
            async with asyncio.timeout(self._settings.deadline):
                outcome = await asyncio.get_running_loop().run_in_executor(self._threads, worker.do, job, given)
        except TimeoutError:
            self._metrics.workers_ended.labels("deadline").inc()
            detail = f"the work took over {self._settings.deadline:g} s {setting('deadline')}"
            raise Failure("deadline", detail) from None
        finally:
            if outcome is None or outcome.retire:
                self._end(worker)
                with suppress(Failure):  # the next request tries again
                    self._fill()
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

    def _take_worker(self) -> WorkerProcess:
        """The warm one that worked last, whose caches are the fullest; else the one that has been starting longest."""
        try:
            self._fill()
        except Failure:
            if not self._idle:
                raise
        worker = next((worker for worker in reversed(self._idle) if worker.is_warm), self._idle[0])
        self._idle.remove(worker)
        return worker

    async def _until_warm(self, worker: WorkerProcess) -> None:
        if not worker.start.done():
            await asyncio.wait([asyncio.wrap_future(worker.start)], timeout=START_SECONDS)
        self._can_start = worker.is_warm
        if not worker.start.done():
            worker.kill()
            raise Failure("not_ready", f"a pool worker took over {START_SECONDS} s to start")
        if failure := worker.start.result():
            raise failure

    def _fill(self) -> None:
        """Start the workers that are missing, also in place of those that died while idle."""
        for worker in [worker for worker in self._idle if worker.has_ended]:
            self._metrics.workers_ended.labels("died").inc()
            self._can_start &= worker.is_warm
            self._idle.remove(worker)
            self._end(worker)
        while len(self._workers) < self._settings.pool_workers:
            try:
                worker = WorkerProcess(self._packed_engine, self._threads)
            except OSError as error:
                raise Failure("busy", f"no worker could be started: {error.strerror}") from None
            self._workers.add(worker)
            self._idle.append(worker)

    def _end(self, worker: WorkerProcess) -> None:
        self._workers.discard(worker)
        worker.kill()
        self._threads.submit(worker.close)

    def close(self) -> None:
        for worker in self._workers:
            worker.kill()
            worker.close()
        self._workers.clear()
        self._idle.clear()
        self._can_start = False
