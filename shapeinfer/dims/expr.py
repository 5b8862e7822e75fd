"""The normal form: a sorted sum of integer multiples of products of atoms."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias

from shapeinfer.dims.errors import TooComplexError, UndecidedError
from shapeinfer.dims.interned import MAX_SIZE, Interned

if TYPE_CHECKING:
    from shapeinfer.dims.atoms import Atom
    from shapeinfer.dims.logic import Truth

Monomial: TypeAlias = "tuple[Atom, ...]"
Term: TypeAlias = "tuple[Monomial, int]"

_MAX_COEFFICIENT = 1 << 256
CACHE_SIZE = 4096


class Expr(Interned):
    """A size that depends on symbols. It has the arithmetic of `int`.

    `==` asks whether two expressions are written alike; `dims.eq` asks whether they are equal.
    """

    __slots__ = ("_key", "const", "terms")

    terms: tuple[Term, ...]
    const: int
    _key: str | None

    def _fill(self, *parts: Any) -> None:
        self.terms, self.const = parts
        self._key = None
        largest = abs(self.const)
        atoms: list[Atom] = []
        for monomial, coefficient in self.terms:
            atoms += monomial
            largest = max(largest, abs(coefficient))
        if largest > _MAX_COEFFICIENT:
            raise TooComplexError("a coefficient is too large")
        self._measure(*atoms)

    @property
    def key(self) -> str:
        """Orders expressions alike in every process. Most are steps of a calculation, and never need one."""
        if self._key is None:
            keys = [f"{'*'.join([atom.key for atom in monomial])} {k}" for monomial, k in self.terms]
            self._key = f"{'+'.join(keys)} {self.const}"
        return self._key

    @property
    def atom(self) -> Atom | None:
        """The atom that this expression consists of, if it is nothing more."""
        monomial, coefficient = self.terms[0]
        alone = coefficient == 1 and not self.const and len(self.terms) == len(monomial) == 1
        return monomial[0] if alone else None

    def __add__(self, other: Dim) -> Dim:
        return add(self, _operand(other))

    __radd__ = __add__

    def __sub__(self, other: Dim) -> Dim:
        return subtract(self, _operand(other))

    def __rsub__(self, other: Dim) -> Dim:
        return add(-self, _operand(other))

    def __neg__(self) -> Dim:
        return multiply(self, -1)

    def __mul__(self, other: Dim) -> Dim:
        return multiply(self, _operand(other))

    __rmul__ = __mul__

    def __floordiv__(self, other: Dim) -> Dim:
        return division.floor_div(self, _operand(other))

    def __rfloordiv__(self, other: Dim) -> Dim:
        return division.floor_div(_operand(other), self)

    def __mod__(self, other: Dim) -> Dim:
        return division.modulo(self, _operand(other))

    def __rmod__(self, other: Dim) -> Dim:
        return division.modulo(_operand(other), self)

    def __divmod__(self, other: Dim) -> tuple[Dim, Dim]:
        return self // other, self % other

    def __rdivmod__(self, other: Dim) -> tuple[Dim, Dim]:
        return other // self, other % self

    def __pow__(self, exponent: Dim, modulus: Dim | None = None) -> Dim:
        result = _power(self, exponent)
        return result if modulus is None else result % modulus

    def __rpow__(self, base: Dim) -> Dim:
        return _power(_operand(base), self)

    def __lshift__(self, bits: Dim) -> Dim:
        return self * _power(2, bits)

    def __rlshift__(self, other: Dim) -> Dim:
        return _operand(other) * _power(2, self)

    def __rshift__(self, bits: Dim) -> Dim:
        return self // _power(2, bits)

    def __rrshift__(self, other: Dim) -> Dim:
        return _operand(other) // _power(2, self)

    def __invert__(self) -> Dim:
        return -self - 1

    def __abs__(self) -> Dim:
        return selection.maximum(self, -self)

    def __pos__(self) -> Dim:
        return self

    __floor__ = __ceil__ = __trunc__ = __pos__

    def __round__(self, digits: int | None = None) -> Dim:
        if digits is None or operator.index(digits) >= 0:
            return self
        step = _power(10, -digits)
        is_odd = self // step % 2  # a tie goes to the even multiple
        return (self + step // 2 - 1 + is_odd) // step * step

    def __ge__(self, other: Dim) -> Truth:
        return comparison.at_least(self, other) if type(other) is int else comparison.nonnegative(self - other)

    def __le__(self, other: Dim) -> Truth:
        return comparison.nonnegative(_operand(other) - self)

    def __gt__(self, other: Dim) -> Truth:
        return self >= other + 1

    def __lt__(self, other: Dim) -> Truth:
        return self <= other - 1

    def __bool__(self) -> bool:
        return not comparison.zero(self)

    def __int__(self) -> int:
        raise UndecidedError(f"{self} is not a known number")

    def __repr__(self) -> str:
        return printing.dim_text(self)


Dim: TypeAlias = int | Expr


def _operand(value: Dim) -> Dim:
    return value if type(value) is int or type(value) is Expr else int(operator.index(value))  # type: ignore[arg-type]


def _power(base: Dim, exponent: Dim) -> Dim:
    count = _operand(exponent)
    if isinstance(count, Expr):
        raise UndecidedError(f"an exponent must be a known number: found {count}")
    if count < 0:
        raise ValueError(f"an exponent must be 0 or more: found {count}")
    if count > MAX_SIZE:
        raise TooComplexError("the exponent is too large")
    if count == 0:
        return 1
    half = _power(base, count // 2)
    return half * half * base if count % 2 else half * half


def term_order(term: Term) -> tuple[int, list[str]]:
    """Graded lexicographic order, which exact division relies on."""
    return -len(term[0]), [atom.key for atom in term[0]]


def from_terms(terms: Iterable[Term], const: int = 0) -> Dim:
    """The sum of these terms. An empty monomial stands for 1."""
    sums: dict[Monomial, int] = {}
    for monomial, coefficient in terms:
        sums[monomial] = sums.get(monomial, 0) + coefficient
    const += sums.pop((), 0)
    kept = [term for term in sums.items() if term[1]]
    if len(kept) > 1:
        kept.sort(key=term_order)
    return Expr.of(tuple(kept), const) if kept else const


def from_atom(atom: Atom) -> Expr:
    return Expr.of((((atom,), 1),), 0)


def all_terms(dim: Dim) -> tuple[Term, ...]:
    """The terms with the constant among them."""
    if isinstance(dim, int):
        return (((), dim),) if dim else ()
    return (*dim.terms, ((), dim.const)) if dim.const else dim.terms


_atom_key = operator.attrgetter("key")


@lru_cache(CACHE_SIZE)
def add(left: Expr, right: Dim) -> Dim:
    if isinstance(right, int):
        return Expr.of(left.terms, left.const + right)
    return from_terms(left.terms + right.terms, left.const + right.const)


def sum_of(dims: Iterable[Dim]) -> Dim:
    """`sum`, without building every partial sum on the way."""
    const = 0
    formulas = []
    for dim in dims:
        if isinstance(dim, Expr):
            formulas.append(dim)
        else:
            const += dim
    if len(formulas) <= 2:
        return sum(formulas, const)  # `add` remembers these
    return from_terms([term for formula in formulas for term in all_terms(formula)], const)


@lru_cache(CACHE_SIZE)
def subtract(left: Expr, right: Dim) -> Dim:
    if isinstance(right, int):
        return add(left, -right)
    return from_terms([*left.terms, *[(m, -k) for m, k in right.terms]], left.const - right.const)


@lru_cache(CACHE_SIZE)
def multiply(left: Expr, right: Dim) -> Dim:
    if isinstance(right, int):
        return Expr.of(tuple([(m, k * right) for m, k in left.terms]), left.const * right) if right else 0
    if len(left.terms) * len(right.terms) > MAX_SIZE:
        raise TooComplexError("the product has too many terms")
    return from_terms(
        (tuple(sorted(a + b, key=_atom_key)), j * k) for a, j in all_terms(left) for b, k in all_terms(right)
    )


def evaluate(dim: Dim, sizes: Mapping[str, int]) -> int:
    """The value of a dim when its names have these sizes."""
    if isinstance(dim, int):
        return dim
    total = dim.const
    for monomial, value in dim.terms:
        for atom in monomial:
            value *= atom.evaluate(sizes)
        total += value
    return total


def size_of(dim: Dim) -> int:
    return 0 if isinstance(dim, int) else dim.size


def key_of(dim: Dim) -> str:
    return str(dim) if isinstance(dim, int) else dim.key


# The operators above and the simplifier are mutually recursive, so these come last.
from shapeinfer.dims import comparison, division, printing, selection  # noqa: E402
