"""The greatest, the least and the sum of a formula over ranges of positions, without visiting them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from shapeinfer.dims import Dim, Expr, Truth, all_of, ceil_div, if_else, names_in, substitute
from shapeinfer.dims.atoms import Atom, Choice, Division, Extremum, Quotient
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.dims.expr import from_atom
from shapeinfer.dims.logic import Comparison
from shapeinfer.dims.monotony import as_linear
from shapeinfer.dims.polynomial import atoms_of, divide_exactly, split
from shapeinfer.engine.context import Context
from shapeinfer.engine.state import state_of
from shapeinfer.ops.positions import InRanges, Ranges, at_corner, inner_atoms, named

_MAX_STEPS = 100
_MAX_CHOICES = 6  # each may double the cases, and makes every step slower, as in the masks of shifted windows
_MAX_VISITED = 32  # a position with this many values or fewer may take each in turn


class _Part(NamedTuple):
    """A formula over some of the positions. It has none unless `exists` holds."""

    element: Dim
    ranges: Ranges
    exists: Truth = True


def extreme(ctx: Context, element: Dim, ranges: Ranges, sign: int) -> Dim | None:
    """The greatest value for a `sign` of 1, and the least for -1, or None. No range may be empty."""
    if sum(isinstance(atom, Choice) for atom in inner_atoms(element)) > _MAX_CHOICES:
        return None
    try:
        return ctx.simplify(_Search(ctx).extreme(element, ranges, sign))
    except (TooComplexError, ZeroDivisionError):
        return None


def total(ctx: Context, element: Dim, ranges: Ranges) -> Dim | None:
    """The sum of the values. None where it isn't found."""
    try:
        return ctx.simplify(_Search(ctx).total(element, ranges))
    except (TooComplexError, ZeroDivisionError):
        return None


def holds_everywhere(ctx: Context, statement: Truth, ranges: Ranges) -> bool:
    """Whether a statement is proven for all positions."""
    used = names_in(statement)
    inside = all_of([named(name) < size for name, size in ranges.items() if name in used])
    return state_of(ctx).facts.assume(inside).reduce(statement) is True


class _Search:
    """Cuts the ranges into parts until the formula is simple on each. It gives up with `TooComplexError`."""

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._steps = 0

    def extreme(self, element: Dim, ranges: Ranges, sign: int) -> Dim:
        ctx = self._ctx
        element = at_corner(ctx, element, ranges, sign)
        ranges = _used(element, ranges)
        if not ranges:
            return element
        self._count_step()
        first = substitute(element, dict.fromkeys(ranges, 0))
        parts = (
            self._by_operand(element, ranges, sign) or self._one_period(element, ranges) or self._parts(element, ranges)
        )
        if parts is None:
            last = substitute(element, {name: size - 1 for name, size in ranges.items()})
            for corner in (first, last):
                if holds_everywhere(ctx, sign * (corner - element) >= 0, ranges):
                    return corner
            raise TooComplexError("the extreme wasn't found")
        # The first element exists whatever the sizes, so it takes the place of a part that doesn't.
        found = [if_else(part.exists, self.extreme(part.element, part.ranges, sign), first) for part in parts]
        return ctx.maximum(*found) if sign > 0 else ctx.minimum(*found)

    def total(self, element: Dim, ranges: Ranges) -> Dim:
        if not ranges:
            return element
        for name, size in ranges.items():
            others = {other: length for other, length in ranges.items() if other != name}
            if name not in names_in(element):
                return size * self.total(element, others)
            if line := _as_line(element, name):
                slope, start = line
                return self.total(size * start + slope * (size * (size - 1) // 2), others)
        parts = self._parts(element, ranges)
        if parts is None:
            raise TooComplexError("the sum wasn't found")
        return sum(self.total(part.element, part.ranges) for part in parts)

    def _count_step(self) -> None:
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise TooComplexError("the formula has too many cases")

    def _by_operand(self, element: Dim, ranges: Ranges, sign: int) -> list[_Part] | None:
        """The greatest value of a maximum is the greatest of any of its operands, and likewise for the least."""
        assert isinstance(element, Expr)
        for atom in atoms_of(element):
            if isinstance(atom, Extremum) and _used(from_atom(atom), ranges):
                factor, rest = split(element, atom)
                if isinstance(factor, int) and factor * atom.sign * sign > 0:
                    return [_Part(factor * operand + rest, ranges) for operand in atom.operands]
        return None

    def _parts(self, element: Dim, ranges: Ranges) -> list[_Part] | None:
        """Simpler formulas that together have each element once."""
        self._count_step()
        used = _used(element, ranges)
        for atom in inner_atoms(element):
            for name in used:
                parts = self._by_case(element, ranges, atom, name) or self._by_block(element, ranges, atom, name)
                if parts:
                    return parts
        for name, size in used.items():
            if isinstance(size, int) and 1 <= size <= _MAX_VISITED:
                others = {other: length for other, length in ranges.items() if other != name}
                return [_Part(substitute(element, {name: index}), others) for index in range(size)]
        return None

    def _by_case(self, element: Dim, ranges: Ranges, atom: Atom, name: str) -> list[_Part] | None:
        """The stretches of one position on which a choice, a minimum or a maximum doesn't change sides."""
        test: Truth
        if isinstance(atom, Choice):
            test, then, otherwise = atom.test, atom.then, atom.otherwise
        elif isinstance(atom, Extremum) and len(atom.operands) == 2:
            then, otherwise = atom.operands
            test = atom.sign * (then - otherwise) >= 0
        else:
            return None
        if not isinstance(test, Comparison):
            return None
        line = _as_line(test.base - test.bound, name)
        if line is None:
            return None
        slope, start = line
        if not isinstance(slope, int) or not ranges.keys().isdisjoint(names_in(start)):
            return None
        operator = test.op
        if slope < 0:
            slope, start = -slope, -start
            operator = {">=": "<=", "<=": ">="}.get(operator, operator)
        # `slope*position + start` is 0 from the first of these positions up to the second.
        reached, passed = ceil_div(-start, slope), -start // slope + 1
        cases: list[tuple[Dim, Dim]]
        if operator == ">=":
            cases = [(reached, otherwise), (ranges[name], then)]
        elif operator == "<=":
            cases = [(passed, then), (ranges[name], otherwise)]
        elif operator == "==":
            cases = [(reached, otherwise), (passed, then), (ranges[name], otherwise)]
        else:
            cases = [(reached, then), (passed, otherwise), (ranges[name], then)]
        return self._stretches(element, ranges, name, [(stop, {atom: case}) for stop, case in cases])

    def _stretches(
        self, element: Dim, ranges: Ranges, name: str, stretches: list[tuple[Dim, Mapping[Atom, Dim]]]
    ) -> list[_Part]:
        """A part for each stretch of a position, which is given by its end and by what some atoms are on it."""
        ctx = self._ctx
        parts = []
        start: Dim = 0
        for end, atoms in stretches:
            stop = ctx.minimum(ctx.maximum(end, 0), ranges[name])
            exists = ctx.reduce(stop > start)
            if exists is not False:
                own = {**ranges, name: stop - start}
                plain = InRanges(ctx, {}, {}, atoms).dim(element)
                parts.append(_Part(InRanges(ctx, own, {name: named(name) + start}).dim(plain), own, exists))
            start = stop
        return parts

    def _by_block(self, element: Dim, ranges: Ranges, atom: Atom, name: str) -> list[_Part] | None:
        """A position that is divided by a factor of its range, as two: the block, and the place in it."""
        if not isinstance(atom, Division) or atom.numerator != named(name):
            return None
        block = atom.denominator
        if not self._is_period(block, ranges) or (count := divide_exactly(ranges[name], block)) is None:
            return None
        outer = f"#block{self._steps}"
        own = {**ranges, name: block, outer: count}
        return [_Part(InRanges(self._ctx, own, {name: named(outer) * block + named(name)}).dim(element), own)]

    def _one_period(self, element: Dim, ranges: Ranges) -> list[_Part] | None:
        """The first period of a formula that repeats along a position, as a remainder does."""
        for atom in inner_atoms(element):
            if not isinstance(atom, Division) or not self._is_period(atom.denominator, ranges):
                continue
            period = atom.denominator
            for name in _used(from_atom(atom), ranges):
                if not self._repeats(element, name, period):
                    continue
                offset = atom.numerator - named(name)
                if ranges.keys().isdisjoint(names_in(offset)):
                    return self._around_the_wrap(element, ranges, name, atom, offset)
                size = ranges[name]
                if isinstance(period, int) and self._ctx.decide(size > period):
                    return [_Part(element, {**ranges, name: period})]
        return None

    def _repeats(self, element: Dim, name: str, period: Dim) -> bool:
        # Shifted by any number of periods. Nothing is assumed of the position, which may leave its range.
        shifted = {name: named(name) + period * named("#turns")}
        return InRanges(self._ctx, {"#turns": named("#any")}, shifted).dim(element) == element

    def _around_the_wrap(self, element: Dim, ranges: Ranges, name: str, atom: Division, offset: Dim) -> list[_Part]:
        """One period of `(position + offset) % period`: up to where it starts again at 0, and from there on."""
        period = atom.denominator
        stretches: list[tuple[Dim, Mapping[Atom, Dim]]] = []
        for turn, end in enumerate((period - offset % period, period)):
            quotient = offset // period + turn
            remainder = atom.numerator - quotient * period
            stretches.append((end, {atom: quotient if isinstance(atom, Quotient) else remainder}))
        return self._stretches(element, ranges, name, stretches)

    def _is_period(self, denominator: Dim, ranges: Ranges) -> bool:
        return ranges.keys().isdisjoint(names_in(denominator)) and self._ctx.decide(denominator >= 1) is True


def _used(element: Dim, ranges: Ranges) -> dict[str, Dim]:
    names = names_in(element)
    return {name: size for name, size in ranges.items() if name in names}


def _as_line(element: Dim, name: str) -> tuple[Dim, Dim] | None:
    """The slope and the start of a formula that is `slope*position + start`, and holds the position."""
    return as_linear(element, named(name)) if name in names_in(element) else None
