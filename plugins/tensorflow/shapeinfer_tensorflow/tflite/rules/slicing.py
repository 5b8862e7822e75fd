"""Taking a part of some axes, or replacing it."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.params import Flag
from shapeinfer_tensorflow.dialects import tflite
from shapeinfer_tensorflow.tensorflow.rules import slicing
from shapeinfer_tensorflow.tensorflow.rules.attributes import int32

tflite.variant(slicing.slice_, "SLICE")


class StridedSliceOptions(slicing.StridedSliceParams):
    offset: Flag = False


@tflite.rule(
    "STRIDED_SLICE", kind="rearrange", example=example([4, 6], int32([0, 1]), int32([0, 5]), int32([1, 2]), end_mask=1)
)
def strided_slice(
    ctx: Context, params: StridedSliceOptions, x: Tensor, begin: Tensor, end: Tensor, strides: Tensor
) -> Tensor:
    """Python's `x[...]`. Bit `i` of each mask is about item `i`. With `offset`, `end` counts from `begin`."""
    if not params.offset:
        return slicing.strided_slice(ctx, params, x, begin, end, strides)
    stop = ops.elementwise(ctx, "add", begin, end)
    if params.ellipsis_mask or params.new_axis_mask:
        ctx.incomplete()
    else:  # LiteRT doesn't clamp such an end, and would read past the axis
        for axis, (size, last) in enumerate(zip(ctx.dims(x), ctx.entries(stop, "the end") or (), strict=False)):
            if last is not None and not (params.end_mask | params.shrink_axis_mask) >> axis & 1:
                ctx.require(last <= size, "the slice must end within its axis", expected=f"at least {last}", found=size)
    return slicing.strided_slice(ctx, params, x, begin, stop, strides)


@tflite.rule("DYNAMIC_UPDATE_SLICE", kind="rearrange", example=example([4, 6], [1, 6], typed("int32", 2)))
def dynamic_update_slice(ctx: Context, params: Params, x: Tensor, update: Tensor, start: Tensor) -> Tensor:
    """The input with a part replaced. A start that lies too far is moved back."""
    dims = ctx.dims(x)
    ctx.require_shape(start, (len(dims),), "the start")
    for whole, part in zip(dims, ctx.dims(update, len(dims), what="the update"), strict=True):
        ctx.require(part <= whole, "the update must fit the input", expected=f"at most {whole}", found=part)
    return x.without_value()
