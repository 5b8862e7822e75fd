"""The temporary folder, and the answer where it can't be written."""

from __future__ import annotations

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shapeinfer_api.failures import Failure

# These may pass by themselves, as other requests end.
_SHORTAGES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EMFILE, errno.ENFILE)
_PROBE_BYTES = 1 << 16  # a full disk may still take an empty file, or a tiny one


@contextmanager
def storing() -> Iterator[None]:
    """Around work on temporary files. Where the system refuses it, the answer is 503 with the cause."""
    try:
        yield
    except OSError as error:
        detail = f"the temporary folder (TMPDIR) can't be written: {error.strerror}"
        if error.errno in _SHORTAGES:
            raise Failure("busy", detail) from None
        raise Failure("not_ready", detail) from None


@contextmanager
def own_folder() -> Iterator[Path]:
    """A new folder, which is always removed."""
    with storing():
        # Left to itself, `tempfile` would pass over a TMPDIR that is broken just now, and never come back to it.
        folder = Path(tempfile.mkdtemp(prefix="shapeinfer-", dir=os.environ.get("TMPDIR") or None))
    try:
        yield folder
    except Exception:
        with storing():
            folder.stat()  # if it has vanished, that is the cause of whatever failed
        raise
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def check_writable() -> None:
    """Do what an upload would."""
    try:
        with own_folder() as folder, storing():
            (folder / "probe").write_bytes(bytes(_PROBE_BYTES))
    except Failure as failure:
        raise Failure("not_ready", failure.detail) from None
