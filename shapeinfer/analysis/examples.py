"""A search for one set of sizes at which some statements all hold."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import count, islice

from shapeinfer.dims import Predicate, Truth, all_of
from shapeinfer.dims.atoms import Symbol
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.dims.logic import members_of
from shapeinfer.dims.rewriting import Rewriter
from shapeinfer.dims.solving import solve

_MOST_GUESSES = 120
_GUESSES_PER_NAME = 3
_SOLVER_BUDGET = 4096


def example_sizes(statements: Iterable[Truth]) -> dict[str, int] | None:
    """Small sizes that meet all statements. A name that is left out may have any size.

    None means that none were found, not that there are none.
    """
    try:
        return _Search().meet(all_of(statements))
    except TooComplexError:
        return None


class _Search:
    def __init__(self) -> None:
        self.guesses_left = _MOST_GUESSES

    def meet(self, statement: Truth) -> dict[str, int] | None:
        if isinstance(statement, bool):
            return {} if statement else None
        parts = members_of(statement, True)
        simplest = min(parts, key=lambda part: len(part.symbols))
        chosen = min(simplest.symbols, key=lambda symbol: symbol.name)
        for size in _guesses(chosen, parts):
            self.guesses_left -= 1
            if self.guesses_left < 0:
                return None
            with suppress(ZeroDivisionError):
                others = self.meet(Rewriter({chosen.name: size}).truth(statement))
                if others is not None:
                    return {chosen.name: size} | others
        return None


def _guesses(symbol: Symbol, parts: Sequence[Predicate]) -> list[int]:
    """A few sizes that the statements about this name alone allow. A 1 comes last, since it broadcasts."""
    own = all_of(part for part in parts if part.symbols == {symbol})
    solution = solve(own, _SOLVER_BUDGET) if isinstance(own, Predicate) else None
    start = max(symbol.min, 2)
    allowed = solution.members(start) if solution else count(start)
    sizes = [*islice(allowed, _GUESSES_PER_NAME), *range(symbol.min, 2)]
    return [size for size in sizes if symbol.max is None or size <= symbol.max]
