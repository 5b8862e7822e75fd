"""Tensors whose elements are in another file. Only files inside the model's own folder are ever opened."""

from __future__ import annotations

import os
from pathlib import Path, PureWindowsPath

import onnx

from shapeinfer import UnreadableModelError
from shapeinfer.graph import Blob


def entries_of(tensor: onnx.TensorProto) -> dict[str, str]:
    return {entry.key: entry.value for entry in tensor.external_data}


def is_confined(location: object) -> bool:
    """Whether a location stays inside a folder by its spelling, on any system."""
    if not isinstance(location, str) or not location or "\0" in location:
        return False
    path = PureWindowsPath(location)
    return not path.anchor and ".." not in path.parts


def locate(folder: Path, location: str | None) -> Path | None:
    """The regular file that a location names, unless it is absent or, links followed, outside the folder."""
    if location is None or not is_confined(location):
        return None
    path = Path(os.path.realpath(folder / location))
    return path if path.is_relative_to(os.path.realpath(folder)) and os.path.isfile(path) else None


def read_bytes(folder: Path, entries: dict[str, str], size: int) -> bytes | None:
    """A tensor's `size` bytes, or None where they can't be had."""
    path = locate(folder, entries.get("location"))
    try:
        offset, length = int(entries.get("offset", 0)), int(entries.get("length", size))
        if path is None or offset < 0 or length not in (0, size):
            return None
        data = Blob(path).read(offset, size)
    except (ValueError, UnreadableModelError):
        return None
    return data if len(data) == size else None
