"""Stepping through protobuf's wire format, which the protobuf library can only read whole and up to 2 GB."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from shapeinfer.graph import Blob

VARINT, DELIMITED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}
_WINDOW = 1 << 14
_LONGEST_HEADER = 20

# A message that is shorter than this is left as it is.
_LARGE = 1 << 18
_MAX_DEPTH = 100  # protobuf's own
# In each message that can hold weights, the fields that lead to them.
_PATHS = {
    "model": {7: "graph", 25: "function"},
    "function": {7: "node"},
    "graph": {1: "node", 5: "tensor", 15: "sparse"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 22: "sparse"},
    "sparse": {1: "tensor", 2: "tensor"},
    "tensor": {},
}
_TENSOR_DATA = frozenset((4, 5, 6, 7, 9, 10, 11))


class WireError(ValueError):
    """The bytes are no protobuf message."""


class Field(NamedTuple):
    number: int
    kind: int
    start: int
    payload: int
    end: int


def fields(data: Blob, start: int, end: int) -> Iterator[Field]:
    """The fields of the message between two offsets. In a damaged one, the last may end past `end`."""
    window, base = b"", start
    while start < end:
        if start + _LONGEST_HEADER > base + len(window):
            window, base = data.read(start, _WINDOW), start
        tag, payload = _varint(window, start - base)
        kind = tag & 7
        if kind == VARINT:
            stop = _varint(window, payload)[1]
        elif kind == DELIMITED:
            size, payload = _varint(window, payload)
            stop = payload + size
        elif kind in _FIXED_SIZES:
            stop = payload + _FIXED_SIZES[kind]
        else:
            raise WireError
        if tag < 8:
            raise WireError
        yield Field(tag >> 3, kind, start, base + payload, base + stop)
        start = base + stop


def _varint(window: bytes, at: int) -> tuple[int, int]:
    number = 0
    for count, byte in enumerate(window[at : at + 10]):
        number |= (byte & 127) << 7 * count
        if byte < 128:
            return number, at + count + 1
    raise WireError


def _encoded(number: int) -> bytes:
    groups = [number >> shift & 127 for shift in range(0, number.bit_length() or 1, 7)]
    return bytes([*(group | 128 for group in groups[:-1]), groups[-1]])


def without_weights(data: Blob) -> bytes:
    """A binary model whose large tensors have lost their elements. Those are never read from the file."""
    return _slimmed(data, "model", 0, len(data), 0)


def _slimmed(data: Blob, message: str, start: int, end: int, depth: int) -> bytes:
    if depth > _MAX_DEPTH:
        raise WireError
    parts, kept_from = [], start
    for field in fields(data, start, end):
        if field.end > end:
            raise WireError
        inner = _PATHS[message].get(field.number) if field.end - field.payload >= _LARGE else None
        if inner or (message == "tensor" and field.number in _TENSOR_DATA):
            if kept_from < field.start:
                parts.append(data.read(kept_from, field.start - kept_from))
            kept_from = field.end
        if inner:
            content = _slimmed(data, inner, field.payload, field.end, depth + 1)
            parts += [_encoded(field.number << 3 | DELIMITED), _encoded(len(content)), content]
    return b"".join([*parts, data.read(kept_from, end - kept_from)])
