"""Putting a graph together, in any order. Readers of every format go through here."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from shapeinfer.engine.input_spec import tensor_spec
from shapeinfer.engine.layer import Layer
from shapeinfer.engine.problem import Problem
from shapeinfer.engine.rule import DEFAULT_DOMAIN, Rule
from shapeinfer.engine.rule_table import RuleTable
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import (
    ShapeInferError,
    TooLargeError,
    UnknownDomainError,
    UnknownTypeError,
    UnreadableModelError,
    quote,
    suggestion,
)
from shapeinfer.graph.graph import Graph, Node, Origin, bodies_of, parameter_bytes
from shapeinfer.graph.order import in_order
from shapeinfer.limits import get_limits


class GraphBuilder:
    """Collects inputs, constants and layers. Tensors go by name, and `NAME` also finds `NAME:0`.

    In a `nested` graph, a name that nothing defines is a tensor of the graph around it. With `exact_names`,
    a layer that reads `NAME` never gets `NAME:0`, nor the reverse.
    """

    def __init__(self, registry: RuleTable, *, nested: bool = False, exact_names: bool = False) -> None:
        self._exact_names = exact_names
        self._registry = registry
        self._nested = nested
        self._graph = Graph([], [], [], {}, {}, None, [None], {}, {}, {}, [], 0)
        self._reads: list[Sequence[str | None]] = []
        self._outputs: list[tuple[str, str]] = []
        self._aliases: dict[str, str] = {}
        self._declared: dict[str, tuple[tuple[int | None, ...] | None, str | None]] = {}
        self._bodies: set[Graph] = set()
        self._prepared: dict[Hashable, Layer | ShapeInferError] = {}
        self._unknown: dict[tuple[str, str, int | None], ShapeInferError] = {}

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
        self._graph._inputs.append(Origin(name, type, self._define_origin(tensor or name), spec))

    def add_constant(
        self, name: str, value: Tensor, *, tensor: str | None = None, type: str = "Const", overridable: bool = False
    ) -> None:
        """A constant. Give a value that is in a file as `Stored`. A request may replace one that is `overridable`."""
        if value.shape is not None and not all(isinstance(size, int) and size >= 0 for size in value.shape):
            raise UnreadableModelError(
                f"constant {quote(name)}: expected sizes of 0 or more, found {quote(value.shape)}"
            )
        get_limits().check("max_rank", value.rank or 0, "a constant's rank")
        slot = self._define_origin(tensor or name)
        self._graph._initial[slot] = value
        self._graph._constants.append(Origin(name, type, slot))
        if overridable:
            self._graph._overridable[name] = slot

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
    ) -> None:
        """A layer. None is an omitted input or output. Without `outputs`, it has `NAME:0` and so on, as its rule gives.

        An unknown type or a wrong parameter raises nothing here: it becomes a problem of each inference.
        """
        limits = get_limits()
        limits.check("max_layers", len(self._reads) + 1, "the number of layers")
        limits.check("max_tensors_per_layer", max(len(inputs), len(outputs or ())), "the number of a layer's tensors")
        prepared = self._prepare(type, params, domain, version, None if outputs is None else len(outputs), from_file)
        label = type if isinstance(type, str) else type.name
        if isinstance(prepared, Layer):
            node = Node(name, label, prepared, None)
            self._graph._problems += [Problem("warning", "unknown_param", name, text) for text in prepared._warnings]
            bodies = bodies_of(prepared)
        else:
            node, bodies = Node(name, label, None, prepared), []
        if bodies:
            node.captures = tuple(dict.fromkeys(captured for body in bodies for captured in body._captures))
            # A function's constants are stored once, however many layers call it.
            self._graph._weight_bytes += sum(parameter_bytes(body) for body in set(bodies) - self._bodies)
            self._bodies.update(bodies)
            self._graph._depth = max(self._graph._depth, *[body._depth + 1 for body in bodies])
            limits.check("max_nesting", self._graph._depth, "the depth of nested graphs")
        node.open_ended = outputs is None
        if outputs is not None:
            self._define_outputs(node, outputs)
        self._graph._nodes.append(node)
        self._reads.append(inputs)

    def add_output(self, tensor: str, name: str | None = None) -> None:
        """Mark a tensor as an output. With none marked, the outputs are the tensors that no layer reads."""
        self._outputs.append((name or tensor, tensor))

    def add_alias(self, alias: str, tensor: str) -> None:
        """Another name by which a request may ask for a tensor or an input."""
        self._aliases.setdefault(alias, tensor)

    def declare(self, tensor: str, shape: Sequence[int | None] | None, dtype: str | None = None) -> None:
        """What the file says of a layer's output; None for a size that it leaves open or only names."""
        sizes = None if shape is None else tuple(None if size is None or size < 0 else size for size in shape)
        get_limits().check("max_rank", len(sizes or ()), "a tensor's rank")
        self._declared[tensor] = sizes, dtype

    def add_weight_bytes(self, count: int) -> None:
        """Count weights that a layer holds itself, and that are no constants, among the model's parameters."""
        self._graph._weight_bytes += count

    def warn(self, code: str, message: str, layer: str | None = None) -> None:
        """Report something about the file with each inference."""
        self._graph._problems.append(Problem("warning", code, layer, message))

    def build(self) -> Graph:
        """The graph. Dangling edges and cycles are refused here."""
        graph = self._graph
        self._define_open_ended()
        graph._aliases = {a: slot for a, name in self._aliases.items() if (slot := graph._find(name)) is not None}
        for node, reads in zip(graph._nodes, self._reads, strict=True):
            node.inputs = tuple([self._slot(name, node.name) if name else 0 for name in (*reads, *node.captures)])
        if self._outputs:
            graph._outputs = [(name, self._slot(tensor, None)) for name, tensor in self._outputs]
        graph._declared = {graph._slots[name]: told for name, told in self._declared.items() if name in graph._slots}
        graph._nodes = in_order(graph._nodes, len(graph._initial))
        return graph

    def _prepare(
        self,
        type: str | Rule,
        params: Mapping[str, Any],
        domain: str,
        version: int | None,
        count: int | None,
        file: bool,
    ) -> Layer | ShapeInferError:
        """Equal layers share one Layer, so that their parameters are validated, and their shapes inferred, once."""
        if isinstance(type, str):
            if unknown := self._unknown.get((type, domain, version)):
                return unknown
            try:
                # A suggestion costs a millisecond, so a file with countless unknown types gets none.
                if len(self._unknown) > _MAX_SUGGESTIONS and not self._registry.versions(type, domain):
                    return UnknownTypeError(f"unknown type {quote(type)}")
                type = self._registry.find(type, domain, version)
            except (UnknownTypeError, UnknownDomainError) as error:
                return self._unknown.setdefault((str(type), domain, version), error.with_traceback(None))
        key = type, version, count, file, _frozen(params)
        prepared = self._prepared.get(key)
        if prepared is None:
            try:
                prepared = Layer(type, params, self._registry, version=version, num_outputs=count, from_file=file)
            except TooLargeError:
                raise
            except ShapeInferError as error:
                prepared = error.with_traceback(None)
            self._prepared[key] = prepared
        return prepared

    def _define(self, name: str | None) -> int:
        graph = self._graph
        slot = len(graph._initial)
        graph._initial.append(None)
        if name and graph._slots.setdefault(name, slot) != slot:
            raise UnreadableModelError(f"two tensors are named {quote(name)}", found=name)
        return slot

    def _define_origin(self, name: str) -> int:
        if not name:
            raise UnreadableModelError("each input and constant needs a name: found one without", expected="a name")
        return self._define(name)

    def _define_outputs(self, node: Node, names: Iterable[str | None]) -> None:
        first = len(self._graph._initial)
        for name in names:
            self._define(name)
        node.outputs = slice(first, len(self._graph._initial))

    def _define_open_ended(self) -> None:
        """Give each layer without a list of outputs as many slots as others read."""
        open_ended = [node for node in self._graph._nodes if node.open_ended]
        counts = dict.fromkeys((node.name for node in open_ended), 1)
        wanted = [*(name for reads in self._reads for name in reads), *(t for _, t in self._outputs)] if counts else []
        for name in filter(None, wanted):
            layer, _, index = name.rpartition(":")
            if layer in counts and index.isascii() and index.isdigit() and len(index) < 10:
                get_limits().check("max_tensors_per_layer", int(index) + 1, "the number of a layer's outputs")
                counts[layer] = max(counts[layer], int(index) + 1)
        get_limits().check("max_layers", sum(counts.values()) // 4, "a quarter of the number of tensors")
        for node in open_ended:
            self._define_outputs(node, [f"{node.name}:{index}" for index in range(counts[node.name])])

    def _slot(self, name: str, reader: str | None) -> int:
        graph = self._graph
        slot = graph._slots.get(name)
        if not slot and not self._exact_names:
            slot = graph._find(name) or graph._slots.get(name.removesuffix(":0"))
        if slot:
            return slot
        if self._nested:
            graph._captures[name] = slot = self._define(name)
            return slot
        who = "an output is" if reader is None else f"layer {quote(reader)} reads"
        hint = suggestion(name, [known.removesuffix(":0") for known in list(graph._slots)[:5000]])
        raise UnreadableModelError(f"{who} {quote(name)}, which nothing produces{hint}", found=name)


_MAX_SUGGESTIONS = 50


def _frozen(value: Any, depth: int = 0) -> Hashable:
    """A key that is equal only for equal parameters. 1, 1.0 and True differ."""
    kind = type(value)
    if kind is str or kind is int or value is None:
        return value  # type: ignore[no-any-return]
    if depth < 4 and kind is dict:
        return kind, tuple([(key, _frozen(item, depth + 1)) for key, item in value.items()])
    if depth < 4 and kind in (list, tuple):
        return tuple([_frozen(item, depth + 1) for item in value])
    try:
        hash(value)
    except TypeError:
        return object()
    return kind.__name__, value
