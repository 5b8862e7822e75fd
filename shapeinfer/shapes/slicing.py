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
    if forward is True:
        return _forward_range(ctx, size, start, stop, step)
    if forward is False:
        return _backward_range(ctx, size, start, stop, step, keep_first)
    forward_first, forward_length = _forward_range(ctx, size, start, stop, step)
    backward_first, backward_length = _backward_range(ctx, size, start, stop, step, keep_first)
    return if_else(forward, forward_first, backward_first), if_else(forward, forward_length, backward_length)


def _forward_range(ctx: Checker, size: Dim, start: Dim | None, stop: Dim | None, step: Dim) -> tuple[Dim, Dim]:
    first = 0 if start is None else _clamp(ctx, start, size, 0, size)
    # A start past the end, or a stop before 0, gives an empty slice even unclamped. That makes a shorter formula.
    begin = first
    if start is not None and not _is_edge(start) and ctx.decide(start >= 0):
        begin = start
    if stop is None:
        end = size
    elif not _is_edge(stop) and ctx.decide(stop >= 0) is False:
        end = size + stop
    else:
        end = _clamp(ctx, stop, size, 0, size)
    return first, range_length(ctx, begin, end, step)


def _backward_range(
    ctx: Checker, size: Dim, start: Dim | None, stop: Dim | None, step: Dim, keep_first: bool
) -> tuple[Dim, Dim]:
    first = size - 1 if start is None else _clamp(ctx, start, size, -1, size - 1)
    if keep_first:
        first = ctx.minimum(ctx.maximum(first, 0), size - 1)
    end = -1 if stop is None else _clamp(ctx, stop, size, -1, size - 1)
    return first, range_length(ctx, first, end, step)


def _is_edge(index: Dim) -> bool:
    return isinstance(index, int) and abs(index) >= _EDGE


def _clamp(ctx: Checker, index: Dim, size: Dim, low: int, high: Dim) -> Dim:
    """An index counted from the start, and kept within `low` to `high`."""
    if _is_edge(index):
        return high if index > 0 else low
    if index == low == 0:
        return 0
    negative = ctx.reduce(index < 0)
    if negative is False:
        return ctx.minimum(index, high)
    from_end = ctx.maximum(index + size, low)
    if negative is True:
        return from_end
    return if_else(negative, from_end, ctx.minimum(index, high))
