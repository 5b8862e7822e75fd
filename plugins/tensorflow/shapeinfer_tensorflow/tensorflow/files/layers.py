"""Putting nodes into a GraphBuilder, as inputs, constants and layers. A tensor is called `NODE:INDEX`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from shapeinfer import Registry, Rule, Tensor, UnreadableModelError, get_limits
from shapeinfer.errors import quote
from shapeinfer.graph import Graph, GraphBuilder
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.files.attributes import params_of, shape_of
from shapeinfer_tensorflow.tensorflow.files.constants import tensor_of
from shapeinfer_tensorflow.tensorflow.files.element_types import dtype_of, is_opaque
from shapeinfer_tensorflow.tensorflow.files.frames import without_frames
from shapeinfer_tensorflow.tensorflow.files.functions import Library
from shapeinfer_tensorflow.tensorflow.files.gates import Gate, Gating, Side, are_exclusive, gated, merging
from shapeinfer_tensorflow.tensorflow.files.nodes import (
    Function,
    Node,
    NodeClass,
    Nodes,
    in_order,
    origin_of,
    tensor_name,
)
from shapeinfer_tensorflow.tensorflow.files.outputs import OUTPUTS, output_ranges

# Before this version of GraphDef, a Placeholder's empty shape was an unknown one.
_FIRST_WITH_SCALAR_PLACEHOLDERS = 22
_FUNCTION_ATTRIBUTES = {"body", "branches", "cond", "else_branch", "then_branch"}
_OWN_OPERATIONS = {rule.name for rule in tensorflow.rules}


def input_spec(shape: Sequence[int] | None, dtype: int) -> dict[str, Any]:
    """An input as a request would declare it."""
    if shape is None or is_opaque(dtype):
        return {"shape": None, "dtype": dtype_of(dtype)}
    return {"shape": [None if size == -1 else size for size in shape], "dtype": dtype_of(dtype)}


class Translator:
    """Holds what all graphs of one file share."""

    def __init__(self, graph_def: Any, registry: Registry) -> None:
        self.registry = registry
        self.library = Library(graph_def.library.function)
        self.has_scalar_placeholders = graph_def.versions.producer >= _FIRST_WITH_SCALAR_PLACEHOLDERS
        self._rules: dict[str, Rule | None] = {}
        self._bodies: dict[str, tuple[Graph, list[int]]] = {}

    def add_nodes(self, builder: GraphBuilder, nodes: Nodes) -> list[str]:
        """Add all nodes but arguments, which the caller adds as inputs. Give the tensors that the graph ends in."""
        layers = _Layers(self, builder, self.library.without_calls(without_frames(nodes)))
        layers.add_all()
        return layers.ends

    def rule(self, operation: str) -> Rule | None:
        if operation not in self._rules:
            versions = self.registry.versions(operation, tensorflow.domain)
            self._rules[operation] = self.registry.find(operation, tensorflow.domain) if versions else None
        return self._rules[operation]

    def body(self, function: Function | str) -> tuple[Graph, list[int]]:
        """A function as a layer's body, and the positions at which it gives back its own argument."""
        if isinstance(function, str):
            if function not in self._bodies:
                with self.library.inside(function):
                    self._bodies[function] = self.body(self.library.function(function))
            return self._bodies[function]
        builder = GraphBuilder(self.registry, exact_names=True)
        for name in function.arguments:
            builder.add_input(name, {"shape": None}, tensor=f"{name}:0")
        nodes = self.library.without_calls(function.nodes)
        _Layers(self, builder, nodes).add_all()
        for number, port in enumerate(function.results):
            builder.add_output(tensor_name(port), str(number))
        graph = builder.build()
        pairs = enumerate(zip(function.arguments, function.results, strict=False))
        return graph, [place for place, (name, port) in pairs if origin_of(nodes, port) == (name, 0)]


class _Layers:
    """Adds the nodes of one graph, which has no calls and no frames."""

    def __init__(self, translator: Translator, builder: GraphBuilder, nodes: Nodes) -> None:
        self._translator = translator
        self._builder = builder
        self._nodes = nodes
        self._gating = Gating(nodes)
        self._needed = {name for node in nodes.values() for name in node.needs()}
        self.ends: list[str] = []  # the outputs of the layers that nothing needs, but for assignments and branches

    def add_all(self) -> None:
        get_limits().check("max_layers", len(self._nodes), "the number of layers")
        for node in in_order(self._nodes):
            gates = self._gating.add(node)
            if node.node_class is NodeClass.OTHER or not self._add_origin(node):
                self._add_layer(node, gates)

    def _add_origin(self, node: Node) -> bool:
        """Add a node as an input or a constant, if it is one."""
        name, tensor, attributes = node.name, f"{node.name}:0", node.attributes
        match node.node_class:
            case NodeClass.ARGUMENT:
                pass
            case NodeClass.CONSTANT:
                is_parameter = False if node.is_copy or name in self._initial_values else None
                value = self._value(node)
                self._builder.add_constant(name, value, tensor=tensor, type=node.operation, is_parameter=is_parameter)
            case NodeClass.PLACEHOLDER:
                shape = shape_of(attributes["shape"].shape) if "shape" in attributes else None
                if not shape and node.operation == "Placeholder" and not self._translator.has_scalar_placeholders:
                    shape = None
                self._builder.add_input(name, input_spec(shape, _dtype(node)), tensor=tensor, type=node.operation)
            case NodeClass.VARIABLE if (sizes := _fixed_shape(node)) is not None:
                value = Tensor(sizes, dtype_of(_dtype(node)))
                self._builder.add_constant(name, value, tensor=tensor, type=node.operation, is_parameter=True)
            case NodeClass.DEFAULT if node.inputs and self._is_constant(node.inputs[0][0]):
                value = self._value(self._nodes[node.inputs[0][0]])
                self._builder.add_constant(
                    name, value, tensor=tensor, type=node.operation, overridable=True, is_parameter=False
                )
            case _:
                return False
        return True

    def _is_constant(self, name: str) -> bool:
        return self._nodes[name].node_class is NodeClass.CONSTANT

    def _value(self, node: Node) -> Tensor:
        if "value" not in node.attributes or not node.attributes["value"].HasField("tensor"):
            raise UnreadableModelError(f"the constant {quote(node.name)} has no value", found=node.name)
        return tensor_of(node.attributes["value"].tensor)

    @cached_property
    def _initial_values(self) -> set[str]:
        """The nodes that variables are set to. The variables are the parameters, and these are not."""
        assignments = [node for node in self._nodes.values() if node.node_class is NodeClass.ASSIGN]
        return {name for node in assignments for name, _ in node.inputs[1:]}

    @cached_property
    def _outputs_read(self) -> dict[str, int]:
        """For each node, the number of its outputs up to the last that another node reads."""
        counts: dict[str, int] = defaultdict(int)
        for node in self._nodes.values():
            for name, number in node.inputs:
                counts[name] = max(counts[name], number + 1)
        return counts

    def _add_layer(self, node: Node, gates: tuple[Gate, ...]) -> None:
        rule = self._translator.rule(node.operation)
        inputs: list[str | None] = [f"{name}:{number}" for name, number in node.inputs]
        if rule is None:
            self._add_unknown(node, gates, inputs)
            return
        params = params_of(rule, node.attributes)
        if rule.kind == "control":
            params |= self._bodies(node, params)
        count = self._output_count(node, rule)
        if node.node_class is NodeClass.MERGE and inputs:
            each = self._gating.own_gates(node)
            rule = merging(rule, tuple(map(_sides, each)), exclusive=are_exclusive(each))
            inputs += [predicate for own in each for predicate in _predicates(own)]
        elif gates:
            rule = gated(rule, _sides(gates))
            inputs[:0] = _predicates(gates)
        outputs = [f"{node.name}:{number}" for number in range(count)]
        self._builder.add_layer(node.name, rule, params, inputs, outputs)
        self._note_end(node, gates, outputs)

    def _add_unknown(self, node: Node, gates: tuple[Gate, ...], inputs: list[str | None]) -> None:
        """An operation without a rule. The shape that the file may state for it is the next best thing."""
        stated = node.attributes["_output_shapes"].list.shape if "_output_shapes" in node.attributes else []
        count = max(len(stated), self._outputs_read[node.name], 1)
        get_limits().check("max_tensors_per_layer", count, "the number of a layer's outputs")
        outputs = [f"{node.name}:{number}" for number in range(count)]
        self._builder.add_layer(node.name, node.operation, {}, inputs, outputs, domain=tensorflow.domain)
        if len(stated) == 1:  # in a function, only an operation's definition tells which of several is read
            self._builder.declare(outputs[0], shape_of(stated[0]))
        self._note_end(node, gates, outputs)

    def _note_end(self, node: Node, gates: tuple[Gate, ...], outputs: list[str]) -> None:
        if node.name not in self._needed and not gates and node.node_class is not NodeClass.ASSIGN:
            self.ends += outputs

    def _output_count(self, node: Node, rule: Rule) -> int:
        if node.operation == "IdentityN" or node.node_class is NodeClass.WHILE:
            return len(node.inputs)
        if node.operation in OUTPUTS:
            return sum(map(len, output_ranges(node.operation, node.attributes).values()))
        return 1 if node.operation in _OWN_OPERATIONS else rule.outputs

    def _bodies(self, node: Node, params: dict[str, Any]) -> dict[str, Any]:
        """The parameters that hold functions, as graphs."""
        functions = node.functions or {name: params[name] for name in _FUNCTION_ATTRIBUTES & params.keys()}
        bodies: dict[str, Any] = {}
        for name, function in functions.items():
            if isinstance(function, list):
                bodies[name] = tuple(self._translator.body(str(each))[0] for each in function)
                continue
            bodies[name], invariant = self._translator.body(
                function if isinstance(function, Function) else str(function)
            )
            if name == "body":
                bodies["invariant"] = invariant
        return bodies


def _dtype(node: Node) -> int:
    return int(node.attributes["dtype"].type) if "dtype" in node.attributes else 0


def _fixed_shape(variable: Node) -> tuple[int, ...] | None:
    shape = shape_of(variable.attributes["shape"].shape) if "shape" in variable.attributes else None
    if shape is None or -1 in shape or (not shape and variable.operation == "Variable"):
        return None
    return tuple(shape)


def _sides(gates: Sequence[Gate]) -> tuple[Side, ...]:
    return tuple(gate.side for gate in gates)


def _predicates(gates: Sequence[Gate]) -> list[str | None]:
    return [gate.predicate and tensor_name(gate.predicate) for gate in gates]
