"""A search for one set of sizes at which some statements all hold."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import count, islice

from shapeinfer.dims import Predicate, Truth, all_of, names_in
from shapeinfer.dims.atoms import Symbol
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.dims.logic import members_of
from shapeinfer.dims.rewriting import Rewriter
from shapeinfer.dims.sizeset import SizeSet, Stretch
from shapeinfer.dims.solving import solve

_MOST_GUESSES = 120
_GUESSES_PER_NAME = 3
_SOLVER_BUDGET = 4096
_MOST_NEAR_GUESSES = 400
_MOST_SMALL_GUESSES = 600
_SMALL_SIZES = 24  # for each name, where neither a near size nor one of the smallest fits
_SCALES = (1, 1 / 2, 2, 1 / 4, 4, 1 / 8, 8)
_NEIGHBOURS = 32  # so many valid sizes are looked through for a round one


def example_sizes(statements: Iterable[Truth]) -> dict[str, int] | None:
    """Small sizes that meet all statements. A name that is left out may have any size.

    None means that none were found, not that there are none.
    """
    return _Search(_guesses, _MOST_GUESSES).run(statements)


def sizes_near(statements: Iterable[Truth], wanted: Mapping[str, int]) -> dict[str, int] | None:
    """A size for each wanted name, such that all statements are met: the wanted one, or else a round one nearby."""
    sizes = dict(wanted)
    for group in _independent(statements):
        found = _Search(partial(_guesses_near, wanted), _MOST_NEAR_GUESSES).run(group)
        if found is None:
            found = example_sizes(group)
        if found is None:
            found = _Search(partial(_guesses, most=_SMALL_SIZES), _MOST_SMALL_GUESSES).run(group)
        if found is None:
            return None
        sizes |= found
    return sizes


def _independent(statements: Iterable[Truth]) -> list[list[Truth]]:
    """Groups that share no name. Each keeps its order, since one statement may guard a division in the next."""
    ordered = list(statements)
    families: dict[str, list[str]] = {}  # for each name, all that are tied to it
    for names in map(names_in, ordered):
        related = {family[0]: family for family in (families.setdefault(name, [name]) for name in names)}
        largest = max(related.values(), key=len, default=[])
        for family in related.values():
            if family is not largest:
                largest += family
                families |= dict.fromkeys(family, largest)
    groups: dict[str | None, list[Truth]] = {}
    for statement in ordered:
        name = min(names_in(statement), default=None)
        groups.setdefault(name and families[name][0], []).append(statement)
    return list(groups.values())


class _Search:
    def __init__(self, guesses: Callable[[Symbol, Sequence[Predicate]], list[int]], budget: int) -> None:
        self.guesses = guesses
        self.guesses_left = budget

    def run(self, statements: Iterable[Truth]) -> dict[str, int] | None:
        try:
            return self.meet(all_of(statements))
        except TooComplexError:
            return None

    def meet(self, statement: Truth) -> dict[str, int] | None:
        if isinstance(statement, bool):
            return {} if statement else None
        parts = members_of(statement, True)
        simplest = min(parts, key=lambda part: len(part.symbols))
        chosen = min(simplest.symbols, key=lambda symbol: symbol.name)
        for size in self.guesses(chosen, parts):
            self.guesses_left -= 1
            if self.guesses_left < 0:
                return None
            with suppress(ZeroDivisionError):
                others = self.meet(Rewriter({chosen.name: size}).truth(statement))
                if others is not None:
                    return {chosen.name: size} | others
        return None


def _guesses(symbol: Symbol, parts: Sequence[Predicate], most: int = _GUESSES_PER_NAME) -> list[int]:
    """A few sizes that the statements about this name alone allow. A 1 comes last, since it broadcasts."""
    solution = _solution(symbol, parts)
    start = max(symbol.min, 2)
    allowed = solution.members(start) if solution else count(start)
    sizes = [*islice(allowed, most), *range(symbol.min, 2)]
    return [size for size in sizes if symbol.max is None or size <= symbol.max]


def _guesses_near(wanted: Mapping[str, int], symbol: Symbol, parts: Sequence[Predicate]) -> list[int]:
    """Allowed sizes near the wanted one, then near its halves and doubles, and then small ones."""
    allowed = _solution(symbol, parts) or SizeSet((Stretch(symbol.min, symbol.max, 1, frozenset([0])),))
    near = [_round_size_near(max(int(wanted[symbol.name] * scale), 2), allowed) for scale in _SCALES]
    return list(dict.fromkeys([*filter(None, near), *_guesses(symbol, parts)]))


def _round_size_near(target: int, allowed: SizeSet) -> int | None:
    above = next(allowed.members(target), None)
    if above == target:
        return target
    below = max(filter(None, (stretch.last_up_to(target) for stretch in allowed.stretches)), default=None)
    nearest = min(filter(None, (above, below)), key=lambda size: abs(size - target), default=None)
    if nearest is None:
        return None
    # Where 128 to 143 are valid, 128 is the size that the model was made for.
    reach = min(nearest // 8, _NEIGHBOURS)
    around = [size for size in islice(allowed.members(nearest - reach), 2 * reach + 1) if size <= nearest + reach]
    return max(around, key=lambda size: size & -size)  # the greatest power of 2 that divides it


def _solution(symbol: Symbol, parts: Sequence[Predicate]) -> SizeSet | None:
    """The sizes that the statements about this name alone allow. None where there are no such, or they are too hard."""
    own = all_of(part for part in parts if part.symbols == {symbol})
    return solve(own, _SOLVER_BUDGET) if isinstance(own, Predicate) else None
