"""Conditions that tie several sizes together, in words."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeAlias

from shapeinfer.analysis.examples import sizes_near
from shapeinfer.analysis.wording import listing, needed_by
from shapeinfer.dims import Condition, Truth, all_of, names_in
from shapeinfer.dims.atoms import Symbol
from shapeinfer.dims.logic import Comparison, Junction

Accepts: TypeAlias = Mapping[str, Callable[[int], bool]]  # for each name, whether its own rule allows a size

_MOST_NAMES = 4


def joint_lines(joint: Sequence[Condition], accepts: Accepts, example: dict[str, int] | None) -> Iterator[str]:
    tied = {name for condition in joint for name in names_in(condition.predicate)}
    if len(tied) > _MOST_NAMES:
        yield "Together, the sizes must satisfy:"
    elif tied:
        yield f"{listing([name for name in accepts if name in tied], _MOST_NAMES)} must satisfy:"
    # Two bounds on one formula read better as one statement: `a == b` for `a >= b` and `a <= b`.
    groups: dict[object, list[Condition]] = {}
    for condition in joint:
        predicate = condition.predicate
        groups.setdefault(predicate.base if isinstance(predicate, Comparison) else predicate, []).append(condition)
    for group in groups.values():
        need = all_of(condition.predicate for condition in group)
        layers = dict.fromkeys(condition.layer or "the inputs" for condition in group)
        yield f"  {need}{needed_by(list(layers))}"
        if example and _is_hard_to_solve(need):
            names = [name for name in accepts if name in names_in(need)]
            found = _solutions(joint, accepts, example, names[0])
            points = list(dict.fromkeys(f"({', '.join(str(sizes[name]) for name in names)})" for sizes in found))
            yield f"    such as ({', '.join(names)}) = {listing(points, len(points), 'or')}"


def _is_hard_to_solve(need: Truth) -> bool:
    """Whether it is an equation in several sizes that multiplies or divides them."""
    if isinstance(need, Junction):
        return any(map(_is_hard_to_solve, need.members))
    if not isinstance(need, Comparison) or need.op != "==" or len(need.symbols) < 2:
        return False
    return any(len(factors) > 1 or not all(isinstance(f, Symbol) for f in factors) for factors, _ in need.base.terms)


def _solutions(
    joint: Sequence[Condition], accepts: Accepts, example: dict[str, int], varied: str
) -> Iterator[dict[str, int]]:
    """The example, and other sizes that meet every rule, with one name near its half and its double."""
    yield example
    needs = [condition.predicate for condition in joint]
    for size in (example[varied] // 2, example[varied] * 2):
        sizes = sizes_near(needs, example | {varied: size})
        if sizes and all(accepts[name](sizes[name]) for name in sizes):
            yield sizes
