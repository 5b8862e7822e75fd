"""Lets a command that is told to end remove what it has half written."""

from __future__ import annotations

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]  # Windows has no SIGHUP


class _Terminated(BaseException):
    """Not an Exception, so that nothing takes it for a failure of its own."""


@contextmanager
def unwinding_on_termination() -> Iterator[None]:
    """Inside, SIGTERM and SIGHUP unwind the stack as Ctrl-C does. Then the process ends by that signal after all."""
    received: list[int] = []

    def unwind(number: int, frame: FrameType | None) -> None:
        if not received:  # a second signal would cut the cleaning short
            received.append(number)
            raise _Terminated

    fatal = [number for number in _SIGNALS if signal.getsignal(number) == signal.SIG_DFL]  # nohup ignores SIGHUP
    try:
        for number in fatal:
            signal.signal(number, unwind)
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
