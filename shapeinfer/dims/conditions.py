"""Recorded conditions, and boiling many of them down to the few that say the same."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from shapeinfer.dims.atoms import Choice, Division, Extremum, Symbol
from shapeinfer.dims.comparison import eq
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.dims.expr import Dim, Expr, from_atom
from shapeinfer.dims.facts import Facts
from shapeinfer.dims.interned import Interned
from shapeinfer.dims.logic import Comparison, Junction, Predicate, Truth, all_of, members_of
from shapeinfer.dims.polynomial import atoms_of
from shapeinfer.dims.sizeset import Stretch
from shapeinfer.dims.solving import solve

_SOLVER_BUDGET = 4096
_MAX_CROSS_CHECKED = 24  # the check is cubic in the number of conditions


@dataclass(frozen=True, slots=True)
class Condition:
    """What a layer needs of the symbols, and why."""

    predicate: Predicate
    layer: str | None
    reason: str

    @property
    def expr(self) -> str:
        return str(self.predicate)

    def to_json(self) -> dict[str, str | None]:
        return {"expr": self.expr, "layer": self.layer, "reason": self.reason}


def essential(conditions: Sequence[Condition]) -> list[Condition]:
    """Fewer conditions that hold at exactly the same sizes. Guards come before the divisions they guard."""
    if not conditions:
        return []
    plain = _tightest(c for c in conditions if not divides_by_symbol(c.predicate))
    dividing = [c for c in conditions if divides_by_symbol(c.predicate)]
    with suppress(TooComplexError):
        plain = _merged_per_symbol(plain)
    return _not_implied(plain) + dividing


def divides_by_symbol(node: Interned | int) -> bool:
    """Whether evaluating it may divide by 0."""
    children: Iterable[Interned | int] = ()
    if isinstance(node, Expr):
        children = atoms_of(node)
    elif isinstance(node, Division):
        return isinstance(node.denominator, Expr) or divides_by_symbol(node.numerator)
    elif isinstance(node, Extremum):
        children = node.operands
    elif isinstance(node, Choice):
        children = node.test, node.then, node.otherwise
    elif isinstance(node, Comparison):
        children = (node.base,)
    elif isinstance(node, Junction):
        children = node.members
    return any(map(divides_by_symbol, children))


def divisors_in(dim: Dim) -> Iterator[Expr]:
    """The symbolic divisors that evaluating a dim always meets, innermost first."""
    if isinstance(dim, int):
        return
    for atom in atoms_of(dim):
        if isinstance(atom, Division):
            yield from (*divisors_in(atom.numerator), *divisors_in(atom.denominator))
            if isinstance(atom.denominator, Expr):
                yield atom.denominator
        elif isinstance(atom, Extremum):
            for operand in atom.operands:
                yield from divisors_in(operand)


def _tightest(conditions: Iterable[Condition]) -> list[Condition]:
    kept: dict[object, Condition] = {}
    for condition in conditions:
        new = condition.predicate
        if isinstance(new, Comparison) and new.op in (">=", "<="):
            old = kept.setdefault((new.base, new.op), condition).predicate
            assert isinstance(old, Comparison)
            is_tighter = (new.bound > old.bound) if new.op == ">=" else (new.bound < old.bound)
            if is_tighter:
                kept[new.base, new.op] = condition
        else:
            kept.setdefault(new, condition)
    return list(kept.values())


def _merged_per_symbol(conditions: list[Condition]) -> list[Condition]:
    groups: dict[object, list[Condition]] = {}
    for condition in conditions:
        symbols = condition.predicate.symbols
        # A condition on several symbols is a group by itself, which keeps its place in the order.
        key = next(iter(symbols)) if len(symbols) == 1 else condition
        groups.setdefault(key, []).append(condition)
    merged = []
    for key, group in groups.items():
        merged += _merged(key, group) if isinstance(key, Symbol) else group
    return merged


def _merged(symbol: Symbol, group: list[Condition]) -> list[Condition]:
    """A range and a congruence in place of the conditions on one symbol, where they say the same."""
    size = from_atom(symbol)
    bounds = [c for c in group if isinstance(c.predicate, Comparison) and c.predicate.base is size]
    others = [c for c in group if c not in bounds]
    together = all_of(c.predicate for c in group)
    sizes = solve(together, _SOLVER_BUDGET) if others and isinstance(together, Predicate) else None
    whole = sizes.as_stretch() if sizes else None
    parts = None if whole is None else _range_and_congruence(symbol, whole)
    if parts is None:
        return group
    merged = []
    for part in parts:
        if isinstance(part, bool):
            continue
        for predicate in members_of(part, True):
            # A new bound takes its layer and reason from an old one in the same direction, if there is one.
            op = predicate.op if isinstance(predicate, Comparison) and predicate.base is size else None
            same_kind = [c for c in bounds if isinstance(c.predicate, Comparison) and c.predicate.op == op]
            merged.append(replace((same_kind or others)[-1], predicate=predicate))
    return merged


def _range_and_congruence(symbol: Symbol, sizes: Stretch) -> list[Truth] | None:
    """Statements that together allow just these sizes. None where they would be no easier to read."""
    # Two or three sizes read better as they were put than as a congruence.
    if sizes.period > 1 and 0 < (sizes.max or 0) - sizes.min < 3 * sizes.period:
        return None
    # One congruence can say only one run of consecutive residues.
    run_starts = [residue for residue in sizes.residues if (residue - 1) % sizes.period not in sizes.residues]
    if len(run_starts) > 1:
        return None
    start = run_starts[0] if run_starts else 0
    size = from_atom(symbol)
    if sizes.min == sizes.max:
        return [eq(size, sizes.min)]
    parts: list[Truth] = []
    # The lower bound is needless where no smaller size of the symbol has one of the residues.
    if sizes._replace(min=symbol.min).last_up_to(sizes.min - 1) is not None:
        parts.append(size >= sizes.min)
    if sizes.max is not None:
        parts.append(size <= sizes.max)
    if len(sizes.residues) == 1:
        parts.append(eq(size % sizes.period, start))
    else:
        parts.append((size - start) % sizes.period < len(sizes.residues))
    return parts


def _not_implied(conditions: list[Condition]) -> list[Condition]:
    kept = list(conditions)
    if len(conditions) > _MAX_CROSS_CHECKED:
        return kept
    for condition in conditions:
        others = [c.predicate for c in kept if c is not condition and c.predicate.symbols & condition.predicate.symbols]
        facts = Facts()
        for other in others:
            facts = facts.assume(other)
        if others and facts.reduce(condition.predicate) is True:
            kept = [c for c in kept if c is not condition]
    return kept
