"""What recorded conditions let us conclude about later expressions."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from math import gcd, inf

from shapeinfer.dims.atoms import Atom, Quotient, Remainder, Symbol
from shapeinfer.dims.collapsing import collapse
from shapeinfer.dims.comparison import eq
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.dims.expr import CACHE_SIZE, Dim, Expr, from_atom, from_terms, sum_of
from shapeinfer.dims.intervals import EVERYTHING, Interval
from shapeinfer.dims.logic import Comparison, Junction, Predicate, Truth, all_of, any_of, members_of, negate
from shapeinfer.dims.polynomial import divide_exactly, split
from shapeinfer.dims.prover import DECLARED, Prover
from shapeinfer.dims.replacements import Replacements
from shapeinfer.dims.rewriting import Rewriter, is_vague
from shapeinfer.dims.solving import solve
from shapeinfer.dims.tables import appended, updated

_SOLVER_BUDGET = 300
_MAX_ALTERNATIVES_TRIED = 3
_MAX_CASE_SPLIT_SIZE = 60
_MAX_PATTERN_SIZE = 120  # each later condition on the symbol is solved together with it
# Nothing is lost but precision where a simplification gives up.
_GAVE_UP = (TooComplexError, ZeroDivisionError)


class Facts:
    """An immutable set of assumptions. `assume` gives a new one, so undoing is keeping the old.

    Neither assuming nor asking goes through all that is known: a layer may bring thousands of conditions.
    """

    def __init__(self) -> None:
        self._known: Mapping[Predicate, None] = {}
        self._prover = DECLARED  # it has the known ranges
        self._replacements = Replacements()
        self._patterns: Mapping[Symbol, Truth] = {}  # what is known of one symbol beyond its range
        self._residues: Mapping[str, Dim] = {}  # `p*(H//p) + r` for `H`, where `H % p == r`
        # Known statements of the form `a or b`, numbered in order. Each is filed under one of its symbols.
        self._alternatives: Mapping[Symbol, tuple[tuple[int, Junction], ...]] = {}
        self._alternative_count = 0
        self._prepare()

    def _prepare(self) -> None:
        self._rewriter = Rewriter(self._replacements, self._prover)
        self._dims: dict[Expr, Dim] = {}
        self._truths: dict[Predicate, Truth] = {}

    def bounds(self, dim: Dim) -> tuple[int | None, int | None]:
        """The least and the most that a dim can be; None where there is no end."""
        low, high = self._prover.bounds(self.simplify(dim))
        least = low if isinstance(low, int) else None
        most = high if isinstance(high, int) else None
        return least, most

    def simplify(self, dim: Dim) -> Dim:
        """A dim that is equal wherever the assumptions hold."""
        if isinstance(dim, int):
            return dim
        if not self._known:
            return collapse(dim)
        found = self._dims.get(dim)
        if found is None:
            found = dim
            with suppress(*_GAVE_UP):
                found = self._rewriter.dim(dim)
                if self._residues:
                    found = _ExactQuotients(self._aligner(), self._prover).dim(found)
                found = self._without_remainders(found if isinstance(found, int) else collapse(found))
                low, high = self._prover.bounds(found)
                if isinstance(low, int) and low == high:
                    found = low
            self._dims[dim] = found
        return found

    def divide(self, numerator: Dim, denominator: Dim) -> Dim | None:
        """The quotient where the assumptions make a division exact: `H*W` by `H//4`, given `H % 4 == 0`."""
        if self._residues and denominator != 0:
            with suppress(*_GAVE_UP):
                aligned = self._aligned(denominator)
                exact = None if aligned == 0 else divide_exactly(self._aligned(numerator), aligned)
                return None if exact is None else self.simplify(exact)
        return None

    def reduce(self, truth: Truth) -> Truth:
        """True or False where the assumptions decide a statement, else what remains of it."""
        if isinstance(truth, bool):
            return truth
        found = self._truths.get(truth)
        if found is None:
            found = truth
            with suppress(*_GAVE_UP):
                found = self._reduce(truth)
                if isinstance(found, Predicate) and self._holds_in_every_case(found):
                    found = True
            if len(self._truths) > CACHE_SIZE:
                self._truths.clear()
            self._truths[truth] = found
        return found

    def _reduce(self, truth: Truth) -> Truth:
        if isinstance(truth, bool) or truth in self._known:
            return truth is not False
        if isinstance(truth, Junction):
            truth = (all_of if truth.is_and else any_of)(self._reduce(member) for member in truth.members)
        elif self._known:
            truth = self._rewriter.truth(truth)
        if isinstance(truth, bool):
            return truth
        if truth in self._known or negate(truth) in self._known:
            return truth in self._known
        if len(truth.symbols) == 1:
            return self._reduce_in_one_symbol(truth)
        if self._residues and isinstance(aligned := self._aligner().truth(truth), bool):
            return aligned
        return truth

    def _reduce_in_one_symbol(self, predicate: Predicate) -> Truth:
        (symbol,) = predicate.symbols
        if _is_plain_bound(predicate) and symbol not in self._patterns:
            return predicate
        known = self._known_of(symbol)
        for verdict, statement in ((True, negate(predicate)), (False, predicate)):
            case = known & statement
            if case is False or (isinstance(case, Predicate) and _is_impossible(case)):
                return verdict
        return predicate

    def _known_of(self, symbol: Symbol) -> Truth:
        size = from_atom(symbol)
        low, high = self._prover.ranges.get(size, EVERYTHING)
        known: list[Truth] = []
        if isinstance(low, int):
            known.append(size >= low)
        if isinstance(high, int):
            known.append(size <= high)
        return all_of([*known, self._patterns.get(symbol, True)])

    def _holds_in_every_case(self, predicate: Predicate) -> bool:
        """Whether each case of some known `a or b` makes the predicate true."""
        if predicate.size > _MAX_CASE_SPLIT_SIZE or _is_plain_bound(predicate):
            return False
        filed = sorted(entry for symbol in predicate.symbols for entry in self._alternatives.get(symbol, ()))
        related = [either for _, either in filed if either.symbols <= predicate.symbols]
        return any(
            all(self._holds_given(case, predicate) for case in either.members)
            for either in related[:_MAX_ALTERNATIVES_TRIED]
        )

    def _holds_given(self, case: Predicate, predicate: Predicate) -> bool:
        facts: Facts = self.assume(case)
        return facts._reduce(predicate) is True

    def _aligner(self) -> Rewriter:
        """Writes each symbol with a known residue as `p*(H//p) + r`, in which its divisions are exact."""
        return Rewriter(self._residues, self._prover)

    def _aligned(self, dim: Dim) -> Dim:
        return self._aligner().dim(dim)

    def _without_remainders(self, dim: Dim) -> Dim:
        """`H` for `16*(H//16)`, given `H % 16 == 0`. Products stay, so that they can be divided again."""
        if isinstance(dim, int) or not self._residues or len(dim.terms[0][0]) > 1:
            return dim
        terms: list[Dim] = [dim.const]
        for (atom,), k in dim.terms:
            term = from_terms([((atom,), k)])
            if isinstance(atom, Quotient) and isinstance(c := atom.denominator, int):
                left_over = self._aligned(atom.numerator) % c
                if isinstance(left_over, int) and (g := gcd(k, c)) > 1:
                    term = k // g * ((atom.numerator - left_over) // (c // g))
            terms.append(term)
        return sum_of(terms)

    def assume(self, truth: Truth) -> Facts:
        """These facts, and that a statement holds."""
        if isinstance(truth, bool):
            return self
        facts: Facts = copy(self)
        with suppress(*_GAVE_UP):
            facts._learn(truth)
        facts._prepare()
        return facts

    def _learn(self, truth: Truth) -> None:
        if isinstance(truth, bool):
            return
        for predicate in members_of(truth, True):
            if _is_plain_bound(predicate):
                # The prover holds such bounds, so a long chain of ever tighter ones costs nothing.
                # The first is kept here too, since an empty `_known` means that there are no facts.
                self._known = self._known or {predicate: None}
            else:
                self._known = updated(self._known, {predicate: None})
            if isinstance(predicate, Comparison):
                self._learn_comparison(predicate)
            elif isinstance(predicate, Junction) and len(predicate.symbols) > 1:
                self._learn_alternatives(predicate)
            if len(predicate.symbols) == 1 and not _is_plain_bound(predicate):
                self._learn_pattern(predicate)

    def _learn_alternatives(self, either: Junction) -> None:
        rarest = min(either.symbols, key=lambda symbol: len(self._alternatives.get(symbol, ())))
        self._alternative_count += 1
        self._alternatives = appended(self._alternatives, rarest, (self._alternative_count, either))

    def _learn_comparison(self, comparison: Comparison) -> None:
        base = comparison.base
        low, high = self._narrow(base, comparison.interval)
        if low != high or not isinstance(low, int):
            return
        if isinstance(atom := base.atom, Remainder) and low == 0:
            self._learn(eq(atom.denominator * (atom.numerator // atom.denominator), atom.numerator))
        if solved := _solved_for_a_symbol(base, low):
            symbol, value = solved
            value = Rewriter(self._replacements).dim(value)
            is_replaced = self._replacements.get(symbol.name) is not None
            if is_replaced or (isinstance(value, Expr) and symbol in value.symbols):
                return
            own_low, own_high = self._prover.bounds(from_atom(symbol))
            self._replacements = self._replacements.with_entry(symbol.name, value)
            # The symbol is gone from later expressions, so its bounds pass to what replaces it.
            if isinstance(own_low, int):
                self._learn(value >= own_low)
            if isinstance(own_high, int):
                self._learn(value <= own_high)

    def _narrow(self, base: Expr, interval: Interval) -> Interval:
        self._prover = self._prover.narrowed(base, interval)
        return self._prover.ranges[base]

    def _learn_pattern(self, predicate: Predicate) -> None:
        (symbol,) = predicate.symbols
        pattern = self._patterns.get(symbol, True)
        if isinstance(pattern, Predicate) and pattern.size > _MAX_PATTERN_SIZE:
            return
        self._patterns = updated(self._patterns, {symbol: pattern & predicate})
        known = self._known_of(symbol)
        sizes = solve(known, _SOLVER_BUDGET) if isinstance(known, Predicate) else None
        if sizes is not None and not sizes.is_empty():
            low, high = sizes.hull()
            self._narrow(from_atom(symbol), (low, inf if high is None else high))
            whole = sizes.as_stretch()
            if whole and whole.period > 1 and len(whole.residues) == 1:
                aligned = whole.period * (from_atom(symbol) // whole.period) + min(whole.residues)
                self._residues = updated(self._residues, {symbol.name: aligned})


NO_FACTS = Facts()


class _ExactQuotients(Rewriter):
    """Takes the rounding out of a division that is known to be exact: `(H + 3)//4` is `H//4`, given `H % 4 == 0`."""

    def __init__(self, aligner: Rewriter, prover: Prover) -> None:
        super().__init__({}, prover)
        self._aligner = aligner

    def _rebuild(self, atom: Atom) -> Dim:
        if isinstance(atom, Quotient) and isinstance(divisor := atom.denominator, int):
            numerator = self.dim(atom.numerator)
            offset = numerator.const if isinstance(numerator, Expr) else 0
            if offset and self._aligner.dim(numerator - offset) % divisor == 0:
                return (numerator - offset) // divisor + offset // divisor
        return super()._rebuild(atom)


def _is_plain_bound(predicate: Predicate) -> bool:
    """Whether it compares a lone symbol with a number, other than by `!=`."""
    return isinstance(predicate, Comparison) and predicate.op != "!=" and isinstance(predicate.base.atom, Symbol)


def _is_impossible(predicate: Predicate) -> bool:
    sizes = solve(predicate, _SOLVER_BUDGET)
    return sizes is not None and sizes.is_empty()


def _solved_for_a_symbol(base: Expr, bound: int) -> tuple[Symbol, Dim] | None:
    """`base == bound` as `symbol == value`, where that makes later expressions no harder to read."""
    options: list[tuple[Symbol, Dim]] = []
    for (atom, *others), k in base.terms:
        if isinstance(atom, Symbol) and not others and abs(k) == 1:
            factor, rest = split(base, atom)
            value = k * (bound - rest)
            if factor == k and (isinstance(value, int) or _may_replace(atom, value)):
                options.append((atom, value))
    return max(options, key=lambda option: (option[0].name.startswith("_"), option[0].name), default=None)


def _may_replace(symbol: Symbol, value: Expr) -> bool:
    if symbol in value.symbols:
        return False
    if symbol.name.startswith("_"):
        return True
    # An input's name is replaced only by a plain sum of other such names, never by a `_` name.
    return value.depth == 1 and all(k > 0 for _, k in value.terms) and not is_vague(value)
