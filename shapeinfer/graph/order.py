"""Sorting layers so that each comes after those it reads."""

from __future__ import annotations

from heapq import heappop, heappush

from shapeinfer.errors import UnreadableModelError, quote
from shapeinfer.graph.structure import Node

_NO_LAYER = -1
_MAX_NAMED = 8


def producers(nodes: list[Node], slot_count: int) -> list[int]:
    """For each slot, the index of the layer that fills it, or -1."""
    found = [_NO_LAYER] * slot_count
    for index, node in enumerate(nodes):
        for slot in node.output_slots:
            found[slot] = index
    return found


def in_order(nodes: list[Node], slot_count: int) -> list[Node]:
    """The layers in an order that works, as near to the given one as can be."""
    made_by = producers(nodes, slot_count)
    if all(made_by[slot] < index for index, node in enumerate(nodes) for slot in node.inputs):
        return nodes
    needs = [{made_by[slot] for slot in node.inputs} - {_NO_LAYER} for node in nodes]
    readers: list[list[int]] = [[] for _ in nodes]
    for index, needed in enumerate(needs):
        for producer in needed:
            readers[producer].append(index)
    ready = [index for index, needed in enumerate(needs) if not needed]
    ordered = []
    while ready:
        index = heappop(ready)
        ordered.append(nodes[index])
        for reader in readers[index]:
            needs[reader].remove(index)
            if not needs[reader]:
                heappush(ready, reader)
    if len(ordered) < len(nodes):
        raise _cycle(nodes, needs)
    return ordered


def _cycle(nodes: list[Node], needs: list[set[int]]) -> UnreadableModelError:
    path: dict[int, int] = {}
    index = next(index for index, needed in enumerate(needs) if needed)
    while index not in path:
        path[index] = len(path)
        index = min(needs[index])
    names = [quote(nodes[i].name) for i in [*list(path)[path[index] :], index][::-1]]
    shown = names if len(names) <= _MAX_NAMED else [*names[: _MAX_NAMED - 1], "...", names[-1]]
    return UnreadableModelError(f"the layers form a cycle: {' -> '.join(shown)}")
