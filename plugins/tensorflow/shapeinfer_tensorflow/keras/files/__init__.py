"""Keras models: a .keras file, the text of `to_json()`, or a model in memory."""

from __future__ import annotations

from shapeinfer import Registry
from shapeinfer.graph import Format, Graph, Source
from shapeinfer_tensorflow.keras.files.document import is_keras, metadata_of, model_config
from shapeinfer_tensorflow.keras.files.live import serialize


def _read(source: Source, registry: Registry) -> Graph:
    from shapeinfer_tensorflow.keras.files.network import read_model  # which keeps it out of start-up

    return read_model(model_config(source), registry)


FORMAT = Format(
    name="keras",
    detect=is_keras,
    read=_read,
    serialize=serialize,
    metadata=metadata_of,
    lazy_imports=(__name__,),
    suffix=".keras",
)
