"""Giving the batch to a tensor that doesn't depend on the samples, such as a class token or a first state."""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from math import prod

from shapeinfer.analysis.freeing.flows import Flows
from shapeinfer.analysis.freeing.places import Batch
from shapeinfer.analysis.freeing.trial import Trial, declined
from shapeinfer.edits import Repeated
from shapeinfer.engine.axis_maps import AxisMap, Regrouping
from shapeinfer.graph.structure import Node
from shapeinfer.ops.values import lanes, listed, small


class Constants:
    def __init__(self, base: Trial, flows: Flows, batch: Batch) -> None:
        self._base = base
        self._flows = flows
        self._batch = batch
        self._made_by = {node.outputs.start: node for node in base.graph.nodes}
        self._reads = Counter(slot for node in base.graph.nodes for slot in node.inputs)
        self._reads.update(slot for _, slot in base.graph.outputs)

    def expander_of(self, slot: int, axis: int) -> Node | None:
        """The layer that repeats one slice along this axis up to a target, if only one layer reads its result."""
        node = self._made_by.get(slot)
        flow = node and self._flows.get(node)
        if node is None or flow is None or flow.target is None or self._reads[slot] != 1:
            return None
        if not isinstance(flow.record, AxisMap) or flow.target.resamples or flow.target_position < 0:
            return None
        sizes = [self._base.shape(other)[at] for label, other, at in flow.axes(node) if label == axis and other != slot]
        return node if flow.results[0][axis] == axis and axis in flow.target.axes and set(sizes) <= {1} else None

    def for_each_sample(self, node: Node, slot: int, axis: int) -> Repeated:
        """The tensor with a copy for each sample along an axis, where it has one for each of the old batch."""
        base, batch = self._base, self._batch
        shape = base.shape(slot)
        times = tuple(batch.new if other == axis else 1 for other in range(len(shape)))
        if batch.old == 1:
            return Repeated(base.names[slot], times)
        part = [size // batch.old if other == axis else size for other, size in enumerate(shape)]
        numbers = tuple(size for size in part if isinstance(size, int))
        # Only the writer sees the elements of weights, so it checks those.
        is_stored = base.graph.initial[slot] is not None
        if len(numbers) < len(part) or not (is_stored or (slot, axis) in self._uniform):
            raise declined(node, f"its input {base.label(slot)} may differ between the {batch.old} samples of the file")
        return Repeated(base.names[slot], times, part=numbers)

    @cached_property
    def _uniform(self) -> set[tuple[int, int]]:
        """The slots and axes along which all slices are equal."""
        uniform = {place for origin in self._base.graph.constants for place in self._uniform_by_value(origin.slot)}
        for node in self._base.graph.nodes:
            flow = self._flows.get(node)
            if flow and isinstance(flow.record, AxisMap):
                differing = set(flow.record.mixed)
                for label, slot, axis in flow.axes(node):
                    if slot not in node.output_slots:
                        if self._base.shape(slot)[axis] != 1 and (slot, axis) not in uniform:
                            differing.add(label)
                    elif label not in differing:
                        uniform.add((slot, axis))
            elif flow and isinstance(flow.record, Regrouping):
                source, result = node.inputs[flow.first], node.outputs.start
                spans = {span for axis, span in enumerate(self._spans(source)) if (source, axis) in uniform}
                uniform |= {(result, axis) for axis, span in enumerate(self._spans(result)) if span in spans}
        return uniform

    def _spans(self, slot: int) -> list[tuple[object, object]]:
        """What identifies an axis through a reshape: the number of blocks before it, and its size."""
        shape = self._base.shape(slot)
        return [(prod(shape[:axis]), size) for axis, size in enumerate(shape)]

    def _uniform_by_value(self, slot: int) -> list[tuple[int, int]]:
        tensor = self._base.slots[slot]
        value, sizes = listed(tensor), small(tensor.shape)
        if not value or not sizes or None in value:
            return []
        axes = [axis for axis in range(len(sizes)) if all(len(set(lane)) == 1 for lane in lanes(value, sizes, [axis]))]
        return [(slot, axis) for axis in axes]
