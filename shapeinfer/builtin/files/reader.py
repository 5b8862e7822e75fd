"""From a legacy IR to a graph."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from shapeinfer.builtin.files import constants
from shapeinfer.builtin.files.blobs import WeightBlob, weight_blobs, with_blobs
from shapeinfer.builtin.files.parameters import parameters, port_maps
from shapeinfer.builtin.files.split import EQUAL_PARTS, with_parts
from shapeinfer.builtin.files.wiring import Wiring
from shapeinfer.builtin.rules.weights import WeightedParams
from shapeinfer.engine.rule import Rule
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import UnreadableModelError, quote
from shapeinfer.formats.format import Source
from shapeinfer.formats.ir import Net, NetLayer, Port, Weights, dtype_of, integer, read_net, version_of
from shapeinfer.graph.builder import GraphBuilder
from shapeinfer.graph.graph import Graph
from shapeinfer.registry.registry import Registry

_VERSIONS = range(2, 8)


def read(source: Source, registry: Registry) -> Graph:
    version = version_of(source)
    if version not in _VERSIONS:
        raise _unsupported(version)
    net = read_net(source)
    return _Reader(net, Weights(source, constants.extent(net)), registry).graph()


def _unsupported(version: int | None) -> UnreadableModelError:
    found = f"is of version {version}" if version else "has no version number on its <net>"
    message = f"the IR {found}: expected 2 to 7, 10 or 11"
    if version == 1:
        message += ". Version 1 has no batch axis and other layers: convert the model again"
    return UnreadableModelError(message, expected="2 to 7", found=version or None)


class _Reader:
    def __init__(self, net: Net, weights: Weights, registry: Registry) -> None:
        self._net = net
        self._weights = weights
        self._registry = registry
        self._top = GraphBuilder(registry)
        self._rules: dict[tuple[Rule, tuple[str | None, ...], tuple[WeightBlob, ...]], Rule] = {}
        self._valueless: list[str] = []  # constants that decide shapes, but can't be read without the .bin

    def graph(self) -> Graph:
        self._add_layers(self._top, self._net, Wiring(self._net))
        if self._valueless:
            first = quote(self._valueless[0])
            count = len(self._valueless)
            which = (
                f"the values of {count} constants, such as {first}" if count > 1 else f"the value of constant {first}"
            )
            self._top.warn("missing_weights", f"{self._weights.fault}, and some shapes depend on {which}")
        elif self._weights.doubt:
            self._top.warn("suspect_weights", self._weights.doubt)
        return self._top.build()

    def _add_layers(self, builder: GraphBuilder, net: Net, wiring: Wiring) -> None:
        deciding = {layer.id for layer in constants.deciding(net)}
        has_inputs = any(layer.type.lower() == "input" for layer in net.layers.values())
        for layer in net.layers.values():
            kind = layer.type.lower()
            try:
                if kind == "const":
                    self._add_constant(builder, layer, layer.id in deciding)
                elif kind == "input" or (kind == "memory" and layer.outputs and not layer.inputs):
                    self._add_input(builder, layer)
                else:
                    self._add_open_ports(builder, layer, wiring, has_inputs)
                    self._add_layer(builder, layer, wiring)
            except UnreadableModelError as error:
                error.message = f"layer {quote(layer.name)}: {error.message}"
                raise

    def _dtype(self, layer: NetLayer, port: Port) -> str | None:
        return dtype_of(port.precision or layer.element.get("precision") or self._net.attributes.get("precision"))

    def _add_input(self, builder: GraphBuilder, layer: NetLayer) -> None:
        """An Input, or a Memory that reads its state. In a body, only an Input is fed from outside."""
        port = _only_output(layer)
        tensor = f"{layer.name}:0"
        if builder is self._top:
            declared = {"shape": port.dims, "dtype": self._dtype(layer, port)}
            builder.add_input(layer.name, declared, tensor=tensor, type=layer.type)
        elif layer.type.lower() == "input":
            builder.add_input(tensor, {"shape": None})
        else:
            builder.add_constant(layer.name, Tensor(_sizes(port), self._dtype(layer, port)), tensor=tensor)

    def _add_open_ports(self, builder: GraphBuilder, layer: NetLayer, wiring: Wiring, has_inputs: bool) -> None:
        """A port that no edge feeds is an input of the net or body. The engine names it after its layer."""
        for index, port, tensor in wiring.unfed(layer):
            if builder is not self._top:
                builder.add_input(tensor, {"shape": None})
                continue
            if not port.dims:
                raise UnreadableModelError(f"no edge runs to its input port {port.id}")
            name = layer.name if len(layer.inputs) == 1 else f"{layer.name}.{index}"
            builder.add_input(name, {"shape": port.dims, "dtype": self._dtype(layer, port)}, tensor=tensor)
            if has_inputs:
                message = f"no edge runs to its input port {port.id}, so that is the model's input {quote(name)}"
                builder.warn("open_port", message, layer.name)

    def _add_constant(self, builder: GraphBuilder, layer: NetLayer, decides_shapes: bool) -> None:
        port = _only_output(layer)
        value = Tensor(_sizes(port), self._dtype(layer, port))
        if blobs := constants.blobs(layer):
            blob = blobs[0]
            stored_as = dtype_of(blob.get("precision")) or value.dtype
            size = integer(blob, "size", 0)
            stored = self._weights.constant(_sizes(port), stored_as, integer(blob, "offset", 0), size)
            value = stored._replace(dtype=value.dtype or stored_as)
            if decides_shapes and self._weights.fault:
                self._valueless.append(layer.name)
            elif decides_shapes and value.content is None and len(port.dims) <= 1:
                expected = f"{list(port.dims)} of {stored_as or 'no precision'}"
                self._top.warn("missing_weights", f"its blob of {size} bytes can't be read as {expected}", layer.name)
        builder.add_constant(layer.name, value, tensor=f"{layer.name}:0", type=layer.type)

    def _add_layer(self, builder: GraphBuilder, layer: NetLayer, wiring: Wiring) -> None:
        type: Rule | str = layer.type
        kind = layer.type.lower()
        params = parameters(layer)
        if kind == "tensoriterator":
            params |= self._loop_parameters(layer)
        elif kind in EQUAL_PARTS:
            type, params = with_parts(layer, params)
        elif kind == "activation" and self._registry.versions(params.get("type", "")):
            type = params.pop("type")
        blobs = weight_blobs(self._net, layer)
        self._top.add_weight_bytes(sum(blob.size for blob in blobs))
        outputs = wiring.outputs_of(layer)
        precisions = tuple([self._dtype(layer, port) for port in layer.outputs])
        rule = self._rule(type, precisions, blobs)
        weights = [blob.as_tensor() for blob in blobs]
        builder.add_layer(layer.name, rule, params, wiring.inputs_of(layer), outputs, weights=weights)
        for tensor, port, dtype in zip(outputs, layer.outputs, precisions, strict=True):
            builder.declare(tensor, port.dims or None, dtype)

    def _loop_parameters(self, layer: NetLayer) -> dict[str, Any]:
        if "body" not in layer.bodies:
            raise UnreadableModelError("it has no <body>")
        body = layer.bodies["body"]
        builder = GraphBuilder(self._registry)
        wiring = Wiring(body)
        self._add_layers(builder, body, wiring)
        maps = port_maps(layer, wiring)
        for entry in (*maps["output_map"], *maps["back_edges"]):
            builder.add_output(entry["from"])
        return {**maps, "body": builder.build()}

    def _rule(self, type: Rule | str, precisions: tuple[str | None, ...], blobs: tuple[WeightBlob, ...]) -> Rule | str:
        """The type's rule, with the file's dtypes and weights. Layers that agree in all three share one rule."""
        versions = self._registry.versions(type) if isinstance(type, str) else (type,)
        if not versions or not (blobs or any(precisions)):
            return type
        rule = versions[0]
        key = rule, precisions, blobs
        if key not in self._rules:
            if blobs and issubclass(rule.params, WeightedParams):
                rule = with_blobs(rule, blobs)
            self._rules[key] = _with_precisions(rule, precisions)
        return self._rules[key]


def _with_precisions(rule: Rule, precisions: Sequence[str | None]) -> Rule:
    """In a legacy IR the file sets each output's dtype: a U8 image goes into a Convolution, and FP32 comes out.

    A folded value keeps the dtype that it was computed in.
    """

    def function(*arguments: Any) -> Any:
        given = rule.function(*arguments)
        outputs = [given] if isinstance(given, Tensor) else list(given)
        for index, (output, dtype) in enumerate(zip(outputs, precisions, strict=False)):
            if dtype and output.dtype != dtype and output.content is None:
                outputs[index] = output._replace(dtype=dtype)
        return outputs

    return replace(rule, function=function)


def _only_output(layer: NetLayer) -> Port:
    if len(layer.outputs) != 1:
        raise UnreadableModelError(f"expected one output port, found {len(layer.outputs)}")
    return layer.outputs[0]


def _sizes(port: Port) -> tuple[int, ...]:
    sizes = tuple(size for size in port.dims if size is not None)
    if len(sizes) < len(port.dims):
        raise UnreadableModelError("expected fixed sizes on its port, found an open one")
    return sizes
