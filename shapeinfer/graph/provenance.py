"""Why a tensor has no value, found by following the unknown values back."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

from shapeinfer.engine.cases import cases_of
from shapeinfer.engine.site import Sources
from shapeinfer.engine.tensor import Span, Stored, Tensor
from shapeinfer.graph.order import producers
from shapeinfer.graph.structure import Node, Structure
from shapeinfer.ops.summaries import INDEX_DTYPES, is_from_sizes


class Provenance(Sources):
    """Answers for the inputs of the layer that a walk is at."""

    def __init__(self, graph: Structure, slots: list[Any], askable: set[int], outer: Sources | None = None) -> None:
        self._graph, self._slots = graph, slots
        self._askable = askable  # the inputs that a request could give a value
        self._outer = outer  # for a body, the layer around it
        self._node: Node | None = None
        self._inputs: tuple[int, ...] = ()
        self.was_followed = False  # then the layer's answer depends on more than its input tensors
        self.lacks_run_time_value = False  # the layer has asked for a value that only a run gives
        self._from_data: dict[int, bool] = {}
        self._from_outside: dict[int, bool] = {}
        self._without_ranges: set[int] = set()  # integer data into which no range of positions went
        self._made_from_sizes: set[tuple[Node | None, str | None]] = set()  # by the layer's bodies, in this dtype

    def move_to(self, node: Node) -> None:
        self._node = node
        self._inputs = node.inputs
        self.was_followed = False
        self.lacks_run_time_value = False

    @cached_property
    def _made_by(self) -> list[int]:
        return producers(self._graph.nodes, len(self._slots))

    def _slots_of(self, tensor: Tensor) -> list[int]:
        def holds_it(given: Tensor | None) -> bool:
            return given is not None and any(case is tensor for case in (given, *cases_of(given)))

        return [slot for slot in self._inputs if holds_it(self._slots[slot])]

    def is_computed(self, tensor: Tensor) -> bool:
        slots = self._slots_of(tensor)
        if self._askable.intersection(slots):
            self.lacks_run_time_value = True
            return False

        def is_settled(slot: int) -> bool:
            content = self._slots[slot].content
            return self._graph.initial[slot] is not None or (type(content) is tuple and None not in content)

        is_computed = not slots or self._reaches_a_source(slots[0], is_settled, self._from_data)
        self.lacks_run_time_value |= is_computed
        return is_computed

    def follows_unknown_type(self, node: Node) -> bool:
        """Whether a layer reads a tensor of unknown rank, and only types without a rule are to blame for that."""

        def unknown_ranks(reader: Node) -> set[int]:
            return {slot for slot in reader.inputs if slot and self._slots[slot].shape is None}

        pending = unknown_ranks(node)
        seen = set(pending)
        while pending:
            maker = self._made_by[pending.pop()]
            if maker < 0:
                return False
            if self._graph.nodes[maker].layer is None:
                continue
            earlier = unknown_ranks(self._graph.nodes[maker])
            if not earlier:
                return False
            pending |= earlier - seen
            seen |= earlier
        return bool(seen)

    def fault_behind(self, tensor: Tensor) -> str | None:
        if not self._has_faults:
            return None
        pending, seen = self._slots_of(tensor), set[int]()
        while pending:
            slot = pending.pop()
            if not slot or slot in seen:
                continue
            seen.add(slot)
            content = self._slots[slot].content
            if isinstance(content, Stored) and content.fault:
                return content.fault
            is_known = type(content) is tuple and None not in content
            if not is_known and self._made_by[slot] >= 0:
                pending += self._graph.nodes[self._made_by[slot]].inputs
        return None

    @cached_property
    def _has_faults(self) -> bool:
        contents = [tensor.content for tensor in self._slots if tensor is not None]
        return any(isinstance(content, Stored) and content.fault for content in contents)

    def follows_sizes(self, tensor: Tensor) -> bool:
        self.was_followed = True
        return any(map(self.slot_follows_sizes, self._slots_of(tensor)))

    def slot_follows_sizes(self, slot: int) -> bool:
        """`follows_sizes` for any tensor of the graph that the walk has passed."""
        return not self._reaches_a_source(slot, self._is_from_sizes, self._from_outside)

    def _is_from_sizes(self, slot: int) -> bool:
        tensor = self._slots[slot]
        if tensor is None or any(map(is_from_sizes, cases_of(tensor))):
            return True
        if self._made_by[slot] >= 0:
            return (self._graph.nodes[self._made_by[slot]], tensor.dtype) in self._made_from_sizes
        return self._outer is not None and self._graph.initial[slot] is None and self._outer.feeds_from_sizes(tensor)

    def feeds_from_sizes(self, tensor: Tensor) -> bool:
        if self._slots_of(tensor):
            return self.follows_sizes(tensor)
        if self._node is None or tensor.dtype not in INDEX_DTYPES:
            return False
        # The layer made it of its own inputs, as a scan cuts slices. It may be of any that has this dtype.
        own = self._inputs[: len(self._inputs) - len(self._node.captures)]
        given = filter(None, [self._slots[slot] for slot in own])
        return any(self.follows_sizes(other) for other in given if other.dtype == tensor.dtype)

    def note_output_from_sizes(self, dtype: str | None) -> None:
        self.was_followed = True
        self._made_from_sizes.add((self._node, dtype))

    def varies_with_sizes(self, tensor: Tensor) -> bool:
        return self.follows_sizes(tensor) or any(map(self._holds_a_range, self._slots_of(tensor)))

    def _holds_a_range(self, start: int) -> bool:
        """Whether integer data was combined with a range of positions on its way here, as in `offset + arange(n)`."""
        pending, seen = [start], set[int]()
        while pending:
            slot = pending.pop()
            tensor = self._slots[slot]
            if slot in seen or slot in self._without_ranges or self._made_by[slot] < 0:
                continue
            if tensor.dtype not in INDEX_DTYPES or is_from_sizes(tensor):
                continue
            seen.add(slot)
            node = self._graph.nodes[self._made_by[slot]]
            is_elementwise = node.layer is not None and node.layer.rule.kind == "elementwise"
            if is_elementwise and any(_is_range(self._slots[read]) for read in node.inputs):
                return True
            pending += node.inputs
        self._without_ranges |= seen
        return False

    def _reaches_a_source(self, start: int, is_settled: Callable[[int], bool], known: dict[int, bool]) -> bool:
        """Whether a path without a settled tensor leads back to one that nothing in the graph makes of others."""
        pending, seen = [start], set[int]()
        while pending:
            slot = pending.pop()
            if not slot or slot in seen or known.get(slot) is False or is_settled(slot):
                continue
            seen.add(slot)
            reads = self._graph.nodes[self._made_by[slot]].inputs if self._made_by[slot] >= 0 else ()
            if not reads or known.get(slot):
                known[start] = True
                return True
            pending += reads[::-1]
        known |= dict.fromkeys(seen, False)
        return False


def _is_range(tensor: Tensor | None) -> bool:
    return tensor is not None and isinstance(tensor.content, Span) and tensor.content.low != tensor.content.high
