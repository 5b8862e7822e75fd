"""Joining tensors along an axis, and splitting them."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from shapeinfer import shapes
from shapeinfer.dims import Dim, Expr
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Element, Tensor
from shapeinfer.ops import values
from shapeinfer.ops.slicing import part_of
from shapeinfer.shapes import normalize_axis


def concat(ctx: Context, inputs: Sequence[Tensor], axis: int) -> Tensor:
    """Join tensors along an axis."""
    dtype = next((tensor.dtype for tensor in inputs if tensor.dtype), None)
    known = next((tensor.shape for tensor in inputs if tensor.shape is not None), None)
    if known is None:
        return Tensor(None, dtype)
    axis = normalize_axis(axis, len(known))
    parts = [
        (*known[:axis], ctx.fresh("unknown_rank"), *known[axis + 1 :]) if tensor.shape is None else tensor.shape
        for tensor in inputs
    ]
    shape = shapes.concatenate(ctx, parts, axis)
    if all(tensor.content is None for tensor in inputs) or (sizes := values.small(shape)) is None:
        return Tensor(shape, dtype)
    # One unknown element leaves the others known, as a target shape needs.
    contents = [values.padded(tensor) for tensor in inputs]
    rows = prod(sizes[:axis])
    value: list[Element] = []
    for row in range(rows):
        for content in contents:
            if content is None:
                return Tensor(shape, dtype)
            width = len(content) // rows
            value += content[row * width : (row + 1) * width]
    return Tensor(shape, dtype, tuple(value))


_MAX_ADDED = 64  # different formulas in one sum; thousands would take seconds, for a condition that nobody can read


def split(ctx: Context, x: Tensor, axis: int, sizes: Sequence[Dim]) -> list[Tensor]:
    """Cut an axis into parts of these sizes, which must add up to it."""
    if x.shape is None:
        return [x.with_shape(None)] * len(sizes)
    axis = normalize_axis(axis, len(x.shape))
    for size in sizes:
        ctx.require(size >= 0, "a part's size can't be negative", found=size)
    if len({size for size in sizes if isinstance(size, Expr)}) > _MAX_ADDED:
        ctx.incomplete()
        return [x.with_shape((*x.shape[:axis], size, *x.shape[axis + 1 :])) for size in sizes]
    ctx.merge(x.shape[axis], sum(sizes), f"the parts must add up to the {ctx.describe_axis(axis, len(x.shape))}")
    parts = []
    start: Dim = 0
    for size in sizes:
        parts.append(part_of(x, (*x.shape[:axis], size, *x.shape[axis + 1 :]), {axis: (start, 1)}))
        start += size
    return parts
