"""Stepping through protobuf's wire format. The protobuf library reads only whole messages, and only up to 2 GB."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from math import inf
from typing import TypeAlias

from shapeinfer.errors import UnreadableModelError
from shapeinfer.formats.format import Blob

# The wire types.
_VARINT = 0
_DELIMITED = 2
_FIXED_SIZES = {1: 8, 5: 4}

_LONGEST_VARINT = 10
_LONGEST_HEADER = 2 * _LONGEST_VARINT  # a tag, and then a number or a length
_WINDOW = 1 << 14  # bytes read at a time
_MAX_DEPTH = 100  # as in the protobuf library
_LARGE = 1 << 18
_TINY = 1 << 10  # a message this short takes less memory than our notes on it would

Messages: TypeAlias = Mapping[str, Mapping[int, str | None]]


@dataclass(slots=True)
class ProtobufField:
    """A field's number, its wire type (0 for a varint, 2 for bytes or a message), and where it lies in the file."""

    number: int
    wire_type: int
    start: int  # of its tag
    payload: int  # where its content starts
    end: int


def protobuf_fields(data: Blob, start: int = 0, end: int | None = None) -> Iterator[ProtobufField]:
    """The fields of the message between two offsets, by default the whole file. Their contents are not read.

    In a file that is cut short, the last field ends past `end`. Bytes that are no field are `unreadable_model`.
    """
    return _fields(data.read, start, len(data) if end is None else end, _WINDOW)


def _fields(read: Callable[[int, int], bytes], start: int, end: int, step: int) -> Iterator[ProtobufField]:
    window = b""
    window_start = start
    while start < end:
        if start + _LONGEST_HEADER > window_start + len(window):
            window = read(start, step)
            window_start = start
        tag, payload = _read_varint(window, start - window_start)
        number, wire_type = divmod(tag, 8)
        if number == 0:
            raise _damaged()
        if wire_type == _VARINT:
            _, stop = _read_varint(window, payload)
        elif wire_type == _DELIMITED:
            size, payload = _read_varint(window, payload)
            stop = payload + size
        elif wire_type in _FIXED_SIZES:
            stop = payload + _FIXED_SIZES[wire_type]
        else:
            raise _damaged()
        yield ProtobufField(number, wire_type, start, window_start + payload, window_start + stop)
        start = window_start + stop


class _Buffered:
    """Reads that are short and close together, with one access to the file."""

    def __init__(self, data: Blob) -> None:
        self._data = data
        self._start = 0
        self._window = b""

    def read(self, offset: int, size: int) -> bytes:
        if size > _WINDOW:
            return self._data.read(offset, size)
        if not self._start <= offset <= self._start + len(self._window) - size:
            self._start, self._window = offset, self._data.read(offset, _WINDOW)
        return self._window[offset - self._start : offset - self._start + size]


def without_weights(
    data: Blob, messages: Mapping[str, Mapping[int, str | None]], root: str, *, min_size: int = _LARGE
) -> bytes:
    """A protobuf file without the elements of its large tensors, which are never read. Parse the result as usual.

    `messages` has the message types that lead to weights, under any names, and `root` names the file's own.
    Each maps a field's number to the type that it holds, or to None where it holds a tensor's elements:

        {"graph": {1: "node"}, "node": {5: "tensor", 6: "graph"}, "tensor": {4: None, 9: None}}

    A message shorter than `min_size` bytes stays whole. A longer tensor comes back like one that never had elements:
    where a format takes that for zeros, the reader must give no value to a tensor that large.
    """
    return replace_weights(data, messages, root, lambda start, end: b"", min_size=min_size)


def replace_weights(
    data: Blob,
    messages: Messages,
    root: str,
    replacement: Callable[[int, int], bytes],
    *,
    min_size: int = _LARGE,
    max_kept: float = inf,
) -> bytes:
    """`without_weights`, with the fields that `replacement` gives for each stretch of the file that is left out.

    Once the shorter messages that stay whole come to `max_kept` bytes, only tiny ones still do.
    """
    read = _Buffered(data).read
    kept = 0

    def stays_whole(field: ProtobufField) -> bool:
        nonlocal kept
        size = field.end - field.payload
        if field.wire_type != _DELIMITED or size < min(_TINY, min_size):
            return True
        if size >= min_size or kept + size > max_kept:
            return False
        kept += size
        return True

    def stripped(message: str, start: int, end: int, depth: int) -> bytes:
        if depth > _MAX_DEPTH:
            raise _damaged()
        holds = messages[message]
        parts = []
        copied_to = start
        left_out_from = None  # strings have a field each, so a stretch may be of many fields
        for field in _fields(read, start, end, _TINY):
            if field.end > end:
                raise _damaged()
            if field.number not in holds:
                continue
            inner = holds[field.number]
            if inner is not None and stays_whole(field):
                continue
            if left_out_from is not None and (inner is not None or copied_to < field.start):
                parts.append(replacement(left_out_from, copied_to))
                left_out_from = None
            if copied_to < field.start:
                parts.append(read(copied_to, field.start - copied_to))
            copied_to = field.end
            if inner is not None:
                content = stripped(inner, field.payload, field.end, depth + 1)
                parts += [field_header(field.number, len(content)), content]
            elif left_out_from is None:
                left_out_from = field.start
        if left_out_from is not None:
            parts.append(replacement(left_out_from, copied_to))
        if copied_to < end:
            parts.append(read(copied_to, end - copied_to))
        return b"".join(parts)

    return stripped(root, 0, len(data), 0)


def field_header(number: int, size: int) -> bytes:
    """What comes before a field's `size` bytes."""
    return _varint(number * 8 + _DELIMITED) + _varint(size)


def _read_varint(window: bytes, position: int) -> tuple[int, int]:
    """The number, and the position after it. Each byte has seven of its bits, and a top bit where more follow."""
    if position < len(window) and window[position] < 0x80:
        return window[position], position + 1
    number = 0
    for index, byte in enumerate(window[position : position + _LONGEST_VARINT]):
        number |= (byte & 0x7F) << (7 * index)
        if byte < 0x80:
            return number, position + index + 1
    raise _damaged()


def _varint(number: int) -> bytes:
    encoded = bytearray()
    while number >= 0x80:
        encoded.append((number & 0x7F) | 0x80)
        number >>= 7
    encoded.append(number)
    return bytes(encoded)


def _damaged() -> UnreadableModelError:
    return UnreadableModelError("the model can't be decoded: the file is cut short, damaged or nested too deeply")
