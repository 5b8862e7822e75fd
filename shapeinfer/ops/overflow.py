"""Telling formulas that outgrow 64 bits at ordinary sizes, as a hash does, from those that only count elements."""

from __future__ import annotations

from contextlib import suppress
from functools import lru_cache

from shapeinfer.dims import Dim, evaluate
from shapeinfer.dims.atoms import Symbol

_LONG_AXIS = 1 << 16


@lru_cache(1024)
def overflows(number: Dim, least: int, most: int, length: int = _LONG_AXIS) -> bool:
    """Whether a number leaves a range where one of its sizes is nearest to `length`, and the others are short."""
    if isinstance(number, int):
        return not least <= number <= most
    short = {size.name: _nearest(size, 2) for size in number.symbols}
    for size in number.symbols:
        with suppress(ZeroDivisionError):
            if not least <= evaluate(number, short | {size.name: _nearest(size, length)}) <= most:
                return True
    return False


def _nearest(size: Symbol, value: int) -> int:
    """The nearest value that a size may have."""
    value = max(value, size.min)
    return value if size.max is None else min(value, size.max)
