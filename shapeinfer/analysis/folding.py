"""Replacing what the inputs' sizes decide by constants, and finding the layers that nothing reads after that."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from shapeinfer.dims import Expr
from shapeinfer.edits import Edit, InBranch, Inline, Listed, Remove, SetConstant
from shapeinfer.engine.problem import Problem
from shapeinfer.engine.records import BodyRun, Branches, Record
from shapeinfer.graph.deferred import with_value
from shapeinfer.graph.structure import Node, Structure
from shapeinfer.graph.walk import Walk

# A walk follows the elements of these dtypes exactly, or says that it doesn't.
_FOLDED_DTYPES = frozenset((
    "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float32", "float64",
))  # fmt: skip


def folding_edits(walk: Walk, captured_sizes: Collection[str] = ()) -> list[Edit]:
    """One round of folding. `captured_sizes` are the tensors around a branch that come of sizes.

    Bodies are inlined first, in rounds of their own, so that their layers are then folded with all others.
    """
    graph = walk.graph
    inlined: list[Edit] = [edit for node in graph.nodes if node.bodies and (edit := _inlining(walk, node))]
    if inlined:
        return inlined
    names = graph.names_by_slot()
    from_sizes = _from_sizes(graph, captured_sizes)
    unread = _unread_layers(graph)
    needed = {slot for _, slot in graph.outputs}
    edits: list[Edit] = []
    for node in reversed(graph.nodes):
        wanted = [slot for slot in node.output_slots if slot in needed]
        follows_sizes = not from_sizes.isdisjoint(node.output_slots)
        # A layer that nothing ever read is the author's business, unless it computes with sizes.
        if not wanted and (follows_sizes or node not in unread):
            edits.append(Remove(node.name))
            continue
        values = {slot: _constant(walk, slot) for slot in wanted} if follows_sizes else {}
        if values and None not in values.values():
            edits += [SetConstant(names[slot], value) for slot, value in values.items() if value is not None]
            continue
        needed.update(node.inputs)
        if node.bodies:
            captured = [name for name in node.captures if graph.slots[name] in from_sizes]
            edits += reversed(_edits_in_branches(walk, node, captured))
    return edits[::-1]


def _inlining(walk: Walk, node: Node) -> Inline | None:
    """The edit for a branch that is always taken, or for the call of a function in which something folds."""
    runs = list(_runs(walk, walk.records.get(node, ())))
    if len(runs) != 1 or not runs[0].is_certain:
        return None
    inner = runs[0].walk
    if not _stands_for_layer(inner, walk, node) or (len(node.bodies) == 1 and not folding_edits(inner)):
        return None
    return Inline(node.name, node.bodies.index(inner.graph))


def _edits_in_branches(walk: Walk, node: Node, captured_sizes: Collection[str]) -> list[Edit]:
    """What folds in branches that stay. A loop's body was inferred for some iterations only, so it is left alone."""
    walks = [run.walk for run in _runs(walk, walk.records.get(node, ()))]
    edits: list[Edit] = []
    for index, body in enumerate(node.bodies):
        own = [inner for inner in walks if inner.graph is body]
        if len(node.bodies) > 1 and len(own) == 1 and not body.inputs:
            edits += [InBranch(node.name, index, edit) for edit in folding_edits(own[0], captured_sizes)]
    return edits


class _Run(NamedTuple):
    """A body's run. It is certain where it happens at all sizes that work, whatever the data."""

    walk: Walk
    is_certain: bool


def _runs(walk: Walk, records: Iterable[Record], is_certain: bool = True) -> Iterator[_Run]:
    for record in records:
        if isinstance(record, BodyRun):
            yield _Run(record.walk, is_certain)
        elif isinstance(record, Branches):
            test = None if record.test is None else walk.state.facts.reduce(record.test)
            if test is not False:
                yield from _runs(walk, record.then, is_certain and test is True)
            if test is not True:
                yield from _runs(walk, record.otherwise, is_certain and test is False)


def _stands_for_layer(inner: Walk, walk: Walk, node: Node) -> bool:
    """Whether a body takes and gives just what its layer does. That of a loop doesn't, even for one iteration."""
    if inner.graph not in node.bodies or len(inner.graph.outputs) != len(node.output_slots):
        return False
    for origin, slot in zip(inner.graph.inputs, node.inputs, strict=False):
        taken, given = inner.slots[origin.slot], walk.slots[slot]
        if taken and given and (taken.rank, taken.dtype) != (given.rank, given.dtype):
            return False
    return True


def _constant(walk: Walk, slot: int) -> Listed | None:
    """A tensor's value, where it is the same at all sizes that work."""
    tensor = walk.simplified(with_value(walk.slots[slot]))
    if tensor.value is None or tensor.shape is None or tensor.dtype not in _FOLDED_DTYPES:
        return None
    simplify = walk.state.facts.simplify
    elements = [simplify(element) if isinstance(element, Expr) else element for element in tensor.value]
    numbers = tuple(element for element in elements if isinstance(element, int | float))
    shape = tuple(size for size in tensor.shape if isinstance(size, int))
    if len(numbers) < len(elements) or len(shape) < len(tensor.shape):
        return None
    return Listed(numbers, tensor.dtype, shape)


def _reads_sizes(node: Node) -> bool:
    return node.layer is not None and node.layer.rule.kind == "shape"


def _size_readers(graph: Structure, prefix: str = "") -> Iterator[str]:
    """The layers that give a tensor's sizes, those in bodies too."""
    for node in graph.nodes:
        if _reads_sizes(node):
            yield prefix + node.name
        for body in node.bodies:
            yield from _size_readers(body, f"{prefix}{node.name}/")


def _from_sizes(graph: Structure, captured_sizes: Collection[str]) -> set[int]:
    """The outputs of the layers that read sizes, and of all that follow them."""
    slots = {slot for name, slot in graph.captures.items() if name in captured_sizes}
    for node in graph.nodes:
        in_bodies = any(next(_size_readers(body), None) for body in node.bodies)
        if _reads_sizes(node) or in_bodies or not slots.isdisjoint(node.inputs):
            slots.update(node.output_slots)
    return slots


def _unread_layers(graph: Structure) -> set[Node]:
    read = {slot for node in graph.nodes for slot in node.inputs} | {slot for _, slot in graph.outputs}
    return {node for node in graph.nodes if read.isdisjoint(node.output_slots)}


def unread_tensors(graph: Structure) -> set[str]:
    """The outputs of the layers that nothing reads."""
    names = graph.names_by_slot()
    return {names[slot] for node in _unread_layers(graph) for slot in node.output_slots if slot in names}


def removals(graph: Structure, kept: Collection[str]) -> list[Remove]:
    """An edit for each layer that leads neither to an output nor to one of the `kept` tensors."""
    needed = {slot for _, slot in graph.outputs} | {graph.slots[name] for name in kept if name in graph.slots}
    edits = []
    for node in reversed(graph.nodes):
        if needed.isdisjoint(node.output_slots):
            edits.append(Remove(node.name))
        else:
            needed.update(node.inputs)
    return edits[::-1]


def unfolded(graph: Structure) -> list[Problem]:
    """A warning where a folded model with concrete inputs still reads sizes."""
    layers = list(_size_readers(graph))
    if not layers:
        return []
    message = "it still reads a size when the model runs: one that data decides, or one inside a loop"
    if len(layers) > 1:
        message += f". So do {len(layers) - 1} more"
    return [Problem("warning", "not_folded", layers[0], message)]
