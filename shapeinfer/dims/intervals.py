"""Integer intervals whose ends may be infinite."""

from __future__ import annotations

from math import inf
from typing import TypeAlias

End: TypeAlias = int | float  # a float is always infinite
Interval: TypeAlias = tuple[End, End]

EVERYTHING: Interval = (-inf, inf)
_HUGE = 1 << 400  # ends stay below this, so that adding an infinity can't overflow


def times(a: End, b: End) -> End:
    return a * b if a and b else 0


def product(a: Interval, b: Interval) -> Interval:
    corners = [times(x, y) for x in a for y in b]
    low, high = min(corners), max(corners)
    low = -inf if low < -_HUGE else min(low, _HUGE)
    high = inf if high > _HUGE else max(high, -_HUGE)
    return low, high


def floor_divided(a: End, b: End) -> End:
    """`a // b` for `b` of at least 1."""
    if isinstance(a, float):
        return a
    if isinstance(b, float):
        return 0 if a >= 0 else -1
    return a // b


def quotient(a: Interval, b: Interval) -> Interval:
    """The range of `a // b` wherever `b` is not 0."""
    if b[0] < 0:
        largest = max(abs(a[0]), abs(a[1]))
        return -largest, largest
    corners = [floor_divided(x, max(y, 1)) for x in a for y in b]
    return min(corners), max(corners)


def remainder(a: Interval, b: Interval) -> Interval:
    """The range of `a % b` wherever `b` is not 0."""
    high = max(b[1] - 1, 0)
    if a[0] >= 0:
        high = min(high, a[1])
    return min(b[0] + 1, 0), high


def intersection(a: Interval, b: Interval) -> Interval:
    return max(a[0], b[0]), min(a[1], b[1])
