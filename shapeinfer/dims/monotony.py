"""How a dim, or a statement, changes as one of its names counts up. That name is the `index`."""

from __future__ import annotations

from typing import NamedTuple

from shapeinfer.dims.atoms import Atom, Choice, Division, Extremum, Quotient, Symbol
from shapeinfer.dims.expr import Dim, Expr, from_atom, from_terms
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


def never_falls(dim: Dim, index: Expr, facts: Facts) -> bool:
    """Whether a greater index is known to give no smaller value."""
    if isinstance(dim, int) or not depends_on(dim, index):
        return True
    if linear := as_linear(dim, index):
        slope, _ = linear
        return facts.reduce(slope >= 0) is True
    if extremum := as_extremum(dim, index):
        _, operands = extremum
        return all(never_falls(operand, index, facts) for operand in operands)
    for monomial, coefficient in dim.terms:
        varying = [atom for atom in monomial if depends_on(atom, index)]
        if not varying:
            continue
        factor = from_terms([(tuple(atom for atom in monomial if atom not in varying), coefficient)])
        if len(varying) > 1 and any((from_atom(atom) >= 0) is not True for atom in varying):
            return False
        sign = 1 if facts.reduce(factor >= 0) is True else -1
        if facts.reduce(sign * factor >= 0) is not True:
            return False
        if not all(_moves_one_way(atom, sign, index, facts) for atom in varying):
            return False
    return True


def _moves_one_way(atom: Atom, sign: int, index: Expr, facts: Facts) -> bool:
    """Whether `sign*atom` never falls."""
    if isinstance(atom, Symbol):
        return sign > 0
    if isinstance(atom, Extremum):
        return all(never_falls(sign * operand, index, facts) for operand in atom.operands)
    if isinstance(atom, Division):
        is_fixed = not depends_on(atom.denominator, index) and facts.reduce(atom.denominator >= 1) is True
        return isinstance(atom, Quotient) and is_fixed and never_falls(sign * atom.numerator, index, facts)
    assert isinstance(atom, Choice)
    branches = atom.then, atom.otherwise
    return not depends_on(atom.test, index) and all(never_falls(sign * value, index, facts) for value in branches)


def holds_without_gaps(truth: Truth, index: Expr, facts: Facts) -> bool:
    """Whether a statement that holds at two values of the index is known to hold between them."""
    if not depends_on(truth, index):
        return True
    if isinstance(truth, Junction):
        varying = [member for member in truth.members if depends_on(member, index)]
        may_have_gaps = not truth.is_and and len(varying) > 1
        return not may_have_gaps and all(holds_without_gaps(member, index, facts) for member in varying)
    assert isinstance(truth, Comparison)
    is_monotone = never_falls(truth.base, index, facts) or never_falls(-truth.base, index, facts)
    return is_monotone and truth.op != "!="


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
