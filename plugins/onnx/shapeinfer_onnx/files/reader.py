"""From a ModelProto to our graph."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from shapeinfer import Registry, Rule, Tensor, UnreadableModelError, get_limits
from shapeinfer.formats import Skeleton
from shapeinfer.graph import Graph, GraphBuilder, Source
from shapeinfer_onnx.files import value_types
from shapeinfer_onnx.files.attribute_versions import refusal_of
from shapeinfer_onnx.files.constants import LeftOut, constant, constant_node, sparse_constant
from shapeinfer_onnx.files.functions import Functions
from shapeinfer_onnx.files.operators import Operators, domain_of, imports_of
from shapeinfer_onnx.files.origins import module_path
from shapeinfer_onnx.files.protos import protos
from shapeinfer_onnx.files.scope import Attributes, Scope
from shapeinfer_onnx.files.serialization import name_of, parse_without_weights
from shapeinfer_onnx.standard.bodies import Signature, Sizes

if TYPE_CHECKING:
    from shapeinfer_onnx.files.fallback import Fallbacks

AttributeProto: TypeAlias = protos.AttributeProto

# The field that holds an attribute of each type.
_FIELDS = {
    AttributeProto.FLOAT: "f", AttributeProto.INT: "i", AttributeProto.STRING: "s", AttributeProto.TENSOR: "t",
    AttributeProto.GRAPH: "g", AttributeProto.SPARSE_TENSOR: "sparse_tensor", AttributeProto.TYPE_PROTO: "tp",
    AttributeProto.FLOATS: "floats", AttributeProto.INTS: "ints", AttributeProto.STRINGS: "strings",
    AttributeProto.TENSORS: "tensors", AttributeProto.GRAPHS: "graphs",
    AttributeProto.SPARSE_TENSORS: "sparse_tensors", AttributeProto.TYPE_PROTOS: "type_protos",
}  # fmt: skip
_LISTS_TO_CONVERT = ("strings", "tensors", "graphs", "sparse_tensors", "type_protos")

Names: TypeAlias = list[str]


def read(source: Source, registry: Registry) -> Graph:
    model, skeleton = parse_without_weights(source.data)
    reader = Reader(registry, source, skeleton, model.functions)
    return reader.graph(model.graph, Scope(Operators(registry, imports_of(model))))


def _read_standard_function(proto: protos.FunctionProto, attributes: Attributes, caller: Scope) -> Graph:
    """One of onnx's own functions, which sees neither the model's functions nor its files."""
    return Reader(caller.operators.registry, None).function(proto, attributes, caller)


class Reader:
    """Builds one model's graphs: the main one, and the bodies of its nodes and functions."""

    def __init__(
        self,
        registry: Registry,
        source: Source | None,
        skeleton: Skeleton | None = None,
        functions: Iterable[protos.FunctionProto] = (),
    ) -> None:
        self._registry = registry
        self._source = source
        self._left_out = LeftOut(skeleton) if skeleton else None
        self._functions = Functions(functions, self.function)
        self._fallbacks: Fallbacks | None = None
        self._node_count = 0
        self._graph_count = 0

    def graph(self, proto: protos.GraphProto, scope: Scope) -> Graph:
        self._graph_count += 1
        builder = GraphBuilder(self._registry, nested=scope.depth > 0, exact_names=True)
        constants = {
            name_of(tensor.name): constant(tensor, self._source, self._left_out) for tensor in proto.initializer
        }
        for sparse in proto.sparse_initializer:
            constants[name_of(sparse.values.name)] = sparse_constant(sparse, self._source, self._left_out)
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

    def function(self, proto: protos.FunctionProto, given: Attributes, caller: Scope) -> Graph:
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

    def _declare(self, builder: GraphBuilder, values: Iterable[protos.ValueInfoProto]) -> None:
        # Thousands of values share a few types, so each type is taken apart once.
        known: dict[bytes, tuple[Sizes, str | None]] = {}
        for value in values:
            key = value.type.SerializeToString()
            if not key:
                continue
            if key not in known:
                known[key] = value_types.sizes_of(value.type)
            shape, dtype = known[key]
            builder.declare(name_of(value.name), shape, dtype)

    def _add_nodes(self, builder: GraphBuilder, nodes: Sequence[protos.NodeProto], scope: Scope) -> None:
        self._node_count += len(nodes)
        get_limits().check("max_layers", self._node_count, "the number of layers")
        self._functions.count(len(nodes))
        # Exporters write the same few nodes thousands of times. Each is taken apart once, to a constant or a layer.
        known: dict[tuple[object, ...], Tensor | int] = {}
        for node, name in zip(nodes, layer_names(nodes), strict=True):
            # A slice copies a repeated field several times faster than a loop over it.
            inputs, outputs = node.input[:], node.output[:]
            if bytes in map(type, inputs + outputs):
                inputs, outputs = list(map(name_of, inputs)), list(map(name_of, outputs))
            is_source = not inputs and len(outputs) == 1 and outputs[0] != ""
            key: tuple[object, ...] = node.op_type, node.domain, is_source, len(outputs)
            if attributes := node.attribute:
                key += tuple([attribute.SerializeToString() for attribute in attributes[:]])
            like = known.get(key)
            if type(like) is int:
                module = module_path(node) if node.metadata_props else None
                builder.repeat_layer(like, name, inputs, outputs, module=module)
                continue
            if like is None and is_source and (like := self._constant(node, scope)) is not None:
                known[key] = like
            if isinstance(like, Tensor):
                builder.add_constant(name, like, tensor=outputs[0], type="Constant")
            elif (number := self._add_layer(builder, node, name, inputs, outputs, scope)) is not None:
                known[key] = number

    def _add_layer(
        self, builder: GraphBuilder, node: protos.NodeProto, name: str, inputs: Names, outputs: Names, scope: Scope
    ) -> int | None:
        """The layer's number, where nodes that are written alike may repeat it. Those with a body are read anew."""
        type = name_of(node.op_type)
        domain = domain_of(name_of(node.domain))
        graphs_before = self._graph_count
        params = self._attributes(node.attribute[:], scope)
        if type == "Loop" and domain == "onnx":
            params["signature"] = _signature(node)
        version, rule = scope.operators.find(domain, type)
        is_standard = rule is not None and scope.operators.is_standard(domain)
        if rule is not None and (refusal := refusal_of(rule, version, params)):
            rule, params = refusal, {}
        elif not is_standard:
            if call := self._functions.call(domain, type, name_of(node.overload), params, scope):
                rule, params = call
            elif rule is None and (fallback := self._fallback(domain, type, node, params, scope)):
                rule, params = fallback, {}
        number = builder.add_layer(
            name, rule or type, params, inputs, outputs, domain=domain, version=version, module=module_path(node)
        )
        return number if is_standard and self._graph_count == graphs_before else None

    def _fallback(
        self, domain: str, type: str, node: protos.NodeProto, params: Attributes, scope: Scope
    ) -> Rule | None:
        if self._fallbacks is None:
            from shapeinfer_onnx.files.fallback import Fallbacks  # it imports onnx, which is slow

            self._fallbacks = Fallbacks(_read_standard_function)
        return self._fallbacks.find(domain, type, node, params, scope)

    def _constant(self, node: protos.NodeProto, scope: Scope) -> Tensor | None:
        """A Constant node's tensor. None for another node, and for one that its rule must judge."""
        if node.op_type != "Constant" or domain_of(name_of(node.domain)) != "onnx":
            return None
        attributes = self._attributes(node.attribute[:], scope)
        if len(attributes) != 1:
            return None
        name, value = attributes.popitem()
        return constant_node(name, value)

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
        if kind in _LISTS_TO_CONVERT:
            return tuple([self._converted(item, scope) for item in value])
        return self._converted(value, scope)

    def _converted(self, value: Any, scope: Scope) -> Any:
        if isinstance(value, protos.TensorProto):
            return constant(value, self._source, self._left_out)
        if isinstance(value, protos.SparseTensorProto):
            return sparse_constant(value, self._source, self._left_out)
        if isinstance(value, protos.GraphProto):
            try:
                return self.graph(value, scope.inner())
            except UnreadableModelError as error:
                error.message = f"in graph {name_of(value.name)[:60]!r}, {error.message}"
                raise
        if isinstance(value, protos.TypeProto):
            return value_types.pattern_of(value)
        return name_of(value)


def _signature(loop: protos.NodeProto) -> Signature:
    body = next((proto.g for proto in loop.attribute if proto.name == "body"), protos.GraphProto())
    return Signature(_declared_sizes(body.input), _declared_sizes(body.output), _sources(body))


def _sources(body: protos.GraphProto) -> tuple[frozenset[int], ...]:
    """For each output of a body, the positions of the inputs that it is computed from."""
    sources = {value.name: frozenset([index]) for index, value in enumerate(body.input)}
    all_inputs = frozenset(range(len(body.input)))
    for node in body.node:
        own = frozenset[int]().union(*[sources.get(name, ()) for name in node.input])
        if any(attribute.HasField("g") for attribute in node.attribute):
            own = all_inputs  # its own body may read any of them
        sources.update(dict.fromkeys(node.output, own))
    return tuple(sources.get(value.name, frozenset()) for value in body.output)


def _declared_sizes(values: Iterable[protos.ValueInfoProto]) -> tuple[Sizes, ...]:
    declared = [value_types.sizes_of(value.type) for value in values]
    return tuple(sizes for sizes, _ in declared)


def layer_names(nodes: Sequence[protos.NodeProto]) -> list[str]:
    """A different name for each node. One without a name goes by its first output's."""
    written = [node.name for node in nodes]
    if bytes in map(type, written):
        written = list(map(name_of, written))
    reserved = set(written)
    if len(reserved) == len(written) and "" not in reserved:
        return written
    names = []
    used = set()
    for index, name in enumerate(written):
        if not name or name in used:
            node = nodes[index]
            name = name or name_of(next(filter(None, node.output), node.op_type))
            while name in used or name in reserved:
                name = f"{name}_{index}"
        used.add(name)
        names.append(name)
    return names
