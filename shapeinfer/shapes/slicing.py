"""Python's slices and ranges, on sizes."""

from __future__ import annotations

from shapeinfer.dims import Dim, ceil_div, if_else, ne
from shapeinfer.shapes.checker import Checker

# No tensor is this long, so bounds past it mean "to the edge", as exporters intend.
_EDGE = 1 << 62


def range_length(ctx: Checker, start: Dim, stop: Dim, step: Dim = 1) -> Dim:
    """`len(range(start, stop, step))`."""
    ctx.require(ne(step, 0), "the step can't be 0")
    return ctx.maximum(ceil_div(stop - start, step), 0)


def slice_range(
    ctx: Checker, size: Dim, start: Dim | None, stop: Dim | None, step: Dim = 1, *, keep_first: bool = False
) -> tuple[Dim, Dim]:
    """The first index and the length of `start:stop:step` on an axis. None runs from or to the edge.

    With `keep_first`, a backward slice that starts before the axis starts at element 0 and is not empty.
    """
    ctx.require(ne(step, 0), "the step can't be 0")
    forward = ctx.reduce(step > 0)
    ahead: tuple[Dim, Dim] = (0, 0)
    behind = ahead
    if forward is not False:
        first = 0 if start is None else _clamp(ctx, start, size, 0, size)
        last = size if stop is None else _clamp(ctx, stop, size, 0, size)
        # A start past the end or a stop before 0 gives an empty slice without being clamped, and a shorter formula.
        begin = start if _is_plain(ctx, start, True) else first
        end = size + stop if stop is not None and _is_plain(ctx, stop, False) else last
        ahead = first, range_length(ctx, first if begin is None else begin, end, step)
    if forward is not True:
        first = size - 1 if start is None else _clamp(ctx, start, size, -1, size - 1)
        if keep_first:
            first = ctx.minimum(ctx.maximum(first, 0), size - 1)
        behind = first, range_length(ctx, first, -1 if stop is None else _clamp(ctx, stop, size, -1, size - 1), step)
    return if_else(forward, ahead[0], behind[0]), if_else(forward, ahead[1], behind[1])


def _is_plain(ctx: Checker, index: Dim | None, from_start: bool) -> bool:
    """Whether an index is known to count from this end, and doesn't just mean the edge."""
    is_edge = index is None or (isinstance(index, int) and abs(index) >= _EDGE)
    return index is not None and not is_edge and ctx.decide(index >= 0) is from_start


def _clamp(ctx: Checker, index: Dim, size: Dim, low: int, high: Dim) -> Dim:
    if isinstance(index, int) and abs(index) >= _EDGE:
        return high if index > 0 else low
    negative = ctx.reduce(index < 0)
    from_start = high if negative is True else low if index == low == 0 else ctx.minimum(index, high)
    from_end = low if negative is False else ctx.maximum(index + size, low)
    return if_else(negative, from_end, from_start)
