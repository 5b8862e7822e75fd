"""Replacing what the inputs' sizes decide by constants, and finding the layers that nothing reads after that."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from shapeinfer.dims import Expr
from shapeinfer.edits import Edit, Listed, Remove, SetConstant
from shapeinfer.engine.problem import Problem
from shapeinfer.graph.deferred import with_value
from shapeinfer.graph.structure import Node, Structure
from shapeinfer.graph.walk import Walk

# A walk follows the elements of these dtypes exactly, or says that it doesn't.
_FOLDED_DTYPES = frozenset((
    "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float32", "float64",
))  # fmt: skip


def folding_edits(walk: Walk) -> list[Edit]:
    """One round of folding. The layers of a branch that it inlines are left to the next."""
    graph = walk.graph
    names = graph.names_by_slot()
    from_sizes = _after_size_readers(graph)
    unread = _unread_layers(graph)
    needed = {slot for _, slot in graph.outputs}
    edits: list[Edit] = []
    for node in reversed(graph.nodes):
        wanted = [slot for slot in node.output_slots if slot in needed]
        # A layer that nothing ever read is the author's business, unless it computes with sizes.
        if not wanted and (node in from_sizes or node not in unread):
            edits.append(Remove(node.name))
            continue
        values = {slot: _constant(walk, slot) for slot in wanted} if node in from_sizes else {}
        if values and None not in values.values():
            edits += [SetConstant(names[slot], value) for slot, value in values.items() if value is not None]
            continue
        needed.update(node.inputs)
    return edits[::-1]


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


def _after_size_readers(graph: Structure) -> set[Node]:
    """The layers that read sizes, and all that follow them."""
    nodes = set()
    slots: set[int] = set()
    for node in graph.nodes:
        in_bodies = any(next(_size_readers(body), None) for body in node.bodies)
        if _reads_sizes(node) or in_bodies or not slots.isdisjoint(node.inputs):
            nodes.add(node)
            slots.update(node.output_slots)
    return nodes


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
    message = "it still reads a size when the model runs: one that data decides, or one inside a loop or a function"
    if len(layers) > 1:
        message += f". So do {len(layers) - 1} more"
    return [Problem("warning", "not_folded", layers[0], message)]
