"""From matrices to their diagonals, and back."""

from __future__ import annotations

from shapeinfer.dims import Dim
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.ops.permutation import move_axes
from shapeinfer.shapes import normalize_axes


def diagonal(ctx: Context, x: Tensor, offset: Dim = 0, row_axis: int = -2, column_axis: int = -1) -> Tensor:
    """A diagonal of two axes, which a last axis replaces. A positive `offset` is above the main diagonal."""
    if x.shape is None:
        return x.with_shape(None)
    axes = normalize_axes((row_axis, column_axis), len(x.shape))
    rows, columns = (x.shape[axis] for axis in axes)
    length = ctx.minimum(rows + ctx.minimum(offset, 0), columns - ctx.maximum(offset, 0))
    others = [size for axis, size in enumerate(x.shape) if axis not in axes]
    return x.with_shape((*others, ctx.maximum(length, 0)))


def embed_diagonal(ctx: Context, x: Tensor, offset: Dim = 0, row_axis: int = -2, column_axis: int = -1) -> Tensor:
    """The square matrices whose `diagonal`, with the same arguments, is `x`."""
    if x.shape is None:
        return x.with_shape(None)
    *others, length = ctx.dims(x, min_rank=1)
    side = length + ctx.maximum(offset, -offset)
    return move_axes(ctx, x.with_shape((*others, side, side)), (-2, -1), (row_axis, column_axis))
