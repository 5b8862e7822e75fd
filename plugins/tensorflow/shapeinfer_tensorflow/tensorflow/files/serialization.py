"""From a file's bytes to its protobuf message, with the schemas that TensorBoard has of TensorFlow's."""

from __future__ import annotations

import json
from functools import cache
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format
from google.protobuf.message import DecodeError
from tensorboard.compat.proto import graph_pb2, meta_graph_pb2

from shapeinfer import UnreadableModelError
from shapeinfer.formats import without_weights
from shapeinfer.graph import Source
from shapeinfer_tensorflow.tensorflow.files.detection import is_binary

# The fields that lead to the elements of constants.
_WAY_TO_WEIGHTS: dict[str, dict[int, str | None]] = {
    "SavedModel": {2: "MetaGraphDef"},
    "MetaGraphDef": {2: "GraphDef"},
    "GraphDef": {1: "NodeDef", 2: "FunctionDefLibrary"},
    "FunctionDefLibrary": {1: "FunctionDef"},
    "FunctionDef": {3: "NodeDef"},
    "NodeDef": {5: "AttrEntry"},
    "AttrEntry": {2: "AttrValue"},
    "AttrValue": {8: "TensorProto"},
    "TensorProto": dict.fromkeys((4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 16, 17, 18)),
}
_LONGEST_COMPLAINT = 200


def parse_graph_def(source: Source) -> Any:
    return _parse(source, graph_pb2.GraphDef(), "GraphDef")


def parse_saved_model(source: Source) -> Any:
    return _parse(source, _saved_model_class()(), "SavedModel")


@cache
def _saved_model_class() -> Any:
    """TensorBoard has no need of the outermost message, which is a version and a list of meta graphs."""
    field = descriptor_pb2.FieldDescriptorProto
    meta_graph = meta_graph_pb2.MetaGraphDef.DESCRIPTOR
    file = descriptor_pb2.FileDescriptorProto(name="shapeinfer/saved_model.proto", package="shapeinfer")
    file.dependency.append(meta_graph.file.name)
    fields = file.message_type.add(name="SavedModel").field
    fields.add(name="saved_model_schema_version", number=1, type=field.TYPE_INT64, label=field.LABEL_OPTIONAL)
    fields.add(name="meta_graphs", number=2, type_name=f".{meta_graph.full_name}", label=field.LABEL_REPEATED)
    added = descriptor_pool.Default().AddSerializedFile(file.SerializeToString())
    return message_factory.GetMessageClass(added.message_types_by_name["SavedModel"])


def _parse(source: Source, message: Any, name: str) -> Any:
    try:
        if is_binary(source):
            message.ParseFromString(without_weights(source.data, _WAY_TO_WEIGHTS, name))
        else:
            data = source.data.read()
            # A GraphDef may be edited by hand, so an unknown field there is more likely a slip than a later version's.
            is_lenient = name == "SavedModel"
            text_format.Parse(data.decode(json.detect_encoding(data)), message, allow_unknown_field=is_lenient)
    except DecodeError:
        raise UnreadableModelError(f"the {name} can't be decoded: the file is cut short or damaged") from None
    except UnicodeDecodeError as error:
        raise UnreadableModelError(f"the file is no valid text at byte {error.start}: save it as UTF-8") from None
    except (text_format.ParseError, ValueError) as error:
        complaint = str(error)[:_LONGEST_COMPLAINT]
        raise UnreadableModelError(f"the text is no valid {name}: at {complaint}") from None
    return message
