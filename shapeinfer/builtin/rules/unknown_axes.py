"""Sizes that depend on an input of axes whose value isn't known."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer.dims import Dim
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.shapes import Shape


def without_one_of(ctx: Context, shape: Shape, candidates: Sequence[int], axes: Tensor) -> Shape:
    """A shape that loses one of some axes; the unknown value of `axes` says which."""
    return tuple(
        one_of(ctx, [shape[axis + (removed <= axis)] for removed in candidates], axes) for axis in range(len(shape) - 1)
    )


def one_of(ctx: Context, sizes: Sequence[Dim], axes: Tensor) -> Dim:
    """A size that is one of these; the unknown value of `axes` says which."""
    if len(set(sizes)) == 1:
        return sizes[0]
    lows, highs = zip(*map(ctx.bounds, sizes), strict=True)
    return ctx.fresh(ctx.cause(axes), min(low or 0 for low in lows), None if None in highs else max(highs))
