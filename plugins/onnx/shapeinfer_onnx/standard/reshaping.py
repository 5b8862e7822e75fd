"""Operators that give the same elements another shape."""

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example
from shapeinfer.params import Int, Ints
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.flags import TrueIfOne


class ReshapeParams(Params):
    allowzero: TrueIfOne = False


@onnx.rule("Reshape", since=5, kind="rearrange", example=example([2, 3, 4], constant([0, -1])))
def reshape(ctx: Context, params: ReshapeParams, data: Tensor, shape: Tensor) -> Tensor:
    """The same elements in another shape. -1 takes what is left; 0 copies a size, unless `allowzero` is set."""
    ctx.require_rank(shape, 1, what="the shape")
    target = ctx.entries(shape, "the target shape")
    return ops.reshape(ctx, data, target, zero_copies=not params.allowzero, skip_zeros=params.allowzero)


class FlattenParams(Params):
    axis: Int = 1


@onnx.rule("Flatten", since=1, kind="rearrange", example=example([2, 3, 4]))
def flatten(ctx: Context, params: FlattenParams, x: Tensor) -> Tensor:
    """A matrix whose rows stand for the axes before `axis`, and whose columns for the rest."""
    return ops.flatten_to_matrix(ctx, x, params.axis)


class SqueezeParams(Params):
    axes: Ints = ()


@onnx.rule("Squeeze", since=1, kind="rearrange", example=example([2, 1, 4], axes=[1]))
def squeeze_1(ctx: Context, params: SqueezeParams, data: Tensor) -> Tensor:
    """Remove axes of size 1: the given ones, or all."""
    return ops.squeeze(ctx, data, params.axes, empty_axes="all")


@onnx.rule("Squeeze", since=13, kind="rearrange", example=example([2, 1, 4], constant([1])), summary=squeeze_1.summary)
def squeeze(ctx: Context, params: Params, data: Tensor, axes: Tensor | None = None) -> Tensor:
    ctx.require_rank(axes, 1, what="the axes")
    return ops.squeeze(ctx, data, axes, empty_axes="all")


class UnsqueezeParams(Params):
    axes: Ints


@onnx.rule("Unsqueeze", since=1, kind="rearrange", example=example([2, 4], axes=[1]))
def unsqueeze_1(ctx: Context, params: UnsqueezeParams, data: Tensor) -> Tensor:
    """Insert axes of size 1 at these positions of the output."""
    return ops.unsqueeze(ctx, data, params.axes)


@onnx.rule("Unsqueeze", since=13, kind="rearrange", example=example([2, 4], constant([1])), summary=unsqueeze_1.summary)
def unsqueeze(ctx: Context, params: Params, data: Tensor, axes: Tensor) -> Tensor:
    return ops.unsqueeze(ctx, data, axes)
