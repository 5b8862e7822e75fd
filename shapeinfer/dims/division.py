"""Floor division and remainder, simplified as they are built."""

from __future__ import annotations

from functools import lru_cache
from math import gcd, prod

from shapeinfer.dims import selection
from shapeinfer.dims.atoms import Extremum, Quotient, Remainder
from shapeinfer.dims.expr import CACHE_SIZE, Dim, Expr, from_atom, from_terms
from shapeinfer.dims.polynomial import divide_exactly, factorize
from shapeinfer.dims.prover import DECLARED, Prover


@lru_cache(CACHE_SIZE)
def floor_div(numerator: Dim, denominator: Dim) -> Dim:
    return divide(numerator, denominator, DECLARED)


@lru_cache(CACHE_SIZE)
def modulo(numerator: Dim, denominator: Dim) -> Dim:
    return remainder(numerator, denominator, DECLARED)


def ceil_div(numerator: Dim, denominator: Dim) -> Dim:
    """The quotient rounded up."""
    if isinstance(denominator, int) or DECLARED.lower(denominator) < 0:
        return -(-numerator // denominator)
    return (numerator + denominator - 1) // denominator


def divide(numerator: Dim, denominator: Dim, prover: Prover) -> Dim:
    """`numerator // denominator`, wherever the denominator is not 0."""
    if isinstance(denominator, int):
        if not denominator:
            raise ZeroDivisionError("a size is divided by 0")
        if denominator < 0:
            return _by_constant(-numerator, -denominator, prover)
        return _by_constant(numerator, denominator, prover)
    exact = divide_exactly(numerator, denominator)
    if exact is not None:
        return exact
    common, numerator, reduced = _cancel(numerator, denominator)
    if common != 1:
        return divide(numerator, reduced, prover)
    if _is_own_remainder(numerator, denominator, prover):
        return 0
    return from_atom(Quotient.of(numerator, denominator))


def remainder(numerator: Dim, denominator: Dim, prover: Prover) -> Dim:
    """`numerator % denominator`, wherever the denominator is not 0."""
    if isinstance(denominator, int):
        return numerator - denominator * divide(numerator, denominator, prover)
    if divide_exactly(numerator, denominator) is not None:
        return 0
    common, numerator, reduced = _cancel(numerator, denominator)
    if common != 1:
        return common * remainder(numerator, reduced, prover)
    if _is_own_remainder(numerator, denominator, prover):
        return numerator
    return from_atom(Remainder.of(numerator, denominator))


def _is_own_remainder(numerator: Dim, denominator: Dim, prover: Prover) -> bool:
    return prover.lower(numerator) >= 0 and prover.lower(denominator - numerator) >= 1


def _cancel(numerator: Dim, denominator: Expr) -> tuple[Dim, Dim, Dim]:
    """The factor that both share, and each without it. The denominator's leading sign becomes +."""
    scale, factors = factorize(denominator)
    numerator_scale, _ = factorize(numerator)
    shared_scale = gcd(scale, numerator_scale) * (1 if scale > 0 else -1)
    shared: list[Dim] = [shared_scale]
    candidates: list[Dim] = [shared_scale, *factors]
    for factor in candidates:
        quotient = divide_exactly(numerator, factor)
        if quotient is not None:
            numerator = quotient
            if isinstance(factor, Expr):
                shared.append(factor)
    common = prod(shared)
    reduced = divide_exactly(denominator, common)
    assert reduced is not None
    return common, numerator, reduced


def _by_constant(numerator: Dim, c: int, prover: Prover) -> Dim:
    if isinstance(numerator, int):
        return numerator // c
    if c == 1:
        return numerator
    # (c*q + r)//c = q + r//c
    wholes = [(m, k // c if k > 0 else -(-k // c)) for m, k in numerator.terms if abs(k) >= c]
    whole = from_terms(wholes, numerator.const // c) if wholes else numerator.const // c
    if whole != 0:
        return whole + _by_constant(numerator - c * whole, c, prover)
    if numerator.terms[0][1] < 0:
        return -_by_constant(c - 1 - numerator, c, prover)
    # (g*x + r)//(g*c) = (x + r//g)//c
    g = gcd(c, *[k for _, k in numerator.terms])
    if g > 1:
        return _by_constant(from_terms([(m, k // g) for m, k in numerator.terms], numerator.const // g), c // g, prover)
    # (x//a + b)//c = (x + a*b)//(a*c)
    for (inner, *others), k in numerator.terms:
        if k == 1 and not others and isinstance(inner, Quotient) and isinstance(inner.denominator, int):
            rest = from_terms([term for term in numerator.terms if term[0] != (inner,)], numerator.const)
            return _by_constant(inner.numerator + inner.denominator * rest, inner.denominator * c, prover)
    # max(x, a)//c = max(x//c, a//c), so that stacked strides still fuse
    if len(numerator.terms) == 1 and isinstance(atom := numerator.terms[0][0][0], Extremum):
        (_, *others), k = numerator.terms[0]
        if not others and len(atom.operands) == 2 and int in map(type, atom.operands):
            quotients = [_by_constant(k * operand + numerator.const, c, prover) for operand in atom.operands]
            return selection.extremum(atom.sign, quotients, prover)
    low, high = prover.bounds(numerator)
    if isinstance(low, int) and isinstance(high, int) and low // c == high // c:
        return low // c
    return from_atom(Quotient.of(numerator, c))
