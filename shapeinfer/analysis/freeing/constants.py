"""Giving the batch to a tensor that doesn't depend on the samples, such as a class token or a first state."""

from __future__ import annotations

from collections import Counter, defaultdict
from functools import cached_property

from shapeinfer.analysis.freeing.changes import as_numbers
from shapeinfer.analysis.freeing.flows import Flow, Flows
from shapeinfer.analysis.freeing.places import Batch, Place
from shapeinfer.analysis.freeing.trial import Trial, declined
from shapeinfer.dims import Dim
from shapeinfer.edits import Repeated
from shapeinfer.engine.axis_maps import AxisMap, Labels, Regrouping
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
        flow = self._flows.get(node) if node else None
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
        part = as_numbers([size // batch.old if other == axis else size for other, size in enumerate(shape)])
        # Only the writer sees the elements of weights, so it checks those.
        is_stored = base.graph.initial[slot] is not None
        if part is None or not (is_stored or Place(axis) in self._alike[slot]):
            raise declined(node, f"its input {base.label(slot)} may differ between the {batch.old} samples of the file")
        return Repeated(base.names[slot], times, part=part)

    @cached_property
    def _alike(self) -> dict[int, set[Place]]:
        """By slot, where the old batch could lie such that all samples are the same."""
        alike: dict[int, set[Place]] = defaultdict(set)
        for origin in self._base.graph.constants:
            alike[origin.slot] = self._alike_by_value(origin.slot)
        for node, flow in self._flows.items():
            if isinstance(flow.record, AxisMap):
                for slot, labels in zip(node.output_slots, flow.results, strict=False):
                    for axis in range(len(labels)):
                        alike[slot] |= {Place(axis, outer) for outer in self._outers(node, flow, labels, axis, alike)}
            elif isinstance(flow.record, Regrouping):
                source, result = node.inputs[flow.first], node.outputs.start
                for place in alike[source]:
                    blocks = place.blocks(self._base.shape(source))
                    alike[result].update(self._batch.places(self._base.shape(result), blocks))
        return alike

    def _outers(self, node: Node, flow: Flow, labels: Labels, axis: int, alike: dict[int, set[Place]]) -> set[Dim]:
        """The numbers of blocks with which the samples are the same along an axis of a layer's result."""
        assert isinstance(flow.record, AxisMap)
        if labels[axis] is None:
            # With a target and without resampling, this is a tile: whole copies follow one another.
            count = flow.target.entries[axis] if flow.target and not flow.target.resamples else None
            return {1} if isinstance(count, int) and count % self._batch.old == 0 else set()
        if labels[axis] in flow.record.mixed:
            return set()
        options = [
            {place.outer for place in alike[slot] if place.axis == own}
            for label, slot, own in flow.axes(node)
            if label == labels[axis] and slot not in node.output_slots and self._base.shape(slot)[own] != 1
        ]
        return set.intersection(*options) if options else {1}

    def _alike_by_value(self, slot: int) -> set[Place]:
        tensor = self._base.slots[slot]
        value, sizes = listed(tensor), small(tensor.shape)
        if not value or not sizes or None in value:
            return set()
        axes = [axis for axis in range(len(sizes)) if all(len(set(lane)) == 1 for lane in lanes(value, sizes, [axis]))]
        return set(map(Place, axes))
