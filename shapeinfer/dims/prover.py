"""Bounds on expressions. Intervals alone can't show `N - N//2 >= 0`, so atoms are also eliminated."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from math import inf

from shapeinfer import time_budget
from shapeinfer.dims import intervals
from shapeinfer.dims.atoms import Atom, Choice, Division, Extremum, Quotient, Remainder, Symbol
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.dims.expr import CACHE_SIZE, Dim, Expr, Monomial, from_terms
from shapeinfer.dims.intervals import End, Interval
from shapeinfer.dims.polynomial import atoms_of, split
from shapeinfer.dims.tables import appended, updated

_STEPS = 5  # eliminations in a row
_MAX_ELIMINATED_SIZE = 80
_MAX_RELATIONS_TRIED = 3
_MAX_RIVALS = 8


class Prover:
    """Bounds that follow from the symbols' own, and from known ranges of other expressions."""

    def __init__(self, ranges: Mapping[Expr, Interval]) -> None:
        self.ranges: Mapping[Expr, Interval] = {}
        self._atom_ranges: Mapping[Atom, Interval] = {}
        # A relation is an expression with a known range that is no lone atom. They are filed by their first term.
        self._relations: Mapping[Monomial, tuple[Expr, ...]] = {}
        # Where many begin alike, later ones are filed by that and each other term: only then can they be the best.
        self._later_relations: Mapping[tuple[Monomial, Monomial], tuple[Expr, ...]] = {}
        self._related: Mapping[Symbol, None] = {}  # the symbols of all relations
        self._atoms: dict[Atom, Interval] = {}
        self._lowers: dict[tuple[Expr, int], End] = {}
        for base, interval in ranges.items():
            self._enter(base, interval)

    def narrowed(self, base: Expr, interval: Interval) -> Prover:
        """A prover that also knows that `base` lies within this range."""
        prover = Prover({})
        prover.ranges, prover._atom_ranges = self.ranges, self._atom_ranges
        prover._relations, prover._later_relations = self._relations, self._later_relations
        prover._related = self._related
        prover._enter(base, intervals.intersection(self.ranges.get(base, intervals.EVERYTHING), interval))
        return prover

    def _enter(self, base: Expr, interval: Interval) -> None:
        if atom := base.atom:
            self._atom_ranges = updated(self._atom_ranges, {atom: interval})
        elif base not in self.ranges:
            self._file(base)
        self.ranges = updated(self.ranges, {base: interval})

    def _file(self, relation: Expr) -> None:
        self._related = updated(self._related, dict.fromkeys(relation.symbols))
        (first, coefficient), *others = relation.terms
        rivals = self._relations.get(first, ())
        as_good = [r for r in rivals if len(r.terms) <= len(relation.terms) and not coefficient % r.terms[0][1]]
        if len(as_good) < _MAX_RIVALS or not others:
            self._relations = appended(self._relations, first, relation)
            return
        for other, _ in others:
            self._later_relations = appended(self._later_relations, (first, other), relation)

    def _relations_for(self, expr: Expr, monomial: Monomial) -> Iterable[Expr]:
        """The relations that begin with one term of an expression."""
        found = self._relations.get(monomial, ())
        if len(found) < _MAX_RIVALS:
            return found
        later = (base for other, _ in expr.terms for base in self._later_relations.get((monomial, other), ()))
        return dict.fromkeys((*found, *later))

    def bounds(self, dim: Dim) -> Interval:
        if isinstance(dim, int):
            return dim, dim
        if not self._may_cancel(dim):
            return self._interval(dim)
        return self._lower(dim, _STEPS), -self._lower(-dim, _STEPS)

    def lower(self, dim: Dim) -> End:
        return self._lower(dim, _STEPS)

    def free_range(self, dim: Dim) -> Interval | None:
        """The range of a lone symbol that no relation speaks of, which is all that is known of it."""
        atom = dim.atom if isinstance(dim, Expr) else None
        return self._atom(atom) if isinstance(atom, Symbol) and atom not in self._related else None

    def _may_cancel(self, expr: Expr) -> bool:
        """Whether terms depend on each other, so that more than their intervals may be known."""
        if self._relations and any(monomial in self._relations for monomial, _ in expr.terms):
            return True
        # Some symbol occurs in more than one atom.
        return len(expr.terms) > 1 and sum(len(a.symbols) for m, _ in expr.terms for a in m) > len(expr.symbols)

    def _lower(self, dim: Dim, steps: int) -> End:
        if isinstance(dim, int):
            return dim
        best = self._lowers.get((dim, steps))
        if best is None:
            time_budget.check()
            best = self._interval(dim)[0]
            if self._later_relations and (parts := self._independent_parts(dim)):
                best = sum(self._lower(part, steps) for part in parts)
            elif steps and dim.size <= _MAX_ELIMINATED_SIZE and self._may_cancel(dim):
                if self._relations:
                    # A relation may lead from a divisor back to the division, and so to this very question.
                    self._lowers[dim, steps] = best
                with suppress(TooComplexError):
                    best = max([best, *self._by_relations(dim, steps - 1), *self._by_elimination(dim, steps - 1)])
            if len(self._lowers) > 4 * CACHE_SIZE:
                self._lowers.clear()
            self._lowers[dim, steps] = best
        return best

    def _independent_parts(self, expr: Expr) -> tuple[Dim, Dim] | None:
        """A plain sum as the terms that no relation speaks of, and the rest, where it has both."""
        if expr.depth > 1 or len(expr.terms[0][0]) > 1:
            return None
        free = [term for term in expr.terms if term[0][0] not in self._related]
        if not 0 < len(free) < len(expr.terms):
            return None
        return from_terms(free), from_terms([term for term in expr.terms if term not in free], expr.const)

    def _by_relations(self, expr: Expr, steps: int) -> Iterator[End]:
        usable = [(base, k) for m, k in expr.terms for base in self._relations_for(expr, m) if not k % base.terms[0][1]]
        # Those with the fewest terms that `expr` lacks come first: they leave the least to bound.
        present = {monomial for monomial, _ in expr.terms}
        usable.sort(key=lambda pair: sum(1 if m not in present else -1 for m, _ in pair[0].terms))
        for base, coefficient in usable[:_MAX_RELATIONS_TRIED]:
            scale = coefficient // base.terms[0][1]
            low, high = self.ranges[base]
            end = high if scale < 0 else low
            if isinstance(end, int):
                yield scale * end + self._lower(expr - scale * base, max(steps - 1, 0))

    def _by_elimination(self, expr: Expr, steps: int) -> Iterator[End]:
        """Lower bounds found by putting something simpler in place of the outermost atom."""

        def priority(atom: Atom) -> tuple[int, bool]:
            # At equal depth, prefer `min(a, b)` or `-max(a, b)`: its lower bound is exactly the least of its cases.
            return atom.depth, isinstance(atom, Extremum) and any(k * atom.sign < 0 for m, k in expr.terms if atom in m)

        atom = max(atoms_of(expr), key=priority)
        factor, rest = split(expr, atom)

        def replaced(value: Dim) -> End:
            return self._lower(value * factor + rest, steps)

        sign = self._sign(factor, steps)
        if isinstance(atom, Choice):
            yield min(replaced(atom.then), replaced(atom.otherwise))
        elif isinstance(atom, Extremum):
            yield (max if sign == atom.sign else min)(map(replaced, atom.operands))
        elif isinstance(atom, Quotient) and isinstance(atom.denominator, int):
            if sign:
                c = atom.denominator
                # x - (c - 1) <= c*(x//c) <= x
                rounding = c - 1 if sign > 0 else 0
                scaled = self._lower((atom.numerator - rounding) * factor + c * rest, steps)
                yield -intervals.floor_divided(-scaled, c)
        elif isinstance(atom, Division) and sign < 0 and self.lower(atom.denominator) >= 0:
            if isinstance(atom, Remainder):
                yield replaced(atom.denominator - 1)
            if self.lower(atom.numerator) >= 0:
                yield replaced(atom.numerator)
        low, high = self._atom(atom)
        end = high if sign < 0 else low
        if sign and isinstance(end, int):
            yield replaced(end)

    def _sign(self, dim: Dim, steps: int) -> int:
        """1 for a dim that is never negative, -1 for one that is never positive, and 0 where neither is known."""
        if self._lower(dim, steps) >= 0:
            return 1
        return -1 if self._lower(-dim, steps) >= 0 else 0

    def _interval(self, expr: Expr) -> Interval:
        low: End = expr.const
        high: End = expr.const
        for monomial, coefficient in expr.terms:
            term = self._atom(monomial[0])
            for atom in monomial[1:]:
                term = intervals.product(term, self._atom(atom))
            if coefficient != 1:
                term = intervals.product(term, (coefficient, coefficient))
            low += term[0]
            high += term[1]
        return low, high

    def _atom(self, atom: Atom) -> Interval:
        found = self._atoms.get(atom)
        if found is None:
            if self._relations:
                # A relation may lead from an atom's parts back to the atom.
                self._atoms[atom] = DECLARED._atom(atom)
            found = intervals.intersection(self._from_parts(atom), self._atom_ranges.get(atom, intervals.EVERYTHING))
            if len(self._atoms) > CACHE_SIZE and not self._relations:
                self._atoms.clear()
            self._atoms[atom] = found
        return found

    def _from_parts(self, atom: Atom) -> Interval:
        if isinstance(atom, Symbol):
            return atom.min, inf if atom.max is None else atom.max
        if isinstance(atom, Division):
            combine = intervals.quotient if isinstance(atom, Quotient) else intervals.remainder
            return combine(self.bounds(atom.numerator), self.bounds(atom.denominator))
        if isinstance(atom, Extremum):
            lows, highs = zip(*map(self.bounds, atom.operands), strict=True)
            return (max(lows), max(highs)) if atom.sign > 0 else (min(lows), min(highs))
        assert isinstance(atom, Choice)
        then, otherwise = self.bounds(atom.then), self.bounds(atom.otherwise)
        return min(then[0], otherwise[0]), max(then[1], otherwise[1])


DECLARED = Prover({})
