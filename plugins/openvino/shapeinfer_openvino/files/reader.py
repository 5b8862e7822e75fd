"""From an IR of version 10 or 11 to a graph."""

from __future__ import annotations

import re
from collections.abc import Iterable
from math import prod
from typing import Any

from shapeinfer import Registry, Tensor, UnreadableModelError, dtypes
from shapeinfer.errors import quote
from shapeinfer.formats.ir import NetLayer, Weights, dtype_of, integer, read_net, version_of
from shapeinfer.graph import Graph, GraphBuilder, Source
from shapeinfer_openvino.dialect import openvino
from shapeinfer_openvino.files.wiring import Wiring, branch_ports, loop_ports, only
from shapeinfer_openvino.partial_shapes import Interval, interval_text, intervals
from shapeinfer_openvino.rules import NEWEST_OPSET

VERSIONS = (10, 11)
CONSTANTS = ("const", "constant")

_OPSETS = {f"opset{number}": number for number in range(1, NEWEST_OPSET + 1)}
# Converters wrote these before an opset had them, and OpenVINO still reads them.
_EARLY = {
    **{(name, "opset1"): 2 for name in ("MVN", "ROIPooling", "ReorgYolo")},
    **{(name, opset): 6 for name in ("GRUCell", "RNNCell", "Proposal") for opset in ("experimental", "extension")},
}
_NAME_SEPARATOR = re.compile(r"(?<!\\),")


def read(source: Source, registry: Registry) -> Graph:
    version = version_of(source)
    if version not in VERSIONS:
        message = f"the IR is of version {version}: expected 10 or 11; a newer shapeinfer-openvino may read it"
        raise UnreadableModelError(message, expected="10 or 11", found=version)
    return _Reader(source, registry).graph()


def _blame(error: UnreadableModelError, layer: NetLayer) -> None:
    error.message = f"layer {quote(layer.name)}: {error.message}"


def blob_of(layer: NetLayer) -> tuple[int, int]:
    """The offset and the size of a constant in the .bin."""
    data = layer.element.find("data")
    if data is None:
        raise UnreadableModelError("expected a <data> with an offset and a size, found none")
    return integer(data, "offset"), integer(data, "size")


def declared(layer: NetLayer) -> tuple[tuple[Interval, ...] | None, str | None]:
    """The shape and the dtype of a Parameter or a constant, by its attributes or else by its port."""
    port, data = only(layer.outputs, "output"), layer.data
    dtype = dtype_of(data.get("element_type") or port.precision)
    try:
        return intervals(data["shape"]) if "shape" in data else tuple((size, size) for size in port.dims), dtype
    except ValueError as error:
        raise UnreadableModelError(f"its shape: {error}") from None


class _Reader:
    def __init__(self, source: Source, registry: Registry) -> None:
        self._registry, self._net = registry, read_net(source)
        # The name that this plugin is registered under.
        self._plugin = next(format.plugin for format in registry.formats if format.name == "openvino")
        self._extent = 0
        for layer in self._net.all_layers():
            if layer.type.lower() in CONSTANTS:
                try:
                    self._extent = max(self._extent, sum(blob_of(layer)))
                except UnreadableModelError as error:
                    _blame(error, layer)
                    raise
        self._weights = Weights(source, self._extent)
        self._constants: dict[tuple[Any, ...], Tensor] = {}

    def graph(self) -> Graph:
        wiring = Wiring(self._net)
        builder = self._builder(wiring, is_body=False)
        if self._weights.fault and self._extent:
            builder.warn("missing_weights", f"{self._weights.fault}, so the values of its constants aren't known")
        for layer in wiring.of_type("result"):
            tensor = wiring.result(layer.id)
            builder.add_output(tensor)
            for alias in (*_names(layer.element.get("output_names")), wiring.names[layer.id]):
                builder.add_alias(alias, tensor)
        return builder.build()

    def _builder(self, wiring: Wiring, *, is_body: bool) -> GraphBuilder:
        builder = GraphBuilder(self._registry)
        for layer in wiring.net.layers.values():
            name, kind, outputs = wiring.names[layer.id], layer.type.lower(), wiring.outputs_of(layer)
            try:
                if kind in CONSTANTS:
                    builder.add_constant(name, self._constant(layer), tensor=outputs[0], type=layer.type)
                elif kind == "parameter":
                    shape, dtype = declared(layer)
                    dims = None if shape is None else [interval_text(*dim) for dim in shape]
                    builder.add_input(name, {"shape": dims, "dtype": dtype}, tensor=outputs[0], type=layer.type)
                elif kind == "result":
                    only(wiring.inputs_of(layer), "input")
                else:
                    self._add_layer(builder, layer, wiring, is_body)
            except UnreadableModelError as error:
                _blame(error, layer)
                raise
            for tensor, port in zip(outputs, layer.outputs, strict=True):
                for alias in _names(port.names):
                    builder.add_alias(alias, tensor)
        return builder

    def _constant(self, layer: NetLayer) -> Tensor:
        """Layers that name the same bytes share one tensor, so that it is read, and inferred from, once."""
        key = (*layer.data.items(), *[port[1:3] for port in layer.outputs])
        if key not in self._constants:
            (shape, dtype), (offset, size) = declared(layer), blob_of(layer)
            sizes = [low for low, high in shape or () if low is not None and low == high]
            if shape is None or len(sizes) < len(shape):
                raise UnreadableModelError("a constant needs fixed sizes: found an open one")
            needed = -(-prod(sizes) * (dtypes.bits(dtype) or 0) // 8)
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
            params["body"] = self._graph(body, filter(None, [*used, params.get("execution_condition")]))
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
            builder.declare(tensor, None if is_body else port.dims or None, dtype_of(port.precision))

    def _operation(self, layer: NetLayer) -> tuple[str, int | None]:
        """The type and the opset. An extension's or a future opset's operation is unknown, whatever it is called."""
        opset = layer.element.get("version", "opset1")
        version = _EARLY.get((layer.type, opset)) or _OPSETS.get(opset)
        if (
            version is None
            and opset in ("experimental", "extension")
            and layer.type.startswith("ExperimentalDetectron")
        ):
            version = 6
        rules = () if version else self._registry.versions(layer.type, openvino.domain)
        # Another plugin may have added a rule for an extension.
        is_namesake = bool(rules) and rules[0].plugin == self._plugin
        return f"{opset}::{layer.type}" if is_namesake else layer.type, version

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
    """A port's names, between commas that no backslash guards."""
    return [name.replace("\\,", ",") for name in _NAME_SEPARATOR.split(text) if name] if text else []
