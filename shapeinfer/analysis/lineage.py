"""Which sizes and values a size was made from.

Two sizes that are equal in one inference need not be the same size, so names decide, in two ways. Each layer's rule is
asked again with a name for every size that it reads, which tells what it uses. And the whole model is inferred with a
name for every input size, which tells which sizes are always equal.
"""

from __future__ import annotations

from collections.abc import Hashable
from contextlib import suppress
from functools import cache, lru_cache
from typing import NamedTuple

from shapeinfer.analysis.named_sizes import with_every_size_named
from shapeinfer.analysis.pasts import Link, Pasts, Place
from shapeinfer.analysis.probes import Probe, Probes
from shapeinfer.dims import Dim, Expr, evaluate, names_in, substitute, symbol
from shapeinfer.dims.atoms import Choice, Extremum, Symbol
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.dims.rewriting import Rewriter
from shapeinfer.engine.tensor import Element, Tensor, as_dim
from shapeinfer.graph.structure import Node
from shapeinfer.graph.walk import Walk
from shapeinfer.ops import listed


class _Asked(NamedTuple):
    """A layer's answer for named inputs. `places` says which size each name is."""

    places: dict[str, Place]
    probe: Probe


_UNTOLD = Link({}, None)


class Lineage:
    """The links of one tensor's sizes, and of all that it is computed from."""

    def __init__(self, walk: Walk, slot: int) -> None:
        self.walk = walk
        self.symbolic = with_every_size_named(walk)
        self._probes = Probes()
        self._pasts = Pasts(walk)
        self.node = self._pasts.node
        self._given_slots: set[int] = set()
        self._input_places: dict[str, Place] = {}  # by their names in the symbolic walk
        # Each is asked many times for one place or slot.
        self.size = cache(self._size)
        self.formula = cache(self._formula)
        self._list_of_sizes = cache(self._read_list_of_sizes)
        self._enter_inputs()
        for node in self._layers_before(slot):
            self._enter_layer(node)

    def _size(self, place: Place) -> Dim | None:
        return _at(self.walk.slots[place.slot], place)

    def _formula(self, place: Place) -> Dim | None:
        """A size in the names of all input sizes."""
        tensor = self.symbolic.slots[place.slot]
        if tensor.rank != self.walk.slots[place.slot].rank:
            return None
        formula = _at(tensor, place)
        if formula is None:
            return None
        # A name that the conditions hold to one value still tells where the size comes from.
        simple = self.symbolic.state.facts.simplify(formula)
        return simple if isinstance(simple, Expr) else formula

    def ancestry(self, start: Place) -> dict[Place, Link | None]:
        """Every place that a size came through, earliest first. An input's or a constant's has no link."""
        found: dict[Place, Link | None] = {}
        pending = [start]
        while pending:
            place = pending.pop()
            if place not in found:
                link = found[place] = (self._pasts.link(place) or _UNTOLD) if self.node(place.slot) else None
                if link:
                    pending += link.sources.values()
        return dict(sorted(found.items(), key=lambda item: (self._pasts.made_by[item[0].slot], item[0])))

    def clash(self, node: Node) -> list[Place]:
        """The sizes that break what a failed layer needs."""
        places, probe = self._ask(node)
        actual = {name: size for name, place in places.items() if (size := self.size(place)) is not None}
        for need in probe.needs:
            with suppress(ZeroDivisionError, TooComplexError):
                if self.walk.state.facts.reduce(Rewriter(actual).truth(need)) is False:
                    used = {name: place for name, place in places.items() if name in names_in(need)}
                    at_fault = names_in(Rewriter(self._repeats(used)).truth(need)) or used.keys()
                    return [place for name, place in used.items() if name in at_fault]
        return []

    def _layers_before(self, slot: int) -> list[Node]:
        needed = {slot}
        layers = []
        for node in reversed(self.walk.graph.nodes):
            if not needed.isdisjoint(node.output_slots):
                needed.update(node.inputs)
                layers.append(node)
        return layers[::-1]

    def _enter_inputs(self) -> None:
        graph = self.walk.graph
        slots = graph.overridable | {origin.name: origin.slot for origin in graph.inputs}
        for name, tensor in self.walk.given.items():
            self._given_slots.add(slots[name])
            value = listed(tensor)
            places = [Place(slots[name], axis) for axis in range(tensor.rank or 0)]
            if value is not None:
                for place in places:
                    self._pasts.enter_given(place, is_variable=False)
                places = [Place(slots[name], position, in_value=True) for position in range(len(value))]
            for place in places:
                self._pasts.enter_given(place, is_variable=True)
                if own := _bare_name(_at(self.symbolic.slots[place.slot], place)):
                    self._input_places.setdefault(own, place)

    def _enter_layer(self, node: Node) -> None:
        situation = self._situation(node)
        if self._pasts.repeat(node, situation):
            return
        asked = self._ask(node)
        for slot in node.output_slots:
            for axis in range(self.walk.slots[slot].rank or 0):
                self._enter(node, asked, Place(slot, axis))
            for position in range(len(self._list_of_sizes(slot) or ())):
                self._enter(node, asked, Place(slot, position, in_value=True))
        self._pasts.remember(node, situation)

    def _situation(self, node: Node) -> Hashable:
        """All that a layer's links depend on. Of the slots' numbers, only an input's matters."""
        slots = (*node.inputs, *node.output_slots)
        actual, named, initial = self.walk.slots, self.symbolic.slots, self.walk.graph.initial
        labels = {slot: -slot if slot in self._given_slots else index for index, slot in enumerate(slots)}
        tensors = [(actual[slot], named[slot], actual[slot] is initial[slot], labels[slot]) for slot in slots]
        return node.layer, node.captures, len(node.inputs), self._pasts.pattern(node), *tensors

    def _enter(self, node: Node, asked: _Asked, place: Place) -> None:
        # At these sizes a squeeze may have dropped an axis that the layer reads at others, and its rule can't tell.
        link = self._link_by_formula(asked, place) if self._reads_varying_rank(node) else None
        if link is None:
            link = self._link_by_rule(node, asked, place)
        if link is None:
            link = self._link_by_formula(asked, place)
        if link is None and not place.in_value:
            link = self._link_by_rule(node, self._ask(node, keep_ones=True), place)
        self._pasts.enter(place, link or _UNTOLD)

    def _reads_varying_rank(self, node: Node) -> bool:
        return any(self.symbolic.slots[slot].rank != self.walk.slots[slot].rank for slot in node.inputs if slot)

    def _link_by_rule(self, node: Node, asked: _Asked, place: Place) -> Link | None:
        """What the layer's rule says, if it has a formula that holds in this inference."""
        outputs = asked.probe.outputs
        index = place.slot - node.outputs.start
        if index >= len(outputs) or outputs[index].rank != self.walk.slots[place.slot].rank:
            return None
        formula = _at(outputs[index], place)
        name = _bare_name(formula)
        if name in asked.places and self.size(asked.places[name]) == self.size(place):
            return Link({name: asked.places[name]}, formula, is_copy=True)  # by far the commonest case
        if formula is None or not names_in(formula) <= asked.places.keys():
            return None
        if isinstance(formula, int) and any(self.walk.slots[slot].detail for slot in node.inputs if slot):
            return None  # the sizes inside a sequence got no names, so they look like constants
        link = _link(formula, asked.places)
        if not self._holds(link, place):
            return None
        if link.is_copy or not link.sources:
            return link
        return self._plainer(link, place)

    def _link_by_formula(self, asked: _Asked, place: Place) -> Link | None:
        """What the symbolic walk says: the size is one that the layer reads, or a formula in the inputs."""
        formula = self.formula(place)
        if not isinstance(formula, Expr):
            return None
        for name, source in self._shortest_past_first(asked.places):
            if self._is_same(source, place):
                return _copy(name, source)
        if not names_in(formula) <= self._input_places.keys():
            return None
        link = _link(formula, self._input_places)
        return link if self._holds(link, place) else None

    def _plainer(self, link: Link, place: Place) -> Link:
        """A link without the sizes that cancel, or that a broadcast or a clamp leaves unused."""
        assert link.formula is not None
        for name, source in self._shortest_past_first(link.sources):
            if self._is_same(source, place):
                return _copy(name, source)
        link = _link(_substituted(link.formula, *self._repeats(link.sources).items()), link.sources)
        if isinstance(link.formula, Expr) and isinstance(link.formula.atom, Extremum | Choice):
            return self._chosen(link, place) or link
        return link

    def _chosen(self, link: Link, place: Place) -> Link | None:
        """The size that a choice takes, where it takes the same one at all input sizes."""
        assert link.formula is not None
        fixed = {name for name, source in link.sources.items() if not self._pasts.of(source).is_variable}
        ones = {name: 1 for name in fixed if self.size(link.sources[name]) == 1}
        if name := _bare_name(_substituted(link.formula, *ones.items())):
            return _copy(name, link.sources[name])
        if fixed == link.sources.keys() or isinstance(self.formula(place), int):
            for name, source in link.sources.items():
                if symbol(name) in _options(link.formula) and self.size(source) == self.size(place):
                    return _copy(name, source)
        return None

    def _repeats(self, places: dict[str, Place]) -> dict[str, Dim]:
        """For the names that are one size, the one among them that is kept."""
        repeats: dict[str, Dim] = {}
        distinct: dict[str, Place] = {}
        for name, place in self._shortest_past_first(places):
            earlier = next((other for other in distinct if self._is_same(distinct[other], place)), None)
            if earlier is None:
                distinct[name] = place
            else:
                repeats[name] = symbol(earlier)
        return repeats

    def _shortest_past_first(self, places: dict[str, Place]) -> list[tuple[str, Place]]:
        """Of sizes that are always equal, the one with the fewest steps is the easiest to follow."""
        return sorted(places.items(), key=lambda item: self._pasts.of(item[1]).depth)

    def _is_same(self, first: Place, second: Place) -> bool:
        """Whether two sizes are equal at all input sizes."""
        if self._pasts.of(first).original == self._pasts.of(second).original:
            return True
        formula = self.formula(first)
        if not isinstance(formula, Expr) or formula is not self.formula(second):
            return False
        # The symbolic walk relies on its conditions, which sizes that fail may break.
        sizes = self.size(first), self.size(second)
        return sizes[0] == sizes[1] or Expr in map(type, sizes)

    def _holds(self, link: Link, place: Place) -> bool:
        """Whether a formula gives this inference's number. Names start at 1, so it may not for an empty tensor."""
        assert link.formula is not None
        size = self.size(place)
        numbers = {name: n for name, source in link.sources.items() if isinstance(n := self.size(source), int)}
        if len(numbers) < len(link.sources) or not isinstance(size, int):
            return True
        try:
            return evaluate(link.formula, numbers) == size
        except ZeroDivisionError:
            return False

    def _read_list_of_sizes(self, slot: int) -> tuple[Element, ...] | None:
        """A tensor's value, unless it is as long as the inputs make it, and so is known only at small sizes."""
        tensor = self.walk.slots[slot]
        if any(self._pasts.of(Place(slot, axis)).is_variable for axis in range(tensor.rank or 0)):
            return None
        return listed(tensor)

    def _ask(self, node: Node, *, keep_ones: bool = False) -> _Asked:
        """With `keep_ones`, a size of 1 stays and no name can be 1, which settles the rank after a squeeze."""
        places: dict[str, Place] = {}

        def name(place: Place) -> Dim:
            size = self.size(place)
            if keep_ones and isinstance(size, int) and size <= 1:
                return size
            text, named_size = _numbered(len(places), 2 if keep_ones else 1)
            places[text] = place
            return named_size

        named: dict[int, Tensor | None] = {}
        # Values come first: where a target and the data hold one size, the target decides.
        valued = [slot for slot in node.inputs if slot and self._list_of_sizes(slot) is not None]
        for slot in dict.fromkeys((*valued, *node.inputs)):
            tensor = self.walk.slots[slot]
            if tensor is None or tensor.shape is None or tensor is self.walk.graph.initial[slot]:
                named[slot] = tensor
            elif slot in valued:
                elements = []
                for position, element in enumerate(tensor.value):
                    place = Place(slot, position, in_value=True)
                    if self._is_instruction(place):
                        elements.append(element)
                    else:
                        elements.append(name(place) if self._is_size(place) else None)
                named[slot] = tensor._replace(content=tuple(elements))
            else:
                named[slot] = tensor.with_shape([name(Place(slot, axis)) for axis in range(len(tensor.shape))])
        return _Asked(places, self._probes.ask(node, [named[slot] for slot in node.inputs]))

    def _is_instruction(self, place: Place) -> bool:
        """Whether an element is no size but tells the layer what to do, as an axis, a -1 or a flag does."""
        size = self.size(place)
        link = self._pasts.link(place)
        if link is None:  # a value that the request gives
            return size is None or (isinstance(size, int) and size <= 0)
        if self.walk.slots[place.slot].dtype == "bool":
            return not isinstance(size, Expr)
        return not link.sources and link.formula is not None

    def _is_size(self, place: Place) -> bool:
        """Whether a name can take an element's place: it is a whole number at all input sizes, and not negative."""
        size = self.size(place)
        if size is None or self._pasts.link(place) is _UNTOLD:
            return False
        low, _ = self.walk.state.facts.bounds(size)
        return low is not None and low >= 0


@lru_cache(1024)
def _numbered(index: int, least: int) -> tuple[str, Expr]:
    """Names sort by position, so of two sizes that a rule requires to be equal, it keeps the earlier."""
    text = f"probed_{index:04}"
    return text, symbol(text, least)


@lru_cache(1024)
def _substituted(formula: Dim, *replacements: tuple[str, Dim]) -> Dim:
    try:
        return substitute(formula, dict(replacements))
    except (ZeroDivisionError, TooComplexError):
        return formula


def _link(formula: Dim, places: dict[str, Place]) -> Link:
    used = names_in(formula)
    return Link(
        {name: place for name, place in places.items() if name in used}, formula, _bare_name(formula) is not None
    )


def _copy(name: str, source: Place) -> Link:
    return Link({name: source}, symbol(name), is_copy=True)


def _bare_name(formula: Dim | None) -> str | None:
    atom = formula.atom if isinstance(formula, Expr) else None
    return atom.name if isinstance(atom, Symbol) else None


def _options(formula: Dim) -> tuple[Dim, ...]:
    """What a minimum, a maximum or a choice picks from."""
    atom = formula.atom if isinstance(formula, Expr) else None
    if isinstance(atom, Choice):
        return (*_options(atom.then), *_options(atom.otherwise))
    if isinstance(atom, Extremum):
        return tuple(option for operand in atom.operands for option in _options(operand))
    return (formula,)


def _at(tensor: Tensor, place: Place) -> Dim | None:
    items = (listed(tensor) if place.in_value else tensor.shape) or ()
    return as_dim(items[place.position]) if place.position < len(items) else None
