"""OpenVINO operations and IR 10 and 11 files for shapeinfer."""

from pathlib import Path

from shapeinfer import Dialect, ModelResult, Registry, hookimpl
from shapeinfer.formats.ir import metadata_of, version_of
from shapeinfer.graph import Format, Graph, Source
from shapeinfer_openvino.dialect import openvino

__all__: list[str] = []


def _detect(source: Source) -> bool:
    """Later versions are claimed too, to be refused with the reason."""
    return (version_of(source) or 0) >= 10


# The reader and the writer are imported when a file needs them, which keeps them out of start-up.
def _read(source: Source, registry: Registry) -> Graph:
    from shapeinfer_openvino.files.reader import read

    return read(source, registry)


def _annotate(source: Source, result: ModelResult, destination: Path | None) -> bytes:
    from shapeinfer_openvino.files.annotator import annotate

    return annotate(source, result, destination)


@hookimpl
def shapeinfer_rules() -> list[Dialect]:
    return [openvino]


@hookimpl
def shapeinfer_formats() -> list[Format]:
    return [
        Format(
            name="openvino",
            detect=_detect,
            read=_read,
            annotate=_annotate,
            metadata=metadata_of,
            lazy_imports=(__name__,),
            suffix=".xml",
        )
    ]
