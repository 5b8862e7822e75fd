"""Keeping a formula defined at sizes where the body that it comes from doesn't run."""

from __future__ import annotations

from shapeinfer.dims.atoms import Atom, Division, Quotient
from shapeinfer.dims.comparison import eq
from shapeinfer.dims.conditions import divides_by_symbol
from shapeinfer.dims.expr import Dim, Expr
from shapeinfer.dims.facts import Facts
from shapeinfer.dims.rewriting import Rewriter
from shapeinfer.dims.selection import if_else, maximum


def with_nonzero_divisors(dim: Dim, facts: Facts) -> Dim:
    """A dim that is equal wherever this one has a value, and that divides by 1 where this one would divide by 0."""
    return _NonzeroDivisors(facts).dim(dim) if divides_by_symbol(dim) else dim


class _NonzeroDivisors(Rewriter):
    def __init__(self, facts: Facts) -> None:
        super().__init__({})
        self._facts = facts

    def _rebuild(self, atom: Atom) -> Dim:
        if not isinstance(atom, Division) or not isinstance(atom.denominator, Expr):
            return super()._rebuild(atom)
        numerator, divisor = self.dim(atom.numerator), self.dim(atom.denominator)
        if self._facts.reduce(eq(divisor, 0)) is not False:
            is_size = self._facts.reduce(divisor >= 0) is True
            divisor = maximum(divisor, 1) if is_size else if_else(eq(divisor, 0), 1, divisor)
        return numerator // divisor if isinstance(atom, Quotient) else numerator % divisor
