"""Decompositions of matrices, and linear systems. Leading axes are a batch."""

from __future__ import annotations

from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.ops.products import inverse
from shapeinfer.shapes import broadcast


def qr(ctx: Context, x: Tensor, *, full: bool = False) -> list[Tensor]:
    """Two factors of each matrix, `[..., rows, k]` and `[..., k, columns]`, as of a QR or an LU decomposition.

    `k` is the lesser of the rows and the columns. With `full`, the first factor is square.
    """
    *batch, rows, columns = ctx.dims(x, min_rank=2)
    inner = rows if full else ctx.minimum(rows, columns)
    return [x.with_shape((*batch, rows, inner)), x.with_shape((*batch, inner, columns))]


def svd(ctx: Context, x: Tensor, *, full: bool = False) -> list[Tensor]:
    """The singular value decomposition: U `[..., rows, k]`, the values `[..., k]`, and V `[..., columns, k]`.

    `k` is the lesser of the rows and the columns. With `full`, U and V are square.
    """
    *batch, rows, columns = ctx.dims(x, min_rank=2)
    count = ctx.minimum(rows, columns)
    left, right = [x.with_shape((*batch, size, size if full else count)) for size in (rows, columns)]
    return [left, x.with_shape((*batch, count)), right]


def solve(ctx: Context, a: Tensor, b: Tensor, *, left: bool = True) -> Tensor:
    """The matrices X for which the square `a` times X is `b`, or without `left` X times `a`. Batches broadcast."""
    *batch, size, _ = ctx.dims(inverse(ctx, a))
    *other_batch, rows, columns = ctx.dims(b, min_rank=2, what="the right side")
    if left:
        rows = ctx.merge(size, rows, "the right side needs a row for each row of the matrix")
    else:
        columns = ctx.merge(size, columns, "the right side needs a column for each column of the matrix")
    return b.with_shape((*broadcast(ctx, batch, other_batch), rows, columns))
