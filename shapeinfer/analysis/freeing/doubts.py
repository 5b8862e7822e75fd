"""What keeps a height, a width or a length from changing: weights, and numbers that may have been computed from it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress

from shapeinfer.analysis.freeing.flows import Flow, Flows
from shapeinfer.analysis.freeing.request import Request
from shapeinfer.analysis.freeing.trial import Trial, declined
from shapeinfer.dims import Dim, Predicate, names_in
from shapeinfer.dims.logic import Comparison
from shapeinfer.dims.rewriting import Rewriter
from shapeinfer.engine.axis_maps import AxisMap, Extent, Label, Regrouping
from shapeinfer.graph.deferred import with_value
from shapeinfer.graph.structure import Node
from shapeinfer.ops.values import listed

_SCALES_TRIED = range(2, 18)
_COMMON_KERNEL = 2


class Doubts:
    """Each check raises `CannotReshapeError`, or warns where the doubt is slight."""

    def __init__(self, old: Trial, trial: Trial, flows: Flows, request: Request) -> None:
        self._old = old
        self._trial = trial
        self._flows = flows
        self._lengths = request.lengths
        self._from_inputs = request.from_inputs
        self._readers: dict[int, list[Node]] = defaultdict(list)
        for node in old.graph.nodes:
            for slot in node.inputs:
                self._readers[slot].append(node)

    def varies(self, size: Dim) -> bool:
        """Whether a size depends on a freed length."""
        return not isinstance(size, int) and not self._lengths.keys().isdisjoint(names_in(size))

    def allows_growth(self, need: Predicate) -> bool:
        """Whether a layer that needs this takes a larger input too, or at least a smaller one."""
        if _is_bound(need):
            return True  # such as a table that is longer than the file needs
        for scale in _SCALES_TRIED:
            with suppress(ZeroDivisionError):
                if Rewriter({name: scale * size for name, size in self._lengths.items()}).truth(need) is not False:
                    return True
        return False

    def check_layer(self, node: Node, flow: Flow) -> None:
        assert isinstance(flow.record, AxisMap)
        if not flow.operands:
            return
        self._check_weights(node, flow, flow.record)
        data = node.inputs[flow.first]
        for extent in flow.record.extents:
            if self.varies(self._trial.shape(data)[extent.axis]):
                self._check_extent(node, flow.record, data, extent)
        if flow.record.lookup:
            self._check_indices(node, data, node.inputs[list(flow.operands)[1]], flow.record.lookup.axes)

    def check_undescribed(self, node: Node, needs: Iterable[Predicate]) -> None:
        """For a layer that says nothing of its axes, such as one with a body, only what it needs of them tells."""
        slots = [slot for slot in node.inputs if any(map(self.varies, self._trial.shape(slot)))]
        if not slots:
            return
        for need in needs:
            for name in self._lengths.keys() & names_in(need):
                smaller = self._lengths | {name: self._lengths[name] - 1}
                if _is_bound(need) and smaller[name] and Rewriter(smaller).truth(need) is False:
                    raise declined(node, f"it needs {need}, so its numbers were likely made for the size of the file")
        self._trial.changes.warn(node, f"its numbers are taken not to follow from {self._trial.label(slots[0])}")

    def _check_weights(self, node: Node, flow: Flow, record: AxisMap) -> None:
        varying: dict[Label, tuple[int, int]] = {}
        constant: dict[Label, int] = {}
        replaced = {node.inputs[position] for position in self._trial.changes.operands.get(node, ())}
        for label, slot, axis in flow.axes(node):
            size = None if slot in node.output_slots or slot in replaced else self._trial.shape(slot)[axis]
            if size is not None and self.varies(size):
                varying[label] = slot, axis
            elif isinstance(size, int) and (size != 1 or not record.broadcasts):
                constant[label] = slot
        for label, (slot, axis) in varying.items():
            need = f"axis {axis} of {self._trial.label(slot)} at {self._old.shape(slot)[axis]}"
            if label in record.fixed:
                raise declined(node, f"its weights fix {need}")
            if label in constant:
                kind = "input" if constant[label] in self._from_inputs else "constant"
                raise declined(node, f"its {kind} {self._trial.label(constant[label])} fixes {need}")

    def _check_extent(self, node: Node, record: AxisMap, data: int, extent: Extent) -> None:
        size = self._old.shape(data)[extent.axis]
        axis = f"axis {extent.axis} of {self._trial.label(data)}"
        computed = {number for slot in node.inputs if slot != data for number in self._computed(slot)}
        if extent.kind == "cut":
            self._check_positions(node, data, extent.axis, [n for n in extent.numbers if n not in computed])
        elif extent.kind == "size":
            raise declined(node, f"it brings {axis} to {extent.numbers[0]}, which was likely computed from its size")
        elif extent.kind == "pad":
            if computed:
                return
            if all(other.numbers == (0, 0) for other in record.extents):
                self._check_empty_pad(node, axis)
            crops = any((number < 0) is True for number in extent.numbers)
            if crops or len(set(extent.numbers)) > 1:
                self._trial.changes.warn(node, f"the pads {list(extent.numbers)} of {axis} are taken to be constants")
        else:
            kernel, stride = extent.numbers
            does_nothing = all(other.numbers == (1, 1) for other in record.extents)
            if kernel == size and (kernel != 1 or does_nothing):
                raise declined(node, f"its kernel covers all of {axis}, so it may have been a global pool")
            if kernel == stride and (kernel > _COMMON_KERNEL) is True and size % kernel == 0:
                message = f"its kernel of {kernel} is kept, though an adaptive pool would be written the same way"
                self._trial.changes.warn(node, message)

    def _check_empty_pad(self, node: Node, axis: str) -> None:
        """Nobody pads by 0, so these pads came from the sizes. They fit a tensor to another, or to windows."""
        doubt = f"it pads {axis} by 0, so the pads were likely computed from its size"
        # Such a reader fails where the pads would not be 0. A convolution would give other numbers.
        for flow in map(self._flows.get, self._readers[node.outputs.start] or [node]):
            if flow is None or not (isinstance(flow.record, Regrouping) or len(flow.operands) > 1):
                raise declined(node, doubt)
        self._trial.changes.warn(node, f"{doubt}; the new model takes only sizes that need no pads")

    def _computed(self, slot: int) -> list[object]:
        """The old values of those elements of a small input that the model computes from the freed sizes."""
        if not slot:
            return []
        new, old = (listed(with_value(trial.slots[slot])) or () for trial in (self._trial, self._old))
        return [before for now, before in zip(new, old, strict=False) if now != before]

    def _check_indices(self, node: Node, data: int, indices: int, axes: Sequence[int]) -> None:
        value = with_value(self._trial.slots[indices]).value
        for column, axis in enumerate(axes):
            if not self.varies(self._trial.shape(data)[axis]):
                continue
            if value is not None:
                self._check_positions(node, data, axis, value[column :: len(axes)])
            elif indices not in self._from_inputs:
                raise declined(node, f"its indices {self._trial.label(indices)} were made for the size of the file")

    def _check_positions(self, node: Node, data: int, axis: int, positions: Sequence[object]) -> None:
        """A position near the edge that it counts from is a constant. One in the other half may be `size - 1`."""
        size = self._old.shape(data)[axis]
        where = f"on axis {axis} of {self._trial.label(data)}"
        numbers = [number for number in positions if isinstance(number, int) and number not in (0, -1)]
        if not numbers or not isinstance(size, int):
            return
        for number in numbers:
            # A slice that runs backwards ends at `-size - 1`.
            if abs(number) - 1 <= size <= 2 * abs(number):
                raise declined(node, f"the position {number} {where} may be a constant, or follow from the size {size}")
        if (farthest := max(numbers, key=abs)) != 1:
            self._trial.changes.warn(node, f"the position {farthest} {where} is taken to be a constant")


def _is_bound(need: Predicate) -> bool:
    return isinstance(need, Comparison) and need.op in (">=", "<=")
