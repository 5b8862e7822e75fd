"""Freeing height, width and sequence length: each number in a target becomes the size that it stood for."""

from __future__ import annotations

from collections import defaultdict
from itertools import takewhile
from math import gcd, prod

from shapeinfer.analysis.freeing.changes import Operand
from shapeinfer.analysis.freeing.counts import Counts
from shapeinfer.analysis.freeing.doubts import Doubts
from shapeinfer.analysis.freeing.factors import Factor, Factors, UnsettledError, regrouped
from shapeinfer.analysis.freeing.flows import Flow, Flows
from shapeinfer.analysis.freeing.places import quotient
from shapeinfer.analysis.freeing.request import Request
from shapeinfer.analysis.freeing.ties import Axis, Part, Ties
from shapeinfer.analysis.freeing.trial import Trial, declined
from shapeinfer.dims import Dim, eq, names_in, substitute
from shapeinfer.edits import Repeated
from shapeinfer.engine.axis_maps import AxisMap, Label, Regrouping
from shapeinfer.engine.context import Context
from shapeinfer.engine.site import SINGLE_LAYER
from shapeinfer.engine.tensor import as_dim
from shapeinfer.graph.deferred import with_value
from shapeinfer.graph.structure import Node
from shapeinfer.shapes import Shape


def free_lengths(request: Request, flows: Flows, old: Trial) -> Trial:
    """The batch stays that of the file."""
    return _LengthsPass(request, flows, old).run()


class _LengthsPass:
    def __init__(self, request: Request, flows: Flows, old: Trial) -> None:
        self.lengths = request.lengths
        self.flows = flows
        self.old = old
        batch = {name: size for name, size in request.old_sizes.items() if name not in self.lengths}
        inputs = {
            slot: tensor._replace(shape=tensor.shape and tuple(substitute(size, batch) for size in tensor.shape))
            for slot, tensor in request.inputs.items()
        }
        self.trial = old.with_inputs(inputs)
        self.ties = Ties(old, flows)
        self.doubts = Doubts(old, self.trial, flows, request)
        self.counts = Counts(old, self.trial)
        self.trial.is_allowed = self.doubts.allows_growth
        self.merged: dict[Axis, Factors] = {}  # the axes that reshapes have made of several
        self.products: dict[Dim, set[Factors]] = defaultdict(set)  # those again, by their size
        self.group_sizes: dict[Axis, Dim] = {}
        self.stood_for: dict[Dim, dict[Dim, set[tuple[int, int]]]] = defaultdict(dict)  # see `_note`
        for origin in (*old.graph.constants, *old.graph.inputs):
            self._note(origin.slot)

    def run(self) -> Trial:
        for name in sorted(name for name, size in self.lengths.items() if size == 1):
            self.trial.changes.warn(None, f"{name} is 1 in the file, so what was made for that size is broadcast now")
        for node in self.old.graph.nodes:
            self._layer(node, self.flows.get(node))
            for slot in node.output_slots:
                if self.trial.slots[slot].rank != self.old.slots[slot].rank:
                    raise declined(node, "the rank of its result depends on the sizes")
                self._note(slot)
        return self.trial

    def _layer(self, node: Node, flow: Flow | None) -> None:
        is_map = flow is not None and isinstance(flow.record, AxisMap)
        if flow and is_map and flow.target:
            self._retarget(node, flow)
        is_changed = any(self.trial.slots[slot] is not self.old.slots[slot] for slot in node.inputs)
        if not is_changed and node not in self.trial.changes.operands:
            return
        self.counts.check(node, flow)
        if flow is None:
            self.doubts.check_undescribed(node, self.trial.infer_with_needs(node))
            return
        if isinstance(flow.record, Regrouping) and self._has_lengths(node.inputs[flow.first]):
            self._regroup(node, flow)
            return
        if is_map:
            self._shrink_blank_masks(node, flow)
            self.doubts.check_layer(node, flow)
        self.trial.infer(node)
        if is_map:
            self._carry_factors(node, flow)
            self._join_factors(node, flow)

    def _shrink_blank_masks(self, node: Node, flow: Flow) -> None:
        """An attention mask that hides nothing is one number throughout, and as that it broadcasts to any length.

        The writer checks that it is. A table of positions may be all zeros too, but it is no square over one length.
        """
        assert isinstance(flow.record, AxisMap)
        if not flow.record.broadcasts or flow.record.mixed or flow.target:
            return
        lengths = {
            label: self.trial.shape(slot)[axis]
            for label, slot, axis in flow.axes(node)
            if self.doubts.varies(self.trial.shape(slot)[axis])
        }
        for position, labels in flow.operands.items():
            slot = node.inputs[position]
            shape = self.old.shape(slot)
            sizes = [lengths.get(label) for label in labels[-2:]]
            is_square = len(sizes) == 2 and sizes[0] is not None and sizes[0] == sizes[1] and 1 not in shape[-2:]
            if is_square and self.old.graph.initial[slot] is not None and set(shape[1:-2]) <= {1}:
                ones = (1,) * len(shape)
                value = Repeated(self.old.names[slot], ones, part=ones)
                self.trial.changes.replace(
                    node, position, Operand(value, self.old.slots[slot].with_shape(ones), "mask")
                )

    def _has_lengths(self, slot: int) -> bool:
        return any(map(self.doubts.varies, self.trial.shape(slot)))

    def _note(self, slot: int) -> None:
        """Remember a tensor's sizes: by their group, and by their old number, with the rank and the axis."""
        shape = self.trial.shape(slot)
        for axis, (size, old) in enumerate(zip(shape, self.old.shape(slot), strict=False)):
            self.group_sizes.setdefault(self.ties.group((slot, axis)), size)
            if self.doubts.varies(size):
                self.stood_for[old].setdefault(size, set()).add((len(shape), axis))

    # Reshapes.

    def _factors(self, slot: int, axis: int) -> Factors:
        size = self.trial.shape(slot)[axis]
        if merged := self.merged.get((slot, axis)):
            return merged
        if len(known := self.products.get(size, ())) == 1:
            return next(iter(known))  # such as the patches, once a class token is cut off again
        return (Factor(size, self.old.shape(slot)[axis] if self.doubts.varies(size) else size),)

    def _carry_factors(self, node: Node, flow: Flow) -> None:
        found: dict[Label, Factors] = {}
        for label, slot, axis in flow.axes(node):
            if slot not in node.output_slots:
                own = self.merged.get((slot, axis))
                if own and _order(found.setdefault(label, own)) != _order(own):
                    # As where `H*W` meets `W*H`: nothing tells how a later reshape would split it.
                    found[label] = (Factor(_size(own), self.old.shape(slot)[axis]),)
            elif label in found and self.trial.shape(slot)[axis : axis + 1] == (_size(found[label]),):
                self.merged[slot, axis] = found[label]

    def _join_factors(self, node: Node, flow: Flow) -> None:
        """A concatenation keeps a constant last factor that all parts have, such as the 4 of each level's boxes."""
        result, labels = node.outputs.start, flow.results[0]
        if len(flow.operands) < 2 or labels.count(None) != 1 or set(flow.operands.values()) != {labels}:
            return
        axis = labels.index(None)
        parts = [self._factors(node.inputs[position], axis) for position in flow.operands]
        ends = [_size(tuple(takewhile(lambda factor: not factor.varies, part[::-1]))) for part in parts]
        common = gcd(*(end if isinstance(end, int) else 1 for end in ends))
        size, old = self.trial.shape(result)[axis], self.old.shape(result)[axis]
        if common > 1 and self.doubts.varies(size) and size == sum(map(_size, parts)):
            self.merged[result, axis] = Factor(size // common, old // common), Factor(common, common)

    def _regroup(self, node: Node, flow: Flow) -> None:
        source, result = node.inputs[flow.first], node.outputs.start
        before = self.trial.shape(source)
        factors = [factor for axis in range(len(before)) for factor in self._factors(source, axis)]
        entries = self._entries(node, flow)
        computed = {
            axis: entry for axis, entry in enumerate(entries) if entry is not None and self.doubts.varies(entry)
        }
        try:
            axes = regrouped(
                factors, self.old.shape(result), lambda axis, part: self.ties.is_fixed((result, axis), part)
            )
        except UnsettledError as error:
            if flow.target and not computed:
                raise declined(node, str(error)) from None
            axes = None
        shape = tuple(map(_size, axes or ()))
        if axes is None or not self.trial.are_equal([shape[axis] for axis in computed], list(computed.values())):
            self.trial.infer(node)  # the model knows better
            return
        ctx = Context(self.trial.state, SINGLE_LAYER._replace(layer=node.name))
        ctx.require(eq(prod(before), prod(shape)), "the reshape must keep the number of elements")
        self.trial.regroup(node, flow.first, shape)
        for axis, own in enumerate(axes):
            if len(own) > 1 and self.doubts.varies(shape[axis]):
                self.merged[result, axis] = own
                if sum(factor.varies for factor in own) > 1:
                    self.products[shape[axis]].add(own)

    # Expansions and resizes.

    def _entries(self, node: Node, flow: Flow) -> list[Dim | None]:
        """A layer's target, as the model computes it from the new sizes."""
        if flow.target is None or flow.target_position < 0:
            return []
        return list(map(as_dim, with_value(self.trial.slots[node.inputs[flow.target_position]]).value or ()))

    def _retarget(self, node: Node, flow: Flow) -> None:
        assert flow.target is not None
        old = self.old.shape(node.outputs.start)
        stated = self._entries(node, flow)
        entries = [entry for entry in stated if entry is not None]
        if len(entries) != len(flow.target.axes):
            return
        for index, axis in enumerate(flow.target.axes):
            if isinstance(entries[index], int) and entries[index] == old[axis]:
                entries[index] = self._stated_size(node, flow, axis)
        if entries != stated:
            target = self.old.slots[node.inputs[flow.target_position]]
            self.trial.changes.set_list(node, flow.target_position, target, entries, "target")

    def _stated_size(self, node: Node, flow: Flow, axis: int) -> Dim:
        """What a target's number for an axis of the result stood for."""
        assert flow.target is not None
        result = node.outputs.start
        shape = self.old.shape(result)
        number = shape[axis]
        source = node.inputs[flow.first] if flow.operands else 0
        # Shapes align at their ends.
        own = _from_end(self.trial.shape(source), len(shape) - axis)
        was = _from_end(self.old.shape(source), len(shape) - axis)
        if was == number and not flow.target.resamples:
            return 1 if self.doubts.varies(own) else number
        tied = self.group_sizes.get(self.ties.group((result, axis))) if number != 1 else None
        if was == number and tied in (None, own):
            return self._not_resized(node, source, number, own)
        if tied is not None:
            return tied
        if number == 1 or (isinstance(number, int) and self.ties.is_fixed((result, axis), Part(1, number))):
            return number
        if not flow.target.resamples:
            if number in self.stood_for and self._has_lengths(source):
                raise declined(node, self._ambiguous(number, [number, *self.stood_for[number]]))
            if number in self.stood_for:
                other = next(iter(self.stood_for[number]))
                self.trial.changes.warn(node, f"the size {number} is taken to be a constant, and not {other}")
            return number
        # A target for all axes is the shape of an image, though the result may order them otherwise.
        in_image = flow.target.axes.index(axis) if len(flow.target.axes) == len(shape) else axis
        return self._resized(node, source, number, in_image, own)

    def _not_resized(self, node: Node, source: int, number: Dim, own: Dim) -> Dim:
        """The size to resample to, where the file's input had that size already."""
        if self.doubts.varies(own):
            if self._is_input(source):
                raise declined(node, self._ambiguous(number, [number, own]))
            self.trial.changes.warn(node, f"the size {number} is taken to be {own}, and not a constant")
        return own

    def _is_input(self, slot: int) -> bool:
        return any(origin.slot == slot for origin in self.old.graph.inputs)

    def _resized(self, node: Node, source: int, number: Dim, axis: int, own: Dim) -> Dim:
        """The size to resample to, where no later layer needs a certain one."""
        shape = self.old.shape(node.outputs.start)
        sizes = self.stood_for.get(number, {})
        if self.doubts.varies(own):
            options = [size for size in sizes if names_in(size) == names_in(own)]
        else:
            options = [size for size, places in sizes.items() if (len(shape), axis) in places]
        options = list(dict.fromkeys(map(self.trial.state.facts.simplify, options)))
        if len(options) > 1:
            raise declined(node, self._ambiguous(number, options))
        if options:
            self.trial.changes.warn(node, f"the size {number} is taken to be {options[0]}, and not a constant")
            return options[0]
        if not self.doubts.varies(own):
            return number
        pairs = zip(shape, self.old.shape(source), strict=True)
        scales = {quotient(new, old) for new, old in pairs if new != old}
        (scale, *others) = scales
        # Models bring an input to a fixed size, but their own features to a multiple.
        if others or scale is None or self._is_input(source):
            raise declined(node, f"its size {number} may be a constant, or may have been computed from {own}")
        self.trial.changes.warn(node, f"the size {number} is taken to be {scale * own}, and not a constant")
        return scale * own

    def _ambiguous(self, number: Dim, options: list[Dim]) -> str:
        return f"the size {number} of its target may be {' or '.join(map(str, options))}, and nothing tells which"


def _from_end(shape: Shape, count: int) -> Dim:
    """A shape that is too short has 1s in front, as in a broadcast."""
    return shape[-count] if count <= len(shape) else 1


def _order(factors: Factors) -> list[Dim]:
    return [factor.size for factor in factors if factor.varies]


def _size(factors: Factors) -> Dim:
    return prod(factor.size for factor in factors)
