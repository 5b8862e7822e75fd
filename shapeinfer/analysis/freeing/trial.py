"""An inference of the model as it is being changed, one layer at a time."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from shapeinfer.analysis.freeing.changes import Changes
from shapeinfer.dims import Dim, Predicate
from shapeinfer.engine.cases import without_cases
from shapeinfer.engine.site import Site, Sources
from shapeinfer.engine.state import Mark, State
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import CannotReshapeError, ShapeInferError, quote
from shapeinfer.graph.deferred import call_layer
from shapeinfer.graph.structure import Node, Structure
from shapeinfer.graph.walk import Walk
from shapeinfer.shapes import Shape


def declined(node: Node, reason: str) -> CannotReshapeError:
    return CannotReshapeError(f"{node.type}: {reason}", layer=node.name)


class Trial:
    """`slots` has each tensor. Where a pass changes nothing, it is the very tensor of the pass before."""

    def __init__(self, graph: Structure, slots: list[Any], state: State, changes: Changes) -> None:
        self.graph = graph
        self.slots = slots
        self.state = state
        self.changes = changes
        self.names = graph.names_by_slot()
        self.is_allowed: Callable[[Predicate], bool] = lambda need: True  # what a layer may need of the sizes
        self._answers: dict[tuple[object, ...], tuple[Tensor, ...]] = {}
        self._tried: dict[tuple[object, ...], tuple[Tensor, ...] | None] = {}

    @classmethod
    def unchanged(cls, walk: Walk, changes: Changes) -> Trial:
        return cls(walk.graph, walk.slots, walk.state, changes)

    def with_inputs(self, inputs: Mapping[int, Tensor]) -> Trial:
        """The start of the next pass."""
        state = State()
        state.fresh_count = self.state.fresh_count
        state.complete = self.state.complete
        slots = list(self.slots)
        for slot, tensor in inputs.items():
            if tensor != slots[slot]:
                slots[slot] = tensor
        return Trial(self.graph, slots, state, self.changes)

    def shape(self, slot: int) -> Shape:
        """A shape whose rank the caller knows to be known, or none at all."""
        tensor: Tensor | None = self.slots[slot]
        return (tensor and tensor.shape) or ()

    def label(self, slot: int) -> str:
        """A tensor as messages give it."""
        return f"{quote(self.names.get(slot, ''))} {list(self.shape(slot))}"

    def inputs(self, node: Node) -> list[Any]:
        """What a layer reads, after the changes."""
        inputs = [self.slots[slot] for slot in node.inputs]
        for position, operand in self.changes.operands.get(node, {}).items():
            inputs[position] = operand.tensor
        return inputs

    def are_equal(self, first: Sequence[Dim] | None, second: Sequence[Dim]) -> bool:
        if first is None or len(first) != len(second):
            return False
        simplify = self.state.facts.simplify
        return all(a == b or simplify(a) == simplify(b) for a, b in zip(first, second, strict=True))

    def infer(self, node: Node) -> None:
        """Fill a layer's slots."""
        inputs = self.inputs(node)
        key = (node.layer, *inputs)
        outputs = self._answers.get(key)
        if outputs is None:
            mark = Mark(self.state)
            try:
                outputs = self._call(node, inputs)
            except CannotReshapeError:
                raise
            except ShapeInferError as error:
                raise CannotReshapeError(f"it fails at other sizes: {error.message}", layer=node.name) from None
            if not mark.new_names():
                self._answers[key] = outputs
        for slot, output in zip(node.output_slots, outputs, strict=False):
            self.slots[slot] = output

    def attempt(self, node: Node) -> tuple[Tensor, ...] | None:
        """A layer's outputs, or None where it fails. Nothing is kept, its conditions included."""
        inputs = self.inputs(node)
        key = (node.layer, *inputs)
        if key not in self._tried:
            mark = Mark(self.state)
            try:
                self._tried[key] = self._call(node, inputs)
            except ShapeInferError:
                self._tried[key] = None
            mark.go_back()
        return self._tried[key]

    def infer_with_needs(self, node: Node) -> list[Predicate]:
        """Fill a layer's slots, and give what it needs of the sizes beyond what earlier layers do."""
        mark = Mark(self.state)
        self.infer(node)
        return [condition.predicate for condition in mark.new_conditions()]

    def gives(self, node: Node, shape: Sequence[Dim]) -> bool:
        outputs = self.attempt(node)
        return outputs is not None and self.are_equal(outputs[0].shape, shape)

    def regroup(self, node: Node, position: int, shape: Shape) -> None:
        """Make a layer that regroups its input give this shape."""
        if node in self.changes.shapes or not self.gives(node, shape):
            self.changes.shapes[node] = position, shape
        self.slots[node.outputs.start] = self.inputs(node)[position].with_shape(shape)

    def _call(self, node: Node, inputs: list[Any]) -> tuple[Tensor, ...]:
        if node.layer is None:
            raise declined(node, "its type is unknown")
        own = len(inputs) - len(node.captures)
        site = Site(node.name, Sources(), dict(zip(node.captures, inputs[own:], strict=True)))
        mark = Mark(self.state)
        outputs = call_layer(node.layer, self.state, site, inputs[:own])
        mark.take_records()
        for condition in mark.new_conditions():
            if not self.is_allowed(condition.predicate):
                raise declined(node, f"it works only where {condition.predicate}: {condition.reason}")
        return tuple(map(without_cases, outputs))
