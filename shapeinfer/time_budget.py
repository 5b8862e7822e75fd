"""Giving up on work that takes too long, at points where that harms nothing.

Nothing is interrupted from outside. The algebra and the engine call `check` as they go, and that is where work ends.
"""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from time import thread_time
from typing import NoReturn, ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Answer = TypeVar("_Answer")

_FEW_TENSORS = 16
_SECONDS_PER_TENSOR = 1e-5  # to make it, check it and write it as JSON


class _Stop(BaseException):
    """Not an Exception, so that no rule or guard takes it for a failure of its own."""


class _Attempt:
    __slots__ = ("end", "has_stopped", "seconds", "shields")

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.end: float | None = None  # the clock starts at the first check
        self.has_stopped = False
        self.shields = 0  # how many calls are under way that must run to their end

    def stop(self) -> NoReturn:
        self.has_stopped = True
        raise _Stop


_attempt: ContextVar[_Attempt | None] = ContextVar("shapeinfer.time_budget", default=None)


def check(seconds_needed: float = 0.0) -> None:
    """End the current attempt, if there is one, where it has less time left than what comes next needs."""
    attempt = _attempt.get()
    if attempt is None:
        return
    now = thread_time()
    if attempt.end is None:
        attempt.end = now + attempt.seconds
    if now + seconds_needed > attempt.end and not attempt.shields:
        attempt.stop()


@dataclass(frozen=True)
class TimeBudget:
    """Seconds of CPU for work on a thread that must not stall, such as an event loop's.

    They count from the first layer or formula, so the building of a parameter model on first use is free.
    """

    seconds: float

    def attempt(
        self, work: Callable[_Arguments, _Answer], *arguments: _Arguments.args, **keywords: _Arguments.kwargs
    ) -> _Answer | None:
        """What `work` gives, or None if it ran out of time, or came to a reader or a rule that isn't stoppable.

        The budget applies to the current thread or asyncio task only. It never changes an answer.
        """
        attempt = _Attempt(self.seconds)
        token = _attempt.set(attempt)
        try:
            answer = work(*arguments, **keywords)
        except (_Stop, Exception):
            if not attempt.has_stopped:
                raise
            return None
        finally:
            _attempt.reset(token)
        # A rule may have caught the stop, and whatever it then gave or raised is no answer.
        return None if attempt.has_stopped else answer

    @staticmethod
    def check() -> None:
        """End the current attempt here if its time is up. Call it between the steps of a long loop of your own."""
        check()


def check_for_tensors(count: int) -> None:
    """`check`, before many tensors are made. With plain sizes they would come to no check of the algebra's."""
    if count > _FEW_TENSORS:
        check(count * _SECONDS_PER_TENSOR)


def stop_before_slow_work() -> None:
    """End the current attempt, since what comes next may take any time and must not be left midway."""
    attempt = _attempt.get()
    if attempt is not None and not attempt.shields:
        attempt.stop()


def uninterrupted(function: Callable[_Arguments, _Answer]) -> Callable[_Arguments, _Answer]:
    """A plugin's function, such that it runs to its end once it has begun."""
    attempt = _attempt.get()
    if attempt is None:
        return function

    def shielded(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Answer:
        attempt.shields += 1
        try:
            return function(*arguments, **keywords)
        finally:
            attempt.shields -= 1

    return shielded
