"""Reading a flatbuffer that may be damaged. The schema's accessors check nothing themselves."""

from __future__ import annotations

import mmap
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import tflite

from shapeinfer import UnreadableModelError
from shapeinfer.graph import Blob

_OFFSET_BYTES = 4
# Tables may share their strings and vectors, so a small file can pose as a huge one. Converters share very little.
_MAX_READS_OF_EACH_BYTE = 8


def damaged(fault: str) -> UnreadableModelError:
    return UnreadableModelError(f"the TensorFlow Lite file is damaged or cut short: {fault}")


@contextmanager
def decoding() -> Iterator[None]:
    """Turn what the accessors raise for a wrong offset into our error."""
    try:
        yield
    except (struct.error, TypeError, ValueError, OverflowError):
        raise damaged("an offset points outside it") from None


def names_of(enum: type) -> dict[int, str]:
    """The members of one of the schema's enums, by their numbers."""
    return {number: name for name, number in vars(enum).items() if not name.startswith("_")}


def _mapped(blob: Blob) -> bytes | mmap.mmap:
    """A file's bytes, of which only the pages that are looked at get read."""
    if blob.path is None:
        return blob.read()
    try:
        with blob.path.open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except OSError as error:
        raise UnreadableModelError(f"can't read {blob.path}: {error.strerror}") from None


class Flatbuffer:
    """A file's root table, and its fields by the names of their accessors. The work is bounded by the file's size."""

    def __init__(self, blob: Blob) -> None:
        self._data = _mapped(blob)
        self._budget = _MAX_READS_OF_EACH_BYTE * len(self._data)
        self.model = tflite.Model.GetRootAs(self._data)

    def tables(self, parent: Any, field: str) -> list[Any]:
        count = getattr(parent, f"{field}Length")()
        self.spend(_OFFSET_BYTES * count)
        return list(map(getattr(parent, field), range(count)))

    def numbers(self, parent: Any, field: str) -> list[int]:
        vector = getattr(parent, f"{field}AsNumpy")()
        if isinstance(vector, int):  # the accessor gives 0 for an absent vector
            return []
        self.spend(vector.nbytes)
        return list(vector.tolist())

    def text(self, parent: Any, field: str) -> str:
        data: bytes = getattr(parent, field)() or b""
        self.spend(len(data))
        return data.decode(errors="replace")

    def region(self, parent: Any, field: str, offset: int, size: int) -> memoryview:
        """A vector of bytes, not yet read. In a file of over 2 GB, they are after the flatbuffer, at an `offset`."""
        if offset > 1:  # 1 is the converter's placeholder
            if offset + size > len(self._data):
                raise damaged(f"it has {len(self._data)} bytes, but holds data up to byte {offset + size}")
            return memoryview(self._data)[offset : offset + size]
        vector = getattr(parent, f"{field}AsNumpy")()
        return memoryview(b"" if isinstance(vector, int) else vector)

    def copy(self, region: memoryview) -> bytes:
        self.spend(len(region))
        return bytes(region)

    def spend(self, count: int) -> None:
        self._budget -= count
        if self._budget < 0:
            raise damaged("its tables list more than the file can hold")
