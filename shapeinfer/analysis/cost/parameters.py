"""A model's parameters: the constants that are weights, and the weights that layers hold themselves."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import prod
from typing import NamedTuple, cast

from shapeinfer import dtypes
from shapeinfer.analysis.cost.gaps import Gaps
from shapeinfer.analysis.cost.schedule import Schedule
from shapeinfer.dims import Dim
from shapeinfer.dims.facts import Facts
from shapeinfer.engine.records import UNKNOWN_WEIGHT, BodyRun, Branches, LazyWeights, Record, Repeated, Unpacked, Weight
from shapeinfer.engine.tensor import Tensor
from shapeinfer.graph.structure import Node, Origin, Structure
from shapeinfer.shapes import Shape, byte_size

_WEIGHTED_KINDS = ("product", "window", "recurrent", "normalization")
_STEERED_KINDS = ("resize", "shape", "generate")  # their constants are scales and sizes
_NO_WEIGHTS = ("int64", "uint64", "bool", "string")


class _Constant(NamedTuple):
    origin: Origin
    tensor: Tensor


class Parameters:
    """Finds each weight once, however many layers use it and however often they run."""

    def __init__(self, facts: Facts) -> None:
        self.gaps = Gaps()
        self.byte_gaps = Gaps()
        self._facts = facts
        self._seen: set[object] = set()
        self._bytes: list[Dim] = []

    def byte_count(self) -> Dim:
        """The bytes of all that has been counted."""
        return self.byte_gaps.sum(self._bytes)

    def by_step(self, schedule: Schedule) -> dict[int, Dim]:
        """The count for each step that has parameters, by its position."""
        steps = schedule.steps
        self._seen |= schedule.bodies_in_place
        weights: dict[int, list[Weight]] = {}
        constants = {
            slot: _Constant(origin, tensor)
            for slot, origin in schedule.constants.items()
            if (tensor := schedule.tensors[slot])
        }
        users = _first_users(schedule)
        for slot in self._new_weights(constants, [(step.node, step.inputs) for step in steps]):
            weights.setdefault(users[slot], []).append(_as_weight(constants[slot].tensor))
        for index, step in enumerate(steps):
            node = step.node
            if step.records or node.weights or node.bodies:
                held = [*self._stored_in(node), *self._stated_by(node, step.records)]
                weights.setdefault(index, []).extend(held)
        counts = {index: self._count(found, steps[index].name) for index, found in weights.items() if found}
        for index in counts:
            if unpacked := [record.parameters for record in steps[index].records if isinstance(record, Unpacked)]:
                counts[index] = self.gaps.sum(unpacked)
        return counts

    def of_layer(self, records: Sequence[Record]) -> Dim:
        """The count for a single layer."""
        return self._count(list(self._stated(records)), None)

    def _count(self, weights: Sequence[Weight], layer: str | None) -> Dim:
        counts = []
        for weight in weights:
            if None in weight.shape:
                self.gaps.add("the weights of some layers aren't known", layer)
                continue
            shape = tuple(map(self._facts.simplify, cast(Shape, weight.shape)))
            counts.append(prod(shape))
            size = byte_size(shape, weight.dtype)
            if size is None:
                self.byte_gaps.add("the dtype of some weights isn't known", layer)
            else:
                self._bytes.append(size)
        return self.gaps.sum(counts)

    def _is_new(self, thing: object) -> bool:
        is_new = thing not in self._seen
        self._seen.add(thing)
        return is_new

    def _new_weights(
        self, constants: Mapping[int, _Constant], layers: Iterable[tuple[Node, Sequence[int]]]
    ) -> Iterator[int]:
        """The slots of the constants that some layer reads as a weight."""
        for node, inputs in layers:
            read = [slot for slot in inputs if slot in constants]
            for slot in read:
                beside = (constants[other].tensor for other in read if other != slot)
                if _is_weight(constants[slot], node, beside) and self._is_new(constants[slot].origin):
                    yield slot

    def _stored_in(self, node: Node) -> Iterator[Weight]:
        """What the file holds in a layer and its bodies, whether these run or not."""
        if node.weights and self._is_new(node):
            yield from map(_as_weight, node.weights)
        for body in node.bodies:
            yield from self._stored_in_body(body)

    def _stored_in_body(self, body: Structure) -> Iterator[Weight]:
        if not self._is_new(body):
            return
        constants = {
            origin.slot: _Constant(origin, tensor) for origin in body.constants if (tensor := body.initial[origin.slot])
        }
        for slot in self._new_weights(constants, [(node, node.inputs) for node in body.nodes]):
            yield _as_weight(constants[slot].tensor)
        for node in body.nodes:
            yield from self._stored_in(node)

    def _stated_by(self, node: Node, records: Sequence[Record]) -> Iterable[Weight]:
        return self._stated(records) if node.weights is None and self._is_new(node) else ()

    def _stated(self, records: Sequence[Record]) -> Iterator[Weight]:
        for record in records:
            match record:
                case Weight():
                    yield record
                case LazyWeights():
                    yield from record.describe()
                case BodyRun(walk):
                    yield from self._stored_in_body(walk.graph)
                    for node, own in walk.records.items():
                        yield from self._stated_by(node, own)
                case Repeated(inner):
                    yield from self._stated(inner)
                case Branches(_, then, otherwise):
                    yield from self._stated_on_either_side(then, otherwise)

    def _stated_on_either_side(self, then: Sequence[Record], otherwise: Sequence[Record]) -> Iterator[Weight]:
        """A layer that is inferred once for each case of its input states its weights on both sides."""
        runs_a_body = any(isinstance(record, BodyRun) for record in then)
        first, second = Counter(self._stated(then)), Counter(self._stated(otherwise))
        return (first + second if runs_a_body else first | second).elements()


def _as_weight(tensor: Tensor) -> Weight:
    return UNKNOWN_WEIGHT if tensor.shape is None else Weight(tensor.shape, tensor.dtype)


def _is_weight(constant: _Constant, reader: Node, beside: Iterable[Tensor]) -> bool:
    """Whether a layer reads a constant as a weight, and not as a shape, an index, a mask or a plain factor."""
    if constant.origin.is_parameter is not None:
        return constant.origin.is_parameter
    shape, dtype = constant.tensor.shape, constant.tensor.dtype
    if shape == () or dtype in _NO_WEIGHTS:
        return False
    kind = reader.layer.rule.kind if reader.layer else None
    if dtype == "int32":
        # A quantized bias comes with its weights or with its scale.
        has_company = any(dtypes.is_float(other.dtype) or dtypes.bits(other.dtype) in (4, 8) for other in beside)
        return has_company and (kind in _WEIGHTED_KINDS or kind == "elementwise")
    if shape is not None and prod(shape) == 1:
        return kind in _WEIGHTED_KINDS
    return kind not in _STEERED_KINDS


def _first_users(schedule: Schedule) -> dict[int, int]:
    """For each constant that is read, the first step that combines it with an activation.

    A weight may be dequantized or transposed on its way there, by layers that belong to no module.
    """
    users: dict[int, int] = {}
    activations = schedule.activations
    for index in reversed(range(len(schedule.steps))):
        step = schedule.steps[index]
        user = index
        if activations.isdisjoint(step.inputs):
            user = min((users[slot] for slot in step.output_slots if slot in users), default=index)
        for slot in step.inputs:
            if slot not in activations:
                users[slot] = min(user, users.get(slot, user))
    return users
