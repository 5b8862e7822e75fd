"""A model file format, and the file that it is asked to read."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from shapeinfer.analysis.result import ModelResult
from shapeinfer.errors import UnreadableModelError
from shapeinfer.formats.confinement import cached_file, confined_file
from shapeinfer.graph.graph import Graph

if TYPE_CHECKING:
    from shapeinfer.edits import Edit

# Two writes of a small file may come within one tick of the file system's clock, and then look like one.
# So such a file is read at once, and all that is ever read of it belongs together.
_MAX_READ_AT_ONCE = 1 << 16
_CHUNK = 1 << 22


class _Version(NamedTuple):
    """What changes when a file is written or replaced."""

    size: int
    inode: int
    modified: int
    changed: int


def _version_of(status: os.stat_result) -> _Version:
    return _Version(status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)


class Blob:
    """Bytes in memory or in a file, read only as far as they are asked for.

    A file must stay as it was when its Blob was made. Reading one that has changed is an error.
    """

    def __init__(self, data: bytes | Path) -> None:
        self._data = data
        self._version: _Version | None = None
        self._content: bytes | None = None
        if isinstance(data, bytes):
            return
        with suppress(OSError):  # `read` reports it
            self._version = _version_of(data.stat())
            if 0 < self._version.size <= _MAX_READ_AT_ONCE:
                self._content = data.read_bytes()

    @property
    def path(self) -> Path | None:
        """The file, where the bytes are in one."""
        return None if isinstance(self._data, bytes) else self._data

    def __len__(self) -> int:
        if isinstance(self._data, bytes):
            return len(self._data)
        return self._data.stat().st_size if self._version is None else self._version.size

    def __bool__(self) -> bool:
        return True

    def read(self, offset: int = 0, size: int | None = None) -> bytes:
        """Up to `size` bytes from `offset`; all the rest without a size."""
        end = None if size is None else offset + size
        if isinstance(self._data, bytes):
            return self._data[offset:end]
        try:
            with self._data.open("rb") as file:
                if self._content is None:
                    available = max(len(self) - offset, 0)
                    file.seek(offset if available else 0)
                    data = file.read(available if size is None else min(size, available))
                else:
                    data = self._content[offset:end]
                version = _version_of(os.fstat(file.fileno()))
        except OSError as error:
            raise UnreadableModelError(f"can't read {self._data}: {error.strerror}") from None
        if version != self._version:
            raise UnreadableModelError(f"{self._data} has changed since the model was loaded: load it again")
        return data


@dataclass(frozen=True)
class Source:
    """A model to read. `path` is None for an upload: then a reader must open no file at all.

    `signature` names the entry point to read, for a format that `has_signatures`. None is the file's default one.
    """

    data: Blob
    weights: Blob | None = None
    path: Path | None = None
    signature: str | None = None
    _external: dict[str, Blob | None] = field(default_factory=dict, init=False, repr=False, compare=False)

    def external_file(self, location: str) -> Blob | None:
        """A file that the model names, such as its external data. Ask while reading, so that later changes are noticed.

        None for an upload, and where the file is absent or outside the model's folder and its hub cache.
        """
        if self.path is None:
            return None
        if location not in self._external:
            model = self.data.path or self.path.absolute()
            path = confined_file(model.parent, location) or cached_file(model, location)
            self._external[location] = None if path is None else Blob(path)
        return self._external[location]


def require_unchanged(source: Source) -> None:
    """Raise an error if any of a model's files has changed since it was loaded."""
    for blob in (source.data, source.weights, *source._external.values()):  # noqa: SLF001
        if blob is not None:
            blob.read(0, 0)


def same_content(one: Source, other: Source) -> bool:
    """Whether two models' files hold the same bytes."""
    return _same_bytes(one.data, other.data) and _same_bytes(one.weights or Blob(b""), other.weights or Blob(b""))


def _same_bytes(first: Blob, second: Blob) -> bool:
    starts = range(0, len(first), _CHUNK)
    return len(first) == len(second) and all(first.read(at, _CHUNK) == second.read(at, _CHUNK) for at in starts)


def after_rewriting(source: Source) -> Source:
    """The source of a model that has just been saved over its own file."""
    assert source.data.path is not None
    return with_data(source, Blob(source.data.path))


def with_data(source: Source, data: Blob) -> Source:
    """A source with other bytes for the model, and the same files beside it."""
    renewed = replace(source, data=data, path=source.path and (source.data.path or source.path.absolute()))
    renewed._external.update(source._external)  # noqa: SLF001
    return renewed


@dataclass(frozen=True, kw_only=True)
class Format:
    """A file format.

    `detect` tells by content, quickly, whether `read` should be tried. `annotate` gives the file again with a
    result's shapes in it; its last argument is where that will be saved, or None for a download.
    `rewrite` gives the file with the edits of `reshape` made, for `read` and `annotate`; it is also given an inference
    of the file. It raises `CannotReshapeError` for an edit that the format can't hold.
    `serialize` lets `load` take a framework's object in memory: it gives the bytes that `read` takes, which may leave
    the weights out, or None for any other object. It must tell that without importing the framework.
    `metadata` gives what the file says of itself, such as its "opset" and "producer", and a list of its "signatures".
    `outputs_by_position` says that callers get the outputs as a tuple, so that their names mean nothing to them.
    `has_signatures` says that a file may have several entry points, of which `read` takes `Source.signature`.
    `in_folder` has the names that its file goes by where a model is a folder, so that `load` takes the folder too.
    `lazy_imports` names the modules, or whole packages, that its files need and that are imported only at first use.
    The service imports them before it takes work.
    """

    name: str
    detect: Callable[[Source], bool]
    read: Callable[[Source, Any], Graph]  # it is given the Registry, which can't be named here: that holds formats
    annotate: Callable[[Source, ModelResult, Path | None], bytes] | None = None
    rewrite: Callable[[Source, Sequence[Edit], ModelResult], Blob] | None = None
    serialize: Callable[[object], bytes | None] | None = None
    metadata: Callable[[Source], Mapping[str, str | list[str]]] | None = None
    outputs_by_position: bool = False
    has_signatures: bool = False
    in_folder: tuple[str, ...] = ()
    lazy_imports: tuple[str, ...] = ()
    suffix: str = ""
    plugin: str = "unregistered"
