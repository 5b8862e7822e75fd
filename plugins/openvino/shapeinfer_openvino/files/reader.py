"""From an IR of version 10 or 11 to a graph."""

from __future__ import annotations

import re
from collections.abc import Iterable
from math import prod
from typing import Any

from shapeinfer import Registry, Tensor, UnreadableModelError, dtypes
from shapeinfer.errors import quote
from shapeinfer.formats.ir import Net, NetLayer, Weights, dtype_of, integer, read_net, version_of
from shapeinfer.graph import Graph, GraphBuilder, Source
from shapeinfer_openvino.dialect import openvino
from shapeinfer_openvino.files.wiring import Wiring, branch_ports, loop_ports, only
from shapeinfer_openvino.partial_shapes import Interval, interval_text, intervals
from shapeinfer_openvino.rules import NEWEST_OPSET

VERSIONS = (10, 11)
CONSTANTS = ("const", "constant")

_OPSETS = {f"opset{number}": number for number in range(1, NEWEST_OPSET + 1)}
# Converters wrote these operations before an opset had them, and OpenVINO reads them as those of a later opset.
_EARLY_IN_OPSET1 = ("MVN", "ROIPooling", "ReorgYolo")
_EARLY_AS_EXTENSIONS = ("GRUCell", "RNNCell", "Proposal")
_NAME_SEPARATOR = re.compile(r"(?<!\\),")


def read(source: Source, registry: Registry) -> Graph:
    version = version_of(source)
    if version not in VERSIONS:
        message = f"the IR is of version {version}: expected 10 or 11; a newer shapeinfer-openvino may read it"
        raise UnreadableModelError(message, expected="10 or 11", found=version)
    return _Reader(source, registry).graph()


def _name_layer(error: UnreadableModelError, layer: NetLayer) -> None:
    """Put the layer's name before the error's message."""
    error.message = f"layer {quote(layer.name)}: {error.message}"


def blob_of(layer: NetLayer) -> tuple[int, int]:
    """The offset and the size of a constant in the .bin."""
    data = layer.element.find("data")
    if data is None:
        raise UnreadableModelError("expected a <data> with an offset and a size, found none")
    return integer(data, "offset"), integer(data, "size")


def declared(layer: NetLayer) -> tuple[tuple[Interval, ...] | None, str | None]:
    """The shape and the dtype of a Parameter or a constant, by its attributes or else by its port."""
    port = only(layer.outputs, "output")
    data = layer.data
    dtype = dtype_of(data.get("element_type") or port.precision)
    if "shape" not in data:
        return tuple((size, size) for size in port.dims), dtype
    try:
        return intervals(data["shape"]), dtype
    except ValueError as error:
        raise UnreadableModelError(f"its shape: {error}") from None


def _weights_length(net: Net) -> int:
    """How long the .bin must be to hold every constant."""
    length = 0
    for layer in net.all_layers():
        if layer.type.lower() in CONSTANTS:
            try:
                offset, size = blob_of(layer)
            except UnreadableModelError as error:
                _name_layer(error, layer)
                raise
            length = max(length, offset + size)
    return length


def _fixed_sizes(shape: tuple[Interval, ...] | None) -> list[int]:
    sizes = [low for low, high in shape or () if low is not None and low == high]
    if shape is None or len(sizes) < len(shape):
        raise UnreadableModelError("a constant needs fixed sizes: found an open one")
    return sizes


def _opset_number(type: str, opset: str) -> int | None:
    """None for an extension, and for an opset that is newer than the rules."""
    if opset == "opset1" and type in _EARLY_IN_OPSET1:
        return 2
    is_early = type in _EARLY_AS_EXTENSIONS or type.startswith("ExperimentalDetectron")
    if opset in ("experimental", "extension") and is_early:
        return 6
    return _OPSETS.get(opset)


class _Reader:
    def __init__(self, source: Source, registry: Registry) -> None:
        self._registry = registry
        self._net = read_net(source)
        # The name that this plugin is registered under.
        self._plugin = next(format.plugin for format in registry.formats if format.name == "openvino")
        self._weights_length = _weights_length(self._net)
        self._weights = Weights(source, self._weights_length)
        self._constants: dict[tuple[Any, ...], Tensor] = {}

    def graph(self) -> Graph:
        wiring = Wiring(self._net)
        builder = self._builder(wiring, is_body=False)
        if self._weights.fault and self._weights_length:
            builder.warn("missing_weights", f"{self._weights.fault}, so the values of its constants aren't known")
        elif self._weights.doubt:
            builder.warn("suspect_weights", self._weights.doubt)
        for layer in wiring.of_type("result"):
            tensor = wiring.result(layer.id)
            builder.add_output(tensor)
            for alias in (*_names(layer.element.get("output_names")), wiring.names[layer.id]):
                builder.add_alias(alias, tensor)
        return builder.build()

    def _builder(self, wiring: Wiring, *, is_body: bool) -> GraphBuilder:
        builder = GraphBuilder(self._registry)
        for layer in wiring.net.layers.values():
            name = wiring.names[layer.id]
            kind = layer.type.lower()
            outputs = wiring.outputs_of(layer)
            try:
                if kind in CONSTANTS:
                    builder.add_constant(name, self._constant(layer), tensor=outputs[0], type=layer.type)
                elif kind == "parameter":
                    shape, dtype = declared(layer)
                    dims = None if shape is None else [interval_text(*dim) for dim in shape]
                    builder.add_input(name, {"shape": dims, "dtype": dtype}, tensor=outputs[0], type=layer.type)
                elif kind == "result":
                    only(wiring.inputs_of(layer), "input")  # a Result is checked, and adds no layer
                else:
                    self._add_layer(builder, layer, wiring, is_body)
            except UnreadableModelError as error:
                _name_layer(error, layer)
                raise
            for tensor, port in zip(outputs, layer.outputs, strict=True):
                for alias in _names(port.names):
                    builder.add_alias(alias, tensor)
        return builder

    def _constant(self, layer: NetLayer) -> Tensor:
        """Layers that name the same bytes share one tensor, so that its value is read only once."""
        ports = tuple((port.dims, port.precision) for port in layer.outputs)
        key = (tuple(layer.data.items()), ports)
        if key not in self._constants:
            shape, dtype = declared(layer)
            offset, size = blob_of(layer)
            sizes = _fixed_sizes(shape)
            bits = prod(sizes) * (dtypes.bits(dtype) or 0)
            needed = (bits + 7) // 8
            if size < needed:
                message = f"{sizes} of {dtype} takes {needed} bytes, but its size is {size}"
                raise UnreadableModelError(message, expected=needed, found=size)
            self._constants[key] = self._weights.constant(sizes, dtype, offset, needed)
        return self._constants[key]

    def _add_layer(self, builder: GraphBuilder, layer: NetLayer, wiring: Wiring, is_body: bool) -> None:
        type, version = self._operation(layer)
        params: dict[str, Any] = dict(layer.data)
        if type.lower() == "if":
            for branch in ("then", "else"):
                body = self._body(layer, f"{branch}_body")
                params |= branch_ports(layer, branch, body)
                params[f"{branch}_body"] = self._graph(body, params[f"{branch}_outputs"])
        elif type.lower() in ("loop", "tensoriterator"):
            body = self._body(layer, "body")
            params |= loop_ports(layer, body)
            used = [entry["from"] for entry in (*params["output_map"], *params["back_edges"])]
            if params.get("execution_condition"):
                used.append(params["execution_condition"])
            params["body"] = self._graph(body, used)
        outputs = wiring.outputs_of(layer)
        builder.add_layer(
            wiring.names[layer.id],
            type,
            params,
            wiring.inputs_of(layer),
            outputs,
            domain=openvino.domain,
            version=version,
        )
        for tensor, port in zip(outputs, layer.outputs, strict=True):
            # A port without dims may be a scalar's, or of unknown rank. A body's dims may be those of one iteration.
            dims = port.dims if port.dims and not is_body else None
            builder.declare(tensor, dims, dtype_of(port.precision))

    def _operation(self, layer: NetLayer) -> tuple[str, int | None]:
        """The type and the opset's number."""
        opset = layer.element.get("version", "opset1")
        version = _opset_number(layer.type, opset)
        if version is not None:
            return layer.type, version
        # An extension, or a newer opset, may mean something else by a name that we know. The prefix makes it an
        # unknown type. Another plugin's rule is meant for the extension, so it keeps the name.
        rules = self._registry.versions(layer.type, openvino.domain)
        if rules and rules[0].plugin == self._plugin:
            return f"{opset}::{layer.type}", None
        return layer.type, None

    def _body(self, layer: NetLayer, tag: str) -> Wiring:
        if tag not in layer.bodies:
            raise UnreadableModelError(f"it has no <{tag}>")
        return Wiring(layer.bodies[tag])

    def _graph(self, body: Wiring, outputs: Iterable[str]) -> Graph:
        builder = self._builder(body, is_body=True)
        for tensor in outputs:
            builder.add_output(tensor)
        return builder.build()


def _names(text: str | None) -> list[str]:
    """The names in a list with commas. A comma within a name has a backslash before it."""
    if not text:
        return []
    return [name.replace("\\,", ",") for name in _NAME_SEPARATOR.split(text) if name]
