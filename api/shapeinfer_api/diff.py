"""The job that compares two uploads."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import shapeinfer
from shapeinfer import Model
from shapeinfer.graph import Blob
from shapeinfer_api.jobs import Engine
from shapeinfer_api.wire import decode, encode

FILE_FIELDS = ("old", "new", "old_weights", "new_weights")


@dataclass(frozen=True)
class DiffRequest:
    """`files` has the temporary files, by field."""

    files: dict[str, Path]
    inputs: bytes
    sizes: bytes
    signature: str | None


def diff_models(engine: Engine, request: DiffRequest) -> bytes:
    inputs = decode(request.inputs, "the field 'inputs'") if request.inputs else None
    sizes = decode(request.sizes, "the field 'sizes'") if request.sizes else None
    old, new = _side(engine, request, "old"), _side(engine, request, "new")
    return encode(shapeinfer.diff(old, new, inputs, sizes=sizes, registry=engine.registry).to_json())


def _side(engine: Engine, request: DiffRequest, field: str) -> Blob | Model:
    # A Blob has no path, so no reader can open a file that the upload names.
    file, weights = Blob(request.files[field]), request.files.get(f"{field}_weights")
    given = Blob(weights) if weights and weights.stat().st_size else None  # a form sends its empty fields too
    if given is None and request.signature is None:
        return file  # it may be a saved answer
    return shapeinfer.load(file, given, signature=request.signature, registry=engine.registry)
