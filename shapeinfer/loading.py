"""Reading a model: finding its format by content, and its weights beside it."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from shapeinfer.errors import InvalidRequestError, PluginError, UnreadableModelError, quote
from shapeinfer.formats.format import Blob, Format, Source
from shapeinfer.formats.guards import guarded, returned
from shapeinfer.graph.graph import Graph
from shapeinfer.holder import default_registry
from shapeinfer.model import Model
from shapeinfer.registry.foreign_files import unknown_format
from shapeinfer.registry.registry import Registry

File: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | Blob


def load(
    model: File | Mapping[str, Any] | object,
    weights: File | None = None,
    *,
    signature: str | None = None,
    registry: Registry | None = None,
) -> Model:
    """Read a model from a path, from bytes, from a JSON graph as a dict, or from an object that a format takes.

    `weights` is an IR's .bin; beside a path it is found by itself. Only a path lets a reader open files nearby.
    A path may be a model's folder, such as a SavedModel. `signature` chooses among a file's entry points.
    """
    registry = registry or default_registry()
    if isinstance(model, Mapping):
        try:
            model = json.dumps(model, default=_as_json).encode()
        except (TypeError, ValueError, RecursionError) as error:
            raise UnreadableModelError(f"the graph is no JSON: {error}") from None
    if not isinstance(model, str | os.PathLike | bytes | bytearray | memoryview | Blob):
        return _load_object(model, signature, registry)
    path = Path(model).expanduser() if isinstance(model, str | os.PathLike) else None
    if path is not None and os.path.isdir(path):
        model = path = _file_in(path, registry)
    data = blob_of(model)
    if weights is None and path is not None:
        weights = _weights_beside(path)
    source = Source(data, None if weights is None else blob_of(weights), path, signature)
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
            return _read(format, source, registry)
    raise failure or unknown_format(source, registry)


def _file_in(folder: Path, registry: Registry) -> Path:
    names = [name for format in registry.formats for name in format.in_folder]
    for name in names:
        if os.path.isfile(folder / name):
            return folder / name
    lacks = f" without {' or '.join(names)}" if names else ""
    raise UnreadableModelError(f"can't read {quote(str(folder))}: it is a directory{lacks}; give the model's file")


def _load_object(model: object, signature: str | None, registry: Registry) -> Model:
    failure: Exception | None = None
    for format in registry.formats:
        try:
            data = _serialized(format, model)
        except PluginError as error:
            failure = failure or error
            continue
        if data is not None:
            return _read(format, Source(Blob(data), signature=signature), registry)
    message = f"expected a path or bytes, or a model that an installed plugin takes, found {quote(model)}"
    raise failure or InvalidRequestError(message, expected="a path or bytes")


def _serialized(format: Format, model: object) -> bytes | None:
    if format.serialize is None:
        return None
    with guarded(format, "serializer"):
        data = format.serialize(model)
        return None if data is None else returned(bytes, data)


def _read(format: Format, source: Source, registry: Registry) -> Model:
    if source.signature is not None and not format.has_signatures:
        message = f"the {format.name} format has no signatures to choose from"
        raise InvalidRequestError(message, found=source.signature, field="signature")
    with guarded(format, "reader"):
        return Model(returned(Graph, format.read(source, registry)), format, source, registry=registry)


def _as_json(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"found {quote(value)}")


def blob_of(file: File) -> Blob:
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
    """`model.bin` or `model.xml.bin`, for `model.xml`. A download, `model.annotated.xml`, takes its original's."""
    for stem in dict.fromkeys((path.stem, path.name, path.stem.removesuffix(".annotated"))):
        for suffix in (".bin", ".BIN", ".Bin"):
            beside = path.parent / (stem + suffix)
            if beside != path and os.path.isfile(beside):
                return beside
    return None
