"""Which axes of the old model must be equal, and which parts of them its weights fix."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property
from math import prod
from typing import NamedTuple, TypeAlias

from shapeinfer.analysis.freeing.flows import Flows
from shapeinfer.analysis.freeing.trial import Trial
from shapeinfer.engine.axis_maps import AxisMap, Label, Regrouping

Axis: TypeAlias = tuple[int, int]  # a slot, and one of its axes


class Part(NamedTuple):
    """A factor of an axis, between two strides within it. The whole of an axis of 12 is (1, 12)."""

    low: int
    high: int


class Ties:
    def __init__(self, old: Trial, flows: Flows) -> None:
        self._old = old
        self._flows = flows
        self._parents: dict[Axis, Axis] = {}
        for node, flow in flows.items():
            firsts: dict[tuple[Label, object], Axis] = {}
            for label, slot, axis in flow.axes(node):
                size = old.shape(slot)[axis]
                if size != 1:  # a 1 may be broadcast
                    first = firsts.setdefault((label, size), (slot, axis))
                    self._parents[self.group((slot, axis))] = self.group(first)

    def group(self, axis: Axis) -> Axis:
        """The one axis that stands for all that layers hold equal to this one."""
        parents = self._parents
        while (parent := parents.get(axis, axis)) != axis:
            parents[axis] = parents.get(parent, parent)
            axis = parent
        return axis

    def is_fixed(self, axis: Axis, part: Part) -> bool:
        """Whether weights, here or in a later layer, need this factor to stay as it is."""
        return any(low <= part.low and part.high <= high for low, high in self._fixed[self.group(axis)])

    @cached_property
    def _fixed(self) -> dict[Axis, set[Part]]:
        old = self._old
        fixed: dict[Axis, set[Part]] = defaultdict(set)

        def fix(slot: int, axis: int) -> None:
            if isinstance(size := old.shape(slot)[axis], int):
                fixed[self.group((slot, axis))].add(Part(1, size))

        for origin in old.graph.constants:
            for axis in range(len(old.shape(origin.slot))):
                fix(origin.slot, axis)
        for node, flow in reversed(list(self._flows.items())):
            if isinstance(flow.record, AxisMap):
                for label, slot, axis in flow.axes(node):
                    if label in flow.record.fixed:
                        fix(slot, axis)
            elif isinstance(flow.record, Regrouping):
                self._pass_back(fixed, node.outputs.start, node.inputs[flow.first])
        return fixed

    def _pass_back(self, fixed: dict[Axis, set[Part]], result: int, source: int) -> None:
        """What is fixed after a reshape is fixed before it."""
        for axis, whole in self._strides(result):
            for part in list(fixed[self.group((result, axis))]):
                for other, (stride, end) in self._strides(source):
                    low, high = max(part.low * whole.low, stride), min(part.high * whole.low, end)
                    if low < high and low % stride == 0 and high % stride == 0:
                        fixed[self.group((source, other))].add(Part(low // stride, high // stride))

    def _strides(self, slot: int) -> list[tuple[int, Part]]:
        """Each axis as a factor of the whole tensor, as far as the sizes are numbers."""
        shape = self._old.shape(slot)
        pairs = [(axis, prod(shape[axis + 1 :]), prod(shape[axis:])) for axis in range(len(shape))]
        return [(axis, Part(low, high)) for axis, low, high in pairs if isinstance(low, int) and isinstance(high, int)]
