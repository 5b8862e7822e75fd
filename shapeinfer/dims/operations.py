"""A formula as a tree of the few operations that every runtime has, for writing it into a model."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce
from typing import Literal, NamedTuple, TypeAlias

from shapeinfer.dims.atoms import Atom, Choice, Division, Extremum, Quotient, Symbol
from shapeinfer.dims.expr import Dim, Monomial
from shapeinfer.dims.logic import Comparison, Junction, Predicate

Kind: TypeAlias = Literal[
    "add", "subtract", "multiply", "divide", "floor_divide", "min", "max", "if", "less", "equal", "not", "and", "or"
]


class Operation(NamedTuple):
    """One step of a formula. An operand is a number, a name, or another step.

    "divide" has no negative operand, so it may round down or toward zero. "if" takes a test and its two results.
    """

    kind: Kind
    operands: tuple[Operand, ...]

    @staticmethod
    def of(dim: Dim) -> Operand:
        """The steps that compute a dim."""
        if isinstance(dim, int):
            return dim
        added = [_product(monomial, count) for monomial, count in dim.terms if count > 0]
        subtracted = [_product(monomial, -count) for monomial, count in dim.terms if count < 0]
        if dim.const or not added:
            added.append(dim.const)
        return _chain("subtract", [_chain("add", added), *subtracted])


Operand: TypeAlias = int | str | Operation


def _chain(kind: Kind, operands: Iterable[Operand]) -> Operand:
    return reduce(lambda left, right: Operation(kind, (left, right)), operands)


def _product(monomial: Monomial, count: int) -> Operand:
    factors = [_atom(atom) for atom in monomial]
    return _chain("multiply", factors if count == 1 else [*factors, count])


def _atom(atom: Atom) -> Operand:
    if isinstance(atom, Symbol):
        return atom.name
    if isinstance(atom, Division):
        return _division(atom)
    if isinstance(atom, Extremum):
        return _chain("max" if atom.sign > 0 else "min", map(Operation.of, atom.operands))
    assert isinstance(atom, Choice)
    return Operation("if", (_test(atom.test), Operation.of(atom.then), Operation.of(atom.otherwise)))


def _division(atom: Division) -> Operand:
    numerator, denominator = Operation.of(atom.numerator), Operation.of(atom.denominator)
    is_nonnegative = (atom.numerator >= 0) is True and (atom.denominator >= 0) is True
    quotient = Operation("divide" if is_nonnegative else "floor_divide", (numerator, denominator))
    if isinstance(atom, Quotient):
        return quotient
    return Operation("subtract", (numerator, Operation("multiply", (quotient, denominator))))


def _test(predicate: Predicate) -> Operand:
    if isinstance(predicate, Junction):
        return _chain("and" if predicate.is_and else "or", map(_test, predicate.members))
    assert isinstance(predicate, Comparison)
    base = Operation.of(predicate.base)
    if predicate.op == ">=":
        return Operation("less", (predicate.bound - 1, base))
    if predicate.op == "<=":
        return Operation("less", (base, predicate.bound + 1))
    equal = Operation("equal", (base, predicate.bound))
    return equal if predicate.op == "==" else Operation("not", (equal,))
