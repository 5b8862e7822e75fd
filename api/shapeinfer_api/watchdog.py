"""Takes a job off the event loop when it turns out to be costly.

A request's size says little of its cost: twenty bytes can ask for 20,000 outputs. So a timer ticks while the process
uses CPU, and interrupts a job that has seen too many ticks. Jobs change nothing, so the pool can do it again.
"""

from __future__ import annotations

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from shapeinfer_api.jobs import Engine, Given, Job

_TICK_SECONDS = 0.01
_TICKS_PER_JOB = 3
# What is done once and kept must not be left half done: an import, or the building of a parameter model.
# And a weak reference's callback would swallow the interruption.
_UNINTERRUPTIBLE = ("importlib.", "_frozen_importlib", "pydantic._internal.", "weakref")


class _Overrun(BaseException):
    """Not an Exception, so that no rule or guard takes it for a failure of its own."""


class Watchdog:
    def __init__(self) -> None:
        self.active = False
        self._ticks: int | None = None  # None between jobs

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Does nothing where the timer's signal isn't ours to take."""
        if (
            sys.platform == "win32"
            or threading.current_thread() is not threading.main_thread()
            or signal.getsignal(signal.SIGVTALRM) != signal.SIG_DFL
        ):
            yield
            return
        signal.signal(signal.SIGVTALRM, self._tick)
        signal.siginterrupt(signal.SIGVTALRM, False)
        signal.setitimer(signal.ITIMER_VIRTUAL, _TICK_SECONDS, _TICK_SECONDS)
        self.active = True
        try:
            yield
        finally:
            self.active = False
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.signal(signal.SIGVTALRM, signal.SIG_DFL)

    def attempt(self, job: Job[Given], engine: Engine, given: Given) -> bytes | None:
        """The job's answer; None where it took too long."""
        try:
            try:
                self._ticks = 0
                return job(engine, given)
            finally:
                self._ticks = None
        except _Overrun:
            self._ticks = None  # the tick may have come inside the `finally`
            return None

    def _tick(self, number: int, frame: FrameType | None) -> None:
        if self._ticks is None:
            return
        while frame is not None and frame.f_code is not Watchdog.attempt.__code__:
            if frame.f_globals.get("__name__", "").startswith(_UNINTERRUPTIBLE):
                return
            frame = frame.f_back
        self._ticks += 1
        if self._ticks >= _TICKS_PER_JOB:
            self._ticks = 0  # time to unwind; and if something swallows the exception, another follows
            raise _Overrun
