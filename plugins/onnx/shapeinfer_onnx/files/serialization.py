"""From a file's bytes to onnx's ModelProto, and back."""

from __future__ import annotations

from typing import Any

from google.protobuf.message import DecodeError

from shapeinfer import TooLargeError, UnreadableModelError
from shapeinfer.formats import Skeleton
from shapeinfer.graph import Blob
from shapeinfer_onnx.files.detection import Encoding, encoding_of
from shapeinfer_onnx.files.protos import protos

PROTOBUF_LIMIT = (1 << 31) - 1
_MAX_READ_WHOLE = 1 << 23  # up to this many bytes, reading the weights costs less than stepping over them

# The fields of onnx.proto that lead to tensors, by number, and those of a tensor that hold its elements.
_MESSAGES: dict[str, dict[int, str | None]] = {
    "model": {7: "graph", 20: "training", 25: "function"},
    "training": {1: "graph", 2: "graph"},
    "function": {7: "node", 11: "attribute"},
    "graph": {1: "node", 5: "tensor", 15: "sparse"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 10: "tensor", 11: "graph", 22: "sparse", 23: "sparse"},
    "sparse": {1: "tensor", 2: "tensor"},
    "tensor": dict.fromkeys((4, 5, 6, 7, 9, 10, 11), None),
}


def parse(data: Blob) -> protos.ModelProto:
    """The whole model, in any encoding."""
    encoding = encoding_of(data) or "binary"
    try:
        if encoding == "binary":
            model = protos.ModelProto.FromString(data.read())
        else:
            from shapeinfer_onnx.files.text_encodings import from_text  # it imports onnx, which is slow

            model = from_text(data.read(), encoding)
    except DecodeError:
        message = "the ONNX model can't be decoded: the file is cut short, damaged or nested too deeply"
        raise UnreadableModelError(message) from None
    if not model.HasField("graph"):
        raise UnreadableModelError("the ONNX model has no graph", expected="a graph")
    return model


def parse_without_weights(data: Blob) -> tuple[protos.ModelProto, Skeleton | None]:
    """The model, and where any of its tensors may lack their elements, the way to those."""
    if len(data) <= _MAX_READ_WHOLE or (encoding_of(data) or "binary") != "binary":
        return parse(data), None
    skeleton = Skeleton(data, _MESSAGES, "model")
    return parse(Blob(skeleton.content)), skeleton


def whole_tensor(content: bytes, skeleton: Skeleton | None) -> protos.TensorProto:
    """A serialized tensor, parsed with the elements that a skeleton left in the file."""
    try:
        return protos.TensorProto.FromString(skeleton.filled(content, "tensor").read() if skeleton else content)
    except DecodeError:
        raise UnreadableModelError("a tensor of the ONNX model can't be decoded: the file is damaged") from None


class Editable:
    """A model to change and write again. Its large tensors' elements stay in the file, so they are held only once."""

    def __init__(self, data: Blob) -> None:
        require_within_limit(data)
        if (encoding_of(data) or "binary") != "binary":
            data = Blob(serialize(parse(data), "binary"))
        self.skeleton = Skeleton(data, _MESSAGES, "model")
        self.model = protos.ModelProto.FromString(self.skeleton.content)

    def with_elements(self, tensor: protos.TensorProto) -> protos.TensorProto:
        """A whole copy of one of the model's tensors."""
        return whole_tensor(tensor.SerializeToString(), self.skeleton)

    def serialized(self) -> Blob:
        """The model as it is now, with its weights, in the binary encoding."""
        data = self.skeleton.filled(serialize(self.model, "binary"))
        require_within_limit(data)
        return data


def require_within_limit(data: Blob) -> None:
    if len(data) > PROTOBUF_LIMIT:
        message = "one ONNX file can hold 2 GB at most: move the model's weights to external data first"
        raise TooLargeError(message, expected=f"at most {PROTOBUF_LIMIT}", found=len(data))


def serialize(model: protos.ModelProto, encoding: Encoding) -> bytes:
    if encoding == "binary":
        return bytes(model.SerializeToString())
    from shapeinfer_onnx.files.text_encodings import to_text

    return to_text(model, encoding)


def name_of(name: Any) -> str:
    """Protobuf gives bytes for a string that is no UTF-8, as tools on Windows write them."""
    return name if type(name) is str else str(name.decode("utf-8", "backslashreplace"))
