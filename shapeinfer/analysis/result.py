"""What inferring a model answers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from shapeinfer.dims import names_in, symbol
from shapeinfer.engine.result import Findings
from shapeinfer.engine.tensor import UNKNOWN, Tensor
from shapeinfer.graph.graph import Graph, bodies_of, unknown_tensor
from shapeinfer.graph.inputs import spec_at, walk_graph
from shapeinfer.graph.walk import FAILED, Walk
from shapeinfer.shapes.checker import SymbolInfo

if TYPE_CHECKING:  # these load when asked for, to keep start-up short
    from shapeinfer.analysis.nearest import Suggestion
    from shapeinfer.analysis.summary import Summary


class LayerInfo(NamedTuple):
    """A layer, with the names of the tensors that it reads and gives."""

    name: str
    type: str
    kind: str | None
    inputs: tuple[str | None, ...]
    outputs: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"inputs": list(self.inputs), "outputs": list(self.outputs)}


class ModelResult(Findings):
    """Every tensor of a model. `result["name"]` finds one by any of its names, or by its layer's."""

    def __init__(self, format: str, walk: Walk) -> None:
        super().__init__(walk.ctx)
        self.format = format
        self._walk = walk
        self._graph = walk.graph

    def _at(self, slot: int) -> Tensor:
        tensor: Tensor = self._walk.slots[slot]
        return tensor if slot in self._walk.input_slots else self._final(tensor)

    def _final(self, tensor: Tensor) -> Tensor:
        """A tensor in the light of all conditions: `16*(H//16)` is `H` once a later layer needs `H % 16 == 0`."""
        if not self._ctx._conditions or not tensor.shape:
            return UNKNOWN if tensor is FAILED else tensor
        shape = tuple(map(self._ctx.simplify, tensor.shape))
        return tensor if shape == tensor.shape else tensor._replace(shape=shape)

    @cached_property
    def symbols(self) -> dict[str, SymbolInfo]:
        """The inputs' names, and the `_` names that the answer uses."""
        known = self._ctx._symbols
        tensors = set(self.tensors.values()) if self._ctx._fresh_count else ()
        if not tensors or any(tensor.detail for tensor in tensors):
            return known
        dims = {size for tensor in tensors for size in tensor.shape or ()}
        used = {name for item in (*dims, *(c.predicate for c in self.conditions)) for name in names_in(item)}
        return {name: info for name, info in known.items() if info.cause is None or name in used}

    @cached_property
    def inputs(self) -> dict[str, Tensor]:
        return {origin.name: self._at(origin.slot) for origin in self._graph._inputs}

    @cached_property
    def outputs(self) -> dict[str, Tensor]:
        if self._graph._outputs is not None:
            return {name: self._at(slot) for name, slot in self._graph._outputs}
        computed = [layer for layer in self.layers if layer.kind != "constant"]
        read = {name for layer in computed if layer.kind != "output" for name in layer.inputs}
        marked = [name for layer in computed if layer.kind == "output" for name in layer.inputs if name]
        unread = [name for layer in computed for name in layer.outputs if name not in read]
        return {name: self.tensors[name] for name in marked + unread}

    @cached_property
    def tensors(self) -> dict[str, Tensor]:
        """The inputs, the constants and every layer's outputs, by name."""
        slots = self._walk.slots
        tensors = {name: slots[slot] for name, slot in self._graph._slots.items()}
        for node, outputs in self._walk.open_ended.items():
            tensors |= {f"{node.name}:{index}": output for index, output in enumerate(outputs)}
            if not outputs:
                del tensors[f"{node.name}:0"]
        if self._walk.errors or self._ctx._conditions:
            final = {tensor: self._final(tensor) for tensor in set(tensors.values())}
            inputs = {name: slots[slot] for name, slot in self._graph._slots.items() if slot in self._walk.input_slots}
            return {name: final[tensor] for name, tensor in tensors.items()} | inputs
        return tensors

    @cached_property
    def layers(self) -> list[LayerInfo]:
        """The inputs and constants, then the layers in the order of inference."""
        graph = self._graph
        names = {slot: name for name, slot in graph._slots.items()}
        layers = [
            LayerInfo(origin.name, origin.type, kind, (), (names[origin.slot],))
            for kind, origins in (("input", graph._inputs), ("constant", graph._constants))
            for origin in origins
        ]
        for node in graph._nodes:
            outputs = [names[slot] for slot in range(node.outputs.start, node.outputs.stop) if slot in names]
            if node.open_ended:
                outputs = [f"{node.name}:{index}" for index in range(len(self._walk.open_ended[node]))]
            kind = node.layer.rule.kind if node.layer else None
            layers.append(LayerInfo(node.name, node.type, kind, tuple(map(names.get, node.inputs)), tuple(outputs)))
        return layers

    def bodies(self, layer: str) -> list[ModelResult | None]:
        """The tensors inside a layer's bodies, in the order of its parameters, as last inferred.

        None stands for a body that didn't run.
        """
        walks = [self._ctx._body_walks.get(body) for body in self._bodies.get(layer, ())]
        return [walk and ModelResult(self.format, walk) for walk in walks]

    @cached_property
    def _bodies(self) -> dict[str, list[Graph]]:
        return {node.name: bodies_of(node.layer) for node in self._graph._nodes if node.layer}

    @property
    def ok(self) -> bool:
        """Whether no layer failed."""
        return not self._walk.errors

    @cached_property
    def suggestions(self) -> list[Suggestion]:
        """Where concrete sizes were refused, the nearest that work."""
        from shapeinfer.analysis.nearest import nearest_sizes

        return nearest_sizes(self._walk) if self._walk.errors else []

    def allowing_zero(self) -> ModelResult:
        """The same inference, in which each name that starts at 1 may be 0 too."""
        known = self._ctx._symbols.items()
        lowered = {name: symbol(name, 0, info.max) for name, info in known if info.cause is None and info.min == 1}
        if not lowered:
            return self
        specs = {name: spec_at(tensor, lowered) for name, tensor in self._walk.given.items()}
        return ModelResult(self.format, walk_graph(self._graph, specs))

    def summary(self) -> Summary:
        """The bytes of the parameters, of the largest tensor, and of the activations at their peak."""
        from shapeinfer.analysis.summary import summarize

        return summarize(self._walk)

    def raise_for_errors(self) -> None:
        """Raise the first failed layer's error, if there is one."""
        if self._walk.errors:
            raise self._walk.errors[0][1]

    def __getitem__(self, name: str) -> Tensor:
        slot = self._graph._find(name) if isinstance(name, str) else None
        if slot is not None:
            return self._at(slot)
        for table in (self.outputs, self.inputs, self.tensors):
            if name in table:
                return table[name]
        for layer in self.layers:
            if layer.name == name and layer.outputs:
                return self.tensors[layer.outputs[0]]
        raise unknown_tensor(name, self.tensors)

    def __iter__(self) -> Iterator[str]:
        return iter(self.tensors)

    def select(self, patterns: Iterable[str]) -> dict[str, Tensor]:
        """The tensors that have one of these names, or match one as a pattern with `*`. An empty name selects none."""
        selected: dict[str, Tensor] = {}
        names = {slot: name for name, slot in self._graph._slots.items()}
        for pattern in filter(None, [patterns] if isinstance(patterns, str) else patterns):
            slot = self._graph._find(pattern)
            if slot is not None or "*" not in pattern:
                selected[names.get(slot or 0, pattern)] = self[pattern]
                continue
            glob = pattern.replace("[", "[[]")
            matches = {name for name in self.tensors if fnmatchcase(name, glob) or fnmatchcase(name, f"{glob}:0")}
            selected |= {name: tensor for name, tensor in self.tensors.items() if name in matches}
        return selected

    def to_json(self, tensors: Iterable[str] | None = None) -> dict[str, Any]:
        """The HTTP answer. `tensors` selects some, as `select` does."""
        known: dict[tuple[Any, ...], dict[str, Any]] = {}

        def shared(tensor: Tensor) -> dict[str, Any]:
            return known.get(tensor[:2]) or known.setdefault(tensor[:2], tensor.to_json())

        def table(named: dict[str, Tensor]) -> dict[str, Any]:
            return {name: t.to_json() if t.detail else shared(t) for name, t in named.items()}

        return {
            "format": self.format,
            "inputs": table(self.inputs),
            "outputs": table(self.outputs),
            "tensors": table(self.tensors if tensors is None else self.select(tensors)),
            **self._findings_json(),
            **({"suggestions": [nearest.to_json() for nearest in self.suggestions]} if self.suggestions else {}),
        }

    def __repr__(self) -> str:
        shapes = {name: tensor.shape for name, tensor in self.outputs.items()}
        return f"ModelResult(outputs={shapes}, conditions={len(self.conditions)}, problems={len(self.problems)})"
