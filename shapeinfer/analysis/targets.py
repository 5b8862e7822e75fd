"""Reshape targets that let sizes vary, in place of constant ones that don't."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import mul
from typing import NamedTuple, TypeAlias

from shapeinfer.dims import Dim, Predicate, eq, names_in, substitute
from shapeinfer.dims.atoms import Symbol
from shapeinfer.dims.facts import Facts
from shapeinfer.dims.logic import Comparison
from shapeinfer.errors import ShapeInferError
from shapeinfer.shapes import Shape, reshape
from shapeinfer.shapes.checker import Checker
from shapeinfer.shapes.constraints import Constraints

Target: TypeAlias = tuple[int, ...]


class Reference(NamedTuple):
    """The sizes that a model was made for: numbers for some names, and `facts` about the others."""

    sizes: dict[str, int]
    facts: Facts
    batch: frozenset[str]  # the names that count samples

    def at(self, size: Dim) -> Dim:
        return self.facts.simplify(substitute(size, self.sizes))

    def are_equal(self, first: Dim, second: Dim) -> bool:
        return self.facts.reduce(eq(self.at(first), self.at(second))) is True


class Reshaped(NamedTuple):
    """What a target gives, and what it needs of the sizes."""

    shape: Shape
    needs: list[Predicate]


def reshaped(shape: Shape, target: Target, zero_copies: bool = True) -> Reshaped | None:
    """None where the target fits at no size."""
    constraints = Constraints()
    try:
        result = reshape(Checker(constraints), shape, target, zero_copies=zero_copies)
    except ShapeInferError:
        return None
    needs = [condition.predicate for condition in constraints.conditions]
    return Reshaped(result, [need for need in needs if not is_lower_bound(need)])


def is_lower_bound(need: Predicate) -> bool:
    """Such a condition is harmless: no target could lift it."""
    return isinstance(need, Comparison) and need.op == ">="


def targets_for(shape: Shape, result: Shape) -> list[Target]:
    """The constant targets that make `result` of `shape` at all sizes. One without a 0 is first."""
    dynamic = [axis for axis, size in enumerate(result) if not isinstance(size, int)]
    copied = [axis for axis in dynamic if shape[axis : axis + 1] == (result[axis],)]
    targets = [
        tuple(size if isinstance(size, int) else 0 if axis in zeros else -1 for axis, size in enumerate(result))
        for zeros in ([], copied)
        if len(dynamic) - len(zeros) <= 1
    ]
    return [target for target in targets if reshaped(shape, target) == Reshaped(result, [])]


def freer_targets(shape: Shape, target: Target, reference: Reference) -> dict[Target, Shape]:
    """Targets that work at any size and give the old shape at the reference, with their results. The best is first.

    In them a 0 copies a size. There are none where the old target is such a one itself.
    """
    old = reshaped(tuple(map(reference.at, shape)), target)
    if old is None:
        return {}
    found = {}
    for candidate in (target, *_candidates(shape, target, old.shape, reference)):
        new = reshaped(shape, candidate)
        if new is None or new.needs or not all(map(reference.are_equal, new.shape, old.shape)):
            continue
        if _keeps_batch(shape, new.shape, reference.batch) and _keeps_axes(shape, new.shape, reference):
            if candidate == target:
                return {}
            found[candidate] = new.shape

    def dynamic_sizes_kept(candidate: Target) -> int:
        return sum(size in shape for size in found[candidate] if not isinstance(size, int))

    return {candidate: found[candidate] for candidate in sorted(found, key=dynamic_sizes_kept, reverse=True)}


def _candidates(shape: Shape, target: Target, result: Shape, reference: Reference) -> Iterator[Target]:
    """The target with -1 or 0 in place of some of its sizes, the plainest first."""
    numbers = list(target)  # with its own -1 worked out, so that another entry can be the -1
    for axis, size in enumerate(map(reference.at, result)):
        if target[axis] == -1 and isinstance(size, int):
            numbers[axis] = size
    yield from _with_minus_one(numbers)

    dynamic = [axis for axis, size in enumerate(shape[: len(target)]) if not isinstance(size, int)]
    copied = [axis for axis in dynamic if reference.are_equal(shape[axis], result[axis])]
    # Later sizes may be equal by chance, so fewer of them are tried too.
    for count in range(len(copied), 0, -1):
        with_zeros = [0 if axis in copied[:count] else entry for axis, entry in enumerate(numbers)]
        yield tuple(with_zeros)
        yield from _with_minus_one(with_zeros)


def _with_minus_one(entries: Sequence[int]) -> Iterator[Target]:
    for axis in range(len(entries)):
        yield (*entries[:axis], -1, *entries[axis + 1 :])


def _keeps_batch(shape: Shape, result: Shape, batch: frozenset[str]) -> bool:
    """Whether the batch is merged with nothing new, and no other size crosses it, which would mix samples."""
    counts_before = {(size, count) for size, count in zip(shape, _running_counts(shape), strict=False)}
    for size, count in zip(result, _running_counts(result), strict=False):
        if isinstance(size, int) or not names_in(size) & batch:
            continue
        is_split_off = size not in shape and isinstance(size.atom, Symbol)
        if not is_split_off and (size, count) not in counts_before:
            return False
    return True


def _keeps_axes(shape: Shape, result: Shape, reference: Reference) -> bool:
    """Whether each border between axes that the reshape keeps at the reference is kept at all sizes."""
    borders = _running_counts(shape)
    for border in _running_counts(result):
        if border not in borders and any(reference.are_equal(border, other) for other in borders):
            return False
    return True


def _running_counts(shape: Shape) -> list[Dim]:
    """The product of the sizes before each axis, and then that of all."""
    one: Dim = 1
    return list(accumulate(shape, mul, initial=one))
