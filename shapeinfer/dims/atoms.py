"""The parts of an expression that sums and products can't take apart."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from shapeinfer.dims.expr import Dim, Expr, evaluate, from_atom, key_of
from shapeinfer.dims.interned import Interned

if TYPE_CHECKING:
    from shapeinfer.dims.logic import Predicate


class Atom(Interned):
    __slots__ = ("key",)

    key: str  # orders atoms alike in every process; symbols come first

    def evaluate(self, sizes: Mapping[str, int]) -> int:
        raise NotImplementedError


class Symbol(Atom):
    """A named size. It carries its declared bounds, so that simplifying needs no context."""

    __slots__ = ("max", "min", "name")

    name: str
    min: int
    max: int | None

    def _fill(self, *parts: Any) -> None:
        self.name, self.min, self.max = parts
        self.key = f" {self.name}"
        self.size, self.depth, self.symbols = 1, 0, frozenset([self])

    def evaluate(self, sizes: Mapping[str, int]) -> int:
        return sizes[self.name]


class Division(Atom):
    __slots__ = ("denominator", "numerator")

    numerator: Dim
    denominator: Dim

    def _fill(self, *parts: Any) -> None:
        self.numerator, self.denominator = parts
        self._measure(*parts)
        self.key = f"{type(self).__name__}({key_of(self.numerator)},{key_of(self.denominator)})"


class Quotient(Division):
    """Floor division. A constant denominator is at least 2."""

    __slots__ = ()

    def evaluate(self, sizes: Mapping[str, int]) -> int:
        return evaluate(self.numerator, sizes) // evaluate(self.denominator, sizes)


class Remainder(Division):
    """`x % y` for a symbolic `y`. By a constant it is kept as `x - c*(x//c)`, so the two cancel."""

    __slots__ = ()

    def evaluate(self, sizes: Mapping[str, int]) -> int:
        return evaluate(self.numerator, sizes) % evaluate(self.denominator, sizes)


class Extremum(Atom):
    """`max` of its operands where `sign` is 1, and `min` where it is -1."""

    __slots__ = ("operands", "sign")

    sign: int
    operands: tuple[Dim, ...]

    def _fill(self, *parts: Any) -> None:
        self.sign, self.operands = parts
        self._measure(*self.operands)
        self.key = f"extremum({self.sign},{','.join(map(key_of, self.operands))})"

    def evaluate(self, sizes: Mapping[str, int]) -> int:
        values = [evaluate(operand, sizes) for operand in self.operands]
        return max(values) if self.sign > 0 else min(values)


class Choice(Atom):
    """`then if test else otherwise`."""

    __slots__ = ("otherwise", "test", "then")

    test: Predicate
    then: Dim
    otherwise: Dim

    def _fill(self, *parts: Any) -> None:
        self.test, self.then, self.otherwise = parts
        self._measure(*parts)
        self.key = f"if({self.test.key},{key_of(self.then)},{key_of(self.otherwise)})"

    def evaluate(self, sizes: Mapping[str, int]) -> int:
        return evaluate(self.then if self.test.evaluate(sizes) else self.otherwise, sizes)


def symbol(name: str, min: int = 1, max: int | None = None) -> Expr:
    """A named size within these bounds."""
    if max is not None and max < min:
        raise ValueError(f"{name} has the empty range {min}..{max}")
    return from_atom(Symbol.of(name, min, max))
