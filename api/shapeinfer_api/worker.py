"""The life of one pool process: load everything, cap its memory, and do jobs until its pipe closes."""

from __future__ import annotations

import gc
import math
import os
import pickle
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from shapeinfer import PluginError
from shapeinfer_api import cost, diff, handover, reshape  # noqa: F401  (the jobs, imported before the first comes)
from shapeinfer_api.failures import Failure, failure_of, too_large
from shapeinfer_api.jobs import Engine, Job
from shapeinfer_api.settings import limits_of
from shapeinfer_api.warming import import_readers, warm_up

START_SECONDS = 120  # it takes a few, unless a plugin hangs
# Python seldom gives memory back, so a worker that has grown by this much makes way for a fresh one.
_RETIRE_AT_BYTES = 1 << 30
_ORPHAN_GRACE_SECONDS = 5


class Outcome(NamedTuple):
    answer: bytes | Failure
    retire: bool


def work() -> None:
    """The first message is the packed engine, and its answer tells that the worker is warm."""
    # The server ends a start that takes too long, but only while it waits for this worker.
    _alarm(START_SECONDS + _ORPHAN_GRACE_SECONDS)
    with suppress(EOFError, OSError):  # the server has gone
        messages, answers = _take_standard_streams()
        try:
            engine = handover.unpack(pickle.load(messages))
        except PluginError as error:
            _send(answers, Outcome(Failure("not_ready", str(error)), retire=True))
            return
        warm_up(engine.registry)
        import_readers(engine.registry)
        gc.freeze()  # all that is loaded stays, so the collector need not look at it again
        _alarm(0)
        _do_jobs(engine, messages, answers)


def _take_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """The pipes from and to the server. What a plugin prints goes to the log instead."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return pipes


def _do_jobs(engine: Engine, messages: BinaryIO, answers: BinaryIO) -> None:
    settings = engine.settings
    at_start = _address_space()
    if at_start and settings.max_worker_bytes:
        _cap_address_space(at_start + settings.max_worker_bytes)
    _send(answers, Outcome(b"", retire=False))
    with limits_of(settings).in_force():
        while True:
            job, given = pickle.load(messages)
            # The server ends a job at its deadline. This ends it where the server itself was killed.
            _alarm(math.ceil(settings.deadline) + _ORPHAN_GRACE_SECONDS)
            answer = _attempt(engine, job, given)
            _alarm(0)
            _send(answers, Outcome(answer, _address_space() - at_start > _RETIRE_AT_BYTES))
            del given, answer


def _send(answers: BinaryIO, outcome: Outcome) -> None:
    pickle.dump(outcome, answers)
    answers.flush()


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
