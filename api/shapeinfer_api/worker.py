"""The life of one pool process: shed what it inherited, cap its memory, and do jobs until its pipe closes."""

from __future__ import annotations

import gc
import math
import os
import signal
import stat
import sys
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

from shapeinfer import Registry
from shapeinfer_api.failures import Failure, failure_of, too_large
from shapeinfer_api.jobs import Engine, Job, installed_registry
from shapeinfer_api.settings import Settings, limits_of

# Python seldom gives memory back, so a worker that has grown by this much makes way for a fresh one.
_RETIRE_AT_BYTES = 1 << 30
_ORPHAN_GRACE_SECONDS = 5


class Outcome(NamedTuple):
    answer: bytes | Failure
    retire: bool


def work(pipe: Connection, settings: Settings, registry: Registry | None) -> None:
    gc.freeze()  # so that the collector neither copies nor finalises what the server owns
    _leave_signals_to_server()
    _drop_sockets(keep=pipe.fileno())
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy's idle threads would each reserve address space
    engine = Engine(settings, registry or installed_registry(settings))
    at_start = _address_space()
    if at_start and settings.max_worker_bytes:
        _cap_address_space(at_start + settings.max_worker_bytes)
    with limits_of(settings).in_force(), suppress(EOFError, OSError):
        while True:
            job, given = pipe.recv()
            # The server ends a job at its deadline. This ends it where the server itself was killed.
            _alarm(math.ceil(settings.deadline) + _ORPHAN_GRACE_SECONDS)
            answer = _attempt(engine, job, given)
            _alarm(0)
            pipe.send(Outcome(answer, _address_space() - at_start > _RETIRE_AT_BYTES))
            del given, answer


def _attempt(engine: Engine, job: Job[Any], given: Any) -> bytes | Failure:
    settings = engine.settings
    try:
        answer = job(engine, given)
    except Exception as error:
        if not isinstance(error, MemoryError) and not isinstance(error.__cause__, MemoryError):
            return failure_of(error).with_traceback(None)
    else:
        if len(answer) > settings.max_answer_bytes:
            return too_large("the answer's size in bytes", "max_answer_bytes", settings.max_answer_bytes, len(answer))
        return answer
    return too_large("the memory that the request needs, in bytes,", "max_worker_bytes", settings.max_worker_bytes)


def _leave_signals_to_server() -> None:
    """Ctrl+C and a service manager signal the whole group, but requests in flight are to be finished."""
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)


def _drop_sockets(keep: int) -> None:
    """Let go of the server's port and connections, which a fork would hold open.

    Each descriptor is pointed at the null device, not closed, since a socket object still owns its number.
    """
    if not os.path.isdir("/dev/fd"):
        return
    with open(os.devnull) as nothing:
        for descriptor in map(int, os.listdir("/dev/fd")):
            with suppress(OSError):
                if descriptor > 2 and descriptor != keep and stat.S_ISSOCK(os.fstat(descriptor).st_mode):
                    os.dup2(nothing.fileno(), descriptor)


def _address_space() -> int:
    """This process's size in bytes; 0 where the system doesn't tell, and wouldn't enforce a cap either."""
    try:
        return int(Path("/proc/self/statm").read_bytes().split()[0]) * os.sysconf("SC_PAGE_SIZE")
    except OSError:
        return 0


def _cap_address_space(size: int) -> None:
    import resource  # Windows has none

    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    if size < (sys.maxsize if soft == resource.RLIM_INFINITY else soft):
        resource.setrlimit(resource.RLIMIT_AS, (size, hard))


def _alarm(seconds: int) -> None:
    if sys.platform != "win32":
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(seconds)
