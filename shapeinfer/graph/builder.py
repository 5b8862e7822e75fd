"""Putting a graph together, in any order. Readers of every format go through here."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from shapeinfer.engine.input_spec import tensor_spec
from shapeinfer.engine.layer import Layer, warnings_of
from shapeinfer.engine.problem import Problem
from shapeinfer.engine.rule import DEFAULT_DOMAIN, Rule
from shapeinfer.engine.rule_table import RuleTable
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import (
    ShapeInferError,
    TooLargeError,
    UnreadableModelError,
    quote,
    suggestion,
)
from shapeinfer.graph.graph import Graph, structure_of
from shapeinfer.graph.layer_cache import LayerCache
from shapeinfer.graph.order import in_order
from shapeinfer.graph.structure import OMITTED, Declared, Node, Origin, Structure
from shapeinfer.limits import get_limits


class _Unresolved(NamedTuple):
    """A layer with an input that is omitted, or had no slot when the layer was added."""

    node: Node
    reads: Sequence[str | None]
    slot_count: int  # at that time


class GraphBuilder:
    """Collects inputs, constants and layers. Tensors go by name, and `NAME` also finds `NAME:0`.

    In a `nested` graph, a name that nothing defines is a tensor of the graph around it. With `exact_names`,
    a layer that reads `NAME` never gets `NAME:0`, nor the reverse.
    """

    def __init__(self, registry: RuleTable, *, nested: bool = False, exact_names: bool = False) -> None:
        self._exact_names = exact_names
        self._nested = nested
        self._graph = Structure()
        self._limits = get_limits()
        self._slot_by_name: Callable[[Any], int | None] = self._graph.slots.get
        self._unresolved: list[_Unresolved] = []
        self._outputs: list[tuple[str, str]] = []
        self._aliases: dict[str, str] = {}
        self._declared: dict[str, Declared] = {}
        self._warnings: dict[Layer | None, Sequence[str]] = {}  # of the few layers that have any
        self._bodies: set[Structure] = set()
        self._layers = LayerCache(registry)

    def add_input(
        self, name: str, declared: Any, *, tensor: str | None = None, type: str = "Input", detail: Hashable = None
    ) -> None:
        """An input, declared as a request would. Its tensor has the same name unless `tensor` gives another."""
        try:
            spec = tensor_spec(declared, from_file=True)._replace(detail=detail)
        except TooLargeError:
            raise
        except ShapeInferError as error:
            raise UnreadableModelError(f"input {quote(name)}: {error.message}") from None
        self._graph.inputs.append(Origin(name, type, self._define(tensor or name), spec))

    def add_constant(
        self,
        name: str,
        value: Tensor,
        *,
        tensor: str | None = None,
        type: str = "Const",
        overridable: bool = False,
        is_parameter: bool | None = None,
    ) -> None:
        """A constant. Give a value that is in a file as `Stored`. A request may replace one that is `overridable`.

        Give `is_parameter` where the file tells learned weights from other constants. Otherwise a cost judges by
        the dtype, the size and the layers that read it.
        """
        if shape := value.shape:
            for size in shape:
                if not isinstance(size, int) or size < 0:
                    message = f"constant {quote(name)}: expected sizes of 0 or more, found {quote(shape)}"
                    raise UnreadableModelError(message)
            if len(shape) > self._limits.max_rank:
                self._limits.check("max_rank", len(shape), "a constant's rank")
        slot = self._define(tensor or name, value)
        self._graph.constants.append(Origin(name, type, slot, None, is_parameter))
        if overridable:
            self._graph.overridable[name] = slot

    def add_layer(
        self,
        name: str,
        type: str | Rule,
        params: Mapping[str, Any],
        inputs: Sequence[str | None],
        outputs: Sequence[str | None] | None = None,
        *,
        domain: str = DEFAULT_DOMAIN,
        version: int | None = None,
        from_file: bool = True,
        module: str | None = None,
        source_line: str | None = None,
        weights: Sequence[Tensor] | None = None,
    ) -> int:
        """A layer. None is an omitted input or output. Without `outputs`, it has `NAME:0` and so on, as its rule gives.

        An unknown type or a wrong parameter raises nothing here: it becomes a problem of each inference.
        Where the file has them, give the dotted path of the layer's `module`, and the `source_line` that it was made
        from, as in `net.py:12: x = self.fc(x)`. An error of the layer tells both.
        `weights` are those that the file stores in the layer itself. They count in place of the parameters that its
        rule states, so a layer that shares the weights of an earlier one gives `()`.
        It returns the layer's number, for `repeat_layer`.
        """
        self._require_room(max(len(inputs), len(outputs or ())))
        count = None if outputs is None else len(outputs)
        layer = self._layers.layer(type, params, domain, version, count, from_file)
        label = type if isinstance(type, str) else type.name
        if isinstance(layer, Layer):
            if not from_file and "(" in label:
                label = layer.rule.name  # without its arguments
            node = Node(name, label, layer, None)
            if warnings := warnings_of(layer):
                self._warnings[layer] = warnings
            if bodies := _bodies_of(layer):
                self._add_bodies(node, bodies)
        else:
            node = Node(name, label, None, layer)
        node.module = module
        node.source_line = source_line
        node.attributes = params or None
        if weights is not None:
            node.weights = tuple(weights)
        self._connect(node, inputs, outputs)
        return len(self._graph.nodes) - 1

    def repeat_layer(
        self,
        number: int,
        name: str,
        inputs: Sequence[str | None],
        outputs: Sequence[str | None] | None = None,
        *,
        module: str | None = None,
        source_line: str | None = None,
    ) -> None:
        """Another layer with the type, the parameters and the number of outputs of one that `add_layer` numbered.

        A reader that can tell equal layers cheaply, as by their bytes, saves taking their parameters apart this way.
        """
        nodes, limits = self._graph.nodes, self._limits
        if len(nodes) >= limits.max_layers or len(inputs) > limits.max_tensors_per_layer:
            self._require_room(len(inputs))
        like = nodes[number]
        if like.open_ended != (outputs is None) or len(like.output_slots) != len(outputs or ()):
            raise ValueError(f"layer {quote(name)} must have as many outputs as {quote(like.name)}, which it repeats")
        node = Node(name, like.type, like.layer, like.fault, like.captures, like.bodies, like.weights, like.attributes)
        node.module = module
        node.source_line = source_line
        self._connect(node, inputs, outputs)

    def add_output(self, tensor: str, name: str | None = None) -> None:
        """Mark a tensor as an output. With none marked, the outputs are the tensors that no layer reads."""
        self._outputs.append((name or tensor, tensor))

    def add_alias(self, alias: str, tensor: str) -> None:
        """Another name by which a request may ask for a tensor or an input."""
        self._aliases.setdefault(alias, tensor)

    def declare(self, tensor: str, shape: Sequence[int | None] | None, dtype: str | None = None) -> None:
        """What the file says of a layer's output; None for a size that it leaves open or only names."""
        sizes = None
        if shape is not None:
            self._limits.check("max_rank", len(shape), "a tensor's rank")
            sizes = tuple(None if size is None or size < 0 else size for size in shape)
        self._declared[tensor] = Declared(sizes, dtype)

    def add_weight_bytes(self, count: int) -> None:
        """Count weights that a layer holds itself, and that are no constants, among the model's parameters."""
        self._graph.weight_bytes += count

    def warn(self, code: str, message: str, layer: str | None = None) -> None:
        """Report something about the file with each inference."""
        self._graph.problems.append(Problem("warning", code, layer, message))

    def build(self) -> Graph:
        """The graph. Dangling edges and cycles are refused here."""
        graph = self._graph
        self._define_open_ended()
        graph.aliases = {a: slot for a, name in self._aliases.items() if (slot := graph.find(name)) is not None}
        may_be_unsorted = False
        for node, reads, slot_count in self._unresolved:
            node.inputs = tuple([self._slot(name, node.name) if name else OMITTED for name in reads])
            may_be_unsorted |= max(node.inputs) >= slot_count
        graph.outputs = [(name, self._slot(tensor, None)) for name, tensor in self._outputs]
        graph.declared = {graph.slots[name]: told for name, told in self._declared.items() if name in graph.slots}
        if may_be_unsorted:
            graph.nodes = in_order(graph.nodes, len(graph.initial))
        return Graph(graph)

    def _require_room(self, tensor_count: int) -> None:
        self._limits.check("max_layers", len(self._graph.nodes) + 1, "the number of layers")
        self._limits.check("max_tensors_per_layer", tensor_count, "the number of a layer's tensors")

    def _connect(self, node: Node, inputs: Sequence[str | None], outputs: Sequence[str | None] | None) -> None:
        """Put a layer into the graph. Most read only what came before them, and so are finished here."""
        graph = self._graph
        if node.layer in self._warnings:
            for warning in self._warnings[node.layer]:
                self.warn("unknown_param", warning, node.name)
        reads = (*inputs, *node.captures) if node.captures else inputs
        slots: tuple[Any, ...] = tuple(map(self._slot_by_name, reads))
        if None not in slots:
            node.inputs = slots
        else:
            self._unresolved.append(_Unresolved(node, reads, len(graph.initial)))
        if outputs is None:
            node.open_ended = True
        else:
            node.output_slots = self._define_outputs(outputs)
        graph.nodes.append(node)

    def _add_bodies(self, node: Node, bodies: tuple[Structure, ...]) -> None:
        graph = self._graph
        node.bodies = bodies
        node.captures = tuple(dict.fromkeys(name for body in bodies for name in body.captures))
        for body in bodies:
            # A function's constants are stored once, however many layers call it.
            if body not in self._bodies:
                self._bodies.add(body)
                graph.weight_bytes += body.parameter_bytes()
            graph.depth = max(graph.depth, body.depth + 1)
        self._limits.check("max_nesting", graph.depth, "the depth of nested graphs")

    def _define(self, name: str, value: Tensor | None = None) -> int:
        """The slot of a tensor that no layer computes."""
        if not name:
            raise UnreadableModelError("each input and constant needs a name: found one without", expected="a name")
        graph = self._graph
        slot = len(graph.initial)
        if graph.slots.setdefault(name, slot) != slot:
            raise _named_twice(name)
        graph.initial.append(value)
        return slot

    def _define_outputs(self, names: Sequence[str | None]) -> range:
        graph = self._graph
        first = slot = len(graph.initial)
        for name in names:
            if name and graph.slots.setdefault(name, slot) != slot:
                raise _named_twice(name)
            graph.initial.append(None)
            slot += 1
        return range(first, slot)

    def _define_open_ended(self) -> None:
        """Give each layer without a list of outputs as many slots as others read."""
        open_ended = [node for node in self._graph.nodes if node.open_ended]
        if not open_ended:
            return
        counts = dict.fromkeys((node.name for node in open_ended), 1)
        names = self._graph.names_by_slot()
        wanted = [names.get(slot) for node in self._graph.nodes for slot in node.inputs]
        wanted += [name for layer in self._unresolved for name in layer.reads]
        wanted += [tensor for _, tensor in self._outputs]
        for name in filter(None, wanted):
            layer, _, index = name.rpartition(":")
            if layer in counts and index.isascii() and index.isdigit() and len(index) < 10:
                self._limits.check("max_tensors_per_layer", int(index) + 1, "the number of a layer's outputs")
                counts[layer] = max(counts[layer], int(index) + 1)
        self._limits.check("max_layers", sum(counts.values()) // 4, "a quarter of the number of tensors")
        for node in open_ended:
            node.output_slots = self._define_outputs([f"{node.name}:{index}" for index in range(counts[node.name])])

    def _slot(self, name: str, reader: str | None) -> int:
        graph = self._graph
        slot = graph.slots.get(name)
        if not slot and not self._exact_names:
            slot = graph.find(name) or graph.slots.get(name.removesuffix(":0"))
        if slot:
            return slot
        if self._nested:
            graph.captures[name] = slot = self._define_outputs([name]).start
            return slot
        who = "an output is" if reader is None else f"layer {quote(reader)} reads"
        hint = suggestion(name, [known.removesuffix(":0") for known in list(graph.slots)[:5000]])
        raise UnreadableModelError(f"{who} {quote(name)}, which nothing produces{hint}", found=name)


def _named_twice(name: str) -> UnreadableModelError:
    return UnreadableModelError(f"two tensors are named {quote(name)}", found=name)


def _bodies_of(layer: Layer) -> tuple[Structure, ...]:
    """The graphs among a layer's parameters, alone or in tuples."""
    bodies = []
    for value in vars(layer.params).values():
        if type(value) is Graph:
            bodies.append(structure_of(value))
        elif type(value) is tuple and Graph in map(type, value):
            bodies += [structure_of(item) for item in value if type(item) is Graph]
    return tuple(bodies)
