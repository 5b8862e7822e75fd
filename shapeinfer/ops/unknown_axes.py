"""Axes that arrive in an input tensor, and what can be said of sizes when its value isn't known."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Literal, TypeAlias

from shapeinfer.dims import Dim, eq
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.shapes import Shape, normalize_axes, normalize_axis
from shapeinfer.shapes.checker import plainer

# Which axes an empty list names.
EmptyAxes: TypeAlias = Literal["none", "all"]


def read_axes(ctx: Context, axes: Sequence[int] | Tensor | None) -> Sequence[int] | None:
    """The axes as numbers, or None where they aren't known."""
    return ctx.ints(axes, "the axes") if isinstance(axes, Tensor) else axes


def read_axis(ctx: Context, axis: int | Tensor, rank: int | None) -> int | None:
    """One axis, counted from the start. None where it, or the rank, isn't known."""
    if isinstance(axis, Tensor):
        return ctx.axis(axis, rank)
    return None if rank is None else normalize_axis(axis, rank)


def peek_axes(ctx: Context, axes: Sequence[int] | Tensor) -> Sequence[int] | None:
    """`read_axes` where no size depends on the axes, so that a missing value is worth no warning."""
    if isinstance(axes, Tensor) and (axes.value is None or None in axes.value):
        return None
    return read_axes(ctx, axes)


def check_axes(ctx: Context, axes: Sequence[int] | Tensor, rank: int | None) -> None:
    """Refuse known axes that a tensor of this rank doesn't have, where no size depends on them. They may repeat."""
    listed = peek_axes(ctx, axes)
    if listed is not None and rank is not None:
        normalize_axes(listed, rank, repeats=True)


def count_axes(ctx: Context, axes: Tensor) -> int | None:
    """How many axes a tensor lists, where that is a plain number."""
    count = None if axes.shape is None else ctx.product(axes.shape)
    return count if isinstance(count, int) else None


def one_of(ctx: Context, sizes: Sequence[Dim], axes: Tensor) -> Dim:
    """A size that is one of these; the unknown value of `axes` says which."""
    if all(ctx.decide(eq(size, sizes[0])) for size in sizes):
        return reduce(plainer, sizes)
    lows, highs = zip(*map(ctx.bounds, sizes), strict=True)
    least = min(low or 0 for low in lows)
    most = None if None in highs else max(highs)
    return ctx.fresh(ctx.cause(axes), least, most)


def without_one_of(ctx: Context, shape: Shape, candidates: Sequence[int], axes: Tensor) -> Shape:
    """A shape that loses one of the `candidates`; the unknown value of `axes` says which."""
    outcomes = [(*shape[:axis], *shape[axis + 1 :]) for axis in candidates]
    return tuple(one_of(ctx, sizes, axes) for sizes in zip(*outcomes, strict=True))
