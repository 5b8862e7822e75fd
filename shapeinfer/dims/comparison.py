"""Three-valued comparison: True, False, or the simplest predicate that says the same."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

from shapeinfer.dims.atoms import Atom, Choice, Extremum, Quotient, Symbol
from shapeinfer.dims.expr import CACHE_SIZE, Dim, Expr, from_atom
from shapeinfer.dims.logic import Comparison, Junction, Truth, all_of, any_of, compare, negate
from shapeinfer.dims.polynomial import atoms_of, factorize, primitive, split
from shapeinfer.dims.prover import DECLARED, Prover

_MAX_SPLIT_SIZE = 32  # cases multiply, so larger expressions are left whole


def eq(left: Dim, right: Dim) -> Truth:
    """Whether two sizes are equal."""
    if type(left) is int and type(right) is int:
        return left == right
    return left is right or zero(left - right)


def ne(left: Dim, right: Dim) -> Truth:
    """Whether two sizes differ."""
    return negate(eq(left, right))


@lru_cache(CACHE_SIZE)
def nonnegative(dim: Dim) -> Truth:
    return is_nonnegative(dim, DECLARED)


@lru_cache(CACHE_SIZE)
def at_least(expr: Expr, bound: int) -> Truth:
    """`expr >= bound`. Most such checks follow from the names' own ranges, and need no new expression."""
    if len(expr.terms) == 1 and DECLARED.bounds(expr)[0] >= bound:
        return True
    return nonnegative(expr - bound)


@lru_cache(CACHE_SIZE)
def zero(dim: Dim) -> Truth:
    return is_zero(dim, DECLARED)


def is_nonnegative(dim: Dim, prover: Prover) -> Truth:
    if isinstance(dim, int):
        return dim >= 0
    low, high = prover.bounds(dim)
    if low >= 0 or high < 0:
        return low >= 0
    scale, base = primitive(dim)
    sign = 1 if scale > 0 else -1
    const = dim.const // abs(scale)
    if abs(scale) > 1:
        return is_nonnegative(sign * base + const, prover)
    simpler = _product_nonnegative(dim, prover) if len(dim.terms[0][0]) > 1 else None
    if simpler is None:
        simpler = _unwrap_nonnegative(dim, prover)
    if simpler is not None:
        return simpler
    return compare(base, ">=", -const) if sign > 0 else compare(base, "<=", const)


def _product_nonnegative(expr: Expr, prover: Prover) -> Truth | None:
    # A statement and its opposite must simplify alike, or negating would leave the normal form.
    for product, wanted in ((expr, True), (-expr - 1, False)):
        scale, factors = factorize(product)
        open_factors = [factor for factor in factors if prover.lower(factor) < 1]
        if len(open_factors) == 1 and len(factors) > 1:  # positive factors don't change the sign
            nonnegative = is_nonnegative(scale * open_factors[0], prover)
            return nonnegative if wanted else negate(nonnegative)
    # A product of sizes is at least 1 where each is, and at most 0 where one is.
    for product, wanted in ((expr + 1, True), (-expr, False)):
        scale, factors = factorize(product)
        if scale > 0 and len(factors) > 1 and all(prover.lower(factor) >= 0 for factor in factors):
            positive = all_of([is_nonnegative(factor - 1, prover) for factor in factors])
            return positive if wanted else negate(positive)
    return None


def _outermost(expr: Expr) -> tuple[Atom, int, Dim] | None:
    """The deepest compound atom, its coefficient and the rest, if it is a term of its own."""
    atom = max(atoms_of(expr), key=lambda atom: atom.depth)
    if isinstance(atom, Symbol) or expr.size > _MAX_SPLIT_SIZE:
        return None
    factor, rest = split(expr, atom)
    return (atom, factor, rest) if isinstance(factor, int) else None


def _unwrap_nonnegative(expr: Expr, prover: Prover) -> Truth | None:
    if not (found := _outermost(expr)):
        return None
    atom, k, rest = found
    if isinstance(atom, Quotient) and isinstance(atom.denominator, int) and abs(k) == 1:
        c = atom.denominator
        if isinstance(rest, int) or rest.depth == 1:
            # x//c + r >= 0 is x + c*r >= 0, and -(x//c) + r >= 0 is -x + c*r + c - 1 >= 0
            rounding: Dim = c - 1 if k < 0 else 0
            return is_nonnegative(k * atom.numerator + c * rest + rounding, prover)
    if isinstance(atom, Quotient) and abs(k) == 1 and isinstance(rest, int) and prover.lower(atom.denominator) >= 1:
        # The same for a symbolic divisor, where that decides it: `(T + C - 1)//C` is at least 1.
        rounding = atom.denominator - 1 if k < 0 else 0
        low, high = prover.bounds(k * atom.numerator + atom.denominator * rest + rounding)
        if low >= 0 or high < 0:
            return low >= 0
    if isinstance(atom, Extremum):
        cases = [is_nonnegative(k * operand + rest, prover) for operand in atom.operands]
        return _if_simple((any_of if k * atom.sign > 0 else all_of)(cases))
    if isinstance(atom, Choice):
        return _by_branches(atom, lambda value: is_nonnegative(k * value + rest, prover))
    return None


def is_zero(dim: Dim, prover: Prover) -> Truth:
    if isinstance(dim, int):
        return dim == 0
    low, high = prover.bounds(dim)
    scale, base = primitive(dim)
    if low > 0 or high < 0 or dim.const % scale:
        return False
    if low == high:
        return True
    bound = -dim.const // scale
    factors = factorize(dim)[1]
    if len(factors) > 1:
        return any_of([is_zero(factor, prover) for factor in factors])
    expr = Expr.of(base.terms, -bound)
    simpler = _unwrap_zero(expr, prover)
    return compare(base, "==", bound) if simpler is None else simpler


def _unwrap_zero(expr: Expr, prover: Prover) -> Truth | None:
    (monomial, _), *others = expr.terms
    if expr.const == -1 and not others and len(monomial) > 1:
        factors = list(map(from_atom, monomial))
        if all(prover.lower(factor) >= 0 for factor in factors):
            return all_of([is_zero(factor - 1, prover) for factor in factors])
    if not (found := _outermost(expr)):
        return None
    atom, k, rest = found
    if isinstance(atom, Quotient) and isinstance(atom.denominator, int) and isinstance(rest, int):
        return is_nonnegative(expr, prover) & is_nonnegative(-expr, prover)
    if isinstance(atom, Extremum):
        both_ways = _if_simple(is_nonnegative(expr, prover) & is_nonnegative(-expr, prover))
        if both_ways is not None and not _mentions(both_ways, atom):
            return both_ways
    if isinstance(atom, Choice):
        return _by_branches(atom, lambda value: is_zero(k * value + rest, prover))
    return None


def _by_branches(choice: Choice, test: Callable[[Dim], Truth]) -> Truth | None:
    then, otherwise = test(choice.then), test(choice.otherwise)
    if then is otherwise:
        return then
    if isinstance(then, bool):
        return (choice.test | otherwise) if then else (negate(choice.test) & otherwise)
    if isinstance(otherwise, bool):
        return (negate(choice.test) | then) if otherwise else (choice.test & then)
    return None


def _if_simple(truth: Truth) -> Truth | None:
    """The statement, unless it is harder to read than the comparison that it would replace."""
    nested = isinstance(truth, Junction) and not all(isinstance(member, Comparison) for member in truth.members)
    return None if nested else truth


def _mentions(truth: Truth, atom: Atom) -> bool:
    if isinstance(truth, Junction):
        return any(_mentions(member, atom) for member in truth.members)
    return isinstance(truth, Comparison) and atom in atoms_of(truth.base)
