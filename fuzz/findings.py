"""Running one input under limits, and keeping the shortest input of each distinct failure."""

from __future__ import annotations

import re
import resource
import signal
import traceback
import zlib
from pathlib import Path
from types import FrameType

from fuzz.checks import FaultInAnswerError
from fuzz.target import ROOT, Target
from shapeinfer import PluginError

_MAX_SECONDS = 5  # of CPU, for one input
_MAX_MEMORY = 3 << 30  # of address space


class TooSlow(BaseException):
    """No Exception, so that nothing under test catches it."""


def impose_limits() -> None:
    def interrupt(number: int, frame: FrameType | None) -> None:
        raise TooSlow(f"over {_MAX_SECONDS} s of CPU")

    signal.signal(signal.SIGPROF, interrupt)
    resource.setrlimit(resource.RLIMIT_AS, (_MAX_MEMORY, _MAX_MEMORY))


def failure_of(target: Target, data: bytes) -> BaseException | None:
    try:
        signal.setitimer(signal.ITIMER_PROF, _MAX_SECONDS)
        try:
            target.run(data)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    except (Exception, TooSlow) as error:
        return error
    return None


def signature(error: BaseException) -> str:
    """What failures with one cause share: the first exception's type, and our first and last calls before it."""
    cause = error.__cause__ or error.__context__ or error
    if isinstance(error, FaultInAnswerError | PluginError) and cause is error:
        return re.sub(r"[0-9]+", "0", str(error))[:100]  # only the message names the rule
    if not isinstance(error, TooSlow) and cause is not error:
        return signature(cause)
    places = [
        f"{Path(frame.f_code.co_filename).name}:{frame.f_code.co_name}"
        for frame, _ in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").startswith("shapeinfer")
        # A slow input is stopped anywhere within the algebra, so its caller tells more.
        and not (isinstance(error, TooSlow) and frame.f_globals["__name__"].startswith("shapeinfer.dims"))
    ]
    return f"{type(error).__name__} at {' > '.join(places[:1] + places[1:][-2:])}"


def record(folder: Path, data: bytes, error: BaseException) -> None:
    title = signature(error)
    path = folder / f"{zlib.crc32(ascii(title).encode()):08x}"
    if not path.exists():
        print(f"{path}: {title!a}", flush=True)
    elif path.stat().st_size <= len(data):
        return
    path.write_bytes(data)
    report = "".join(traceback.format_exception(error)).replace(f"{ROOT}/", "")
    path.with_suffix(".txt").write_text(f"{title}\n{report}", errors="backslashreplace")
