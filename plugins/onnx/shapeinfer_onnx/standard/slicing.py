"""Slice."""

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example
from shapeinfer.params import Ints
from shapeinfer.shapes import check_length, normalize_axes, per_axis
from shapeinfer_onnx.attribute_types import vector
from shapeinfer_onnx.dialects import onnx

# onnxruntime reads the largest int32 and int64 as "to the edge", even in a backward slice.
_OPEN_ENDS = ((1 << 31) - 1, (1 << 63) - 1)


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
    given = {"starts": starts, "ends": ends} | ({} if steps is None else {"steps": steps})
    for name, tensor in given.items():
        ctx.require_rank(tensor, 1, what=f"the {name}")
    bounds = {name: ctx.entries(tensor, f"the {name}") for name, tensor in given.items()}
    if data.shape is None:
        return data.with_shape(None)
    count = next((len(entries) for entries in bounds.values() if entries is not None), None)
    chosen = ctx.ints(axes, "the axes") if axes is not None else None if count is None else range(count)
    if chosen is None:
        anywhere = ops.Cut(unknown=ctx.cause(axes or starts))
        return ops.slice_axes(ctx, data, dict.fromkeys(range(len(data.shape)), anywhere))
    for name, entries in bounds.items():
        check_length(chosen if entries is None else entries, len(chosen), f"the {name}", "sliced axis")
    cuts = {}
    for index, axis in enumerate(normalize_axes(chosen, len(data.shape))):
        row = {name: None if entries is None else entries[index] for name, entries in bounds.items()}
        unknown = [given[name] for name, bound in row.items() if bound is None]
        end, step = row["ends"], row.get("steps", 1)
        if unknown or step is None:
            cuts[axis] = ops.Cut(unknown=ctx.cause(unknown[0]))
        else:
            cuts[axis] = ops.Cut(row["starts"], None if end in _OPEN_ENDS else end, step)
    return ops.slice_axes(ctx, data, cuts, keep_first=True)


class SliceParams(Params):
    starts: Ints
    ends: Ints
    axes: Ints = ()


@onnx.rule("Slice", since=1, kind="rearrange", example=example([4, 20], starts=[2], ends=[-1], axes=[1]))
def slice_1(ctx: Context, params: SliceParams, data: Tensor) -> Tensor:
    """Take `start:end` along some axes. Bounds may count from the end, and clamp to the axis."""
    if data.shape is not None:
        count = len(params.axes or params.starts)
        per_axis(params.starts, count, "starts")
        per_axis(params.ends, count, "ends")
    axes = vector(params.axes) if params.axes else None
    return slice_axes(ctx, params, data, vector(params.starts), vector(params.ends), axes)
