"""Which sizes and values a size was made from. Each layer's rule is asked again, with a name for each of them."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from shapeinfer.dims import Dim, Expr, Predicate, names_in, symbol
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.dims.rewriting import Rewriter
from shapeinfer.engine.call_rule import call_rule, context_for
from shapeinfer.engine.site import SINGLE_LAYER
from shapeinfer.engine.state import State
from shapeinfer.engine.tensor import Tensor, as_dim
from shapeinfer.errors import ShapeInferError
from shapeinfer.graph.order import producers
from shapeinfer.graph.structure import Node
from shapeinfer.graph.walk import Walk
from shapeinfer.ops import listed


class Place(NamedTuple):
    """One size of a tensor, or one element of its value."""

    slot: int
    position: int
    in_value: bool = False


class Link(NamedTuple):
    """What a layer made a size from. `formula` is in the names of `sources`; None where it only passes through."""

    sources: dict[str, Place]
    formula: Dim | None


class _Probe(NamedTuple):
    """A layer's answer for inputs with a name for each size. `places` says which size each name stands for."""

    places: dict[str, Place]
    outputs: tuple[Tensor, ...]
    needs: list[Predicate]


class Lineage:
    def __init__(self, walk: Walk) -> None:
        self.walk = walk
        self.made_by = producers(walk.graph.nodes, len(walk.slots))
        self._probes: dict[Node, _Probe] = {}

    def node(self, slot: int) -> Node | None:
        return self.walk.graph.nodes[self.made_by[slot]] if self.made_by[slot] >= 0 else None

    def size(self, place: Place) -> Dim | None:
        return _at(self.walk.slots[place.slot], place)

    def ancestry(self, start: Place) -> dict[Place, Link | None]:
        """Every place that a size came through, earliest first. An input's or a constant's has no link."""
        found: dict[Place, Link | None] = {}
        pending = [start]
        while pending:
            place = pending.pop()
            if place not in found:
                link = found[place] = self._link(place)
                if link:
                    pending += link.sources.values()
        return dict(sorted(found.items(), key=lambda item: (self.made_by[item[0].slot], item[0])))

    def clash(self, node: Node) -> list[Place]:
        """The sizes that break what a failed layer needs."""
        probe = self._probe(node)
        actual = {name: size for name, place in probe.places.items() if (size := self.size(place)) is not None}
        for need in probe.needs:
            with suppress(ZeroDivisionError, TooComplexError):
                if self.walk.state.facts.reduce(Rewriter(actual).truth(need)) is False:
                    return [place for name, place in probe.places.items() if name in names_in(need)]
        return []

    def _link(self, place: Place) -> Link | None:
        node = self.node(place.slot)
        if node is None:
            return None
        probe, size = self._probe(node), self.size(place)
        index = place.slot - node.outputs.start
        formula = _at(probe.outputs[index], place) if index < len(probe.outputs) else None
        used = {name: p for name, p in probe.places.items() if formula is not None and name in names_in(formula)}
        for name, source in _could_pass_through(formula, size, used, probe.places).items():
            if self.size(source) == size:
                return Link({name: source}, None)
        if formula is None or not names_in(formula) <= used.keys():
            return Link(used, size if isinstance(size, int) else symbol("_"))
        return Link(used, formula)

    def _probe(self, node: Node) -> _Probe:
        if node not in self._probes:
            places: dict[str, Place] = {}
            # Values are named first: where a target and the data hold one formula, the target decides.
            valued = [slot for slot in node.inputs if slot and self.walk.slots[slot].content is not None]
            named = {slot: self._named(slot, places) for slot in dict.fromkeys((*valued, *node.inputs))}
            inputs = [named[slot] for slot in node.inputs]
            own = len(inputs) - len(node.captures)
            site = SINGLE_LAYER._replace(captured=dict(zip(node.captures, inputs[own:], strict=True)))
            state = State()
            outputs: tuple[Tensor, ...] = ()
            if node.layer is not None:
                with suppress(ShapeInferError):
                    outputs = call_rule(node.layer, context_for(node.layer, state, site), inputs[:own])
            self._probes[node] = _Probe(places, outputs, [condition.predicate for condition in state.conditions])
        return self._probes[node]

    def _named(self, slot: int, places: dict[str, Place]) -> Tensor | None:
        """A tensor with a name for each size, or for each element of a small value. Constants stay as they are."""
        tensor: Tensor | None = self.walk.slots[slot]
        if tensor is None or tensor.shape is None or tensor is self.walk.graph.initial[slot]:
            return tensor

        def name(place: Place) -> Expr:
            text = f"v{slot}_{place.position}" if place.in_value else f"d{slot}_{place.position}"
            # One formula is one size, so it gets one name, and cancels as it does in the model.
            if isinstance(size := self.size(place), Expr):
                text = next((known for known, other in places.items() if self.size(other) is size), text)
            places.setdefault(text, place)
            return symbol(text)

        if (value := listed(tensor)) is None:
            return tensor.with_shape(size if size == 0 else name(Place(slot, i)) for i, size in enumerate(tensor.shape))
        # 0 and negative entries are instructions, not sizes.
        is_size = [isinstance(e, Expr) or (isinstance(e, int) and 0 < e < 1 << 31) for e in value]
        return tensor._replace(
            content=tuple(name(Place(slot, i, True)) if is_size[i] else e for i, e in enumerate(value))
        )


def _could_pass_through(
    formula: Dim | None, size: Dim | None, used: dict[str, Place], inputs: dict[str, Place]
) -> dict[str, Place]:
    """The input sizes that an output's `size` may be an unchanged copy of. `used` are those in its `formula`."""
    if formula is None:
        return inputs  # the rule doesn't tell
    if isinstance(size, Expr):
        return used or inputs  # equal formulas are one size, however the layer came by it
    # Numbers may be equal by chance. They count only where the formula is a single term, such as a name or a `max`.
    if isinstance(formula, Expr) and formula.atom:
        return used
    return {}


def _at(tensor: Tensor, place: Place) -> Dim | None:
    items = (listed(tensor) if place.in_value else tensor.shape) or ()
    return as_dim(items[place.position]) if place.position < len(items) else None
