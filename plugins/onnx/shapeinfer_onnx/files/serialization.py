"""From a file's bytes to onnx's ModelProto, and back."""

from __future__ import annotations

import json
import re
from typing import Any

import onnx
from google.protobuf.message import DecodeError

from shapeinfer import TooLargeError, UnreadableModelError
from shapeinfer.formats import Skeleton
from shapeinfer.graph import Blob
from shapeinfer_onnx.files.detection import Encoding, encoding_of

PROTOBUF_LIMIT = (1 << 31) - 1
# What onnx raises for a model that its C++ can't make sense of, or that is too deeply nested to come back from there.
ONNX_ERRORS = (
    onnx.shape_inference.InferenceError, onnx.checker.ValidationError, DecodeError,
    ValueError, RuntimeError, IndexError, OverflowError, MemoryError,
)  # fmt: skip
_MAX_READ_WHOLE = 1 << 23  # up to this many bytes, reading the weights costs less than stepping over them
_MAX_BRACKETS = 200  # onnx's text parser recurses on the C stack
_STRING_COMMENT_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"?|#[^\n]*|[][(){}]', re.DOTALL)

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


def parse(data: Blob) -> onnx.ModelProto:
    """The whole model, in any encoding."""
    encoding = encoding_of(data) or "binary"
    try:
        model = onnx.ModelProto.FromString(data.read()) if encoding == "binary" else _from_text(data.read(), encoding)
    except DecodeError:
        message = "the ONNX model can't be decoded: the file is cut short, damaged or nested too deeply"
        raise UnreadableModelError(message) from None
    if not model.HasField("graph"):
        raise UnreadableModelError("the ONNX model has no graph", expected="a graph")
    return model


def parse_without_weights(data: Blob) -> tuple[onnx.ModelProto, Skeleton | None]:
    """The model, and where any of its tensors may lack their elements, the way to those."""
    if len(data) <= _MAX_READ_WHOLE or (encoding_of(data) or "binary") != "binary":
        return parse(data), None
    skeleton = Skeleton(data, _MESSAGES, "model")
    return parse(Blob(skeleton.content)), skeleton


def whole_tensor(content: bytes, skeleton: Skeleton | None) -> onnx.TensorProto:
    """A serialized tensor, parsed with the elements that a skeleton left in the file."""
    try:
        return onnx.TensorProto.FromString(skeleton.filled(content, "tensor").read() if skeleton else content)
    except DecodeError:
        raise UnreadableModelError("a tensor of the ONNX model can't be decoded: the file is damaged") from None


class Editable:
    """A model to change and write again. Its large tensors' elements stay in the file, so they are held only once."""

    def __init__(self, data: Blob) -> None:
        require_within_limit(data)
        if (encoding_of(data) or "binary") != "binary":
            data = Blob(serialize(parse(data), "binary"))
        self.skeleton = Skeleton(data, _MESSAGES, "model")
        self.model = onnx.ModelProto.FromString(self.skeleton.content)

    def with_elements(self, tensor: onnx.TensorProto) -> onnx.TensorProto:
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


def _from_text(data: bytes, encoding: Encoding) -> onnx.ModelProto:
    from google.protobuf import json_format, text_format

    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        message = f"the ONNX text is not valid {error.encoding} at byte {error.start}; save it as UTF-8"
        raise UnreadableModelError(message) from None
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = text.removesuffix("\x1a")  # the end-of-file mark that DOS tools append
    try:
        if encoding == "onnxtxt":
            _check_brackets(text)
            return onnx.parser.parse_model(text)
        if encoding == "json":
            return json_format.Parse(text, onnx.ModelProto())
        return text_format.Parse(text, onnx.ModelProto())
    except (onnx.parser.ParseError, json_format.Error, text_format.Error, TypeError, *ONNX_ERRORS) as error:
        raise UnreadableModelError(f"the ONNX text ({encoding}) can't be parsed: {_one_line(error)}") from None


def _one_line(error: Exception) -> str:
    """A parser's message, short and printable. It quotes the file, and onnx's parser gives it as bytes."""
    message = str(error)
    if error.args and isinstance(error.args[0], bytes):
        message = name_of(error.args[0])
    lines = ["".join(filter(str.isprintable, line[:150])) for line in message.splitlines()[:4]]
    return " ".join(line.strip() for line in lines)


def _check_brackets(text: str) -> None:
    depth = 0
    for match in _STRING_COMMENT_OR_BRACKET.finditer(text):
        token = match[0]
        if token in ("(", "[", "{"):
            depth += 1
        elif token in (")", "]", "}"):
            depth = max(depth - 1, 0)
        if depth > _MAX_BRACKETS:
            raise UnreadableModelError("the model is nested too deeply")


def serialize(model: onnx.ModelProto, encoding: Encoding) -> bytes:
    if encoding == "binary":
        return bytes(model.SerializeToString())
    return bytes(onnx.serialization.registry.get(encoding).serialize_proto(model))


def name_of(name: Any) -> str:
    """Protobuf gives bytes for a string that is no UTF-8, as tools on Windows write them."""
    return name if type(name) is str else str(name.decode("utf-8", "backslashreplace"))
