"""On which axes each tensor could carry the batch through the layers that read it."""

from __future__ import annotations

from collections.abc import Container

from shapeinfer.analysis.freeing.flows import Flow, Flows
from shapeinfer.analysis.freeing.trial import Trial
from shapeinfer.engine.axis_maps import AxisMap, Label, SizeQuery
from shapeinfer.graph.structure import Node


class Routes:
    """A batch of 1 leaves no trace in a reshape's target, so only later layers tell where it should go.

    `batched` has the slots whose elements depend on the samples. `base` is the inference at the old batch.
    """

    def __init__(self, base: Trial, flows: Flows, inputs: set[int]) -> None:
        self._base = base
        self.batched = set(inputs)
        for node in base.graph.nodes:
            reads_sizes = node in flows and isinstance(flows[node].record, SizeQuery)
            if not reads_sizes and not self.batched.isdisjoint(node.inputs):
                self.batched.update(node.output_slots)
        self._open: dict[int, set[int]] = {}
        for node in reversed(base.graph.nodes):
            if node.outputs.start in self.batched and node in flows and isinstance(flows[node].record, AxisMap):
                self._narrow(node, flows[node])

    def open_axes(self, slot: int) -> Container[int]:
        """The axes from which the batch gets as far as the next reshapes without being moved."""
        return self._open.get(slot, range(len(self._base.shape(slot))))

    def carried(self, node: Node, flow: Flow) -> list[Label]:
        """The labels along which a layer keeps samples apart. Those that suit later layers are first."""
        assert isinstance(flow.record, AxisMap)
        tensors = [(node.inputs[position], labels) for position, labels in flow.operands.items()]
        tensors = [(slot, labels) for slot, labels in tensors if slot in self.batched]
        tensors += zip(node.output_slots, flow.results, strict=False)
        carried = []
        for label in flow.results[0]:
            if label is None or label in flow.record.mixed or any(labels.count(label) != 1 for _, labels in tensors):
                continue
            first, *others = [self._base.shape(slot)[labels.index(label)] for slot, labels in tensors]
            if self._base.are_equal(others, [first] * len(others)):
                carried.append(label)
        return sorted(carried, key=lambda label: not self._leads_on(node, flow, label))

    def _leads_on(self, node: Node, flow: Flow, label: Label) -> bool:
        results = zip(node.output_slots, flow.results, strict=False)
        return all(labels.index(label) in self.open_axes(slot) for slot, labels in results)

    def _narrow(self, node: Node, flow: Flow) -> None:
        assert isinstance(flow.record, AxisMap)
        carried = self.carried(node, flow)
        good = [label for label in carried if self._leads_on(node, flow, label)] or carried
        for position, labels in flow.operands.items():
            slot = node.inputs[position]
            axes = {axis for axis, label in enumerate(labels) if label in good}
            lookup = flow.record.lookup
            if lookup and self._may_name_samples(node, flow) and (position != flow.first or 0 in lookup.axes):
                axes.add(0)
            if slot in self.batched and (narrowed := axes & self._open.get(slot, axes)):
                self._open[slot] = narrowed

    def _may_name_samples(self, node: Node, flow: Flow) -> bool:
        """Whether a lookup has a list of indices for the first axis, which could count the samples."""
        assert isinstance(flow.record, AxisMap)
        assert flow.record.lookup is not None
        _, indices, *_ = flow.operands.values()
        return 0 in flow.record.lookup.axes and any(label is not None for label in indices)
