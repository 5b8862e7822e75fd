"""Tensors whose elements are in another file. Only files in the model's own folder or hub cache are ever opened."""

from __future__ import annotations

from shapeinfer import dtypes
from shapeinfer.graph import Source, Stored
from shapeinfer_onnx.files.protos import protos
from shapeinfer_onnx.files.serialization import name_of


def stored_value(source: Source, tensor: protos.TensorProto, dtype: str, count: int) -> Stored:
    """The way to a tensor's `count` elements, or the reason why there is none."""
    entries = {entry.key: entry.value for entry in tensor.external_data}
    location = name_of(entries.get("location", ""))
    if source.path is None:
        return _unreadable(location, "is read only where the model is loaded from a path")
    blob = source.external_file(location)
    if blob is None:
        return _unreadable(location, "is not in the model's folder")
    size = count * (dtypes.bits(dtype) or 0) // 8
    try:
        offset = int(entries.get("offset", 0))
        length = int(entries.get("length", size))
    except ValueError:
        return _unreadable(location, "has an offset or a length that is no number")
    if length not in (0, size):
        return _unreadable(location, f"is said to hold {length} bytes for a tensor of {size}")
    if not 0 <= offset <= len(blob) - size:
        return _unreadable(location, f"has only {len(blob)} bytes: it is cut short or another file")
    return Stored(lambda: dtypes.decode(blob.read(offset, size), dtype))


def _unreadable(location: str, why: str) -> Stored:
    return Stored(lambda: None, fault=f"the external data {location[:100]!r} {why}")
