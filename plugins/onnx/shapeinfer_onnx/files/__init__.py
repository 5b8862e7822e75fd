"""ONNX model files. Only this module and `detection` load at start-up: the others import protobuf or onnx."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from shapeinfer import ModelResult, Registry
from shapeinfer.graph import Blob, Format, Graph, Source
from shapeinfer_onnx.files.detection import encoding_of

if TYPE_CHECKING:
    from shapeinfer.edits import Edit


def _detect(source: Source) -> bool:
    return encoding_of(source.data) is not None


def _read(source: Source, registry: Registry) -> Graph:
    from shapeinfer_onnx.files.reader import read

    return read(source, registry)


def _serialize(model: object) -> bytes | None:
    onnx = sys.modules.get("onnx")  # whoever holds a ModelProto has imported it
    if onnx is None or not isinstance(model, onnx.ModelProto):
        return None
    from shapeinfer_onnx.files.live import serialized

    return serialized(model)


def _annotate(source: Source, result: ModelResult, destination: Path | None) -> bytes:
    from shapeinfer_onnx.files.annotator import annotate

    return annotate(source, result, destination)


def _rewrite(source: Source, edits: Sequence[Edit], result: ModelResult) -> Blob:
    from shapeinfer_onnx.files.rewriter import rewrite

    return rewrite(source, edits, result)


def _metadata(source: Source) -> dict[str, str]:
    from shapeinfer_onnx.files.metadata import metadata_of

    return metadata_of(source)


FORMAT = Format(
    name="onnx",
    detect=_detect,
    read=_read,
    annotate=_annotate,
    rewrite=_rewrite,
    serialize=_serialize,
    metadata=_metadata,
    lazy_imports=("shapeinfer_onnx", "onnx.reference"),
    suffix=".onnx",
)
