"""Joining tensors along an axis, and splitting them."""

from __future__ import annotations

from shapeinfer import Context, InvalidInputsError, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import Count, Int, Size
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes, int32, require_scalars


@tensorflow.rule("Concat", kind="rearrange", example=example(int32(1), [2, 3], [2, 5]))
def concat(ctx: Context, params: Attributes, concat_dim: Tensor, first: Tensor, *others: Tensor) -> Tensor:
    """Join tensors along the axis in the first input."""
    values = (first, *others)
    dtype = ops.same_dtype(*values)
    rank = next((value.rank for value in values if value.rank is not None), None)
    axis = ctx.axis(concat_dim, rank)
    if axis is not None:
        return ops.concat(ctx, values, axis)
    return Tensor(None if rank is None else tuple(ctx.fresh(ctx.cause(concat_dim)) for _ in range(rank)), dtype)


@tensorflow.rule("ConcatV2", kind="rearrange", example=example([2, 3], [2, 5], int32(1)))
def concat_v2(ctx: Context, params: Attributes, first: Tensor, *others_and_axis: Tensor) -> Tensor:
    """Join tensors along the axis in the last input."""
    if not others_and_axis:
        raise InvalidInputsError("the last input must be the axis: found one input", expected="at least 2", found=1)
    *others, axis = others_and_axis
    return concat(ctx, params, axis, first, *others)


class PackParams(Attributes):
    axis: Int = 0


@tensorflow.rule("Pack", kind="rearrange", example=example([2, 3], [2, 3], axis=1))
def pack(ctx: Context, params: PackParams, first: Tensor, *others: Tensor) -> Tensor:
    """Stack tensors of one shape along a new axis."""
    return ops.stack(ctx, (first, *others), params.axis)


class UnpackParams(PackParams):
    num: Size


@tensorflow.rule("Unpack", kind="rearrange", example=example([2, 3], num=2))
def unpack(ctx: Context, params: UnpackParams, value: Tensor) -> list[Tensor]:
    """The slices along an axis."""
    return ops.unstack(ctx, value, params.axis, params.num)


class SplitParams(Attributes):
    num_split: Count


@tensorflow.rule("Split", kind="rearrange", example=example(int32(1), [2, 6], num_split=3))
def split(ctx: Context, params: SplitParams, split_dim: Tensor, value: Tensor) -> list[Tensor]:
    """Cut an axis into equal parts."""
    require_scalars(ctx, split_dim=split_dim)
    return ops.split_evenly(ctx, value, split_dim, params.num_split)


@tensorflow.rule("SplitV", kind="rearrange", example=example([2, 6], int32([2, -1]), int32(1), num_split=2))
def split_v(ctx: Context, params: SplitParams, value: Tensor, size_splits: Tensor, split_dim: Tensor) -> list[Tensor]:
    """Cut an axis into parts of these sizes. One may be -1, and takes what is left."""
    ctx.require_shape(size_splits, (params.num_split,), "the sizes of the parts")
    return ops.split(ctx, value, split_dim, size_splits, count=params.num_split, allow_rest=True)
