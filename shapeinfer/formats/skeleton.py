"""Changing a protobuf file while its weights stay where they are."""

from __future__ import annotations

import io
import os
import struct
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from shapeinfer.formats.format import Blob
from shapeinfer.formats.protobuf import Messages, field_header, protobuf_fields, replace_weights

_MARK_NUMBER = (1 << 29) - 1  # the last field number that protobuf allows
_RANGE = struct.Struct("<QQ")
_CHUNK = 1 << 22
_MAX_KEPT = 1 << 22


class Skeleton:
    """A protobuf file in which a short mark stands for the elements of each large tensor.

    A tensor is large from 256 KiB on, and from 1 KiB on once smaller ones have come to 4 MiB. So `content` doesn't
    grow with the weights, however they are divided.
    Parse `content`, change the message, and pass its bytes to `filled`. The marks are unknown fields, which the
    protobuf library keeps with their tensors. The arguments are those of `without_weights`.
    """

    def __init__(self, data: Blob, messages: Messages, root: str) -> None:
        self._data = data
        self._messages = messages
        self._root = root
        self._token = os.urandom(16)  # so that no file can hold a mark of its own
        self.content = replace_weights(data, messages, root, self._mark, max_kept=_MAX_KEPT)

    def filled(self, content: bytes, message: str | None = None) -> Blob:
        """A message, by default the root, with its tensors' elements. Those are read from the old file on demand."""
        return _Joined(self._data, self._pieces(Blob(content), content, message or self._root, 0, len(content)))

    def _mark(self, start: int, end: int) -> bytes:
        payload = self._token + _RANGE.pack(start, end)
        return field_header(_MARK_NUMBER, len(payload)) + payload

    def _pieces(self, blob: Blob, content: bytes, message: str, start: int, end: int) -> list[_Piece]:
        pieces = []
        copied_to = start
        fields = protobuf_fields(blob, start, end) if content.find(self._token, start, end) >= 0 else ()
        for field in fields:
            if content.find(self._token, field.payload, field.end) < 0:
                continue
            pieces.append(_Piece(blob, copied_to, field.start))
            copied_to = field.end
            if field.number == _MARK_NUMBER:
                pieces.append(_Piece(self._data, *_RANGE.unpack_from(content, field.end - _RANGE.size)))
                continue
            holds = self._messages[message][field.number]
            assert holds is not None
            inner = self._pieces(blob, content, holds, field.payload, field.end)
            header = field_header(field.number, sum(piece.size for piece in inner))
            pieces += [_Piece(Blob(header), 0, len(header)), *inner]
        return [*pieces, _Piece(blob, copied_to, end)]


class _Piece(NamedTuple):
    blob: Blob
    start: int
    end: int

    @property
    def size(self) -> int:
        return self.end - self.start


class _Joined(Blob):
    """Pieces of other blobs, one after the other."""

    def __init__(self, original: Blob, pieces: Sequence[_Piece]) -> None:
        super().__init__(b"")
        self._original = original
        self._pieces = pieces
        self._offsets = list(accumulate((piece.size for piece in pieces), initial=0))

    def __len__(self) -> int:
        return self._offsets[-1]

    def read(self, offset: int = 0, size: int | None = None) -> bytes:
        if size == 0:
            return self._original.read(0, 0)  # which notices that its file has changed
        end = len(self) if size is None else min(offset + size, len(self))
        joined = io.BytesIO()  # unlike a join of all chunks, it holds the bytes only once
        while offset < end:
            index = bisect_right(self._offsets, offset) - 1
            piece = self._pieces[index]
            count = min(end - offset, self._offsets[index + 1] - offset, _CHUNK)
            joined.write(piece.blob.read(piece.start + offset - self._offsets[index], count))
            offset += count
        return joined.getvalue()
