"""Taking a part of some axes, or replacing it."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.dims import Dim, if_else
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
    if params.offset:
        return _offset_slice(ctx, params, x, begin, end, strides)
    return slicing.strided_slice(ctx, params, x, begin, end, strides)


def _offset_slice(
    ctx: Context, params: StridedSliceOptions, x: Tensor, begin: Tensor, end: Tensor, strides: Tensor
) -> Tensor:
    """LiteRT takes the sizes from `end` and the strides alone. It clamps none, so the slice must lie within `x`."""
    steps = ctx.ints(strides, "the strides")
    has_other_masks = params.begin_mask or params.end_mask or params.ellipsis_mask or params.new_axis_mask
    if steps is None or has_other_masks:  # the converter never sets `offset` beside those masks
        ctx.incomplete()
        return x.with_shape(None)
    dims = ctx.dims(x, len(steps))
    ctx.require_shape(begin, (len(dims),), "begin")
    ctx.require_shape(end, (len(dims),), "end")
    unknown = (None,) * len(dims)
    starts = unknown if begin.content is None else ctx.entries(begin, "begin") or unknown
    distances = ctx.entries(end, "the end") or unknown

    lows: list[Dim] = []
    spans: list[Dim] = []
    items: list[ops.Cut | ops.Pick] = []
    for axis, (size, start, distance, step) in enumerate(zip(dims, starts, distances, steps, strict=True)):
        ctx.require(step != 0, "a stride can't be 0")
        span: Dim
        if params.shrink_axis_mask >> axis & 1:
            span = 1
            items.append(ops.Pick(0))
        else:
            span = ctx.fresh(ctx.cause(end), 0, size) if distance is None else distance * (1 if step > 0 else -1)
            items.append(ops.Cut(step=step))
        spans.append(span)
        lows.append(0 if start is None else _lowest_index(ctx, size, start, span, step))
    block = ops.crop(ctx, ops.view(x, dims), range(len(dims)), lows, spans)
    return ops.index(ctx, block.without_value() if None in starts else block, items)


def _lowest_index(ctx: Context, size: Dim, start: Dim, span: Dim, step: int) -> Dim:
    """Of `span` elements from `start`, which may count from the end, in the direction of `step`."""
    first = if_else(ctx.reduce(start < 0), start + size, start)
    return first if step > 0 else first - span + 1


@tflite.rule("DYNAMIC_UPDATE_SLICE", kind="rearrange", example=example([4, 6], [1, 6], typed("int32", 2)))
def dynamic_update_slice(ctx: Context, params: Params, x: Tensor, update: Tensor, start: Tensor) -> Tensor:
    """The input with a part replaced. A start that lies too far is moved back."""
    return ops.update_slice(ctx, x, update, start)
