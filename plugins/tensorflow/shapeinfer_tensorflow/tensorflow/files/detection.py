"""Telling a GraphDef or a SavedModel, binary or as text, from the start of a file. Neither has a magic number."""

from __future__ import annotations

import json
import re

from shapeinfer.graph import Source

_HEAD = 1 << 16

_LENGTH = rb"[\x80-\xff]{0,9}[\x00-\x7f]"
# A node, which begins with its name and then its operation.
_BINARY_GRAPH_DEF = re.compile(rb"\x0a%b\x0a%b[!-~]++\x12%b[A-Za-z_]" % (_LENGTH, _LENGTH, _LENGTH))
# Version 1, and then a meta graph, which begins with its description or its graph.
_BINARY_SAVED_MODEL = re.compile(rb"\x08\x01\x12%b[\x0a\x12]" % _LENGTH)

_BLANK = r"(?:\s|#[^\r\n]*+)*+"  # spaces and comments
_TEXT_GRAPH_DEF = re.compile(rf"{_BLANK}(?:node|library|versions)\s*+:?\s*+[{{<]")
_TEXT_SAVED_MODEL = re.compile(rf"{_BLANK}(?:saved_model_schema_version\s*+:|meta_graphs\s*+:?\s*+[{{<])")


def is_binary(source: Source) -> bool:
    head = source.data.read(0, _HEAD)
    return bool(_BINARY_GRAPH_DEF.match(head) or _BINARY_SAVED_MODEL.match(head))


def is_graph_def(source: Source) -> bool:
    return _begins_as(source, _BINARY_GRAPH_DEF, _TEXT_GRAPH_DEF)


def is_saved_model(source: Source) -> bool:
    return _begins_as(source, _BINARY_SAVED_MODEL, _TEXT_SAVED_MODEL)


def _begins_as(source: Source, binary: re.Pattern[bytes], text: re.Pattern[str]) -> bool:
    head = source.data.read(0, _HEAD)
    return bool(binary.match(head) or text.match(head.decode(json.detect_encoding(head), "replace")))
