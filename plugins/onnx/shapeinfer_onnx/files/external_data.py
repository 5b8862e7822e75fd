"""Tensors whose elements are in another file. Only files inside the model's own folder are ever opened."""

from __future__ import annotations

from pathlib import Path

import onnx

from shapeinfer import UnreadableModelError
from shapeinfer.formats import confined_file
from shapeinfer.graph import Blob


def entries_of(tensor: onnx.TensorProto) -> dict[str, str]:
    return {entry.key: entry.value for entry in tensor.external_data}


def read_bytes(folder: Path, entries: dict[str, str], size: int) -> bytes | None:
    """A tensor's `size` bytes, or None where they can't be had."""
    path = confined_file(folder, entries.get("location"))
    try:
        offset = int(entries.get("offset", 0))
        length = int(entries.get("length", size))
        if path is None or offset < 0 or length not in (0, size):
            return None
        data = Blob(path).read(offset, size)
    except (ValueError, UnreadableModelError):
        return None
    return data if len(data) == size else None
