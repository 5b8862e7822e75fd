"""The bytes of tensors, and of all activations at their peak."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from shapeinfer.analysis.cost.gaps import TOO_LONG, Gaps
from shapeinfer.analysis.cost.running_peak import RunningPeak, greatest
from shapeinfer.analysis.cost.schedule import Schedule
from shapeinfer.dims import Dim, if_else, is_vague, names_in
from shapeinfer.dims.divisors import with_nonzero_divisors
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.dims.facts import Facts
from shapeinfer.dims.monotony import direction
from shapeinfer.dims.sums import at_index, total
from shapeinfer.engine.records import BodyRun, Branches, Record, Repeated
from shapeinfer.engine.tensor import Tensor
from shapeinfer.graph.walk import Walk
from shapeinfer.ops.containers import POSITION, SequenceInfo
from shapeinfer.shapes import byte_size

_WITH_BODIES = (BodyRun, Branches, Repeated)
_UNKNOWN_SIZE = "the shape or dtype of some tensors isn't known"


class Memory:
    """Counts what it can, and notes the rest in `gaps`."""

    def __init__(self, facts: Facts) -> None:
        self.gaps = Gaps()
        self._facts = facts
        self._sizes: dict[object, Dim | None] = {}  # most tensors look like some other
        self._bodies: dict[Walk, Dim] = {}

    def total(self, tensors: Mapping[str, Tensor]) -> Dim:
        return self.gaps.sum([self._bytes(tensor, name) for name, tensor in tensors.items()])

    def peak(self, schedule: Schedule, input_names: Sequence[str]) -> Dim:
        """The most that a model's activations take at once, its inputs and outputs among them."""
        inputs = zip(schedule.inputs, input_names, strict=True)
        return self._peak(schedule, {slot: self._bytes(schedule.tensors[slot], name) for slot, name in inputs}, ())

    def _peak(self, schedule: Schedule, sizes: dict[int, Dim], left_out: Iterable[int]) -> Dim:
        """`sizes` has the tensors that are alive at the start."""
        counted = schedule.activations.difference(left_out)
        alive = RunningPeak(self._facts)
        for size in sizes.values():
            alive.add(size)
        for index, step in enumerate(schedule.steps):
            for slot in step.output_slots:
                if slot in counted:
                    sizes[slot] = self._bytes(schedule.tensors[slot], step.name)
                    alive.add(sizes[slot])
            if step.records and (inside := self._inside(step.records, step.name)) != 0:
                alive.add(inside)
                alive.remove(inside)
            for slot in schedule.freed_after.get(index, ()):
                if slot in sizes:
                    alive.remove(sizes[slot])
        return alive.peak(self.gaps)

    def _bytes(self, tensor: Tensor | None, place: str) -> Dim:
        if tensor is None:
            return 0
        key = tensor.shape, tensor.dtype, tensor.detail
        if key not in self._sizes:
            self._sizes[key] = self._measure(tensor)
        size = self._sizes[key]
        if size is None:
            self.gaps.add(_UNKNOWN_SIZE, place)
            return 0
        return size

    def _measure(self, tensor: Tensor) -> Dim | None:
        if tensor.dtype == "sequence":
            return self._measure_sequence(SequenceInfo.of(tensor))
        if tensor.shape is None:
            return None
        is_plain_number = not tensor.shape and tensor.dtype is None  # as a size is in a PyTorch program
        if is_plain_number or 0 in tensor.shape:
            return 0
        return byte_size(tuple(map(self._facts.simplify, tensor.shape)), tensor.dtype)

    def _measure_sequence(self, items: SequenceInfo) -> Dim | None:
        sizes = []
        for run in items.runs:
            if run.length is None or run.shape is None or None in run.shape:
                return None
            each = self._measure(Tensor(tuple(size for size in run.shape if size is not None), items.dtype))
            size = None if each is None else total(each, POSITION, self._facts.simplify(run.length), self._facts)
            if size is None:
                return None
            sizes.append(size)
        return self.gaps.sum(sizes)

    def _inside(self, records: Sequence[Record], layer: str) -> Dim:
        """The most that a layer's bodies take, beside the layer's own inputs and outputs."""
        try:
            sizes = [self._inside_record(record, layer) for record in records if type(record) in _WITH_BODIES]
        except TooComplexError:
            self.gaps.add(TOO_LONG, layer)
            return 0
        return greatest([size for size in sizes if size != 0], self.gaps)

    def _inside_record(self, record: Record, layer: str) -> Dim:
        match record:
            case BodyRun(walk):
                if walk not in self._bodies:
                    schedule = Schedule(walk)
                    self._bodies[walk] = self._peak(schedule, {}, schedule.outputs)
                return self._bodies[walk]
            case Repeated():
                return self._inside_loop(record, layer)
            case Branches(None, then, otherwise):
                return self._inside([*then, *otherwise], layer)
            case Branches(test, then, otherwise) if test is not None:
                return if_else(self._facts.reduce(test), self._inside(then, layer), self._inside(otherwise, layer))
        return 0

    def _inside_loop(self, loop: Repeated, layer: str) -> Dim:
        size = 0 if loop.times == 0 else self._inside(loop.records, layer)
        if loop.number is not None and loop.times is not None and names_in(size) & names_in(loop.number):
            slope = direction(size, loop.number, self._facts)
            if slope is not None:
                size = at_index(size, loop.number, loop.times - 1 if slope > 0 else 0)
        if names_in(size) & (loop.local_names | names_in(0 if loop.number is None else loop.number)):
            self.gaps.add("a loop's tensors change from trip to trip, and have no formula", layer)
            return 0
        size = with_nonzero_divisors(size, self._facts)
        if loop.times is None or is_vague(loop.times):
            return size
        return if_else(self._facts.reduce(loop.times >= 1), size, 0)
