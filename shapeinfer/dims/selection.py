"""`min`, `max` and `a if test else b`, simplified as they are built."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

from shapeinfer.dims.atoms import Choice, Extremum
from shapeinfer.dims.expr import CACHE_SIZE, Dim, Expr, from_atom, key_of
from shapeinfer.dims.logic import Comparison, Truth, negate
from shapeinfer.dims.polynomial import primitive
from shapeinfer.dims.prover import DECLARED, Prover

_MAX_COMPARED = 6  # how many others each operand is compared with; all pairs of a hundred would take seconds


def minimum(*dims: Dim) -> Dim:
    """The smallest of these sizes."""
    return _declared_extremum(-1, dims) if Expr in map(type, dims) else min(dims)


def maximum(*dims: Dim) -> Dim:
    """The largest of these sizes."""
    return _declared_extremum(1, dims) if Expr in map(type, dims) else max(dims)


@lru_cache(CACHE_SIZE)
def _declared_extremum(sign: int, dims: tuple[Dim, ...]) -> Dim:
    return extremum(sign, dims, DECLARED)


def extremum(sign: int, dims: Iterable[Dim], prover: Prover | None) -> Dim:
    """Without a prover, no operand is dropped for being beyond another. That is much quicker for long ones."""
    flat = {operand for dim in dims for operand in _flatten(sign, dim)}
    kept: list[Dim] = sorted((dim for dim in flat if isinstance(dim, Expr)), key=key_of)
    if numbers := [sign * dim for dim in flat if isinstance(dim, int)]:
        kept.append(sign * max(numbers))
    if prover is not None:
        _drop_needless(sign, kept, prover)
    return kept[0] if len(kept) == 1 else from_atom(Extremum.of(sign, tuple(kept)))


def _drop_needless(sign: int, operands: list[Dim], prover: Prover) -> None:
    """Remove each operand that another always reaches."""
    ranges = {operand: prover.free_range(operand) for operand in operands}
    for operand, own in ranges.items():
        for other in operands[-_MAX_COMPARED:]:
            if other == operand:
                continue
            if own and (theirs := ranges[other]):  # much quicker than building their difference
                reaches = theirs[0] >= own[1] if sign > 0 else theirs[1] <= own[0]
            else:
                reaches = prover.lower(sign * (other - operand)) >= 0
            if reaches:
                operands.remove(operand)
                break


def _flatten(sign: int, dim: Dim) -> list[Dim]:
    """The operands that a dim brings to an extremum: `max(a, b) + 1` brings `a + 1` and `b + 1`."""
    if isinstance(dim, Expr) and len(dim.terms) == 1:
        (atom, *others), k = dim.terms[0]
        if not others and isinstance(atom, Extremum) and k * atom.sign * sign > 0:
            return [flat for operand in atom.operands for flat in _flatten(sign, k * operand + dim.const)]
    return [dim]


def if_else(test: Truth, then: Dim, otherwise: Dim) -> Dim:
    """`then if test else otherwise`."""
    if isinstance(test, bool):
        return then if test else otherwise
    if then == otherwise:
        return then
    if isinstance(test, Comparison):
        if test.op in ("!=", "<=") and isinstance(opposite := negate(test), Comparison):
            test, then, otherwise = opposite, otherwise, then
        difference = then - otherwise
        if isinstance(difference, Expr):
            scale, base = primitive(difference)
            # Where both branches are equal at the test's bound, no test is needed: `N if N >= 4 else 4` is a max.
            if base is test.base:
                gap = scale * test.bound + difference.const
                if test.op == "==" and gap == 0:
                    return otherwise
                if test.op == ">=" and gap in (0, scale):
                    return (maximum if scale > 0 else minimum)(then, otherwise)
    return from_atom(Choice.of(test, then, otherwise))
