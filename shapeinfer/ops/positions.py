"""Formulas in an element's position, such as `4*#0 + #1`, where `#0` is its index along axis 0.

They are ordinary dims with names no input can have. They stay inside summaries, and never reach a shape or a condition.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from math import prod
from typing import TypeAlias

from shapeinfer.dims import Dim, Expr, Truth, eq, if_else, names_in, substitute, symbol
from shapeinfer.dims.atoms import Atom, Choice, Division, Extremum, Quotient, Symbol
from shapeinfer.dims.expr import from_atom
from shapeinfer.dims.logic import Comparison
from shapeinfer.dims.monotony import direction
from shapeinfer.dims.polynomial import atoms_of, divide_exactly, split
from shapeinfer.dims.rewriting import Rewriter
from shapeinfer.engine.context import Context
from shapeinfer.engine.state import state_of

# The name of each position, with the size of its axis.
Ranges: TypeAlias = Mapping[str, Dim]

# Elements without a formula, in a tensor that was joined from parts.
FROM_DATA = symbol("#data", 0)  # the network's data decides them
FROM_SIZES = symbol("#sizes", 0)  # the sizes decide them, in a way that wasn't followed
UNKNOWN_NAMES = names_in(FROM_DATA) | names_in(FROM_SIZES)


def name_of(axis: int) -> str:
    return f"#{axis}"


@lru_cache(256)
def named(name: str) -> Expr:
    return symbol(name, 0)


def position(axis: int) -> Expr:
    return named(name_of(axis))


def positions(rank: int) -> list[Dim]:
    return [position(axis) for axis in range(rank)]


def ranges_of(shape: Sequence[Dim]) -> dict[str, Dim]:
    return {name_of(axis): size for axis, size in enumerate(shape)}


def has_unknowns(element: Dim) -> bool:
    return not UNKNOWN_NAMES.isdisjoint(names_in(element))


def at(ctx: Context, element: Dim, indices: Sequence[Dim], shape: Sequence[Dim]) -> Dim:
    """The element at these indices, which are formulas in the positions of a tensor of `shape`."""
    if isinstance(element, int):
        return element
    replacements = {name_of(axis): index for axis, index in enumerate(indices)}
    return InRanges(ctx, ranges_of(shape), replacements).dim(element)


def broadcast_indices(ctx: Context, own: Sequence[Dim], shape: Sequence[Dim]) -> list[Dim]:
    """Where each element of a broadcast tensor of `shape` comes from."""
    indices: list[Dim] = []
    for axis, size in enumerate(own, len(shape) - len(own)):
        if size == 1:
            indices.append(0)
        elif size == shape[axis] or ctx.decide(eq(size, shape[axis])):
            indices.append(position(axis))
        else:
            indices.append(ctx.minimum(position(axis), size - 1))  # the size may be 1
    return indices


def reshaped_indices(ctx: Context, own: Sequence[Dim], shape: Sequence[Dim]) -> list[Dim] | None:
    """Where each element of a reshaped tensor of `shape` comes from. None unless the element counts are equal."""
    own = [ctx.simplify(size) for size in own]
    shape = [ctx.simplify(size) for size in shape]
    ranges = ranges_of(shape)
    indices: list[Dim] = [0] * len(own)
    old_axes = [axis for axis, size in enumerate(own) if size != 1]
    new_axes = [axis for axis, size in enumerate(shape) if size != 1]
    while old_axes or new_axes:
        group = _shortest_equal_runs(ctx, [own[axis] for axis in old_axes], [shape[axis] for axis in new_axes])
        if group is None:
            return None
        old_count, new_count = group
        flat: Dim = 0
        for axis in new_axes[:new_count]:
            flat = flat * shape[axis] + position(axis)
        # The outermost axis takes what the inner ones leave.
        for place, axis in enumerate(old_axes[:old_count], 1):
            stride = ctx.maximum(prod(own[inner] for inner in old_axes[place:old_count]), 1)
            indices[axis], flat = divided(ctx, flat, stride, ranges)
        old_axes, new_axes = old_axes[old_count:], new_axes[new_count:]
    return indices


def _shortest_equal_runs(ctx: Context, old: Sequence[Dim], new: Sequence[Dim]) -> tuple[int, int] | None:
    """How many leading sizes of each list have the same product."""
    for old_count in range(1, len(old) + 1):
        for new_count in range(1, len(new) + 1):
            if prod(old[:old_count]) == prod(new[:new_count]):
                return old_count, new_count
    return (len(old), len(new)) if ctx.decide(eq(prod(old), prod(new))) else None


def divided(ctx: Context, numerator: Dim, denominator: Dim, ranges: Ranges) -> tuple[Dim, Dim]:
    """`divmod`, which knows that `(row*width + column) // width` is the row."""
    if denominator == 1:
        return numerator, 0
    quotient: Dim = 0
    rest = numerator
    for name in ranges:
        if isinstance(rest, Expr) and name in names_in(rest):
            factor, _ = split(rest, Symbol.of(name, 0, None))
            if (whole := divide_exactly(factor, denominator)) is not None:
                quotient += whole * named(name)
                rest -= factor * named(name)
    if _always(ctx, rest, ranges) and _always(ctx, denominator - 1 - rest, ranges):
        return quotient, rest
    return quotient + rest // denominator, rest % denominator


def _always(ctx: Context, element: Dim, ranges: Ranges) -> bool:
    """Whether a formula is plainly at least 0 at every position."""
    least = at_corner(ctx, element, ranges, -1)
    return ranges.keys().isdisjoint(names_in(least)) and ctx.decide(least >= 0) is True


class InRanges(Rewriter):
    """Replaces positions and atoms, and simplifies by what `ranges` says of the new positions."""

    def __init__(
        self, ctx: Context, ranges: Ranges, replacements: Mapping[str, Dim], atoms: Mapping[Atom, Dim] | None = None
    ) -> None:
        super().__init__(replacements)
        self._ctx = ctx
        self._ranges = ranges
        self._atoms.update(atoms or {})

    def truth(self, truth: Truth) -> Truth:
        truth = super().truth(truth)
        if not isinstance(truth, Comparison):
            return truth
        excess = truth.base - truth.bound
        if _always(self._ctx, excess - 1, self._ranges):
            return truth.op in (">=", "!=")
        if _always(self._ctx, -excess - 1, self._ranges):
            return truth.op in ("<=", "!=")
        if truth.op == ">=" and _always(self._ctx, excess, self._ranges):
            return True
        if truth.op == "<=" and _always(self._ctx, -excess, self._ranges):
            return True
        return truth

    def _rebuild(self, atom: Atom) -> Dim:
        if not any(own.name.startswith("#") for own in atom.symbols):
            return from_atom(atom)  # a plain size, which nothing here changes
        if not isinstance(atom, Division) or self._ranges.keys().isdisjoint(names_in(self.dim(atom.numerator))):
            return super()._rebuild(atom)
        quotient, remainder = divided(self._ctx, self.dim(atom.numerator), self.dim(atom.denominator), self._ranges)
        return quotient if isinstance(atom, Quotient) else remainder


def at_corner(ctx: Context, element: Dim, ranges: Ranges, sign: int) -> Dim:
    """The formula with each position along which it only rises or only falls set to an end of its axis.

    That is the end where the formula is greatest for a `sign` of 1, and least for -1.
    """
    names = names_in(element)
    facts = state_of(ctx).facts
    for name, size in ranges.items():
        if name not in names:
            continue
        slope = 1 if size == 1 else direction(element, named(name), facts)
        if slope is not None:
            element = substitute(element, {name: size - 1 if slope == sign else 0})
    return element


def inner_atoms(element: Dim) -> Iterator[Atom]:
    """The atoms of a formula at any depth, inner ones first."""
    if isinstance(element, int):
        return
    for atom in atoms_of(element):
        operands: Sequence[Dim] = ()
        if isinstance(atom, Division):
            operands = (atom.numerator, atom.denominator)
        elif isinstance(atom, Extremum):
            operands = atom.operands
        elif isinstance(atom, Choice):
            operands = (atom.then, atom.otherwise)
            if isinstance(atom.test, Comparison):
                operands = (atom.test.base, *operands)
        for operand in operands:
            yield from inner_atoms(operand)
        yield atom


def one_after_another(axis: int, parts: Sequence[tuple[Dim, Dim]]) -> Dim:
    """The formula of parts that are joined along an axis. Each is given by its first position and its formula."""
    _, element = parts[0]
    for start, part in parts[1:]:
        element = if_else(position(axis) >= start, part, element)
    return element
