"""Calling a format's code, which may be a stranger's: whatever goes wrong in it becomes one of our errors."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from shapeinfer import time_budget
from shapeinfer.errors import PluginError, ShapeInferError, UnreadableModelError, quote
from shapeinfer.formats.format import Format

_Answer = TypeVar("_Answer")


@contextmanager
def guarded(format: Format, part: str) -> Iterator[None]:
    """Let only our own errors out of a format's code."""
    time_budget.stop_before_slow_work()
    try:
        yield
    except ShapeInferError:
        raise
    except RecursionError:
        raise UnreadableModelError("the model is nested too deeply") from None
    except MemoryError:
        raise
    except (Exception, SystemExit) as error:
        raise PluginError(f"the {format.name} {part} of plugin {format.plugin!r} raised {quote(error)}") from error


def returned(kind: type[_Answer], answer: object) -> _Answer:
    """The answer, which must be of this type. Call it inside `guarded`, which names the plugin at fault."""
    if not isinstance(answer, kind):
        raise TypeError(f"it returned {quote(answer)}, not {kind.__name__}")
    return answer
