"""The greatest value of a sum of sizes that come and go. With formulas, which moment has it may depend on the sizes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from shapeinfer.analysis.cost.gaps import TOO_LONG, Gaps
from shapeinfer.dims import Dim
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.dims.expr import all_terms, from_atom
from shapeinfer.dims.facts import Facts
from shapeinfer.dims.polynomial import primitive
from shapeinfer.dims.selection import extremum

# A size as a polynomial in how far each of its atoms is above that atom's least value. As none of these is negative,
# one size is at least another if each of its coefficients is. That test is far quicker than the prover.
_Polynomial: TypeAlias = dict[tuple[object, ...], int]

_MAX_MOMENTS = 200
_MAX_REMEMBERED = 1024
_MAX_DEGREE = 8


class _Moment(NamedTuple):
    polynomial: _Polynomial
    counts: dict[Dim, int]  # how many times each unit is alive


class RunningPeak:
    """Keeps the moments that no other is known to reach."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._polynomials: dict[Dim, _Polynomial] = {}
        self._multiples: dict[Dim, tuple[int, Dim]] = {}
        self._counts: dict[Dim, int] = {}
        self._is_rising = False
        self._seen: set[frozenset[tuple[Dim, int]]] = set()  # real networks repeat themselves
        self._latest = _Moment({}, {})
        self._moments: list[_Moment] = []
        self._has_lost_moments = False

    def add(self, size: Dim) -> None:
        self._change(size, 1)
        self._is_rising = True

    def remove(self, size: Dim) -> None:
        if self._is_rising:
            self._note_moment()
        self._change(size, -1)

    def peak(self, gaps: Gaps) -> Dim:
        self._note_moment()
        if self._has_lost_moments:
            gaps.add(TOO_LONG)
        return greatest([gaps.weighted_sum(moment.counts) for moment in self._moments], gaps)

    def _change(self, size: Dim, sign: int) -> None:
        """Multiples of one unit are counted together, so that a moment stays small however many sizes there are."""
        if size not in self._multiples:
            self._multiples[size] = _as_multiple(size)
        multiple, unit = self._multiples[size]
        if count := self._counts.get(unit, 0) + sign * multiple:
            self._counts[unit] = count
        else:
            self._counts.pop(unit, None)

    def _note_moment(self) -> None:
        self._is_rising = False
        key = frozenset(self._counts.items())
        if key in self._seen:
            return
        if len(self._seen) == _MAX_REMEMBERED:
            self._seen.clear()
        self._seen.add(key)
        now = self._latest = self._moment_now()
        for index, moment in enumerate(self._moments):
            if _reaches(moment.polynomial, now.polynomial):
                self._moments.insert(0, self._moments.pop(index))  # it is likely to reach the next one too
                return
        self._moments = [moment for moment in self._moments if not _reaches(now.polynomial, moment.polynomial)]
        if len(self._moments) < _MAX_MOMENTS:
            self._moments.insert(0, now)
        else:
            self._has_lost_moments = True

    def _moment_now(self) -> _Moment:
        """The latest moment, with what has changed since."""
        polynomial, before = self._latest.polynomial.copy(), self._latest.counts
        for size in {size for size, _ in before.items() ^ self._counts.items()}:
            if size not in self._polynomials:
                self._polynomials[size] = self._expanded(size)
            _add_to(polynomial, self._polynomials[size], self._counts.get(size, 0) - before.get(size, 0))
        return _Moment(polynomial, self._counts.copy())

    def _expanded(self, size: Dim) -> _Polynomial:
        total: _Polynomial = {}
        for atoms, coefficient in all_terms(size):
            term: _Polynomial = {(): coefficient}
            for atom in atoms:
                least, _ = self._facts.bounds(from_atom(atom))
                if least is None or len(atoms) > _MAX_DEGREE:
                    return {(size,): 1}  # all that is known is that it isn't negative
                product: _Polynomial = {(*others, atom): k for others, k in term.items()}
                _add_to(product, term, least)
                term = product
            _add_to(total, term, 1)
        return total


def _as_multiple(size: Dim) -> tuple[int, Dim]:
    if isinstance(size, int):
        return size, 1
    multiple, unit = primitive(size)
    return (multiple, unit) if multiple > 0 and not size.const else (1, size)


def _add_to(total: _Polynomial, other: _Polynomial, factor: int) -> None:
    for term, coefficient in other.items():
        if new := total.get(term, 0) + factor * coefficient:
            total[term] = new
        else:
            total.pop(term, None)


def _reaches(first: _Polynomial, second: _Polynomial) -> bool:
    for term, coefficient in second.items():
        if first.get(term, 0) < coefficient:
            return False
    return all(coefficient >= 0 or term in second for term, coefficient in first.items())


def greatest(sizes: Sequence[Dim], gaps: Gaps) -> Dim:
    """The greatest of these sizes, or of as many of them as one formula can hold."""
    while len(sizes) > 1:
        try:
            return extremum(1, sizes, None)
        except TooComplexError:
            gaps.add(TOO_LONG)
            sizes = sizes[: len(sizes) // 2]
    return sizes[0] if sizes else 0
