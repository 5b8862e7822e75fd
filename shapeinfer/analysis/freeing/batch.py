"""Freeing the batch, as `vmap` does: the new model gives for each sample what the old one gave."""

from __future__ import annotations

from dataclasses import replace

from shapeinfer.analysis.freeing.changes import Operand, plain_target
from shapeinfer.analysis.freeing.constants import Constants
from shapeinfer.analysis.freeing.flows import Flow, Flows
from shapeinfer.analysis.freeing.lookups import indices_for_samples, lookup_places
from shapeinfer.analysis.freeing.places import Batch, Place
from shapeinfer.analysis.freeing.request import Request
from shapeinfer.analysis.freeing.routes import Routes
from shapeinfer.analysis.freeing.trial import Trial, declined
from shapeinfer.dims import Dim, Predicate, names_in
from shapeinfer.dims.rewriting import Rewriter
from shapeinfer.edits import Rearranged, Repeated
from shapeinfer.engine.axis_maps import AxisMap, Label, Regrouping
from shapeinfer.engine.tensor import Tensor, as_dim
from shapeinfer.errors import CannotReshapeError
from shapeinfer.graph.deferred import with_value
from shapeinfer.graph.structure import Node
from shapeinfer.ops.values import listed
from shapeinfer.shapes import Shape

_COUNTS_TRIED = (1, 2, 3, 1009)


def free_batch(request: Request, flows: Flows, base: Trial) -> Trial:
    """`base` is the inference at the old batch."""
    return _BatchPass(request, flows, base).run()


class _BatchPass:
    def __init__(self, request: Request, flows: Flows, base: Trial) -> None:
        assert request.batch is not None
        self.batch = Batch(request.batch, request.old_sizes[str(request.batch)])
        self.flows = flows
        self.base = base
        self.trial = base.with_inputs(request.inputs)
        self.trial.state.facts = base.state.facts
        self.trial.is_allowed = self._holds_for_any_batch
        self.old_sizes = request.old_sizes
        self.changes = base.changes
        self.places = {slot: place for slot in request.inputs if (place := self._input_place(slot))}
        # Where the batch has had an axis of its own since the input. Elsewhere, a 1 may only look like it.
        self.certain = set(self.places)
        self.squeezed: set[int] = set()  # where that axis was removed, and the batch has had none since
        self.routes = Routes(base, flows, set(self.places))
        self.constants = Constants(base, flows, self.batch)
        self.outputs = {slot for _, slot in base.graph.outputs}

    def _input_place(self, slot: int) -> Place | None:
        shape = self.trial.shape(slot)
        axes = [axis for axis, size in enumerate(shape) if str(self.batch.new) in names_in(size)]
        if [shape[axis] for axis in axes] not in ([], [self.batch.new]):
            raise CannotReshapeError(f"the batch must be one whole axis of input {self.trial.label(slot)}")
        return Place(axes[0]) if axes else None

    def _holds_for_any_batch(self, need: Predicate) -> bool:
        """Samples that are kept apart need nothing of their number. Other needs stay, as conditions."""
        name = str(self.batch.new)
        if name not in names_in(need):
            return True
        return all(Rewriter(self.old_sizes | {name: count}).truth(need) is not False for count in _COUNTS_TRIED)

    def run(self) -> Trial:
        for node in self.base.graph.nodes:
            if node.outputs.start in self.routes.batched:
                self._batched_layer(node)
            elif any(self.trial.slots[slot] is not self.base.slots[slot] for slot in node.inputs):
                self._arithmetic_on_sizes(node)
        return self.trial

    def _batched_layer(self, node: Node) -> None:
        flow = self.flows.get(node)
        if flow is None:
            raise declined(node, "it doesn't say how it treats the batch, so samples could mix")
        for position, slot in enumerate(node.inputs):
            if slot in self.places and position not in flow.operands:
                raise declined(node, f"it takes one {self.base.label(slot)} for all samples, but each has its own")
        self._restore(node, keep=flow.target_position)
        if isinstance(flow.record, Regrouping):
            self._regroup(node, flow)
        else:
            self._map(node, flow)
        for slot in node.output_slots:
            if not self.batch.has_own_axis(self.base.shape(slot), self.places[slot]):
                self._note_merged(node, flow, slot)

    def _note_merged(self, node: Node, flow: Flow, slot: int) -> None:
        """An output may hold the samples one after another, unless its source would have given them an axis."""
        is_squeeze = flow.target is None and node in self.changes.shapes and node.inputs[flow.first] in self.certain
        if is_squeeze or not self.squeezed.isdisjoint(node.inputs):
            self.squeezed.add(slot)
        if slot not in self.outputs:
            return
        if slot in self.squeezed:
            raise declined(
                node, f"the batch was squeezed out of output {self.base.label(slot)}, so its rank may differ"
            )
        self.changes.warn(
            node, f"output {self.trial.label(slot)} holds all samples along axis {self.places[slot].axis}"
        )

    # Sizes that the model reads. They may follow the batch only into a target that then is right.

    def _arithmetic_on_sizes(self, node: Node) -> None:
        outputs = None if node in self.changes.shapes else self.trial.attempt(node)
        pairs = list(zip(node.output_slots, outputs or (), strict=False))
        if pairs and all(_is_list_like(output, self.base.slots[slot]) for slot, output in pairs):
            for slot, output in pairs:
                if listed(output) != listed(self.base.slots[slot]):
                    self.trial.slots[slot] = output
        elif any(slot in self.places for slot in node.inputs):
            raise declined(node, "the sizes that it reads are not known")
        else:
            flow = self.flows.get(node)
            self._restore(node, keep=flow.target_position if flow and node in self.changes.shapes else -1)

    def _restore(self, node: Node, keep: int) -> None:
        """Give a layer the numbers of the old batch, where it would compute with the new one."""
        for position, slot in enumerate(node.inputs):
            old = self.base.slots[slot]
            is_replaced = position == keep or position in self.changes.operands.get(node, ())
            if is_replaced or slot in self.places or self.trial.slots[slot] is old:
                continue
            elements = listed(with_value(old)) or (None,)
            entries = [entry for entry in map(as_dim, elements) if entry is not None]
            if len(entries) < len(elements) or position >= len(node.inputs) - len(node.captures):
                raise declined(node, f"its input {self.base.label(slot)} depends on the number of samples")
            self.changes.set_list(node, position, old, entries, None)

    # Reshapes.

    def _regroup(self, node: Node, flow: Flow) -> None:
        source, result = node.inputs[flow.first], node.outputs.start
        shape = self.base.shape(result)
        place = self.places[result] = self._place_after_regrouping(node, flow)
        blocks = place.blocks(shape)
        if blocks != self.places[source].blocks(self.base.shape(source)):
            value, moved = self._moved(node, source, self.trial.names[source], self.places[source], blocks)
            self.changes.replace(node, flow.first, Operand(value, self.base.slots[source].with_shape(moved)))
        elif source in self.certain and self.batch.has_own_axis(shape, place):
            self.certain.add(result)
        self.trial.regroup(node, flow.first, self.batch.shape(shape, place))

    def _place_after_regrouping(self, node: Node, flow: Flow) -> Place:
        source, result = node.inputs[flow.first], node.outputs.start
        before, shape = self.base.shape(source), self.base.shape(result)
        # Where there is a choice, models have the batch as the outer factor.
        natural = sorted(self.batch.places(shape, self.places[source].blocks(before)), key=lambda at: at.outer != 1)
        if self.batch.old > 1:
            if not natural:
                raise declined(node, f"it spreads the samples of {self.base.label(source)} over several axes")
            return natural[0]

        open_axes = self.routes.open_axes(result)
        own = [place for place in natural if self.batch.has_own_axis(shape, place)]
        choices = [place for place in own if place.axis in open_axes]
        # Optimizers write a transpose that only moves a 1 as a reshape.
        if flow.target or result in self.outputs:
            choices += [Place(axis) for axis, size in enumerate(shape[:-1]) if size == 1 and axis in open_axes]
        if source in self.certain:
            choices += own
        choices += [place for place in natural if place.axis in open_axes]
        choices += [Place(axis) for axis in range(len(shape)) if axis in open_axes]
        if not choices:
            raise declined(node, "its result has no axis for the samples")
        return choices[0]

    def _moved(
        self, node: Node, slot: int, source: str | Repeated, place: Place, blocks: Dim
    ) -> tuple[Rearranged, Shape]:
        """An input, transposed so that its batch comes after this number of blocks."""
        moved = self.batch.moved(source, self.base.shape(slot), place, blocks) if self.batch.old == 1 else None
        if moved is None:
            raise declined(node, f"it would combine elements of {self.base.label(slot)} with those of other samples")
        return moved

    # All other layers.

    def _map(self, node: Node, flow: Flow) -> None:
        assert isinstance(flow.record, AxisMap)
        outer: Dim = 1
        if labels := lookup_places(node, flow, self.base, self.places, self.batch):
            self.changes.replace(node, *indices_for_samples(node, flow, labels, self.base, self.places, self.batch))
        else:
            label, outer = self._carrier(node, flow)
            labels = (label,)
        for position, own in flow.operands.items():
            axes = [axis for axis, label in enumerate(own) if label in labels]
            is_done = len(labels) > 1 and position == list(flow.operands)[1]
            if axes and not is_done:
                self._bring(node, position, Place(axes[0], outer), broadcasts=flow.record.broadcasts)

        wanted = []
        for slot, own in zip(node.output_slots, flow.results, strict=False):
            place = self.places[slot] = Place(next(axis for axis, label in enumerate(own) if label in labels), outer)
            wanted.append(self.batch.shape(self.base.shape(slot), place))
            if self.batch.has_own_axis(self.base.shape(slot), place) and not self.certain.isdisjoint(node.inputs):
                self.certain.add(slot)
        if flow.target:
            self._retarget(node, self.places[node.outputs.start].axis, wanted[0])
        self.trial.infer(node)
        for slot, shape in zip(node.output_slots, wanted, strict=True):
            if not self.trial.are_equal(self.trial.slots[slot].shape, shape):
                raise declined(node, f"it would give {self.trial.label(slot)}, where the samples need {list(shape)}")
            self.trial.slots[slot] = self.trial.slots[slot].with_shape(shape)

    def _carrier(self, node: Node, flow: Flow) -> tuple[Label, Dim]:
        """The label along which the samples pass through a layer, and the blocks on its axes."""
        assert isinstance(flow.record, AxisMap)
        carried = self.routes.carried(node, flow)
        present: dict[Label, Dim] = {}
        for position, labels in flow.operands.items():
            slot = node.inputs[position]
            if place := self.places.get(slot):
                label = labels[place.axis]
                is_kept = label is not None and label not in flow.record.mixed and label in flow.results[0]
                is_certain = self.batch.old > 1 or slot in self.certain
                if not carried or (is_certain and not is_kept):
                    where = f"axis {place.axis} of {self.base.label(slot)}"
                    raise declined(node, f"it works along {where}, which holds the batch, so samples would mix")
                present.setdefault(label, place.outer)
        label = next((label for label in carried if label in present), carried[0])
        return label, present.get(label, 1)

    def _bring(self, node: Node, position: int, wanted: Place, *, broadcasts: bool) -> None:
        """Give an input the batch at this place, unless it broadcasts there."""
        slot = node.inputs[position]
        shape = self.base.inputs(node)[position].shape
        place = self.places.get(slot)
        if place == wanted or (place is None and broadcasts and shape[wanted.axis] == 1):
            return
        if position in self.changes.operands.get(node, ()):
            raise declined(node, f"its input {self.base.label(slot)} depends on the number of samples")
        result = self.batch.shape(shape, wanted)
        if place is None and (expander := self.constants.expander_of(slot, wanted.axis)):
            self._retarget(expander, wanted.axis, result)
            self.trial.infer(expander)
            return
        value: Repeated | Rearranged
        if place is None and wanted.outer == 1:
            value = self.constants.for_each_sample(node, slot, wanted.axis)
        else:
            source = self.trial.names[slot] if place else self.constants.for_each_sample(node, slot, wanted.axis)
            value, moved = self._moved(node, slot, source, place or Place(wanted.axis), wanted.blocks(shape))
            if moved != result:
                value = replace(value, shape=plain_target(moved, result))
        self.changes.replace(node, position, Operand(value, self.base.slots[slot].with_shape(result)))

    def _retarget(self, node: Node, axis: int, shape: Shape) -> None:
        """Make a layer with a target give this shape, which has the batch on this axis."""
        flow = self.flows[node]
        assert flow.target is not None
        position = flow.target_position
        old = with_value(self.base.inputs(node)[position])
        if position >= 0:
            self.changes.operands.get(node, {}).pop(position, None)
        if self.trial.gives(node, shape):
            return  # the model's own target is right
        entries = [entry for entry in map(as_dim, old.value or ()) if entry is not None]
        if position < 0 or len(entries) != len(flow.target.axes):
            raise declined(node, "its target holds the batch, and is no list that could be changed")
        if axis in flow.target.axes:
            # A 1 leaves the batch as it comes, unless the layer resamples or has to make it.
            is_kept = node.outputs.start in self.places and not flow.target.resamples
            entries[flow.target.axes.index(axis)] = 1 if is_kept else shape[axis]
        self.changes.set_list(node, position, old, entries, "target")


def _is_list_like(tensor: Tensor, old: Tensor) -> bool:
    """Whether a tensor is a few numbers, and as many as before."""
    value = listed(tensor)
    return tensor.shape == old.shape and value is not None and None not in value
