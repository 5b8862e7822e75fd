"""A model file format, and the file that it is asked to read."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shapeinfer.analysis.result import ModelResult
from shapeinfer.errors import UnreadableModelError
from shapeinfer.graph.graph import Graph


class Blob:
    """Bytes in memory or in a file, read only as far as they are asked for."""

    def __init__(self, data: bytes | Path) -> None:
        self._data = data

    @property
    def path(self) -> Path | None:
        """The file, where the bytes are in one."""
        return None if isinstance(self._data, bytes) else self._data

    def __len__(self) -> int:
        return len(self._data) if isinstance(self._data, bytes) else self._data.stat().st_size

    def __bool__(self) -> bool:
        return True

    def read(self, offset: int = 0, size: int | None = None) -> bytes:
        """Up to `size` bytes from `offset`; all the rest without a size."""
        if isinstance(self._data, bytes):
            return self._data[offset : None if size is None else offset + size]
        try:
            with self._data.open("rb") as file:
                available = max(len(self) - offset, 0)
                file.seek(offset if available else 0)
                return file.read(available if size is None else min(size, available))
        except OSError as error:
            raise UnreadableModelError(f"can't read {self._data}: {error.strerror}") from None


@dataclass(frozen=True)
class Source:
    """A model to read. `path` is None for an upload: then a reader must open no file at all."""

    data: Blob
    weights: Blob | None = None
    path: Path | None = None


@dataclass(frozen=True, kw_only=True)
class Format:
    """A file format.

    `detect` tells by content, quickly, whether `read` should be tried. `annotate` gives the file again with a
    result's shapes in it; its last argument is where that will be saved, or None for a download.
    `serialize` lets `load` take a framework's object in memory: it gives the bytes that `read` takes, which may leave
    the weights out, or None for any other object. It must tell that without importing the framework.
    """

    name: str
    detect: Callable[[Source], bool]
    read: Callable[[Source, Any], Graph]  # it is given the Registry, which can't be named here: that holds formats
    annotate: Callable[[Source, ModelResult, Path | None], bytes] | None = None
    serialize: Callable[[object], bytes | None] | None = None
    suffix: str = ""
    plugin: str = "unregistered"
