"""Where a tensor's dims come from, and where two sizes that should agree parted."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from shapeinfer.analysis.lineage import Lineage
from shapeinfer.analysis.nearest import Suggestion
from shapeinfer.analysis.pasts import Link, Place
from shapeinfer.analysis.pins import Pin, find_pins
from shapeinfer.analysis.result import ModelResult, unknown_tensor, walk_of
from shapeinfer.analysis.wording import paragraph
from shapeinfer.dims import Dim, Expr, substitute, symbol
from shapeinfer.engine.problem import Problem
from shapeinfer.graph.structure import Node
from shapeinfer.graph.walk import FAILED
from shapeinfer.shapes import Shape

_MOST_STEPS_PRINTED = 9
_MOST_SIDES = 4


def _json(size: Dim | None) -> int | str | None:
    return str(size) if isinstance(size, Expr) else size


@dataclass(frozen=True)
class Step:
    """An input, a constant or a layer that made or changed a size. `axis` is None where the size is a value."""

    layer: str
    type: str
    tensor: str
    axis: int | None
    size: Dim | None
    note: str

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"size": _json(self.size)}


@dataclass(frozen=True)
class Trace:
    """How one size of a tensor came about, earliest step first."""

    tensor: str
    axis: int | None
    size: Dim | None
    steps: list[Step]

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"size": _json(self.size), "steps": [step.to_json() for step in self.steps]}


@dataclass(frozen=True)
class Mismatch:
    """A failed layer. `sides` are the sizes at fault, each traced from `parted_at` where they share a past."""

    layer: str
    message: str
    parted_at: Step | None
    sides: list[Trace]

    def to_json(self) -> dict[str, Any]:
        parted_at = self.parted_at and self.parted_at.to_json()
        return vars(self) | {"parted_at": parted_at, "sides": [side.to_json() for side in self.sides]}


@dataclass(frozen=True)
class Explanation:
    """Made by `Model.explain`; `str` gives it as text."""

    tensor: str
    shape: Shape | None
    dims: list[Trace]
    mismatch: Mismatch | None
    pins: list[Pin]
    suggestions: list[Suggestion]
    problems: list[Problem]
    hints: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        names = ("dims", "pins", "suggestions", "problems")
        lists = {name: [item.to_json() for item in getattr(self, name)] for name in names}
        if self.hints:
            lists["hints"] = self.hints
        shape = None if self.shape is None else list(map(_json, self.shape))
        mismatch = self.mismatch and self.mismatch.to_json()
        return {"tensor": self.tensor, "shape": shape, "mismatch": mismatch, **lists, "text": str(self)}

    def __str__(self) -> str:
        lines = [f"{self.tensor}: {'unknown' if self.shape is None else list(self.shape)}"]
        for trace in self.dims:
            lines += _trace_lines(f"axis {trace.axis} is {trace.size}", trace.steps)
        if mismatch := self.mismatch:
            lines.append(f"{mismatch.layer} fails. {mismatch.message}")
            if parted := mismatch.parted_at:
                lines.append(f"Both sizes come from {_where(parted.tensor, parted.axis)}, which is {parted.size}.")
            for side in mismatch.sides:
                lines += _trace_lines(f"{_where(side.tensor, side.axis)} is {side.size}", side.steps)
        lines += [pin.text for pin in self.pins]
        lines += [nearest.text for nearest in self.suggestions]
        return paragraph([*lines, *self.hints])


def _where(tensor: str, axis: int | None) -> str:
    return f"a value in {tensor}" if axis is None else f"axis {axis} of {tensor}"


def _trace_lines(title: str, steps: list[Step]) -> Iterator[str]:
    if len(steps) <= 1:
        yield f"{title}: " + ("".join(f"{s.note} ({s.type} {s.layer})" for s in steps) or "unchanged")
        return
    yield f"{title}:"
    width = min(max(len(str(step.size)) for step in steps), 24)
    lines = [f"  {step.size!s:>{width}}  {step.note} ({step.type} {step.layer})" for step in steps]
    if len(lines) > _MOST_STEPS_PRINTED:
        lines[4:-4] = [f"  {'...':>{width}}  {len(lines) - 8} more steps"]
    yield from lines


def explain(result: ModelResult, name: str) -> Explanation:
    slot = _find(result, name)
    tracer = _Tracer(result, slot)
    walk = walk_of(result)
    tensor = walk.tensor(slot)
    dims = [tracer.trace(Place(slot, axis)) for axis in range(len(tensor.shape or ()))]
    failed = tracer.failed_before(slot)
    mismatch = tracer.mismatch(failed) if failed else None
    suggestions = result.suggestions if failed else []
    own_name, pins = tracer.names.get(slot, name), find_pins(walk)
    return Explanation(own_name, tensor.shape, dims, mismatch, pins, suggestions, result.problems, result.hints)


def _find(result: ModelResult, name: str) -> int:
    graph = walk_of(result).graph
    layers = {node.name: node.output_slots[0] for node in graph.nodes if node.output_slots}
    others = {origin.name: origin.slot for origin in (*graph.inputs, *graph.constants)} | dict(graph.outputs)
    slot = graph.find(name) or others.get(name) or layers.get(name)
    if slot is None:
        raise unknown_tensor(name, result.tensors | layers)
    return slot


class _Tracer:
    def __init__(self, result: ModelResult, slot: int) -> None:
        self.result = result
        self.walk = walk_of(result)
        self.graph = self.walk.graph
        self.lineage = Lineage(self.walk, slot)
        self.names = self.graph.names_by_slot()
        self.origins = {origin.slot: origin for origin in (*self.graph.inputs, *self.graph.constants)}

    def failed_before(self, slot: int) -> Node | None:
        """The failed layer that leaves this tensor unknown."""
        failed = {node for node, _ in self.walk.errors}
        node = self.lineage.node(slot) if self.walk.slots[slot] is FAILED else None
        while node is not None and node not in failed:
            node = next((self.lineage.node(read) for read in node.inputs if self.walk.slots[read] is FAILED), None)
        return node

    def mismatch(self, node: Node) -> Mismatch:
        message = next(error.message for failed, error in self.walk.errors if failed is node)
        places = self.lineage.clash(node)[:_MOST_SIDES]
        pasts = [self.lineage.ancestry(place) for place in places]
        parted = None  # the last size that all sides come from
        if len(pasts) > 1:
            parted = next((place for place in reversed(pasts[0]) if all(place in past for past in pasts)), None)
        since = set(self.lineage.ancestry(parted)) if parted else set()
        sides = [self.trace(place, since) for place in places]
        return Mismatch(node.name, message, parted and self.step(parted, None), sides)

    def trace(self, start: Place, known: set[Place] | None = None) -> Trace:
        steps = [
            self.step(place, link)
            for place, link in self.lineage.ancestry(start).items()
            if (link is None or not link.is_copy) and place not in (known or ())
        ]
        axis = None if start.in_value else start.position
        return Trace(self.names.get(start.slot, ""), axis, self.lineage.size(start), steps)

    def step(self, place: Place, link: Link | None) -> Step:
        maker = self.lineage.node(place.slot) or self.origins[place.slot]
        axis, size = None if place.in_value else place.position, self.lineage.size(place)
        if link:
            note = self.note(place, link)
        elif axis is None:
            note = "a given value"
        else:
            note = f"its axis {axis}"
        return Step(maker.name, maker.type, self.names.get(place.slot, maker.name), axis, size, note)

    def note(self, place: Place, link: Link) -> str:
        if link.formula is None:
            info = self.walk.state.symbols.get(str(self.lineage.size(place)))
            if info is None:
                info = self.lineage.symbolic.state.symbols.get(str(self.lineage.formula(place)))
            return "no formula gives it" + (f": {info.cause.replace('_', ' ')}" if info and info.cause else "")
        if not link.sources:
            return "set by the layer's parameters or constants"
        if len(link.sources) == 1:
            return f"x -> {substitute(link.formula, dict.fromkeys(link.sources, symbol('x')))}"
        letters = dict(zip(link.sources, "abcdefgh", strict=False))
        if len(letters) < len(link.sources):
            return f"from {len(link.sources)} sizes"
        formula = substitute(link.formula, {name: symbol(letter) for name, letter in letters.items()})
        return f"{formula} of {', '.join(str(self.lineage.size(place)) for place in link.sources.values())}"
