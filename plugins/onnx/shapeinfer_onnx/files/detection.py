"""Telling an ONNX model, and which of its four encodings it has, from the start of a file."""

from __future__ import annotations

import codecs
import re
from itertools import islice
from typing import Literal, TypeAlias

from shapeinfer.graph import Blob
from shapeinfer_onnx.files import wire

Encoding: TypeAlias = Literal["binary", "onnxtxt", "textproto", "json"]

_HEAD = 1 << 16
_GRAPH = 7
_MODEL_FIELDS = {1: wire.VARINT, 5: wire.VARINT} | dict.fromkeys((2, 3, 4, 6, 7, 8, 14, 20, 25, 26), wire.DELIMITED)
_KEYS = "ir_version|opset_import|producer_name|producer_version|model_version|domain|doc_string|metadata_props"
_BLANK = r"(?:\s|#[^\n]*+)*+"
_OPENINGS: dict[Encoding, str] = {
    "onnxtxt": rf'{_BLANK}(?:<{_BLANK}(?:{_KEYS})\s*:\s|<{_BLANK}(?:{_KEYS}):[\d["]|(?:\w++|"[^"]*+")\s*+\([^{{]*?=>)',
    "textproto": rf"{_BLANK}(?:ir_version\s*:|producer_name\s*:|(?:opset_import|graph\s*:?\s*{{\s*node)\s*:?\s*{{)",
    "json": r'\s*+{(?s:.*?)"(?:irVersion|ir_version|opsetImport|opset_import|opType)"\s*:',
}


def encoding_of(data: Blob) -> Encoding | None:
    """None for a file that is no ONNX model."""
    if _is_binary(data):
        return "binary"
    head = data.read(0, _HEAD)
    text = head.decode(charset_of(head), "replace")
    return next((encoding for encoding, opening in _OPENINGS.items() if re.match(opening, text)), None)


def charset_of(head: bytes) -> str:
    """Windows tools write UTF-16, and byte order marks."""
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if head[:4].count(0) == 2:
        return "utf-16-le" if head[0] else "utf-16-be"
    return "utf-8-sig"


def _is_binary(data: Blob) -> bool:
    """Whether a model's own fields lead up to a graph. One that is cut short counts, so that the reader can say so."""
    try:
        for index, field in enumerate(islice(wire.fields(data, 0, len(data)), 1000)):
            if _MODEL_FIELDS.get(field.number) != field.kind or (index == 0 and field.number in (4, 5, 6)):
                return False
            if field.number == _GRAPH:
                # Text can spell such a field by chance, but it doesn't start with a control character.
                return data.read(0, 1) in b"\x08\x12" or field.end <= len(data)
    except wire.WireError:
        pass
    return False
