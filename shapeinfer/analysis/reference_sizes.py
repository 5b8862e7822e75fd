"""The sizes that a model was made for, where its file has names for them but its reshapes have numbers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from shapeinfer.analysis.examples import example_sizes
from shapeinfer.analysis.targets import Reference, Target, is_lower_bound
from shapeinfer.dims import Expr, Predicate, Truth, is_vague, names_in, symbol
from shapeinfer.dims.atoms import Symbol
from shapeinfer.dims.conditions import essential
from shapeinfer.dims.facts import Facts
from shapeinfer.dims.rewriting import Rewriter
from shapeinfer.engine.records import ReshapeTarget
from shapeinfer.graph.walk import Walk
from shapeinfer.shapes import Shape


class ConstantReshape(NamedTuple):
    """A reshape of dynamic sizes to a constant target."""

    shape: Shape
    target: Target
    zero_copies: bool


def constant_reshape(record: ReshapeTarget) -> ConstantReshape | None:
    target = tuple(entry for entry in record.target if isinstance(entry, int))
    if not record.shape or Expr not in map(type, record.shape) or is_vague(*record.shape):
        return None
    if not target or len(target) < len(record.target) or (0 in target and not record.zero_copies):
        return None
    return ConstantReshape(record.shape, target, record.zero_copies)


def constant_reshapes(walk: Walk) -> list[tuple[str, ConstantReshape]]:
    found = []
    for node, records in walk.records.items():
        for record in records:
            if isinstance(record, ReshapeTarget) and (reshape := constant_reshape(record)):
                found.append((node.name, reshape))
    return found


def pinning_needs(walk: Walk) -> list[Predicate]:
    """The conditions that a pin may be behind."""
    needs = [condition.predicate for condition in essential(walk.state.conditions)]
    return [need for need in needs if not is_vague(need) and not is_lower_bound(need)]


def reference_of(walk: Walk, declared: Mapping[str, int], needs: Sequence[Predicate]) -> Reference:
    """The sizes that the conditions force, then those that the file declares, then the likeliest batch."""
    conditions = [condition.predicate for condition in essential(walk.state.conditions)]
    conditions = [need for need in conditions if not is_vague(need)]
    sizes = {}
    for name, info in walk.state.symbols.items():
        size = walk.state.facts.simplify(symbol(name, info.min, info.max))
        if info.cause is None and isinstance(size, int):
            sizes[name] = size
    first_axes = [tensor.shape[0] for tensor in walk.given.values() if tensor.shape]
    batch = [size.atom.name for size in first_axes if isinstance(size, Expr) and isinstance(size.atom, Symbol)]

    guesses = list(declared.items())
    for _, reshape in constant_reshapes(walk):
        # `[2, -1]` flattens each of two samples.
        if reshape.target[1:] == (-1,) and reshape.target[0] > 0 and str(reshape.shape[0]) in batch:
            guesses.append((str(reshape.shape[0]), reshape.target[0]))
    guesses += [(name, 1) for name in batch]
    constrained = {name for need in needs for name in names_in(need)}
    for name, size in guesses:
        is_open = name in constrained and name not in sizes
        if is_open and example_sizes(_at(conditions, sizes | {name: size})) is not None:
            sizes[name] = size

    facts = Facts()
    for condition in _at(conditions, sizes):
        facts = facts.assume(condition)
    # A size that is held to 1 is a batch too, as in a model that takes the sequence first.
    ones = [name for name, size in sizes.items() if size == 1]
    return Reference(sizes, facts, frozenset([*batch, *ones]))


def _at(conditions: Sequence[Predicate], sizes: dict[str, int]) -> list[Truth]:
    return list(map(Rewriter(sizes).truth, conditions))
