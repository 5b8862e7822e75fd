"""Reading a model: finding its format by content, and its weights beside it."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from shapeinfer.errors import InvalidRequestError, PluginError, UnreadableModelError, quote
from shapeinfer.formats.format import Blob, Source
from shapeinfer.formats.guards import guarded, returned
from shapeinfer.graph.graph import Graph
from shapeinfer.holder import default_registry
from shapeinfer.model import Model
from shapeinfer.registry.foreign_files import unknown_format
from shapeinfer.registry.registry import Registry

File: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | Blob


def load(model: File | Mapping[str, Any], weights: File | None = None, *, registry: Registry | None = None) -> Model:
    """Read a model from a path, from bytes, or from a JSON graph as a dict.

    `weights` is an IR's .bin; beside a path it is found by itself. Only a path lets a reader open files nearby.
    """
    registry = registry or default_registry()
    if isinstance(model, Mapping):
        try:
            model = json.dumps(model, default=_as_json).encode()
        except (TypeError, ValueError, RecursionError) as error:
            raise UnreadableModelError(f"the graph is no JSON: {error}") from None
    path = Path(model).expanduser() if isinstance(model, str | os.PathLike) else None
    data = _blob(model)
    if weights is None and path is not None:
        weights = _weights_beside(path)
    source = Source(data, None if weights is None else _blob(weights), path)
    if not len(data):
        raise UnreadableModelError("the model file is empty")
    failure = None
    for format in registry.formats:
        try:
            with guarded(format, "detector"):
                detected = format.detect(source)
        except PluginError as error:
            failure = failure or error  # one broken plugin must not hide the other formats
            continue
        if detected:
            with guarded(format, "reader"):
                return Model(returned(Graph, format.read(source, registry)), format, source)
    raise failure or unknown_format(source, registry)


def _as_json(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"found {quote(value)}")


def _blob(file: File) -> Blob:
    if isinstance(file, Blob):
        return file
    if isinstance(file, bytes | bytearray | memoryview):
        return Blob(bytes(file))
    if not isinstance(file, str | os.PathLike):
        raise InvalidRequestError(f"expected a path or bytes, found {quote(file)}", expected="a path or bytes")
    path = Path(file).expanduser()
    try:
        with path.open("rb") as opened:
            # A pipe can be read only once.
            return Blob(path.absolute() if path.is_file() else opened.read())
    except (OSError, ValueError) as error:
        raise UnreadableModelError(f"can't read {quote(str(path))}: {getattr(error, 'strerror', error)}") from None


def _weights_beside(path: Path) -> Path | None:
    """`model.bin` or `model.xml.bin`, for `model.xml`."""
    for stem in (path.stem, path.name):
        for suffix in (".bin", ".BIN", ".Bin"):
            beside = path.parent / (stem + suffix)
            if beside != path and os.path.isfile(beside):
                return beside
    return None
