"""What each layer's operations say of its axes, in terms of the layer's own inputs and outputs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from shapeinfer.engine.axis_maps import AxisMap, AxisRecord, Described, Label, Labels, SizeQuery, Target
from shapeinfer.engine.call_rule import call_rule, context_for
from shapeinfer.engine.layer import Layer
from shapeinfer.engine.state import State
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import ShapeInferError
from shapeinfer.graph.deferred import with_value
from shapeinfer.graph.structure import Node
from shapeinfer.graph.walk import Walk


class Flow(NamedTuple):
    """`operands` has the labels of the inputs that the record tells of, by position. `results` has each output's."""

    record: AxisRecord
    operands: dict[int, Labels]
    results: tuple[Labels, ...] = ()
    target: Target | None = None
    target_position: int = -1

    @property
    def first(self) -> int:
        """The position of the first operand."""
        return next(iter(self.operands))

    def axes(self, node: Node) -> Iterator[tuple[Label, int, int]]:
        """Each label with a slot and an axis that has it: the operands', and then the results'."""
        slots = [*(node.inputs[position] for position in self.operands), *node.output_slots]
        for slot, labels in zip(slots, (*self.operands.values(), *self.results), strict=False):
            for axis, label in enumerate(labels):
                if label is not None:
                    yield label, slot, axis


Flows: TypeAlias = Mapping[Node, Flow]


def read_flows(walk: Walk) -> Flows:
    """There is no entry for a layer that says nothing of its axes."""
    known: dict[tuple[object, ...], Flow | None] = {}
    flows = {}
    for node in walk.graph.nodes:
        if node.layer is None or node.bodies:
            continue
        inputs = [walk.slots[slot] for slot in node.inputs]
        key = (node.layer, *inputs)
        if key not in known:
            known[key] = _ask(node.layer, inputs)
        if flow := known[key]:
            flows[node] = flow
    return flows


def _ask(layer: Layer, given: Sequence[Tensor | None]) -> Flow | None:
    inputs = [tensor and _distinct(tensor) for tensor in given]
    state = State()
    calls = state.axis_maps = []
    try:
        outputs = call_rule(layer, context_for(layer, state), inputs)
    except ShapeInferError:
        return None
    if not calls:
        return _unchanged(inputs, outputs) if layer.rule.kind == "identity" else None
    *earlier, last = calls
    if last.record is None or len(outputs) > len(last.results) or not all(map(_is_same, outputs, last.results)):
        return None
    positions = _positions(last, inputs)
    if any(call.record is None or _positions(call, inputs).keys() & positions.keys() for call in earlier):
        return None  # several operations read one input, and the last doesn't tell the whole
    record = last.record
    if isinstance(record, SizeQuery):
        return Flow(record, positions)
    flow = Flow(record, positions, record.results[: len(outputs)] if isinstance(record, AxisMap) else ())
    # The first operand is the data, and a lookup's second is the indices. Later steps count on finding them.
    needed = 2 if isinstance(record, AxisMap) and record.lookup else 1
    for operand, _ in _operands(record)[:needed]:
        if not any(_is_same(operand, tensor) for tensor in inputs):
            return None
    return _with_target(flow, record.target, inputs)


def _distinct(tensor: Tensor) -> Tensor:
    """An equal tensor with a shape object of its own, by which it is known again after a change of dtype."""
    return with_value(tensor)._replace(shape=tensor.shape and (*tensor.shape,))


def _is_same(tensor: Tensor, other: Tensor | None) -> bool:
    return other is not None and tensor.shape is not None and tensor.shape is other.shape


def _operands(record: AxisRecord) -> Sequence[tuple[Tensor, Labels]]:
    return record.operands if isinstance(record, AxisMap) else [(record.operand, ())]


def _positions(call: Described, inputs: Sequence[Tensor | None]) -> dict[int, Labels]:
    """The inputs that are a call's operands. All scalars have one shape object, so they go by the tensor."""
    by_tensor = {id(tensor): position for position, tensor in enumerate(inputs)}
    by_shape = {id(tensor.shape): position for position, tensor in enumerate(inputs) if tensor and tensor.shape}
    positions = {}
    for operand, labels in _operands(call.record) if call.record else ():
        position = by_tensor.get(id(operand), by_shape.get(id(operand.shape)))
        if position is not None:
            positions[position] = labels
    return positions


def _unchanged(inputs: Sequence[Tensor | None], outputs: Sequence[Tensor]) -> Flow | None:
    if not inputs or not outputs or not all(_is_same(output, inputs[0]) for output in outputs):
        return None
    labels = tuple(range(outputs[0].rank or 0))
    return Flow(AxisMap((), ()), {0: labels}, (labels,) * len(outputs))


def _with_target(flow: Flow, target: Target | None, inputs: Sequence[Tensor | None]) -> Flow:
    """A target can be changed where an input holds it."""
    if target is not None:
        for position, tensor in enumerate(inputs):
            if tensor is None or position in flow.operands:
                continue
            if tensor.shape == (len(target.entries),) and tensor.value == target.entries and tensor.dtype != "float32":
                return flow._replace(target=target, target_position=position)
    return flow._replace(target=target)
