"""Our own format: a network as JSON, with layers written like single-layer requests."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from contextvars import ContextVar
from typing import Any

from pydantic import ValidationInfo

from shapeinfer.engine.context import Context
from shapeinfer.engine.input_spec import tensor_spec
from shapeinfer.engine.input_symbols import resolve_inputs
from shapeinfer.engine.rule import DEFAULT_DOMAIN
from shapeinfer.engine.rule_table import RuleTable
from shapeinfer.errors import (
    InvalidParamsError,
    ShapeInferError,
    TooLargeError,
    UnreadableModelError,
    check_keys,
    closest,
    quote,
)
from shapeinfer.formats.format import Format, Source
from shapeinfer.formats.json_text import parse_json
from shapeinfer.formats.text import preview
from shapeinfer.graph.builder import GraphBuilder
from shapeinfer.graph.graph import Graph
from shapeinfer.limits import get_limits

VERSION = 1

_GRAPH_KEYS = ("version", "inputs", "layers", "outputs")
_BODY_KEYS = ("inputs", "layers")
_LAYER_KEYS = ("name", "type", "params", "inputs", "domain", "version", "num_outputs")
_TELLING_KEYS = ("inputs", "layers", "outputs")  # a file whose first key is like one of these is taken for a graph
_HEAD = 4096
_FIRST_KEY = re.compile(r"""\{\s*["']?(\w+)""")
_OUR_KEY = re.compile(r'"layers"|"inputs"\s*:')
_WHOLE_NUMBER = re.compile(r"\s*([0-9]{1,18})(\.0+)?\s*")

# Bodies are read inside their layers' parameter validation, so the depth can't be passed as an argument.
_depth = ContextVar("depth", default=0)


def read_body(document: Any, registry: RuleTable, outputs: Sequence[str] | None = None) -> Graph:
    """A layer's body. Its `inputs` are a list of names, since the layer around it gives their shapes.

    It lists its own `outputs`, unless the layer names them.
    """
    get_limits().check("max_nesting", _depth.get() + 1, "the depth of nested graphs")
    if outputs is None:
        body = _object(document, "the body", (*_BODY_KEYS, "outputs"))
        outputs = _outputs(body)
        if not outputs:
            raise UnreadableModelError("the body has no 'outputs'", expected="outputs")
    else:
        body = _object(document, "the body", _BODY_KEYS)
    reader = _Reader(GraphBuilder(registry), is_body=True)
    for name in _list(body.get("inputs"), "the body's 'inputs'", "a list of names"):
        reader.add_input(_name(name, "the body's 'inputs'"), {"shape": None})
    token = _depth.set(_depth.get() + 1)
    try:
        return reader.finish(body, outputs)
    finally:
        _depth.reset(token)


def body_parameter(given: Any, info: ValidationInfo, outputs: Sequence[str] | None = None) -> Graph:
    """For the validator of a parameter that holds a body: a Graph from a reader, or JSON from a request.

    In JSON, the body's `inputs` are a list of names. It lists its own `outputs`, unless they are given here.
    """
    if isinstance(given, Graph):
        return given
    assert isinstance(info.context, RuleTable)
    try:
        return read_body(given, info.context, outputs)
    except UnreadableModelError as error:
        name = info.field_name
        raise InvalidParamsError(f"parameter {name!r}: {error.message}", field=f"params.{name}") from None


def _detect(source: Source) -> bool:
    """Other tools write JSON too, and a plugin may read theirs: ours has our keys."""
    head = preview(source.data.read(0, _HEAD)).lstrip()
    if head and not head.startswith(("{", "/")):
        return False
    match = _FIRST_KEY.match(head)
    first_key = match[1] if match else ""
    if closest(first_key, _TELLING_KEYS):
        return True
    try:
        document = parse_json(source.data.read())
    except ShapeInferError:
        # A broken file that looks like a graph is claimed, so that the reader can say what is wrong with it.
        return first_key == "version" or _OUR_KEY.search(head) is not None
    if not isinstance(document, dict) or not document:
        return False
    if "layers" in document or {"version", "inputs"} <= document.keys() or list(document) == ["version"]:
        return True
    # A comment may have hidden the first key above.
    return closest(next(iter(document)), _TELLING_KEYS) is not None


def _check_version(document: Any) -> None:
    if not isinstance(document, dict):
        return
    version = _whole(document.get("version"), "the graph's 'version'", 1)
    if version is not None and version > VERSION:
        message = f"the graph is of version {version}, but this shapeinfer reads only version {VERSION}: upgrade it"
        raise UnreadableModelError(message, expected=VERSION, found=version)


def _read(source: Source, registry: RuleTable) -> Graph:
    document = parse_json(source.data.read())
    _check_version(document)  # first, since a later version may have other keys
    graph = _object(document, "the graph", _GRAPH_KEYS)
    reader = _Reader(GraphBuilder(registry), is_body=False)
    for name, declared in _object(graph.get("inputs"), "the graph's 'inputs'").items():
        reader.add_input(_name(name, "the graph's 'inputs'"), {"shape": None} if declared is None else declared)
    return reader.finish(graph, _outputs(graph))


def _outputs(graph: Mapping[str, Any]) -> list[str]:
    where = "the graph's 'outputs'"
    return [_name(name, where) for name in _list(graph.get("outputs"), where, "a list of tensor names")]


class _Reader:
    def __init__(self, builder: GraphBuilder, *, is_body: bool) -> None:
        self._builder = builder
        self._is_body = is_body
        self._names: set[str] = set()

    def add_input(self, name: str, declared: Any) -> None:
        self._builder.add_input(self._reserve(name), declared)
        self._builder.add_alias(f"{name}:0", name)

    def finish(self, graph: Mapping[str, Any], outputs: Sequence[str]) -> Graph:
        if graph.get("layers") is None:
            raise UnreadableModelError("the graph has no 'layers'", expected="layers")
        layers = _list(graph["layers"], "the graph's 'layers'", "a list of layers")
        get_limits().check("max_layers", len(layers), "the number of layers")
        for position, layer in enumerate(layers):
            self._add_layer(layer, position)
        for name in outputs:
            self._builder.add_output(name)
        return self._builder.build()

    def _reserve(self, name: str) -> str:
        if name in self._names:
            raise UnreadableModelError(f"two layers or inputs are named {quote(name)}", found=name)
        self._names.add(name)
        return name

    def _add_layer(self, given: Any, position: int) -> None:
        label = given.get("name") if isinstance(given, Mapping) else None
        where = f"layer {quote(label)}" if label and isinstance(label, str) else f"layers[{position}]"
        layer = _object(given, where, _LAYER_KEYS)
        name = self._reserve(_name(layer.get("name"), f"{where}, 'name'"))
        type = _name(layer.get("type"), f"{where}, 'type'").strip()
        domain = DEFAULT_DOMAIN if layer.get("domain") is None else _name(layer["domain"], f"{where}, 'domain'")
        params = _object(layer.get("params"), f"{where}, 'params'")
        inputs = layer.get("inputs")
        if isinstance(inputs, str):
            inputs = [inputs]
        inputs = _list(inputs, f"{where}, 'inputs'", "a list of tensor names")
        version = _whole(layer.get("version"), f"{where}, 'version'", 0)
        count = _whole(layer.get("num_outputs"), f"{where}, 'num_outputs'", 0)
        get_limits().check("max_tensors_per_layer", max(count or 0, len(inputs)), "the number of a layer's tensors")
        is_input_or_const = domain == DEFAULT_DOMAIN and type.lower() in ("input", "const")
        if is_input_or_const and not any(isinstance(entry, str) for entry in inputs):
            described = [*inputs, params] if params else inputs
            self._add_input_or_const(name, type, described, where)
            return
        reads = [self._tensor_name(entry, f"{name}/in{index}", where) for index, entry in enumerate(inputs)]
        outputs = None if count is None else [f"{name}:{index}" for index in range(count)]
        self._builder.add_layer(name, type, params, reads, outputs, domain=domain, version=version, from_file=False)

    def _add_input_or_const(self, name: str, type: str, described: Sequence[Any], where: str) -> None:
        """As in a single-layer request, the layer's one input describes the tensor itself. So may its `params`."""
        if len(described) != 1:
            message = f'{where}: expected one tensor, as in "inputs": [{{"shape": [2], "value": [0, -1]}}]'
            raise UnreadableModelError(f"{message}, found {len(described)}", expected=1, found=len(described))
        if type.lower() == "const":
            self._add_constant(name, described[0], where)
        elif self._is_body:
            raise UnreadableModelError(f"{where}: a body has no Input layers; name it in the body's 'inputs'")
        else:
            self._builder.add_input(name, described[0], tensor=f"{name}:0")

    def _tensor_name(self, entry: Any, constant_name: str, where: str) -> str | None:
        """What a layer reads: a tensor by name, nothing, or a constant that is written in its place."""
        if isinstance(entry, Mapping | list | tuple):
            self._add_constant(self._reserve(constant_name), entry, where)
            return constant_name
        return None if entry is None else _name(entry, f"{where}, 'inputs'")

    def _add_constant(self, name: str, declared: Any, where: str) -> None:
        try:
            spec = tensor_spec(declared)
            has_fixed_shape = all(isinstance(size, int) for size in spec.shape or ())
            has_names = any(isinstance(element, str) for element in spec.value or ())
            if has_names or not has_fixed_shape:
                message = "a constant holds only numbers; a tensor with names belongs in the graph's 'inputs'"
                raise UnreadableModelError(message)
            (tensor,) = resolve_inputs(Context(), {name: spec}, {name: name})
        except TooLargeError:
            raise
        except ShapeInferError as error:
            raise UnreadableModelError(f"{where}: {error.message}") from None
        self._builder.add_constant(name, tensor, tensor=f"{name}:0")


def _wrong(where: str, expected: str, found: Any) -> UnreadableModelError:
    message = f"{where}: expected {expected}, found {'none' if found is None else quote(found)}"
    return UnreadableModelError(message, expected=expected, found=found)


def _object(value: Any, where: str, keys: Collection[str] | None = None) -> Mapping[str, Any]:
    """An object with only these `keys`. Without them it may have any, and null is an empty one."""
    if value is None and keys is None:
        return {}
    if not isinstance(value, Mapping):
        raise _wrong(where, "an object", value)
    if keys is not None:
        check_keys(value, keys, UnreadableModelError, where=where)
    return value


def _list(value: Any, where: str, expected: str) -> Sequence[Any]:
    if value is not None and not isinstance(value, list | tuple):
        raise _wrong(where, expected, value)
    return value or ()


def _name(value: Any, where: str) -> str:
    if not isinstance(value, str) or not value:
        raise _wrong(where, "a name", value)
    return value


def _whole(value: Any, where: str, least: int) -> int | None:
    """A whole number, which may be written as 1.0 or "1"; or None."""
    if isinstance(value, float | str) and (whole := _WHOLE_NUMBER.fullmatch(str(value))):
        value = int(whole[1])
    if value is not None and (type(value) is not int or value < least):
        raise _wrong(where, f"a whole number of at least {least}", value)
    return value


FORMAT = Format(name="json", detect=_detect, read=_read, suffix=".json")
