"""A walk as one list of steps, in which each call of a function is replaced by the function's layers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from shapeinfer.analysis.cost.module_paths import ModulePath, path_of, within
from shapeinfer.analysis.lifetimes import lifetimes
from shapeinfer.engine.records import UNKNOWN_COST, BodyRun, Record
from shapeinfer.engine.tensor import Tensor
from shapeinfer.graph.structure import OMITTED, Node, Origin
from shapeinfer.graph.walk import FAILED, Walk
from shapeinfer.limits import get_limits

_SLOTS_PER_LAYER = 16  # so that calls of a function without layers meet the limit too


class Step(NamedTuple):
    """A layer as it runs. Its slots are those of the schedule."""

    node: Node
    name: str
    module: ModulePath
    inputs: Sequence[int]
    output_slots: Sequence[int]
    records: Sequence[Record]


class Schedule:
    def __init__(self, walk: Walk) -> None:
        self.steps: list[Step] = []
        self.tensors: list[Tensor | None] = []  # by slot
        self.constants: dict[int, Origin] = {}
        self.bodies_in_place: set[object] = set()
        graph = walk.graph
        slots = self._add(walk, {}, walk.prefix, ())
        self.inputs = [origin.slot for origin in graph.inputs] + list(graph.captures.values())
        self.outputs = [slots[slot] for _, slot in graph.outputs]
        self.activations, self.freed_after = lifetimes(self.steps, self.inputs, self.outputs)

    def _add(self, walk: Walk, given: dict[int, int], prefix: str, module: ModulePath) -> list[int]:
        """Add a walk's layers, and give our slot for each of its own. `given` has those of a body's inputs."""
        start = len(self.tensors)
        self.tensors += walk.slots
        slots = list(range(start, len(self.tensors)))
        for own, outer in {OMITTED: OMITTED, **given}.items():
            slots[own] = outer
        self.constants |= {slots[origin.slot]: origin for origin in walk.graph.constants}

        for node in walk.graph.nodes:
            name, path = prefix + node.name, within(module, path_of(node))
            inputs = [slots[slot] for slot in node.inputs]
            records = walk.records.get(node, ())
            if body := _called_body(walk, node, records):
                slots[node.outputs] = self._add_call(node, body, inputs, f"{name}/", path)
                continue
            outputs = slots[node.outputs]
            if node.open_ended:
                outputs = self._all_outputs(outputs, walk.open_ended[node])
            if node.layer is None or (outputs and self.tensors[outputs[0]] is FAILED):
                records = UNKNOWN_COST
            self.steps.append(Step(node, name, path, inputs, outputs, records))
        return slots

    def _add_call(self, node: Node, body: Walk, inputs: list[int], prefix: str, module: ModulePath) -> list[int]:
        graph = body.graph
        count = len(self.steps) + len(graph.nodes) + len(self.tensors) // _SLOTS_PER_LAYER
        get_limits().check("max_expanded_layers", count, "the number of layers with functions expanded")
        self.bodies_in_place.add(graph)
        own = len(inputs) - len(node.captures)
        captured = dict(zip(node.captures, inputs[own:], strict=True))
        given = {origin.slot: slot for origin, slot in zip(graph.inputs, inputs[:own], strict=False)}
        given |= {slot: captured[name] for name, slot in graph.captures.items() if name in captured}
        slots = self._add(body, given, prefix, module)
        return [slots[slot] for _, slot in graph.outputs[: len(node.output_slots)]]

    def _all_outputs(self, slots: list[int], outputs: Sequence[Tensor]) -> list[int]:
        """An open-ended layer has slots only for the outputs that are read, and one even where it gives none."""
        start = len(self.tensors)
        self.tensors += outputs[len(slots) :]
        return [*slots[: len(outputs)], *range(start, len(self.tensors))]


def _called_body(walk: Walk, node: Node, records: Sequence[Record]) -> Walk | None:
    """The walk of a body that the layer only calls: once, on its own inputs, for its own outputs."""
    if len(records) != 1 or not isinstance(records[0], BodyRun):
        return None
    body: Walk = records[0].walk
    if len(body.graph.outputs) < len(node.output_slots):
        return None
    own_inputs = node.inputs[: len(node.inputs) - len(node.captures)]
    pairs = [
        *zip(own_inputs, [origin.slot for origin in body.graph.inputs], strict=False),
        *zip(node.output_slots, [slot for _, slot in body.graph.outputs], strict=False),
    ]
    return body if all(_look_alike(walk.slots[outer], body.slots[inner]) for outer, inner in pairs) else None


def _look_alike(first: Tensor | None, second: Tensor | None) -> bool:
    if first is None or second is None:
        return first is second
    return first.shape == second.shape and first.dtype == second.dtype
