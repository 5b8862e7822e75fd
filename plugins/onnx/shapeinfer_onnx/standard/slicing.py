"""Slice."""

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example
from shapeinfer.params import Ints
from shapeinfer.shapes import per_axis
from shapeinfer_onnx.attribute_types import vector
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.entry_counts import check_entry_count, list_length


@onnx.rule(
    "Slice",
    since=10,
    kind="rearrange",
    example=example([4, 20], constant([2]), constant([-1]), constant([1]), constant([2])),
)
def slice_axes(
    ctx: Context,
    params: Params,
    data: Tensor,
    starts: Tensor,
    ends: Tensor,
    axes: Tensor | None = None,
    steps: Tensor | None = None,
) -> Tensor:
    """Take `start:end:step` along some axes. Bounds may count from the end, and clamp to the axis."""
    count = list_length(starts if axes is None else axes)
    for what, bounds in (("the starts", starts), ("the ends", ends), ("the steps", steps)):
        ctx.require_rank(bounds, 1, what=what)
        check_entry_count(list_length(bounds), count, what, "sliced axis")
    return ops.slice_ranges(ctx, data, starts, ends, steps, axes, keep_first=True, extremes="open")


class SliceParams(Params):
    starts: Ints
    ends: Ints
    axes: Ints = ()


@onnx.rule("Slice", since=1, kind="rearrange", example=example([4, 20], starts=[2], ends=[-1], axes=[1]))
def slice_1(ctx: Context, params: SliceParams, data: Tensor) -> Tensor:
    """Take `start:end` along some axes. Bounds may count from the end, and clamp to the axis."""
    count = len(params.axes or params.starts)
    per_axis(params.starts, count, "starts")
    per_axis(params.ends, count, "ends")
    axes = vector(params.axes) if params.axes else None
    return slice_axes(ctx, params, data, vector(params.starts), vector(params.ends), axes)
