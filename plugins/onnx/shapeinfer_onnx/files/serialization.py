"""From a file's bytes to onnx's ModelProto, and back."""

from __future__ import annotations

import re
from typing import Any

import onnx
from google.protobuf.message import DecodeError

from shapeinfer import UnreadableModelError
from shapeinfer.graph import Blob
from shapeinfer_onnx.files import wire
from shapeinfer_onnx.files.detection import Encoding, charset_of, encoding_of

PROTOBUF_LIMIT = (1 << 31) - 1
# What onnx's C++ raises for a model that it can't make sense of, or gives back too deeply nested.
ONNX_ERRORS = (
    onnx.shape_inference.InferenceError, onnx.checker.ValidationError, DecodeError,
    ValueError, RuntimeError, IndexError, OverflowError, MemoryError,
)  # fmt: skip
_QUICKER_WHOLE = 1 << 23  # up to here, reading the weights costs less than stepping over them
_MAX_BRACKETS = 200  # onnx's text parser recurses on the C stack
_TOKENS = re.compile(r'"(?:[^"\\]|\\.)*+"?|#[^\n]*|[][(){}]', re.DOTALL)


def parse(data: Blob, *, weights: bool) -> onnx.ModelProto:
    """The model in any encoding. Without `weights`, large tensors may come without their elements."""
    encoding = encoding_of(data) or "binary"
    try:
        if encoding != "binary":
            model = _from_text(data.read(), encoding)
        elif weights or len(data) <= _QUICKER_WHOLE:
            model = onnx.ModelProto.FromString(data.read())
        else:
            model = onnx.ModelProto.FromString(wire.without_weights(data))
    except (DecodeError, wire.WireError):
        message = "the ONNX model can't be decoded: the file is cut short, damaged or nested too deeply"
        raise UnreadableModelError(message) from None
    if not model.HasField("graph"):
        raise UnreadableModelError("the ONNX model has no graph", expected="a graph")
    return model


def _from_text(data: bytes, encoding: Encoding) -> onnx.ModelProto:
    from google.protobuf import json_format, text_format

    try:
        text = data.decode(charset_of(data))
    except UnicodeDecodeError as error:
        message = f"the ONNX text is not valid {error.encoding} at byte {error.start}; save it as UTF-8"
        raise UnreadableModelError(message) from None
    text = text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")
    try:
        if encoding == "onnxtxt":
            _check_brackets(text)
            return onnx.parser.parse_model(text)
        model = onnx.ModelProto()
        (json_format if encoding == "json" else text_format).Parse(text, model)
        return model
    except (onnx.parser.ParseError, json_format.Error, text_format.Error, TypeError, *ONNX_ERRORS) as error:
        detail = error.args[0] if error.args and isinstance(error.args[0], bytes) else str(error)
        lines = name_of(detail).splitlines()
        reason = " ".join("".join(filter(str.isprintable, line[:150])).strip() for line in lines[:4])
        raise UnreadableModelError(f"the ONNX text ({encoding}) can't be parsed: {reason}") from None


def _check_brackets(text: str) -> None:
    depth = 0
    for match in _TOKENS.finditer(text):
        token = match[0][0]
        depth = max(depth + (token in "([{") - (token in ")]}"), 0)
        if depth > _MAX_BRACKETS:
            raise UnreadableModelError("the model is nested too deeply")


def serialize(model: onnx.ModelProto, encoding: Encoding) -> bytes:
    if encoding == "binary":
        return bytes(model.SerializeToString())
    return bytes(onnx.serialization.registry.get(encoding).serialize_proto(model))


def name_of(name: Any) -> str:
    """Protobuf gives bytes for a string that is no UTF-8, as tools on Windows write them."""
    return name if type(name) is str else str(name.decode("utf-8", "backslashreplace"))
