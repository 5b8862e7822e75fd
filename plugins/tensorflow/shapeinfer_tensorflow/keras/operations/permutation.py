"""Functions that put the elements in another order."""

from __future__ import annotations

from typing import Annotated, Any

from shapeinfer import Context, Params, Tensor, ops, shapes
from shapeinfer.dialect import example
from shapeinfer.params import Count, Int, Ints
from shapeinfer_tensorflow.dialects import keras
from shapeinfer_tensorflow.keras.arguments import LIST_AS_TEXT, Axes, DataFormat, layout_of

_SHAPE = [2, 4, 6, 8]


class TransposeParams(Params):
    axes: Axes = None


@keras.rule("ops.transpose", kind="rearrange", example=example(_SHAPE, axes=[0, 3, 1, 2]))
def transpose(ctx: Context, params: TransposeParams, x: Tensor) -> Tensor:
    """Put the axes in another order, by default the reverse one."""
    order = None if params.axes is None else shapes.normalize_axes(params.axes, len(params.axes))
    return ops.transpose(ctx, x, order)


class SwapParams(Params):
    axis1: Int
    axis2: Int


@keras.rule("ops.swapaxes", kind="rearrange", example=example(_SHAPE, axis1=1, axis2=-1))
def swapaxes(ctx: Context, params: SwapParams, x: Tensor) -> Tensor:
    """Exchange two axes."""
    order = list(range(len(ctx.dims(x))))
    first, second = (shapes.normalize_axis(axis, len(order)) for axis in (params.axis1, params.axis2))
    order[first], order[second] = second, first
    return ops.transpose(ctx, x, order)


class MoveParams(Params):
    source: Ints
    destination: Ints


@keras.rule("ops.moveaxis", kind="rearrange", example=example(_SHAPE, source=-1, destination=1))
def moveaxis(ctx: Context, params: MoveParams, x: Tensor) -> Tensor:
    """Move axes to other positions."""
    return ops.move_axes(ctx, x, params.source, params.destination)


class FlipParams(Params):
    axis: Axes = None


@keras.rule("ops.flip", kind="rearrange", example=example(_SHAPE, axis=1))
def flip(ctx: Context, params: FlipParams, x: Tensor) -> Tensor:
    """Reverse the elements along some axes, or along all."""
    return ops.flip(ctx, x.without_value(), params.axis or ())


@keras.rule("ops.flipud", kind="rearrange", example=example(_SHAPE))
def flipud(ctx: Context, params: Params, x: Tensor) -> Tensor:
    """Reverse the first axis."""
    return ops.flip(ctx, x.without_value(), [0])


@keras.rule("ops.fliplr", kind="rearrange", example=example(_SHAPE))
def fliplr(ctx: Context, params: Params, x: Tensor) -> Tensor:
    """Reverse the second axis."""
    return ops.flip(ctx, x.without_value(), [1])


class RollParams(Params):
    shift: Any
    axis: Axes = None


@keras.rule("ops.roll", kind="rearrange", example=example(_SHAPE, shift=1, axis=1))
def roll(ctx: Context, params: RollParams, x: Tensor) -> Tensor:
    """Shift the elements along axes, round the ends."""
    return ops.roll(ctx, x, params.axis or ())


class RotateParams(Params):
    k: Int = 1
    axes: Annotated[tuple[Int, Int], LIST_AS_TEXT] = (0, 1)


@keras.rule("ops.rot90", kind="rearrange", example=example(_SHAPE, axes=[1, 2]))
def rot90(ctx: Context, params: RotateParams, array: Tensor) -> Tensor:
    """Turn the plane of two axes by `k` right angles."""
    dims = ctx.dims(array, min_rank=2)
    first, second = shapes.normalize_axes(params.axes, len(dims))
    if params.k % 2 == 0:
        return array.without_value()
    return array.with_size(first, dims[second]).with_size(second, dims[first])


class BlockParams(Params):
    block_size: Count
    data_format: DataFormat = "channels_last"


@keras.rule("ops.depth_to_space", kind="rearrange", example=example(_SHAPE, block_size=2))
def depth_to_space(ctx: Context, params: BlockParams, x: Tensor) -> Tensor:
    """Move blocks of channels into the height and the width."""
    return ops.depth_to_space(ctx, x, params.block_size, layout=layout_of(params.data_format, 2))


@keras.rule("ops.space_to_depth", kind="rearrange", example=example(_SHAPE, block_size=2))
def space_to_depth(ctx: Context, params: BlockParams, x: Tensor) -> Tensor:
    """Move blocks of the height and the width into the channels."""
    return ops.space_to_depth(ctx, x, params.block_size, layout=layout_of(params.data_format, 2))
