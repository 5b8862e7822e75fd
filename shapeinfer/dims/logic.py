"""Statements about sizes that the symbols' bounds don't decide, and `and`, `or`, `not` on them."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Mapping
from math import inf
from typing import Any, TypeAlias

from shapeinfer.dims.errors import UndecidedError
from shapeinfer.dims.expr import Expr, evaluate
from shapeinfer.dims.interned import Interned
from shapeinfer.dims.intervals import Interval, intersection
from shapeinfer.dims.prover import DECLARED

_OPERATORS: dict[str, Callable[[int, int], bool]] = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
}


class Predicate(Interned):
    """An undecided statement. Combine it with `&` and `|`; asking for its truth value raises."""

    __slots__ = ("key",)

    key: str

    def evaluate(self, sizes: Mapping[str, int]) -> bool:
        raise NotImplementedError

    def __bool__(self) -> bool:
        raise UndecidedError(f"whether {self} holds depends on the sizes; use ctx.require, ctx.decide or if_else")

    def __and__(self, other: Truth) -> Truth:
        return all_of((self, other))

    def __rand__(self, other: Truth) -> Truth:
        return all_of((other, self))

    def __or__(self, other: Truth) -> Truth:
        return any_of((self, other))

    def __ror__(self, other: Truth) -> Truth:
        return any_of((other, self))

    def __repr__(self) -> str:
        from shapeinfer.dims.printing import truth_text

        return truth_text(self)


Truth: TypeAlias = bool | Predicate


class Comparison(Predicate):
    """`base op bound`, where `base` is in lowest terms and has no constant."""

    __slots__ = ("base", "bound", "op")

    base: Expr
    op: str
    bound: int

    def _fill(self, *parts: Any) -> None:
        self.base, self.op, self.bound = parts
        self._measure(self.base)
        self.key = f"{self.base.key}{self.op}{self.bound}"

    @property
    def interval(self) -> Interval:
        """The range that this leaves for its base."""
        low = self.bound if self.op in (">=", "==") else -inf
        high = self.bound if self.op in ("<=", "==") else inf
        return low, high

    def evaluate(self, sizes: Mapping[str, int]) -> bool:
        return _OPERATORS[self.op](evaluate(self.base, sizes), self.bound)


class Junction(Predicate):
    """`and` or `or`. Members keep their order, since one may guard a division in the next."""

    __slots__ = ("is_and", "members")

    is_and: bool
    members: tuple[Predicate, ...]

    def _fill(self, *parts: Any) -> None:
        self.is_and, self.members = parts
        self._measure(*self.members)
        self.key = f"{'and' if self.is_and else 'or'}({','.join([member.key for member in self.members])})"

    def evaluate(self, sizes: Mapping[str, int]) -> bool:
        return (all if self.is_and else any)(member.evaluate(sizes) for member in self.members)


def holds(truth: Truth, sizes: Mapping[str, int]) -> bool:
    """Whether a statement is true when its names have these sizes."""
    return truth if isinstance(truth, bool) else truth.evaluate(sizes)


def compare(base: Expr, op: str, bound: int) -> Comparison:
    """A comparison in the one spelling it has: with N at least 1, `N <= 1` is `N == 1`."""
    if base.depth == 1 and base.atom:
        low, high = DECLARED.bounds(base)
        if (op, bound) in (("<=", low), (">=", high)):
            op = "=="
        elif op == "!=" and low < high and bound in (low, high):
            op, bound = (">=", bound + 1) if bound == low else ("<=", bound - 1)
            return compare(base, op, bound)
    return Comparison.of(base, op, bound)


def negate(truth: Truth) -> Truth:
    """`not truth`."""
    if isinstance(truth, bool):
        return not truth
    if isinstance(truth, Junction):
        return _join(map(negate, truth.members), not truth.is_and)
    assert isinstance(truth, Comparison)
    op, shift = {">=": ("<=", -1), "<=": (">=", 1), "==": ("!=", 0), "!=": ("==", 0)}[truth.op]
    return compare(truth.base, op, truth.bound + shift)


def all_of(truths: Iterable[Truth]) -> Truth:
    """`and`, which stops at the first member that is false."""
    return _join(truths, True)


def any_of(truths: Iterable[Truth]) -> Truth:
    """`or`, which stops at the first member that is true."""
    return _join(truths, False)


def members_of(predicate: Predicate, is_and: bool) -> tuple[Predicate, ...]:
    """What a predicate is the `and`, or else the `or`, of."""
    return predicate.members if isinstance(predicate, Junction) and predicate.is_and == is_and else (predicate,)


def _join(truths: Iterable[Truth], is_and: bool) -> Truth:
    """The `and`, or else the `or`, of statements. Comparisons of the same base are merged."""
    groups: dict[Interned, list[Any]] = {}
    for truth in truths:
        if isinstance(truth, Predicate):
            for member in members_of(truth, is_and):
                groups.setdefault(member.base if isinstance(member, Comparison) else member, []).append(member)
        elif bool(truth) != is_and:
            return not is_and
    members: list[Predicate] = []
    for subject, group in groups.items():
        if len(group) == 1 or not isinstance(subject, Expr):
            members.append(group[0])
            continue
        # `a or b` is `not (not a and not b)`
        merged = _intersect(subject, group if is_and else [negate(member) for member in group])
        if merged is None:
            return not is_and
        members += merged if is_and else [p for p in map(negate, merged) if isinstance(p, Predicate)]
    # a or (a and b) is a
    kept = [m for m in members if not (isinstance(m, Junction) and any(inner in members for inner in m.members))]
    if len(kept) > 1:
        return Junction.of(is_and, tuple(kept))
    return kept[0] if kept else is_and


def _intersect(base: Expr, comparisons: list[Any]) -> list[Predicate] | None:
    """The fewest comparisons that say what all of these say of one base. None where nothing fits."""
    declared_low, declared_high = DECLARED.bounds(base)
    low, high = declared_low, declared_high
    excluded = {c.bound for c in comparisons if c.op == "!="}
    for comparison in comparisons:
        low, high = intersection((low, high), comparison.interval)
    while low in excluded:
        low += 1
    while high in excluded:
        high -= 1
    if low > high:
        return None
    if low == high:
        return [compare(base, "==", int(low))]
    kept: list[Predicate] = []
    if low > declared_low:
        kept.append(compare(base, ">=", int(low)))
    if high < declared_high:
        kept.append(compare(base, "<=", int(high)))
    return kept + [compare(base, "!=", n) for n in sorted(excluded) if low < n < high]
