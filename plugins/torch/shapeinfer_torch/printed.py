"""The text that `print` gives for an nn.Sequential, as a model."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

import shapeinfer
from shapeinfer import Registry, ShapeInferError, UnreadableModelError, get_limits
from shapeinfer.errors import quote
from shapeinfer.graph import Format, Graph, GraphBuilder, Source
from shapeinfer_torch.dialects import nn

_HEAD = 4096
_INPUT = "input"
# A module with children opens a bracket, and lists each as `(name): Type(...)`.
_START = re.compile(r"\s*(?:Sequential\(\s*\)\s*\Z|\w+\(\s*?[\r\n]\s*\([^()\r\n]+\): )")
_CHILD = re.compile(r"\((?P<name>[^()]+)\): (?P<type>\w+)(?P<arguments>\(.*)")
_BARE_WORD = re.compile(r"=(?!True\b|False\b|None\b)(-?[A-Za-z_][\w.]*)(?=[,)])")
# A lazy layer that has not run prints 0 for the size that it is yet to learn, though its constructor doesn't take it.
_UNLEARNT_SIZE = re.compile(r"^\((?:in_features=)?0, ")
_TORCH_SIZE = re.compile(r"torch\.Size\((\[[^][]*\])\)")
_ADVICE = "export it with torch.export and give the .pt2, or call shapeinfer_torch.load_module on it in Python"


class _Child(NamedTuple):
    path: str  # as in `named_modules`: "0", or "features.2"
    call: str


def _text(data: bytes) -> str:
    return data.decode(json.detect_encoding(data), "replace")


def _detect(source: Source) -> bool:
    return _START.match(_text(source.data.read(0, _HEAD))) is not None


def _read(source: Source, registry: Registry) -> Graph:
    builder = GraphBuilder(registry, exact_names=True)
    builder.add_input(_INPUT, {"shape": None, "dtype": None})
    tensor = _INPUT
    previous = None
    for child in _children(_text(source.data.read())):
        if previous and _gives_a_tuple(previous, registry):
            message = f"layer {quote(previous.path)} gives a tuple of tensors, but {quote(child.path)} takes one tensor"
            raise UnreadableModelError(message)
        builder.add_layer(child.path, child.call, {}, [tensor], domain=nn.domain, from_file=False)
        if child.call.startswith("AvgPool") and "ceil_mode" not in child.call:
            message = (
                "PyTorch doesn't print an average pool's ceil_mode, so it is taken to be False; add it to the line"
            )
            builder.warn("ambiguous", message, child.path)
        tensor, previous = f"{child.path}:0", child
    return builder.build()


def _children(text: str) -> Iterator[_Child]:
    """The layers in their order, those of nested Sequentials too."""
    lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
    _, first = lines[0]
    if first == "Sequential()":
        return
    if first != "Sequential(":
        raise _no_forward(first.removesuffix("("), "the model")
    prefixes = [""]  # of the paths in each Sequential that is open
    for number, line in lines[1:]:
        if not prefixes:
            raise UnreadableModelError(f"line {number}: expected nothing after the Sequential, found {quote(line)}")
        if line == ")":
            prefixes.pop()
            continue
        child = _CHILD.fullmatch(line)
        if child is None:
            raise UnreadableModelError(f"line {number}: expected a layer such as (0): ReLU(), found {quote(line)}")
        path = prefixes[-1] + child["name"]
        if child["arguments"] != "(":
            yield _Child(path, _as_call(child["type"], child["arguments"]))
        elif child["type"] == "Sequential":
            get_limits().check("max_nesting", len(prefixes), "the depth of nested layers")
            prefixes.append(f"{path}.")
        else:
            raise _no_forward(child["type"], f"layer {quote(path)}")
    if prefixes:
        raise UnreadableModelError("the text ends before the Sequential's closing bracket")


def _as_call(type: str, arguments: str) -> str:
    """A printed layer as its constructor's call. PyTorch prints some words without quotes, as in `padding=same`."""
    if type.startswith("Lazy"):
        arguments = _UNLEARNT_SIZE.sub("(", arguments)
    arguments = _TORCH_SIZE.sub(r"\1", arguments)
    return type + _BARE_WORD.sub(r"='\1'", arguments)


def _gives_a_tuple(child: _Child, registry: Registry) -> bool:
    try:
        layer = shapeinfer.layer(child.call, domain=nn.domain, registry=registry)
    except ShapeInferError:
        return False  # inference reports it
    return layer.rule.outputs > 1 or bool(getattr(layer.params, "return_indices", False))


def _no_forward(type: str, what: str) -> UnreadableModelError:
    message = f"{what} is a {quote(type)}, whose printed text has no forward pass, as a Sequential's does: {_ADVICE}"
    return UnreadableModelError(message, expected="Sequential", found=type)


FORMAT = Format(name="torch-sequential", detect=_detect, read=_read, suffix=".txt")
