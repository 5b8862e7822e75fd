"""Dims and predicates as the Python text that a person would write."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from shapeinfer.dims.atoms import Atom, Choice, Division, Extremum, Quotient, Symbol
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.dims.expr import CACHE_SIZE, Dim, Expr, all_terms, from_atom, from_terms
from shapeinfer.dims.logic import Comparison, Junction, Predicate
from shapeinfer.dims.polynomial import factorize, split

# How tightly a text binds, loosest first.
_CHOICE, _SUM, _DIVISION, _PRODUCT, _ATOM = range(5)


class _Text(NamedTuple):
    text: str
    binding: int

    def within(self, binding: int) -> str:
        """The text, in brackets where it binds less tightly than this."""
        return self.text if self.binding >= binding else f"({self.text})"


def dim_text(dim: Dim) -> str:
    return _dim(dim).text


@lru_cache(CACHE_SIZE)
def _dim(dim: Dim) -> _Text:
    if isinstance(dim, int):
        return _Text(str(dim), _ATOM if dim >= 0 else _SUM)
    if atom := dim.atom:
        return _atom(atom)
    plain = _sum(_signed_terms(dim))
    if dim.depth == 1 and len(dim.terms[0][0]) == 1:
        return plain  # a sum of multiples of names has no other spelling
    try:
        spellings = (_as_quotient(dim), _with_remainder(dim), _as_product(dim), plain)
    except TooComplexError:  # another spelling may be past the budget that the dim itself keeps
        return plain
    return min(filter(None, spellings), key=_length)


def _length(spelling: _Text) -> int:
    """A product's `*` and brackets don't count against it, so that `N*(H + 1)` wins over `H*N + N`."""
    return len(spelling.text) - 3 if spelling.binding == _PRODUCT else len(spelling.text)


def _atom(atom: Atom) -> _Text:
    if isinstance(atom, Symbol):
        return _Text(atom.name, _ATOM)
    if isinstance(atom, Division):
        return _division(atom.numerator, "//" if isinstance(atom, Quotient) else " % ", atom.denominator)
    if isinstance(atom, Extremum):
        return _Text(f"{'max' if atom.sign > 0 else 'min'}({', '.join(map(dim_text, atom.operands))})", _ATOM)
    assert isinstance(atom, Choice)
    return _Text(f"{_dim(atom.then).within(_SUM)} if {truth_text(atom.test)} else {dim_text(atom.otherwise)}", _CHOICE)


def _division(numerator: Dim, operator: str, denominator: Dim) -> _Text:
    return _Text(f"{_dim(numerator).within(_PRODUCT)}{operator}{_dim(denominator).within(_ATOM)}", _DIVISION)


def _product(coefficient: int, factors: list[_Text]) -> _Text:
    if coefficient != 1 or not factors:
        factors = [_dim(coefficient), *factors]
    return factors[0] if len(factors) == 1 else _Text("*".join(f.within(_ATOM) for f in factors), _PRODUCT)


def _signed_terms(dim: Dim) -> list[tuple[int, _Text]]:
    return [(k, _product(abs(k), list(map(_atom, monomial)))) for monomial, k in all_terms(dim)]


def _sum(terms: list[tuple[int, _Text]]) -> _Text:
    # Lead with something positive: `5 - N`, not `-N + 5`.
    first = next((i for i, (sign, _) in enumerate(terms) if sign > 0), 0)
    rest = list(terms)
    sign, lead = rest.pop(first)
    if sign > 0 and not rest:
        return lead
    text = lead.within(_DIVISION) if sign > 0 else f"-{lead.within(_PRODUCT)}"
    return _Text(text + "".join(f" {'+' if k > 0 else '-'} {term.within(_DIVISION)}" for k, term in rest), _SUM)


def _constant_quotients(expr: Expr) -> list[tuple[Quotient, Expr, int, int]]:
    """Each term `k*(x//c)`, as its atom, `x`, `c` and `k`."""
    return [
        (atom, atom.numerator, atom.denominator, k)
        for (atom, *others), k in expr.terms
        if not others
        and isinstance(atom, Quotient)
        and isinstance(atom.numerator, Expr)
        and isinstance(atom.denominator, int)
    ]


def _as_quotient(expr: Expr) -> _Text | None:
    """`(H - 5)//2` for `(H + 1)//2 - 3`."""
    quotients = _constant_quotients(expr)
    if len(quotients) != 1:
        return None
    atom, inner, c, k = quotients[0]
    if k != 1:
        return None
    numerator = inner + c * (expr - from_atom(atom))
    return _division(numerator, "//", c) if numerator // c == expr else None


def _with_remainder(expr: Expr) -> _Text | None:
    """`H % 4` for `H - 4*(H//4)`."""
    for atom, inner, c, k in _constant_quotients(expr):
        numerator, multiple = inner, -k // c
        if k % c:
            # H//8 - 2*(H//16) is (H//8) % 2
            if c % k or abs(k) == 1:
                continue
            numerator, c, multiple = inner // (c // abs(k)), abs(k), -k // abs(k)  # type: ignore[assignment]
        rest = expr - multiple * (numerator % c)
        if isinstance(rest, int) or (len(rest.terms) < len(expr.terms) - 1 and split(rest, atom)[0] == 0):
            return _sum([(multiple, _product(abs(multiple), [_division(numerator, " % ", c)])), *_signed_terms(rest)])
    return None


def _as_product(expr: Expr) -> _Text | None:
    """`N*(H + 1)` for `H*N + N`."""
    scale, factors = factorize(expr)
    if len(all_terms(expr)) == 1 or (len(factors) == 1 and (abs(scale) == 1 or expr.depth == 1)):
        return None
    product = _product(abs(scale), [_dim(factor) for factor in factors])
    return _sum([(scale, product)])


@lru_cache(CACHE_SIZE)
def truth_text(predicate: Predicate) -> str:
    if isinstance(predicate, Junction):
        texts = [f"({truth_text(m)})" if isinstance(m, Junction) else truth_text(m) for m in predicate.members]
        return (" and " if predicate.is_and else " or ").join(texts)
    assert isinstance(predicate, Comparison)
    try:
        spellings = _spellings(predicate)
    except TooComplexError:
        spellings = [(predicate.base, predicate.op, predicate.bound)]
    return min((f"{_dim(a).within(_SUM)} {o} {_dim(b).within(_SUM)}" for a, o, b in spellings), key=len)


def _spellings(predicate: Comparison) -> Sequence[tuple[Dim, str, Dim]]:
    base, op, bound = predicate.base, predicate.op, predicate.bound
    left = from_terms([(m, k) for m, k in base.terms if k > 0])
    right = left - base + bound
    mirrored = {">=": "<=", "<=": ">="}.get(op, op)
    spellings = [(left, op, right), (base, op, bound), (base - bound, op, 0), (-base, mirrored, -bound)]
    if isinstance(right, Expr) and right.atom and not (isinstance(left, Expr) and left.atom):
        spellings[0] = (right, mirrored, left)
    for _, inner, _, k in _constant_quotients(base):
        # Move the constant that makes a remainder whole: (H + 1) % 2 == 0
        shift = inner.const if k < 0 else -inner.const
        spellings.append((base + shift, op, bound + shift))
    if len(base.terms[0][0]) > 1:
        spellings += [(base + n, op, bound + n) for n in _completing_constants(base)]
    return spellings


def _completing_constants(base: Expr) -> list[int]:
    """The constant, if any, that makes `k*x*y + a*x + b*y` a product."""
    if [len(monomial) for monomial, _ in base.terms] != [2, 1, 1]:
        return []
    k, a, b = (coefficient for _, coefficient in base.terms)
    return [] if a * b % k else [a * b // k]
