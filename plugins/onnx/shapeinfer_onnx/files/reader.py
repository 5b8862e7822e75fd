"""From a ModelProto to our graph."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import onnx
from onnx import AttributeProto

from shapeinfer import Registry, Rule, Tensor, UnreadableModelError, get_limits
from shapeinfer.graph import Graph, GraphBuilder, Source
from shapeinfer_onnx.files import value_types
from shapeinfer_onnx.files.constants import constant, constant_node, sparse_constant
from shapeinfer_onnx.files.functions import Functions
from shapeinfer_onnx.files.operators import Operators, domain_of
from shapeinfer_onnx.files.serialization import name_of, parse
from shapeinfer_onnx.standard.bodies import Signature

Attributes: TypeAlias = dict[str, Any]

_FIELDS = {
    AttributeProto.FLOAT: "f", AttributeProto.INT: "i", AttributeProto.STRING: "s", AttributeProto.TENSOR: "t",
    AttributeProto.GRAPH: "g", AttributeProto.SPARSE_TENSOR: "sparse_tensor", AttributeProto.TYPE_PROTO: "tp",
    AttributeProto.FLOATS: "floats", AttributeProto.INTS: "ints", AttributeProto.STRINGS: "strings",
    AttributeProto.TENSORS: "tensors", AttributeProto.GRAPHS: "graphs",
    AttributeProto.SPARSE_TENSORS: "sparse_tensors", AttributeProto.TYPE_PROTOS: "type_protos",
}  # fmt: skip


def read(source: Source, registry: Registry) -> Graph:
    model = parse(source.data, weights=False)
    reader = Reader(registry, source.path and source.path.absolute().parent, model.functions)
    return reader.graph(model.graph, Scope(Operators(registry, model.opset_import)))


@dataclass(frozen=True)
class Scope:
    """What nodes are read against: the opsets, and inside a function the attributes that it was called with."""

    operators: Operators
    arguments: Mapping[str, Any] = field(default_factory=dict)
    depth: int = 0

    def inner(self) -> Scope:
        get_limits().check("max_nesting", self.depth + 1, "the depth of nested graphs and functions")
        return Scope(self.operators, self.arguments, self.depth + 1)


class Reader:
    """Builds one model's graphs: the main one, and the bodies of its nodes and functions."""

    def __init__(self, registry: Registry, folder: Path | None, functions: Iterable[onnx.FunctionProto] = ()) -> None:
        self._registry, self._folder = registry, folder
        self._functions = Functions(functions, self.function)
        self._constants: dict[bytes, Tensor | None] = {}
        self._node_count = 0

    def graph(self, proto: onnx.GraphProto, scope: Scope) -> Graph:
        builder = GraphBuilder(self._registry, nested=scope.depth > 0, exact_names=True)
        constants = {name_of(tensor.name): constant(tensor, self._folder) for tensor in proto.initializer}
        constants |= {name_of(t.values.name): sparse_constant(t, self._folder) for t in proto.sparse_initializer}
        inputs = {name_of(value.name): value.type for value in proto.input}
        for name, type in inputs.items():
            if name not in constants:
                builder.add_input(name, value_types.input_spec(type), detail=value_types.detail_of(type))
        for name, tensor in constants.items():
            builder.add_constant(name, tensor, type="Initializer", overridable=name in inputs)
        self._add_nodes(builder, proto.node, scope)
        for value in proto.output:
            builder.add_output(name_of(value.name))
        if not scope.depth:
            self._declare(builder, [*proto.value_info, *proto.output])
            for message in scope.operators.warnings:
                builder.warn("unknown_version", message)
        return builder.build()

    def function(self, proto: onnx.FunctionProto, given: Attributes, caller: Scope) -> Graph:
        """A function's body, as called with these attributes."""
        caller = caller.inner()
        operators = Operators(self._registry, proto.opset_import, caller.operators)
        defaults = self._attributes(proto.attribute_proto, Scope(operators, {}, caller.depth))
        # A graph among the attributes may read the caller's tensors.
        captures = any(isinstance(value, Graph) for value in given.values())
        builder = GraphBuilder(self._registry, nested=captures, exact_names=True)
        for name in proto.input:
            builder.add_input(name_of(name), {"shape": None})
        self._add_nodes(builder, proto.node, Scope(operators, defaults | given, caller.depth))
        for name in proto.output:
            builder.add_output(name_of(name))
        return builder.build()

    def _declare(self, builder: GraphBuilder, values: Iterable[onnx.ValueInfoProto]) -> None:
        known: dict[bytes, tuple[tuple[int | None, ...] | None, str | None]] = {}
        for value in values:
            key = value.type.SerializeToString()
            shape, dtype = known.get(key) or known.setdefault(key, value_types.sizes_of(value.type))
            if key:
                builder.declare(name_of(value.name), shape, dtype)

    def _add_nodes(self, builder: GraphBuilder, nodes: Sequence[onnx.NodeProto], scope: Scope) -> None:
        self._node_count += len(nodes)
        get_limits().check("max_layers", self._node_count, "the number of layers")
        self._functions.count(len(nodes))
        for node, name in zip(nodes, layer_names(nodes), strict=True):
            type, domain, inputs, outputs = node.op_type, node.domain, node.input[:], node.output[:]
            try:
                "".join([type, domain, *inputs, *outputs])
            except TypeError:
                type, domain = name_of(type), name_of(domain)
                inputs, outputs = list(map(name_of, inputs)), list(map(name_of, outputs))
            domain = domain_of(domain)
            is_constant = type == "Constant" and domain == "onnx" and len(outputs) == 1 and outputs[0] and not inputs
            if is_constant and (value := self._constant(node, scope)) is not None:
                builder.add_constant(name, value, tensor=outputs[0], type=type)
                continue
            params = self._attributes(node.attribute, scope)
            if type == "Loop" and domain == "onnx":
                params["signature"] = _signature(node)
            version, known = scope.operators.find(domain, type)
            rule: Rule | None = known
            if not (known and scope.operators.is_standard(domain)):
                if call := self._functions.call(domain, type, name_of(node.overload), params, scope):
                    rule, params = call
                elif known is None and (fallback := scope.operators.fallback(domain, type, node, params, scope)):
                    rule, params = fallback, {}
            builder.add_layer(name, rule or type, params, inputs, outputs, domain=domain, version=version)

    def _constant(self, node: onnx.NodeProto, scope: Scope) -> Tensor | None:
        """Exporters write the same few constants thousands of times."""
        attributes = node.attribute
        key = attributes[0].SerializeToString() if len(attributes) == 1 and not scope.arguments else None
        if key is None or (value := self._constants.get(key)) is None:
            given = list(self._attributes(attributes, scope).items())
            value = constant_node(*given[0]) if len(given) == 1 else None
            if key is not None:
                self._constants[key] = value
        return value

    def _attributes(self, protos: Iterable[AttributeProto], scope: Scope) -> Attributes:
        attributes = {}
        for proto in protos:
            reference = proto.ref_attr_name
            value = scope.arguments.get(name_of(reference)) if reference else self._attribute(proto, scope)
            if value is not None:
                attributes[name_of(proto.name)] = value
        return attributes

    def _attribute(self, proto: AttributeProto, scope: Scope) -> Any:
        kind = _FIELDS.get(proto.type)
        if kind is None:  # the oldest files don't say
            kind = next((own.name for own, _ in proto.ListFields() if own.name in _FIELDS.values()), None)
        if kind is None:
            return None
        value = getattr(proto, kind)
        if kind in ("i", "f"):
            return value
        if kind in ("ints", "floats"):
            return tuple(value[:])
        if kind != "s" and kind.endswith("s"):
            return tuple([self._converted(item, scope) for item in value])
        return self._converted(value, scope)

    def _converted(self, value: Any, scope: Scope) -> Any:
        if isinstance(value, onnx.TensorProto):
            return constant(value, self._folder)
        if isinstance(value, onnx.SparseTensorProto):
            return sparse_constant(value, self._folder)
        if isinstance(value, onnx.GraphProto):
            try:
                return self.graph(value, scope.inner())
            except UnreadableModelError as error:
                error.message = f"in graph {name_of(value.name)[:60]!r}, {error.message}"
                raise
        return value_types.pattern_of(value) if isinstance(value, onnx.TypeProto) else name_of(value)


def _signature(loop: onnx.NodeProto) -> Signature:
    body = next((proto.g for proto in loop.attribute if proto.name == "body"), onnx.GraphProto())
    return Signature(*[tuple(value_types.sizes_of(v.type)[0] for v in values) for values in (body.input, body.output)])


def layer_names(nodes: Sequence[onnx.NodeProto]) -> list[str]:
    """A different name for each node. One without a name goes by its first output's."""
    names = [node.name for node in nodes]
    taken = set(names)
    if len(taken) == len(names) and "" not in taken and bytes not in map(type, taken):
        return names
    seen = set()
    for index, node in enumerate(nodes):
        name = name_of(names[index] or next(filter(None, node.output), node.op_type))
        if name in seen or (not names[index] and name in taken):
            while name in seen or name in taken:
                name = f"{name}_{index}"
        seen.add(name)
        names[index] = name
    return names
