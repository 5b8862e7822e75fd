"""Which sizes a request frees, what they were, and which of them is the batch."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

from shapeinfer.analysis.examples import example_sizes
from shapeinfer.dims import Dim, Expr, eq, names_in, substitute
from shapeinfer.dims.atoms import Symbol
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


def read_request(graph: Structure, specs: Mapping[str, TensorSpec]) -> Request:
    # An inference without layers gives the inputs their symbols.
    given = walk_graph(
        Structure(initial=graph.initial, inputs=graph.inputs, overridable=graph.overridable), specs
    ).given
    old_sizes = _declared_sizes(graph, given)
    old = walk_graph(graph, specs, sizes=old_sizes)
    if pinned := _pinned_sizes(old):
        old_sizes |= pinned
        old = walk_graph(graph, specs, sizes=old_sizes)
    for node, error in old.errors:
        raise CannotReshapeError(f"the model fails at its own sizes: {error.message}", layer=node.name)
    slots = {origin.name: origin.slot for origin in graph.inputs} | graph.overridable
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
    """The names that the file leaves open, but that its layers hold to one size."""
    sizes = {}
    for tensor in walk.given.values():
        for size in filter(_is_name, tensor.shape or ()):
            if isinstance(only := walk.state.facts.simplify(size), int):
                sizes[str(size)] = only
    return sizes


def _batch(inputs: list[Tensor], old_sizes: Mapping[str, int]) -> Expr | None:
    """The freed name that counts samples. No file says which does, so this goes by custom."""
    axes: dict[Expr, int] = {}
    for tensor in inputs:
        for axis, size in enumerate(tensor.shape or ()):
            if isinstance(size, Expr) and _is_name(size) and str(size) in old_sizes:
                axes[size] = min(axis, axes.get(size, axis))
    by_axis = sorted(axes, key=axes.__getitem__)
    called_so = [size for size in by_axis if _BATCH.fullmatch(str(size)) and axes[size] < 2]
    others = [size for size in by_axis if not _LENGTH.fullmatch(str(size))]
    was_one = [size for size in others if old_sizes[str(size)] == 1 and axes[size] < 2]
    leading = [size for size in others if axes[size] == 0]
    return next(iter(called_so + was_one + leading), None)
