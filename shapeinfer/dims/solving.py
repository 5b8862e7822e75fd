"""The exact set of sizes at which a statement about one symbol holds.

Sums, constant divisions, `min` and `max` of one symbol stay within a band around a straight line,
and repeat around it. Away from the places where two such lines cross, one period tells all;
the crossings are short, and are evaluated size by size.
"""

from __future__ import annotations

from fractions import Fraction
from functools import lru_cache
from itertools import groupby
from math import ceil, floor, gcd, inf, lcm
from typing import NamedTuple

from shapeinfer import time_budget
from shapeinfer.dims.atoms import Atom, Choice, Extremum, Quotient, Symbol
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.dims.expr import Dim, from_atom
from shapeinfer.dims.logic import Comparison, Junction, Predicate
from shapeinfer.dims.prover import Prover
from shapeinfer.dims.rewriting import Rewriter
from shapeinfer.dims.sizeset import SizeSet, Stretch

_ALL, _NONE = frozenset([0]), frozenset[int]()
THOROUGH = 100_000  # the budget where a user asked for the sizes
_SHORT = 16  # a range this short is quicker to evaluate than to analyse
_HALVING_COST = 32  # in evaluations
_MOST_HALVINGS = 512  # enough to find four crossings among 64-bit sizes; more are seldom of use, and each is slow
_FAR = 1 << 64  # where bounds decide nothing from here on, they never will


class _Band(NamedTuple):
    """`slope*x + low <= f(x) <= slope*x + high`, and `f(x) - slope*x` repeats with `period`."""

    slope: Fraction
    low: Fraction
    high: Fraction
    period: int

    def plus(self, other: _Band, k: int) -> _Band:
        low, high = sorted((k * other.low, k * other.high))
        return _Band(self.slope + k * other.slope, self.low + low, self.high + high, lcm(self.period, other.period))


def _constant(value: int) -> _Band:
    return _Band(Fraction(0), Fraction(value), Fraction(value), 1)


class _CrossingError(Exception):
    """The answer changes somewhere within `args`, a first and a last size."""


class _NotLinearError(Exception):
    """The expression keeps to no band around one line."""


class _Range:
    """The analysis of expressions over one range of the symbol."""

    def __init__(self, low: int, high: int | None) -> None:
        self.low, self.high = low, high

    def sign(self, band: _Band) -> int | None:
        """1 or -1 where the function has that sign throughout; None where it only repeats."""
        if not band.slope:
            if band.low > 0:
                return 1
            return -1 if band.high < 0 else None
        first, last = sorted((-band.low / band.slope, -band.high / band.slope))
        if self.low > last:
            return 1 if band.slope > 0 else -1
        if self.high is not None and self.high < first:
            return -1 if band.slope > 0 else 1
        raise _CrossingError(floor(first), ceil(last))

    def truth(self, predicate: Predicate) -> bool | int:
        """The predicate's value throughout, or else the period with which it repeats."""
        if isinstance(predicate, Junction):
            periods = []
            for member in predicate.members:
                found = self.truth(member)
                if not isinstance(found, bool):
                    periods.append(found)
                elif found != predicate.is_and:
                    return found
            return lcm(*periods) if periods else predicate.is_and
        assert isinstance(predicate, Comparison)
        band = self.band(predicate.base - predicate.bound)
        sign = self.sign(band)
        if sign is None:
            return band.period
        true_operators = ("!=", ">=") if sign > 0 else ("!=", "<=")
        return predicate.op in true_operators

    def band(self, dim: Dim) -> _Band:
        if isinstance(dim, int):
            return _constant(dim)
        total = _constant(dim.const)
        for monomial, coefficient in dim.terms:
            if len(monomial) > 1:
                raise _NotLinearError
            total = total.plus(self._atom(monomial[0]), coefficient)
        return total

    def _atom(self, atom: Atom) -> _Band:
        if isinstance(atom, Symbol):
            return _constant(0)._replace(slope=Fraction(1))
        if isinstance(atom, Quotient) and isinstance(atom.denominator, int):
            c, inner = atom.denominator, self.band(atom.numerator)
            rise = int(inner.slope * inner.period)  # of the numerator, in one of its periods
            period = inner.period * c // gcd(rise, c)
            return _Band(inner.slope / c, (inner.low - c + 1) / c, inner.high / c, period)
        if isinstance(atom, Extremum):
            best, *others = map(self.band, atom.operands)
            for other in others:
                sign = self.sign(best.plus(other, -1))
                if sign is None:
                    best = _either(best, other)
                elif sign != atom.sign:
                    best = other
            return best
        if isinstance(atom, Choice):
            test = self.truth(atom.test)
            if isinstance(test, bool):
                return self.band(atom.then if test else atom.otherwise)
            either = _either(self.band(atom.then), self.band(atom.otherwise))
            return either._replace(period=lcm(either.period, test))
        raise _NotLinearError


def _either(a: _Band, b: _Band) -> _Band:
    if a.slope != b.slope:
        raise _NotLinearError
    return _Band(a.slope, min(a.low, b.low), max(a.high, b.high), lcm(a.period, b.period))


class _Solver:
    def __init__(self, predicate: Predicate, budget: int) -> None:
        (self.symbol,) = predicate.symbols
        self.predicate = predicate
        self.budget = budget
        self.halvings = 0

    def spend(self, evaluations: int) -> None:
        self.budget -= evaluations
        if self.budget < 0:
            raise TooComplexError

    def holds(self, size: int) -> bool:
        time_budget.check()
        try:
            return self.predicate.evaluate({self.symbol.name: size})
        except ZeroDivisionError:
            return False

    def one_by_one(self, low: int, high: int) -> list[Stretch]:
        self.spend(high - low + 1)
        runs = [(valid, list(sizes)) for valid, sizes in groupby(range(low, high + 1), self.holds)]
        return [Stretch(sizes[0], sizes[-1], 1, _ALL if valid else _NONE) for valid, sizes in runs]

    def solve(self, low: int, high: int | None) -> list[Stretch]:
        if high is not None and high - low < _SHORT:
            return self.one_by_one(low, high) if low <= high else []
        try:
            found = _Range(low, high).truth(self.predicate)
        except _CrossingError as crossing:
            first, last = crossing.args
            first = max(low, first)
            if high is not None:
                last = min(high, last)
            self.spend(_SHORT)
            return self.solve(low, first - 1) + self.one_by_one(first, last) + self.solve(last + 1, high)
        except _NotLinearError:
            return self.by_halving(low, high)
        if isinstance(found, bool):
            return [Stretch(low, high, 1, _ALL if found else _NONE)]
        if high is not None and high - low < found:
            return self.one_by_one(low, high)
        self.spend(found)
        residues = frozenset(size % found for size in range(low, low + found) if self.holds(size))
        return [Stretch(low, high, found, residues).shortest_period()]

    def by_halving(self, low: int, high: int | None) -> list[Stretch]:
        """For products such as `(S//16)*(S//16) == 196`: cut the range until bounds decide each part."""
        self.spend(_HALVING_COST)
        prover = Prover({from_atom(self.symbol): (low, inf if high is None else high)})
        found = Rewriter({}, prover).truth(self.predicate)
        if isinstance(found, bool):
            return [Stretch(low, high, 1, _ALL if found else _NONE)]
        self.halvings += 1
        if self.halvings > _MOST_HALVINGS or (high is None and low >= _FAR):
            raise TooComplexError
        if high is None and self.halvings == 1:
            # A statement that is never settled, such as `H*H % (H + 6) == 0`, would use up the whole budget.
            _Solver(self.predicate, self.budget).solve(_FAR, None)
        middle = 4 * abs(low) + _SHORT if high is None else (low + high) // 2
        return self.solve(low, middle) + self.solve(middle + 1, high)


@lru_cache(512)
def solve(predicate: Predicate, budget: int) -> SizeSet | None:
    """Where a predicate in one symbol holds, or None if telling takes more than `budget` evaluations."""
    solver = _Solver(predicate, budget)
    try:
        return SizeSet(tuple(solver.solve(solver.symbol.min, solver.symbol.max)))
    except (TooComplexError, ZeroDivisionError):
        return None
