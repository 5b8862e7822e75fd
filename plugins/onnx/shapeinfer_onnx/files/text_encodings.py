"""A model as text: in ONNX's own syntax, or as protobuf's text or JSON."""

from __future__ import annotations

import json
import re

import onnx
from google.protobuf import json_format, text_format

from shapeinfer import UnreadableModelError
from shapeinfer_onnx.files.detection import Encoding
from shapeinfer_onnx.files.onnx_errors import ONNX_ERRORS

_MAX_BRACKETS = 200  # onnx's text parser recurses on the C stack
_STRING_COMMENT_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"?|#[^\n]*|[][(){}]', re.DOTALL)


def from_text(data: bytes, encoding: Encoding) -> onnx.ModelProto:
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
        message = error.args[0].decode("utf-8", "backslashreplace")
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


def to_text(model: onnx.ModelProto, encoding: Encoding) -> bytes:
    return bytes(onnx.serialization.registry.get(encoding).serialize_proto(model))
