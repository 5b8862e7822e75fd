"""What `lineage.py` has found out about each size: the link to what it was made from, and a summary of its past."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from shapeinfer.dims import Dim
from shapeinfer.graph.order import producers
from shapeinfer.graph.structure import Node
from shapeinfer.graph.walk import Walk


class Place(NamedTuple):
    """One size of a tensor, or one element of its value."""

    slot: int
    position: int
    in_value: bool = False


class Link(NamedTuple):
    """What a layer made a size from. `formula` is in the names of `sources`, and None where none is known."""

    sources: dict[str, Place]
    formula: Dim | None
    is_copy: bool = False  # whether the layer only passes a size on


class Past(NamedTuple):
    """All that later layers need of a size's past. A size that is passed on keeps it."""

    original: Place  # where the size was made
    depth: int  # how many layers in a row changed it
    is_variable: bool  # whether it may change with the inputs


class _Recipe(NamedTuple):
    """A link of a layer, with the places of its sources among all the sizes that the layer reads."""

    place: Place
    link: Link
    sources: list[int]


class Pasts:
    """Filled layer by layer. Real networks repeat themselves, so a layer may take the links of an earlier one."""

    def __init__(self, walk: Walk) -> None:
        self._walk = walk
        self.made_by = producers(walk.graph.nodes, len(walk.slots))
        self._links: dict[Place, Link] = {}
        self._pasts: list[list[Past]] = [[] for _ in walk.slots]  # of a tensor's axes, and then of its elements
        self._entered: dict[int, list[Place]] = {}  # the places of those pasts, where the links are a slot's own
        self._like = list(range(len(walk.slots)))  # for each slot, the one whose links it shares
        self._recipes: dict[Hashable, tuple[Node, list[_Recipe]]] = {}

    def node(self, slot: int) -> Node | None:
        return self._walk.graph.nodes[self.made_by[slot]] if self.made_by[slot] >= 0 else None

    def of(self, place: Place) -> Past:
        pasts, index = self._pasts[place.slot], self._index(place)
        return pasts[index] if index < len(pasts) else Past(place, 0, False)

    def link(self, place: Place) -> Link | None:
        """None for an input's or a constant's size, and for one that wasn't entered."""
        like = self._like[place.slot]
        link = self._links.get(Place(like, place.position, place.in_value))
        if like == place.slot or link is None or not link.sources:
            return link
        earlier, own = self.node(like), self.node(place.slot)
        assert earlier is not None
        assert own is not None
        slots = dict(zip(earlier.inputs, own.inputs, strict=True))
        sources = {name: Place(slots[old.slot], old.position, old.in_value) for name, old in link.sources.items()}
        return Link(sources, link.formula, link.is_copy)

    def enter_given(self, place: Place, *, is_variable: bool) -> None:
        """Enter the next size of an input."""
        self._pasts[place.slot].append(Past(place, 0, is_variable))

    def enter(self, place: Place, link: Link) -> None:
        """Enter the next size of a layer's output."""
        self._links[place] = link
        self._entered.setdefault(place.slot, []).append(place)
        sources = [self.of(source) for source in link.sources.values()]
        self._pasts[place.slot].append(sources[0] if link.is_copy else _made(place, link, sources))

    def pattern(self, node: Node) -> Hashable:
        """How the pasts of the sizes that a layer reads compare with each other."""
        originals: dict[Place, int] = {}
        read = self._read_by(node)
        depths = [past.depth for past in read]
        return (
            tuple([(originals.setdefault(past.original, len(originals)), past.is_variable) for past in read]),
            tuple(sorted(range(len(read)), key=depths.__getitem__)),
            # An element's own link tells whether it is a size or an instruction.
            tuple([self._like[slot] for slot in node.inputs if self._pasts[slot] and self._walk.slots[slot].content]),
        )

    def remember(self, node: Node, situation: Hashable) -> None:
        """Keep a layer's links for later ones in the same situation."""
        starts, count = {}, 0
        for slot in node.inputs:
            starts[slot] = count
            count += len(self._pasts[slot])
        recipes = []
        for place in (place for slot in node.output_slots for place in self._entered.get(slot, ())):
            sources = self._links[place].sources.values()
            if any(source.slot not in starts for source in sources):
                return  # the link leads straight to an input that the layer doesn't read
            indices = [starts[source.slot] + self._index(source) for source in sources]
            recipes.append(_Recipe(place, self._links[place], indices))
        self._recipes[situation] = node, recipes

    def repeat(self, node: Node, situation: Hashable) -> bool:
        """Enter a layer as an earlier one in the same situation was, if there is one."""
        if (known := self._recipes.get(situation)) is None:
            return False
        earlier, recipes = known
        self._like[node.outputs] = earlier.output_slots
        shift = node.outputs.start - earlier.outputs.start
        read = self._read_by(node)
        for (slot, position, in_value), link, sources in recipes:
            if link.is_copy:
                past = read[sources[0]]
            else:
                past = _made(Place(slot + shift, position, in_value), link, [read[index] for index in sources])
            self._pasts[slot + shift].append(past)
        return True

    def _read_by(self, node: Node) -> list[Past]:
        return [past for slot in node.inputs for past in self._pasts[slot]]

    def _index(self, place: Place) -> int:
        return place.position + len(self._walk.slots[place.slot].shape) if place.in_value else place.position


def _made(place: Place, link: Link, sources: Sequence[Past]) -> Past:
    depth = max([source.depth for source in sources], default=0)
    return Past(place, depth + 1, link.formula is None or any(source.is_variable for source in sources))
