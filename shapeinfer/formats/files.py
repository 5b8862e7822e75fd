"""Dealing with files without losing any: whole writes, and formats that fail."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from shapeinfer.errors import InvalidRequestError, PluginError, ShapeInferError, UnreadableModelError, quote
from shapeinfer.formats.format import Format

_Answer = TypeVar("_Answer")


def write_whole(path: Path, content: bytes | Path) -> None:
    """Write bytes, or a copy of a file, to a path: all of it, or nothing."""
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.partial")
    try:
        if target.exists() and not target.is_file():
            raise InvalidRequestError(f"can't write {path}: it is no regular file")
        with partial.open("xb") as file:
            if isinstance(content, bytes):
                file.write(content)
            else:
                with content.open("rb") as original:
                    shutil.copyfileobj(original, file)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise InvalidRequestError(f"can't write {path}: {error.strerror or error}") from None
    finally:
        with suppress(OSError):
            partial.unlink(missing_ok=True)


@contextmanager
def guarded(format: Format, part: str) -> Iterator[None]:
    """Let only our own errors out of a format's code."""
    try:
        yield
    except ShapeInferError:
        raise
    except RecursionError:
        raise UnreadableModelError("the model is nested too deeply") from None
    except MemoryError:
        raise
    except Exception as error:
        raise PluginError(f"the {format.name} {part} of plugin {format.plugin!r} raised {quote(error)}") from error


def returned(kind: type[_Answer], answer: object) -> _Answer:
    if not isinstance(answer, kind):
        raise TypeError(f"it returned {quote(answer)}, not {kind.__name__}")
    return answer
