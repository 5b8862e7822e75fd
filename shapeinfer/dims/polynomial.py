"""Taking sums of products apart: common factors, exact division, factoring."""

from __future__ import annotations

from functools import lru_cache
from math import gcd, isqrt

from shapeinfer.dims.atoms import Atom
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.dims.expr import CACHE_SIZE, Dim, Expr, Monomial, Term, all_terms, from_atom, from_terms

_MAX_DIVISION_STEPS = 128
_MAX_ROOT_TERMS = 8


def atoms_of(expr: Expr) -> list[Atom]:
    """The distinct top-level atoms, in order."""
    return list(dict.fromkeys([atom for monomial, _ in expr.terms for atom in monomial]))


def _without(monomial: Monomial, divisor: Monomial) -> Monomial | None:
    rest = list(monomial)
    for atom in divisor:
        if atom not in rest:
            return None
        rest.remove(atom)
    return tuple(rest)


def split(expr: Expr, atom: Atom) -> tuple[Dim, Dim]:
    """`factor` and `rest` such that `expr` is `atom*factor + rest`."""
    factor: list[Term] = []
    rest: list[Term] = []
    for monomial, coefficient in expr.terms:
        reduced = _without(monomial, (atom,))
        if reduced is None:
            rest.append((monomial, coefficient))
        else:
            factor.append((reduced, coefficient))
    return from_terms(factor), from_terms(rest, expr.const)


def primitive(expr: Expr) -> tuple[int, Expr]:
    """`scale` and `base` such that `expr` is `scale*base + expr.const`, with `base` in lowest terms."""
    scale = gcd(*[k for _, k in expr.terms])
    if expr.terms[0][1] < 0:
        scale = -scale
    return scale, Expr.of(tuple([(m, k // scale) for m, k in expr.terms]), 0)


def divide_exactly(dividend: Dim, divisor: Dim) -> Dim | None:
    """The quotient where the division leaves nothing as polynomials, else None."""
    leading, leading_coefficient = all_terms(divisor)[0]
    quotient: list[Term] = []
    try:
        while terms := all_terms(dividend):
            first, coefficient = terms[0]
            monomial = _without(first, leading)
            if monomial is None or coefficient % leading_coefficient or len(quotient) > _MAX_DIVISION_STEPS:
                return None
            term = monomial, coefficient // leading_coefficient
            quotient.append(term)
            dividend = dividend - from_terms([term]) * divisor
    except TooComplexError:
        return None
    return from_terms(quotient)


def root_of(square: Dim) -> Dim | None:
    """A polynomial whose square this is, such as `H + 2` for `H*H + 4*H + 4`. It may be negative at some sizes."""
    if square == 0:
        return 0
    monomial, coefficient = all_terms(square)[0]
    if coefficient < 0:
        return None
    # A monomial is sorted, so in a square every second atom repeats the one before it.
    first = from_terms([(monomial[::2], isqrt(coefficient))])
    if all_terms(first * first)[0] != (monomial, coefficient):
        return None
    root = first
    for _ in range(_MAX_ROOT_TERMS):
        rest = all_terms(square - root * root)
        if not rest:
            return root
        term = divide_exactly(from_terms(rest[:1]), 2 * first)
        if term is None:
            return None
        root += term
    return None


@lru_cache(CACHE_SIZE)
def factorize(dim: Dim) -> tuple[int, tuple[Expr, ...]]:
    """An integer and expressions whose product is `dim`. It undoes products of sizes, not every product."""
    if isinstance(dim, int):
        return dim, ()
    terms = all_terms(dim)
    scale = gcd(*[k for _, k in terms]) * (1 if terms[0][1] > 0 else -1)
    if len(terms) == 1:
        return scale, tuple(map(from_atom, terms[0][0]))
    expr = Expr.of(tuple([(m, k // scale) for m, k in dim.terms]), dim.const // scale)
    if len(terms[0][0]) > 1:
        for atom in atoms_of(expr):
            factor, rest = split(expr, atom)
            # A factor of `atom*factor + rest` is the atom itself where there is no rest, or else one of `factor`'s.
            candidates = (from_atom(atom),) if rest == 0 else factorize(factor)[1]
            for candidate in candidates:
                quotient = divide_exactly(expr, candidate)
                if quotient is not None:
                    inner_scale, factors = factorize(quotient)
                    return scale * inner_scale, (candidate, *factors)
    return scale, (expr,)
