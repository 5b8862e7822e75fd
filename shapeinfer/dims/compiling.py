"""Dims and predicates as Python source. It holds numbers and names of our own making, never a user's text."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from shapeinfer.dims.atoms import Atom, Choice, Division, Extremum, Quotient, Symbol
from shapeinfer.dims.conditions import divides_by_symbol
from shapeinfer.dims.expr import Dim
from shapeinfer.dims.logic import Comparison, Junction, Predicate


class Emitter:
    """Collects a function's statements. Each distinct atom is computed once, into a variable."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self.variables = variables  # each symbol's name, to the variable that holds it
        self.lines: list[str] = []
        self._atoms: dict[Atom, str] = {}

    def dim(self, dim: Dim) -> str:
        if isinstance(dim, int):
            return f"{dim:d}"
        terms = []
        for monomial, coefficient in dim.terms:
            factors = [self._atom(atom) for atom in monomial]
            if coefficient != 1:
                factors.insert(0, f"{coefficient:d}")
            terms.append("*".join(factors))
        if dim.const:
            terms.append(f"{dim.const:d}")
        return terms[0] if dim.atom else f"({'+'.join(terms)})"

    def shape(self, dims: Iterable[Dim]) -> str:
        return f"({''.join(f'{self.dim(dim)},' for dim in dims)})"

    def truth(self, predicate: Predicate) -> str:
        if isinstance(predicate, Junction):
            word = " and " if predicate.is_and else " or "
            return f"({word.join(map(self.truth, predicate.members))})"
        assert isinstance(predicate, Comparison)
        return f"{self.dim(predicate.base)}{predicate.op}{predicate.bound:d}"

    def _atom(self, atom: Atom) -> str:
        if isinstance(atom, Symbol):
            return self.variables[atom.name]
        if atom not in self._atoms:
            source = self._source(atom)
            if divides_by_symbol(atom):
                # In a variable, it would be computed before the condition that keeps its divisor from 0.
                return source
            self._atoms[atom] = f"t{len(self._atoms)}"
            self.lines.append(f"{self._atoms[atom]}={source}")
        return self._atoms[atom]

    def _source(self, atom: Atom) -> str:
        if isinstance(atom, Division):
            operator = "//" if isinstance(atom, Quotient) else "%"
            return f"({self.dim(atom.numerator)}{operator}{self.dim(atom.denominator)})"
        if isinstance(atom, Extremum):
            return f"{'max' if atom.sign > 0 else 'min'}({','.join(map(self.dim, atom.operands))})"
        assert isinstance(atom, Choice)
        return f"({self.dim(atom.then)} if {self.truth(atom.test)} else {self.dim(atom.otherwise)})"


def define(arguments: str, lines: Iterable[str], names: Mapping[str, object]) -> Callable[..., Any]:
    """The function with this body. Whatever came from a user reaches it as a value among `names`."""
    namespace: dict[str, Any] = dict(names)
    exec(compile(f"def generated({arguments}):\n " + "\n ".join(lines), "<shapeinfer>", "exec"), namespace)
    function: Callable[..., Any] = namespace["generated"]
    return function
