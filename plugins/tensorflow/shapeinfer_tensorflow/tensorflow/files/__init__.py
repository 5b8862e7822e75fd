"""The formats GraphDef and SavedModel. Their readers, and the schemas, are imported when the first file is read."""

from __future__ import annotations

from shapeinfer import Registry
from shapeinfer.graph import Format, Graph, Source
from shapeinfer_tensorflow.tensorflow.files.detection import is_graph_def, is_saved_model


def _read_graph_def(source: Source, registry: Registry) -> Graph:
    from shapeinfer_tensorflow.tensorflow.files.graph_def import read

    return read(source, registry)


def _read_saved_model(source: Source, registry: Registry) -> Graph:
    from shapeinfer_tensorflow.tensorflow.files.saved_model import read

    return read(source, registry)


def _graph_def_metadata(source: Source) -> dict[str, str]:
    from shapeinfer_tensorflow.tensorflow.files.graph_def import metadata_of

    return metadata_of(source)


def _saved_model_metadata(source: Source) -> dict[str, str | list[str]]:
    from shapeinfer_tensorflow.tensorflow.files.saved_model import metadata_of

    return metadata_of(source)


GRAPH_DEF = Format(
    name="graphdef",
    detect=is_graph_def,
    read=_read_graph_def,
    metadata=_graph_def_metadata,
    lazy_imports=(__name__,),
    suffix=".pb",
)
SAVED_MODEL = Format(
    name="savedmodel",
    detect=is_saved_model,
    read=_read_saved_model,
    metadata=_saved_model_metadata,
    has_signatures=True,
    in_folder=("saved_model.pb", "saved_model.pbtxt"),
    lazy_imports=(__name__,),
    suffix=".pb",
)
