"""The shape of a matrix product."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer.dims import Dim
from shapeinfer.shapes.broadcasting import broadcast
from shapeinfer.shapes.checker import Checker, Shape


def matrix_product(
    ctx: Checker, a: Sequence[Dim], b: Sequence[Dim], transpose_a: bool = False, transpose_b: bool = False
) -> Shape:
    """NumPy's `matmul`. A transpose swaps the last two axes, and leaves a vector as it is."""
    shape, _ = product_and_inner_size(ctx, a, b, transpose_a, transpose_b)
    return shape


def product_and_inner_size(
    ctx: Checker, a: Sequence[Dim], b: Sequence[Dim], transpose_a: bool, transpose_b: bool
) -> tuple[Shape, Dim]:
    """`matrix_product`, and the size that it sums over."""
    ctx.require(bool(a and b), "a matrix product takes no scalars", expected="rank 1 or more", found=0)
    rows, inner_a = _outer_and_inner(a, inner_is_last=not transpose_a)
    columns, inner_b = _outer_and_inner(b, inner_is_last=transpose_b)
    inner = ctx.merge(inner_a, inner_b, "the inner sizes of a matrix product must agree")
    return (*broadcast(ctx, a[:-2], b[:-2]), *rows, *columns), inner


def _outer_and_inner(shape: Sequence[Dim], inner_is_last: bool) -> tuple[Shape, Dim]:
    """The axis that an operand gives to the product, of which a vector has none, and the size that is summed over."""
    if len(shape) == 1:
        return (), shape[0]
    if inner_is_last:
        return (shape[-2],), shape[-1]
    return (shape[-1],), shape[-2]
