"""Joining and splitting along an axis."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example
from shapeinfer.params import Count
from shapeinfer_openvino.dialect import openvino
from shapeinfer_openvino.rules.attributes import Axis


@openvino.rule("Concat", since=1, kind="rearrange", example=example([2, 8, 6], [2, 3, 6], axis=1))
def concat(ctx: Context, params: Axis, first: Tensor, *rest: Tensor) -> Tensor:
    """Join tensors along an axis."""
    ops.same_dtype(first, *rest)
    return ops.concat(ctx, (first, *rest), params.axis)


class Splitting(Params):
    num_splits: Count


@openvino.rule("Split", since=1, kind="rearrange", example=example([2, 12, 6], constant(1), num_splits=3))
def split(ctx: Context, params: Splitting, x: Tensor, axis: Tensor) -> list[Tensor]:
    """Cut an axis into equal parts."""
    return ops.split_evenly(ctx, x, axis, params.num_splits)


@openvino.rule(
    "VariadicSplit", since=1, kind="rearrange", example=example([2, 12, 6], constant(1), constant([2, -1, 3]))
)
def variadic_split(ctx: Context, params: Params, x: Tensor, axis: Tensor, lengths: Tensor) -> list[Tensor]:
    """Cut an axis into parts of given lengths, of which one may be -1."""
    ctx.require_rank(lengths, 1, what="the list of lengths")
    return ops.split(ctx, x, axis, lengths, allow_rest=True)
