"""Formulas for the sum of a term over a range of its index."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeAlias

from shapeinfer.dims.atoms import Choice, Division, Extremum
from shapeinfer.dims.divisors import with_nonzero_divisors
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.dims.expr import Dim, Expr, from_atom, from_terms
from shapeinfer.dims.facts import Facts
from shapeinfer.dims.logic import Junction, Predicate, Truth, negate
from shapeinfer.dims.monotony import (
    as_extremum,
    as_linear,
    as_threshold,
    depends_on,
    direction,
    varying_atoms,
    with_rounding,
    within,
)
from shapeinfer.dims.polynomial import split
from shapeinfer.dims.rewriting import names_in, substitute
from shapeinfer.dims.selection import if_else, maximum, minimum

Formula: TypeAlias = Callable[[Dim], Dim]

_MAX_LISTED = 4  # so few terms are added one by one
_MAX_CUTS = 4  # in a row; each doubles the number of pieces


def at_index(dim: Dim, index: Expr, value: Dim) -> Dim:
    """The dim with a value in place of the index."""
    return substitute(dim, dict.fromkeys(names_in(index), value))


def running_sum(term: Dim, index: Expr, facts: Facts) -> Formula | None:
    """The sum of the first so many terms, where the term is linear or the sum telescopes.

    The facts must hold for each index that is summed over.
    """
    if linear := as_linear(term, index):
        slope, rest = linear
        return lambda count: rest * count + slope * ((count * count - count) // 2)
    assert isinstance(term, Expr)
    return _telescoped(term, index) or _used_up(term, index, facts) or _scaled(term, index, facts)


def _telescoped(term: Expr, index: Expr) -> Formula | None:
    """For `edge(index + 1) - edge(index)`, such as the parts of an even split."""
    varying = varying_atoms(term, index)
    for sign in (1, -1):
        edge = -from_terms((m, k) for m, k in term.terms if sign * k < 0 and any(atom in varying for atom in m))
        rest = term - (at_index(edge, index, index + 1) - edge)
        if not depends_on(rest, index):
            break
    else:
        return None
    return lambda count: at_index(edge, index, count) - at_index(edge, index, 0) + rest * count


def _used_up(term: Dim, index: Expr, facts: Facts) -> Formula | None:
    """For `max(min(step, left), 0)`, where each step is taken from what is left: the chunks of an axis."""
    outer = as_extremum(term, index)
    if outer is None:
        return None
    sign, operands = outer
    if sign > 0 and len(operands) == 2 and 0 in operands:
        operands.remove(0)
        inner = as_extremum(operands[0], index)
        if inner is None:
            return None
        sign, operands = inner
    elif facts.reduce(term >= 0) is not True:
        return None
    if sign > 0 or len(operands) != 2:
        return None
    for step, left in (operands, operands[::-1]):
        is_taken = left - at_index(left, index, index + 1) == step
        if is_taken and (facts.reduce(step >= 0) is True or direction(left, index, facts) in (-1, 0)):
            break
    else:
        return None
    return lambda count: maximum(at_index(left, index, 0), 0) - maximum(at_index(left, index, count), 0)


def _scaled(term: Expr, index: Expr, facts: Facts) -> Formula | None:
    """For `factor*atom + rest`, where the atom and the rest have sums of their own."""
    atoms = varying_atoms(term, index)
    if not atoms or term.atom:
        return None
    factor, rest = split(term, atoms[0])
    own, others = running_sum(from_atom(atoms[0]), index, facts), running_sum(rest, index, facts)
    if depends_on(factor, index) or own is None or others is None:
        return None
    return lambda count: factor * own(count) + others(count)


def total(term: Dim, index: Expr, count: Dim, facts: Facts) -> Dim | None:
    """The sum of a term over `range(count)`, where a formula is found. The count isn't negative."""
    try:
        found = _over_range(term, index, 0, count, facts, within(facts, index, 0, count), _MAX_CUTS)
        if found is None:
            return None
        # Where there are no terms, nothing keeps their divisors from 0.
        return with_nonzero_divisors(with_rounding(facts, count).simplify(found), facts)
    except (TooComplexError, ZeroDivisionError):
        return None


def _over_range(term: Dim, index: Expr, start: Dim, end: Dim, facts: Facts, inside: Facts, cuts: int) -> Dim | None:
    """The sum over `range(start, end)`, where `start <= end`. `inside` is what holds for each index in it."""
    _, longest = facts.bounds(end - start)
    if longest == 0:
        return 0
    term = inside.simplify(term)
    is_short = longest is not None and longest <= _MAX_LISTED
    # The sum of a slope has squares, which are harder to read and to solve than a few terms.
    has_slope = depends_on(term, index) and as_linear(term, index) is not None
    if not (is_short and has_slope) and (running := running_sum(term, index, inside)):
        return running(end) - running(start)
    if is_short:
        return sum(_if_before(term, index, start + offset, end, facts) for offset in range(longest or 0))
    if not cuts:
        return None

    # Mostly all terms but the last are alike, which gives the shortest formula.
    before_last = within(inside, index, start, end - 1)
    if facts.reduce(end > start) is True and (running := running_sum(before_last.simplify(term), index, before_last)):
        return running(end - 1) - running(start) + at_index(term, index, end - 1)

    for test in _tests_in(term, index):
        for early in (test, negate(test)):
            threshold = as_threshold(early, index, facts) if isinstance(early, Predicate) else None
            if threshold is None or isinstance(inside.reduce(early), bool):
                continue
            cut = facts.simplify(minimum(maximum(threshold.end(), start), end))
            first = _over_range(term, index, start, cut, facts, inside.assume(early), cuts - 1)
            second = _over_range(term, index, cut, end, facts, inside.assume(negate(early)), cuts - 1)
            return None if first is None or second is None else first + second
    return None


def _if_before(term: Dim, index: Expr, position: Dim, end: Dim, facts: Facts) -> Dim:
    exists = facts.reduce(position < end)
    return 0 if exists is False else if_else(exists, at_index(term, index, position), 0)


def _tests_in(dim: Dim, index: Expr) -> Iterator[Truth]:
    """The statements about the index that choose among the dim's cases, innermost first."""
    for atom in varying_atoms(dim, index):
        if isinstance(atom, Division):
            yield from _tests_in(atom.numerator, index)
        elif isinstance(atom, Extremum):
            for operand in atom.operands:
                yield from _tests_in(operand, index)
            for place, operand in enumerate(atom.operands):
                for other in atom.operands[:place]:
                    yield from _comparisons_in(operand >= other)
        elif isinstance(atom, Choice):
            yield from _comparisons_in(atom.test)
            yield from _tests_in(atom.then, index)
            yield from _tests_in(atom.otherwise, index)


def _comparisons_in(truth: Truth) -> Iterator[Truth]:
    if isinstance(truth, Junction):
        for member in truth.members:
            yield from _comparisons_in(member)
    else:
        yield truth
