"""Writing a file so that a failure leaves the old one whole."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from pathlib import Path

from shapeinfer.errors import InvalidRequestError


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
