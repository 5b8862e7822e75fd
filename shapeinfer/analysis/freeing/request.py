"""Which sizes a request frees, what they were, and which of them is the batch."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from shapeinfer.analysis.examples import example_sizes
from shapeinfer.analysis.reference_sizes import pinning_needs, reference_of
from shapeinfer.dims import Dim, Expr, eq, names_in, substitute
from shapeinfer.dims.atoms import Symbol
from shapeinfer.dims.logic import Comparison
from shapeinfer.engine.input_spec import TensorSpec
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import CannotReshapeError, quote
from shapeinfer.graph.inputs import walk_graph
from shapeinfer.graph.structure import Structure
from shapeinfer.graph.walk import Walk

_BATCH = re.compile(r"[nb]|bs|.*batch.*", re.IGNORECASE)
_LENGTH = re.compile(r"[stlhw]|.*(seq|time|len|step|frame|token|height|width|past).*", re.IGNORECASE)


@dataclass
class Request:
    """`inputs` are the asked ones, by slot. `old` is the inference with `old_sizes` in place of the freed names."""

    inputs: dict[int, Tensor]
    old: Walk
    old_sizes: dict[str, int]
    batch: Expr | None

    @property
    def lengths(self) -> dict[str, int]:
        """The old sizes but for the batch."""
        return {name: size for name, size in self.old_sizes.items() if name != str(self.batch)}

    @cached_property
    def from_inputs(self) -> set[int]:
        """The slots that depend on an input, by its elements or by its shape."""
        slots = set(self.inputs)
        for node in self.old.graph.nodes:
            if not slots.isdisjoint(node.inputs):
                slots.update(node.output_slots)
        return slots

    @property
    def may_be_sequence_first(self) -> bool:
        """Whether what was taken for the batch may be the steps of `[steps, 1, features]`."""
        if _BATCH.fullmatch(str(self.batch)) or self.old_sizes.get(str(self.batch)) == 1:
            return False
        return any(x.shape and x.rank == 3 and x.shape[:2] == (self.batch, 1) for x in self.inputs.values())


def read_request(graph: Structure, specs: Mapping[str, TensorSpec]) -> Request:
    given = _given(graph, specs)
    old_sizes = _declared_sizes(graph, given)
    old = walk_graph(graph, specs, sizes=old_sizes)
    if pinned := _pinned_sizes(old):
        return request_at(graph, specs, old_sizes | pinned)
    return _request(given, old, old_sizes)


def request_at(graph: Structure, specs: Mapping[str, TensorSpec], old_sizes: dict[str, int]) -> Request:
    """The request to free these names."""
    return _request(_given(graph, specs), walk_graph(graph, specs, sizes=old_sizes), old_sizes)


def _given(graph: Structure, specs: Mapping[str, TensorSpec]) -> dict[str, Tensor]:
    """The inputs with their symbols, by an inference without layers."""
    return walk_graph(Structure(initial=graph.initial, inputs=graph.inputs, overridable=graph.overridable), specs).given


def _request(given: Mapping[str, Tensor], old: Walk, old_sizes: dict[str, int]) -> Request:
    if old.errors:
        node, error = old.errors[0]
        raise CannotReshapeError(f"the model fails at its own sizes: {error.message}", layer=node.name)
    slots = {origin.name: origin.slot for origin in old.graph.inputs} | old.graph.overridable
    inputs = {slots[name]: tensor for name, tensor in given.items()}
    return Request(inputs, old, old_sizes, _batch(list(given.values()), old_sizes))


def _is_name(size: Dim) -> bool:
    return isinstance(size, Expr) and isinstance(size.atom, Symbol)


def _declared_sizes(graph: Structure, given: Mapping[str, Tensor]) -> dict[str, int]:
    """The size of each name at which the inputs are those of the file."""
    freed = []
    for origin in graph.inputs:
        declared = origin.spec.shape if origin.spec else None
        for size, old in zip(given[origin.name].shape or (), declared or (), strict=False):
            if isinstance(size, Expr) and isinstance(old, int):
                freed.append((origin.name, size, old))
    sizes: dict[str, int] = {}
    # Plain names come first, since they may settle the formulas.
    for name, size, old in sorted(freed, key=lambda item: not _is_name(item[1])):
        rest = substitute(size, sizes)
        if _is_name(rest):
            sizes[str(rest)] = old
        elif len(names_in(rest)) == 1:
            sizes |= example_sizes([eq(rest, old)]) or {}
        if substitute(size, sizes) != old:
            reason = f"{size} can't stand for the size {old} of input {quote(name)}: give that size a name of its own"
            raise CannotReshapeError(reason)
    return sizes


def _pinned_sizes(walk: Walk) -> dict[str, int]:
    """The names that the file leaves open, but that its layers hold to a size: alone, or as in `N*H*W == 12`."""
    needs = pinning_needs(walk)
    totals = [need for need in needs if isinstance(need, Comparison) and need.op == "==" and need.bound]
    if not totals:
        return {}
    held = {name for need in totals for name in names_in(need)}
    sizes = reference_of(walk, {}, needs).sizes
    return {name: size for name, size in sizes.items() if name in held}


def _batch(inputs: list[Tensor], old_sizes: Mapping[str, int]) -> Expr | None:
    """The freed name that counts samples. No file says which does, so this goes by custom."""
    axes: dict[Dim, int] = {}
    for tensor in inputs:
        for axis, size in enumerate(tensor.shape or ()):
            if isinstance(size, Expr) and _is_name(size) and str(size) in old_sizes:
                axes[size] = min(axis, axes.get(size, axis))
    # After a first axis of 1, a larger size counts something else, such as points.
    for tensor in inputs:
        first, second, *_ = (*(tensor.shape or ()), 0, 0)
        if substitute(first, old_sizes) == 1 and substitute(second, old_sizes) != 1 and axes.get(second) == 1:
            del axes[second]
    by_axis = sorted(axes, key=axes.__getitem__)
    called_so = [size for size in by_axis if _BATCH.fullmatch(str(size)) and axes[size] < 2]
    others = [size for size in by_axis if not _LENGTH.fullmatch(str(size))]
    was_one = [size for size in others if old_sizes[str(size)] == 1 and axes[size] < 2]
    leading = [size for size in others if axes[size] == 0]
    return next((size for size in called_so + was_one + leading if isinstance(size, Expr)), None)
