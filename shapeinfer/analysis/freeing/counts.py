"""Small constants that an exporter may have computed from a freed size, though no shape depends on them."""

from __future__ import annotations

from math import isclose, log10, prod

from shapeinfer.analysis.freeing.flows import Flow
from shapeinfer.analysis.freeing.trial import Trial, declined
from shapeinfer.engine.axis_maps import AxisMap, Regrouping, SizeQuery
from shapeinfer.graph.deferred import with_value
from shapeinfer.graph.structure import Node
from shapeinfer.ops.values import listed

_COMMON_NUMBER = 2  # up to here, a constant equals a size too often by chance
_MOST_CHANNELS = 10_000


class Counts:
    """Sees each layer that reads a changed tensor, in order, and declines where a constant looks like a size."""

    def __init__(self, old: Trial, trial: Trial) -> None:
        self._old = old
        self._trial = trial
        self._sizes: set[int] = set()  # what the varying axes so far were in the file
        self._sums: dict[int, int] = {}  # by slot, how many elements were summed for each of its own, if that varies
        self._scales: dict[int, float] = {}  # by slot, the constant that its layer applied to every element
        self._positions: set[int] = set()  # the slots that hold positions found in the data, as of an ArgMax

    def check(self, node: Node, flow: Flow | None) -> None:
        record = flow.record if flow else None
        if isinstance(record, SizeQuery):
            return
        own = {size for slot in node.inputs for size in self._varying(slot).values()}
        self._sizes |= own
        if flow is None:
            self._check_arguments(node, own)
        elif isinstance(record, Regrouping):
            self._pass_on(node, node.inputs[flow.first])
        elif isinstance(record, AxisMap) and flow.operands:
            self._note_sum(node, flow, record)
            if record.broadcasts and not record.mixed and not flow.target:
                self._check_arithmetic(node)
            elif not (record.extents or record.lookup or flow.target):  # those have checks of their own
                self._check_arguments(node, self._worked_along(node, flow, record))
                self._note_positions(node, node.inputs[flow.first])
            if len(node.inputs) == 1 and not record.mixed:
                self._pass_on(node, node.inputs[0])

    def _varying(self, slot: int) -> dict[int, int]:
        """The old size of each axis that now differs."""
        pairs = enumerate(zip(self._old.shape(slot), self._trial.shape(slot), strict=False))
        return {axis: old for axis, (old, new) in pairs if isinstance(old, int) and old != new}

    def _worked_along(self, node: Node, flow: Flow, record: AxisMap) -> set[int]:
        """The old sizes of the data's varying axes that the layer doesn't just pass on."""
        labels = flow.operands[flow.first]
        sizes = self._varying(node.inputs[flow.first])
        return {size for axis, size in sizes.items() if labels[axis] is None or labels[axis] in record.mixed}

    def _pass_on(self, node: Node, source: int) -> None:
        if source in self._sums:
            self._sums[node.outputs.start] = self._sums[source]
        if source in self._positions:
            self._positions.add(node.outputs.start)

    def _check_arguments(self, node: Node, sizes: set[int]) -> None:
        """A sort's `k`, a sequence's length or a number of iterations that is the size of an input's axis."""
        rank = max(len(self._old.shape(slot)) for slot in node.inputs)  # smaller numbers may be axes
        for slot in node.inputs:
            tensor = self._trial.slots[slot]
            if tensor is None or tensor.dtype not in ("int32", "int64"):
                continue
            numbers = set(listed(with_value(tensor)) or ())
            for size in sizes & numbers:
                # Among other numbers, as in the bias of a quantized convolution, it is there by chance.
                if size >= rank and numbers <= sizes:
                    raise declined(node, f"the {size} in its input {self._trial.label(slot)} may be a size of the file")

    def _note_positions(self, node: Node, source: int) -> None:
        if self._varying(source) and self._old.slots[source].dtype != "int64":
            self._positions.update(slot for slot in node.output_slots if self._old.slots[slot].dtype == "int64")

    def _note_sum(self, node: Node, flow: Flow, record: AxisMap) -> None:
        summed = {
            label: size
            for label, slot, axis in flow.axes(node)
            if label in record.mixed and label not in flow.results[0] and (size := self._varying(slot).get(axis))
        }
        count = prod(summed.values())
        if count <= _COMMON_NUMBER:
            return
        self._sums[node.outputs.start] = count
        for scale in (self._scales[slot] for slot in node.inputs if slot in self._scales):
            # Before a product, the scale is mostly that of attention.
            if len(flow.operands) == 1 and _is_either_way(scale, count):
                raise declined(node, f"its input is scaled by {scale:g}, which may count the {count} elements it sums")

    def _check_arithmetic(self, node: Node) -> None:
        values = (listed(self._trial.slots[slot]) or () for slot in node.inputs if slot)
        numbers = [value[0] for value in values if len(value) == 1]
        counts = [self._sums[slot] for slot in node.inputs if slot in self._sums]
        has_positions = not self._positions.isdisjoint(node.inputs)
        if has_positions:
            self._positions.update(node.output_slots)
        for number in numbers:
            if not isinstance(number, int | float) or not 0 < number < 1e12:
                continue
            self._scales[node.outputs.start] = number
            if has_positions and any(_is_either_way(number, size) for size in self._sizes if size > _COMMON_NUMBER):
                raise declined(node, f"it works on positions, so its constant {number:g} may be a size of the file")
            if counts and _may_count(number, counts[0]):
                raise declined(node, f"its constant {number:g} may count the {counts[0]} elements of a sum")


def _is_either_way(number: float, other: float) -> bool:
    """Whether a number is the other or its reciprocal, as far as float32 tells."""
    return isclose(number, other, rel_tol=1e-6) or isclose(number * other, 1, rel_tol=1e-6)


def _may_count(scale: float, count: int) -> bool:
    """Whether a scale is that of a mean, over channels too, or of an unbiased variance."""
    channels = round(max(scale, 1 / scale) / count)
    is_epsilon = channels > 1 and scale < 1 and _is_either_way(scale, 10 ** round(log10(scale)))
    if not is_epsilon and 0 < channels < _MOST_CHANNELS and _is_either_way(scale, channels * count):
        return True
    return scale != 1 and (_is_either_way(scale, count - 1) or _is_either_way(scale, count / (count - 1)))
