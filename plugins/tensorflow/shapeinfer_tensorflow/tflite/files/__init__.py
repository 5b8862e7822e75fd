"""The format .tflite: a flatbuffer of subgraphs."""

from __future__ import annotations

from shapeinfer import Registry
from shapeinfer.graph import Format, Graph, Source


def _is_tflite(source: Source) -> bool:
    return source.data.read(4, 4) == b"TFL3"


def _read(source: Source, registry: Registry) -> Graph:
    from shapeinfer_tensorflow.tflite.files.subgraphs import read_model  # the schema is slow to import

    return read_model(source, registry)


def _metadata(source: Source) -> dict[str, str | list[str]]:
    from shapeinfer_tensorflow.tflite.files.subgraphs import metadata_of

    return metadata_of(source)


FORMAT = Format(
    name="tflite",
    detect=_is_tflite,
    read=_read,
    metadata=_metadata,
    has_signatures=True,
    lazy_imports=(__name__,),
    suffix=".tflite",
)
