"""Building an expression again, with symbols replaced and with more known of their ranges."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Protocol

from shapeinfer.dims.atoms import Atom, Choice, Division, Extremum, Quotient, Symbol
from shapeinfer.dims.comparison import is_nonnegative, is_zero
from shapeinfer.dims.division import divide, remainder
from shapeinfer.dims.expr import Dim, Expr, from_atom, sum_of
from shapeinfer.dims.logic import Comparison, Junction, Predicate, Truth, all_of, any_of, negate
from shapeinfer.dims.prover import DECLARED, Prover
from shapeinfer.dims.selection import extremum, if_else


class _DimsByName(Protocol):
    def get(self, name: str, /) -> Dim | None: ...


class Rewriter:
    def __init__(self, replacements: _DimsByName, prover: Prover = DECLARED) -> None:
        self.replacements = replacements
        self.prover = prover
        self._atoms: dict[Atom, Dim] = {}

    def dim(self, dim: Dim) -> Dim:
        if isinstance(dim, int):
            return dim
        atoms = {atom: self._atom(atom) for monomial, _ in dim.terms for atom in monomial}
        if all(isinstance(new, Expr) and new.atom is old for old, new in atoms.items()):
            return dim
        terms: list[Dim] = [dim.const]
        for monomial, coefficient in dim.terms:
            term: Dim = coefficient
            for atom in monomial:
                term = term * atoms[atom]
            terms.append(term)
        return sum_of(terms)

    def truth(self, truth: Truth) -> Truth:
        if isinstance(truth, bool):
            return truth
        if isinstance(truth, Junction):
            return (all_of if truth.is_and else any_of)(self.truth(member) for member in truth.members)
        assert isinstance(truth, Comparison)
        difference = self.dim(truth.base) - truth.bound
        if truth.op in (">=", "<="):
            return is_nonnegative(difference if truth.op == ">=" else -difference, self.prover)
        equal = is_zero(difference, self.prover)
        return equal if truth.op == "==" else negate(equal)

    def _atom(self, atom: Atom) -> Dim:
        found = self._atoms.get(atom)
        if found is None:
            found = self._atoms[atom] = self._rebuild(atom)
        return found

    def _rebuild(self, atom: Atom) -> Dim:
        if isinstance(atom, Symbol):
            found = self.replacements.get(atom.name)
            return from_atom(atom) if found is None else found
        if isinstance(atom, Division):
            operation = divide if isinstance(atom, Quotient) else remainder
            return operation(self.dim(atom.numerator), self.dim(atom.denominator), self.prover)
        if isinstance(atom, Extremum):
            return extremum(atom.sign, map(self.dim, atom.operands), self.prover)
        assert isinstance(atom, Choice)
        test = self.truth(atom.test)
        if isinstance(test, bool):
            return self.dim(atom.then if test else atom.otherwise)
        return if_else(test, self.dim(atom.then), self.dim(atom.otherwise))


def substitute(dim: Dim, replacements: Mapping[str, Dim]) -> Dim:
    """The dim with other sizes in place of some of its names."""
    return Rewriter(replacements).dim(dim)


def names_in(item: Dim | Truth) -> frozenset[str]:
    """The names that a dim or a statement depends on."""
    return frozenset(s.name for s in item.symbols) if isinstance(item, Expr | Predicate) else frozenset()


def is_vague(*items: Dim | Truth) -> bool:
    """Whether any of these holds a `_` name: a size that has no formula in the inputs."""
    return any(s.name[0] == "_" for item in items if isinstance(item, Expr | Predicate) for s in item.symbols)
