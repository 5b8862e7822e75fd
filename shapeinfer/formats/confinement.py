"""Files that a model names, such as its external weights. Only those in its own folder or cache may be opened."""

from __future__ import annotations

import os
from pathlib import Path, PureWindowsPath


def is_confined(location: object) -> bool:
    """Whether a path that a model names stays inside a folder as it is written, on any system. No file is looked at."""
    if not isinstance(location, str) or not location or "\0" in location:
        return False
    path = PureWindowsPath(location)  # knows both kinds of slash, and drives
    return not path.anchor and ".." not in path.parts


def confined_file(folder: Path, location: object) -> Path | None:
    """The regular file at a path that a model names. None where it is absent or, links followed, outside `folder`."""
    if not is_confined(location):
        return None
    path = Path(os.path.realpath(folder / str(location)))
    if path.is_relative_to(os.path.realpath(folder)) and os.path.isfile(path):
        return path
    return None


def cached_file(model: Path, location: object) -> Path | None:
    """The regular file at a path that a model in a Hugging Face cache names. None for any other model or file.

    There, each file of `REPOSITORY/snapshots/REVISION` is a link into `REPOSITORY/blobs`. The file must be among the
    same blobs as the model itself, so a link can't lead to another repository, or out of the cache.
    """
    blobs = Path(os.path.realpath(model)).parent
    folder = Path(os.path.realpath(model.parent))
    if blobs.name != "blobs" or not folder.is_relative_to(blobs.parent / "snapshots") or not is_confined(location):
        return None
    path = Path(os.path.realpath(folder / str(location)))
    return path if path.parent == blobs and os.path.isfile(path) else None
