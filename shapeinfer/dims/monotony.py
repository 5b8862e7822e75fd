"""How a dim, or a statement, changes as one of its names counts up. That name is the `index`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from shapeinfer.dims.atoms import Atom, Choice, Division, Extremum, Quotient, Symbol
from shapeinfer.dims.expr import Dim, Expr, from_atom
from shapeinfer.dims.facts import Facts
from shapeinfer.dims.logic import Comparison, Junction, Predicate, Truth
from shapeinfer.dims.polynomial import atoms_of, split


def depends_on(item: Dim | Truth | Atom, index: Expr) -> bool:
    return not isinstance(item, int) and index.symbols <= item.symbols


def varying_atoms(dim: Dim, index: Expr) -> list[Atom]:
    """The top-level atoms that hold the index, other than the index itself."""
    if isinstance(dim, int):
        return []
    return [atom for atom in atoms_of(dim) if depends_on(atom, index) and not isinstance(atom, Symbol)]


def as_linear(dim: Dim, index: Expr) -> tuple[Dim, Dim] | None:
    """`slope` and `rest`, both free of the index, such that the dim is `slope*index + rest`."""
    if isinstance(dim, int):
        return 0, dim
    assert index.atom is not None
    slope, rest = split(dim, index.atom)
    return None if depends_on(slope, index) or depends_on(rest, index) else (slope, rest)


def as_extremum(dim: Dim, index: Expr) -> tuple[int, list[Dim]] | None:
    """The dim as a `max` (1) or a `min` (-1) of operands: `min(i + 8, T) - i` is the `min` of 8 and `T - i`."""
    extrema = [atom for atom in varying_atoms(dim, index) if isinstance(atom, Extremum)]
    if isinstance(dim, int) or len(extrema) != 1:
        return None
    (atom,) = extrema
    factor, rest = split(dim, atom)
    if not isinstance(factor, int):
        return None
    sign = atom.sign if factor > 0 else -atom.sign
    return sign, [factor * operand + rest for operand in atom.operands]


def direction(dim: Dim, index: Expr, facts: Facts) -> int | None:
    """1 where a dim never falls as the index counts up, -1 where it never rises, 0 where it stays, and else None."""
    if isinstance(dim, int) or not depends_on(dim, index):
        return 0
    found = _direction_of_terms(dim, index, facts)
    if found is None:
        found = _direction_of_atoms(dim, index, facts)
    if found is None and (extremum := as_extremum(dim, index)):
        _, operands = extremum
        found = _common([direction(operand, index, facts) for operand in operands])
    return found


def _direction_of_terms(dim: Expr, index: Expr, facts: Facts) -> int | None:
    """For a polynomial in names that aren't negative, the signs of the terms that hold the index decide."""
    signs = []
    for monomial, coefficient in dim.terms:
        if any(depends_on(atom, index) for atom in monomial):
            if not all(isinstance(atom, Symbol) and atom.min >= 0 for atom in monomial):
                return None
            signs.append(_sign(coefficient, facts))
    return _common(signs)


def _direction_of_atoms(dim: Expr, index: Expr, facts: Facts) -> int | None:
    """The product rule: each atom moves the dim its own way, times the sign of what it is multiplied by."""
    directions = []
    for atom in atoms_of(dim):
        if depends_on(atom, index):
            factor, _ = split(dim, atom)
            if isinstance(factor, Expr) and atom in atoms_of(factor):
                return None
            directions.append(_times(_atom_direction(atom, index, facts), _sign(factor, facts)))
    return _common(directions)


def _atom_direction(atom: Atom, index: Expr, facts: Facts) -> int | None:
    if isinstance(atom, Symbol):
        return 1
    if isinstance(atom, Extremum):
        return _common([direction(operand, index, facts) for operand in atom.operands])
    if isinstance(atom, Division):
        if not isinstance(atom, Quotient) or depends_on(atom.denominator, index):
            return None
        return _times(direction(atom.numerator, index, facts), _sign(atom.denominator, facts))
    assert isinstance(atom, Choice)
    directions = [direction(atom.then, index, facts), direction(atom.otherwise, index, facts)]
    test = atom.test
    if depends_on(test, index):
        if not isinstance(test, Comparison) or test.op not in (">=", "<="):
            return None
        jump = atom.then - atom.otherwise if test.op == ">=" else atom.otherwise - atom.then
        directions.append(_times(direction(test.base, index, facts), _sign(jump, facts)))
    return _common(directions)


def _sign(dim: Dim, facts: Facts) -> int | None:
    if facts.reduce(dim >= 0) is True:
        return 1
    return -1 if facts.reduce(dim <= 0) is True else None


def _times(first: int | None, second: int | None) -> int | None:
    return None if first is None or second is None else first * second


def _common(directions: Sequence[int | None]) -> int | None:
    distinct = set(directions) - {0}
    if len(distinct) > 1:
        return None
    return distinct.pop() if distinct else 0


def holds_without_gaps(truth: Truth, index: Expr, facts: Facts) -> bool:
    """Whether a statement that holds at two values of the index is known to hold between them."""
    if not depends_on(truth, index):
        return True
    if isinstance(truth, Junction):
        varying = [member for member in truth.members if depends_on(member, index)]
        may_have_gaps = not truth.is_and and len(varying) > 1
        return not may_have_gaps and all(holds_without_gaps(member, index, facts) for member in varying)
    assert isinstance(truth, Comparison)
    return truth.op != "!=" and direction(truth.base, index, facts) is not None


class Threshold(NamedTuple):
    """The statement `slope*index <= room`, where the slope is positive."""

    slope: Dim
    room: Dim

    def end(self, extra: int = 0) -> Dim:
        """The first index at which it fails, plus `extra`. That may be negative."""
        return (self.room + (1 + extra) * self.slope) // self.slope


def as_threshold(predicate: Predicate, index: Expr, facts: Facts) -> Threshold | None:
    """A statement that holds up to some index and never again, in that form. The index starts at 0."""
    if not isinstance(predicate, Comparison) or predicate.op == "!=":
        return None
    if predicate.op == "==":
        # That is how `index <= 0` is spelled.
        return Threshold(1, 0) if predicate.base is index and predicate.bound == 0 else None
    sign = 1 if predicate.op == "<=" else -1
    linear = as_linear(sign * (predicate.base - predicate.bound), index)
    if linear is None:
        return None
    slope, rest = linear
    return Threshold(slope, -rest) if facts.reduce(slope >= 1) is True else None


def within(facts: Facts, index: Expr, start: Dim, end: Dim) -> Facts:
    """The facts, and that the index is in `range(start, end)`."""
    inside = facts.assume(facts.reduce(index >= start)).assume(facts.reduce(index < end))
    # The prover doesn't multiply by a symbol, so it is told that `index < T//C` means `C*(index + 1) <= T`.
    bounds = [end]
    if isinstance(end, Expr) and isinstance(end.atom, Extremum) and end.atom.sign < 0:
        bounds = list(end.atom.operands)
    for bound in bounds:
        for quotient in _symbolic_quotients(bound, facts):
            rest = bound - from_atom(quotient)
            inside = inside.assume(quotient.denominator * (index + 1 - rest) <= quotient.numerator)
    return inside


def with_rounding(facts: Facts, dim: Dim) -> Facts:
    """The facts, and that `C*(T//C)` is less than `C` below `T`, for each such quotient among the dim's terms."""
    for quotient in _symbolic_quotients(dim, facts):
        left_over = quotient.numerator - quotient.denominator * from_atom(quotient)
        facts = facts.assume(left_over >= 0).assume(left_over < quotient.denominator)
    return facts


def _symbolic_quotients(dim: Dim, facts: Facts) -> list[Quotient]:
    """The terms of the dim that are a quotient by a positive formula, and nothing more."""
    if isinstance(dim, int):
        return []
    quotients = [atom for atom in atoms_of(dim) if isinstance(atom, Quotient) and split(dim, atom)[0] == 1]
    return [q for q in quotients if isinstance(q.denominator, Expr) and facts.reduce(q.denominator >= 1) is True]
