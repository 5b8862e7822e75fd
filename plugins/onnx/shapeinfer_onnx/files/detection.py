"""Telling an ONNX model, and which of its four encodings it has, from the start of a file."""

from __future__ import annotations

import json
import re
from itertools import islice
from typing import Literal, TypeAlias

from shapeinfer import UnreadableModelError
from shapeinfer.formats import protobuf_fields
from shapeinfer.graph import Blob

Encoding: TypeAlias = Literal["binary", "onnxtxt", "textproto", "json"]

_HEAD = 1 << 16
_MAX_FIELDS_BEFORE_GRAPH = 1000

# The wire type of each of ModelProto's fields, by its number.
_VARINT, _DELIMITED = 0, 2
_WIRE_TYPES = {1: _VARINT, 5: _VARINT} | dict.fromkeys((2, 3, 4, 6, 7, 8, 14, 20, 25, 26), _DELIMITED)
_IR_VERSION, _GRAPH = 1, 7
_NEVER_FIRST = (4, 5, 6)  # domain, model_version and doc_string, whose tags are the characters ", ( and 2
_CONTROL_TAGS = (b"\x08", b"\x12")  # those of ir_version and producer_name

_BLANK = r"(?:\s|#[^\r\n]*+)*+"  # spaces and comments
_HEADER_KEY = "ir_version|opset_import|producer_name|producer_version|model_version|domain|doc_string|metadata_props"
_ONNXTXT_HEADER = rf'<{_BLANK}(?:{_HEADER_KEY})(?:\s*:\s|:[\d["])'  # <ir_version: 8, but no XML such as <domain:name
_ONNXTXT_GRAPH = r'(?:\w++|"[^"]*+")\s*+\([^{]*?=>'  # name (inputs) =>
_TEXTPROTO_FIELD = r"ir_version\s*:|producer_name\s*:|(?:opset_import|graph\s*:?\s*{\s*node)\s*:?\s*{"
_OPENINGS: dict[Encoding, str] = {
    "onnxtxt": rf"{_BLANK}(?:{_ONNXTXT_HEADER}|{_ONNXTXT_GRAPH})",
    "textproto": rf"{_BLANK}(?:{_TEXTPROTO_FIELD})",
    "json": r'\s*+{(?s:.*?)"(?:irVersion|ir_version|opsetImport|opset_import|opType)"\s*:',
}


def encoding_of(data: Blob) -> Encoding | None:
    """None for a file that is no ONNX model."""
    if _is_binary(data):
        return "binary"
    head = data.read(0, _HEAD)
    text = head.decode(json.detect_encoding(head), "replace")
    for encoding, opening in _OPENINGS.items():
        if re.match(opening, text):
            return encoding
    return None


def _is_binary(data: Blob) -> bool:
    """Whether a model's fields lead up to a graph. One that is cut short counts, so that the reader can say so."""
    has_ir_version = has_unknown_field = False
    try:
        for field in islice(protobuf_fields(data), _MAX_FIELDS_BEFORE_GRAPH):
            if field.number not in _WIRE_TYPES:
                has_unknown_field = True  # a later version of ONNX, or a tool, may add fields
            elif _WIRE_TYPES[field.number] != field.wire_type:
                return False
            has_ir_version |= field.number == _IR_VERSION
            if field.start == 0 and field.number in _NEVER_FIRST:
                return False
            if field.number == _GRAPH:
                if has_unknown_field and not has_ir_version:
                    return False  # any other protobuf message may have a field 7
                # Text can look like a graph that is cut short, but it doesn't start with a control character.
                return field.end <= len(data) or data.read(0, 1) in _CONTROL_TAGS
    except UnreadableModelError:
        pass
    return False
