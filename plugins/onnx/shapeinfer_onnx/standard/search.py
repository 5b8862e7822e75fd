"""Operators that select by value, and so mostly give sizes that depend on the data."""

from collections.abc import Sequence

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example, typed
from shapeinfer.dims import Dim
from shapeinfer.params import Int, Size
from shapeinfer.shapes import normalize_axis
from shapeinfer_onnx.attribute_types import LastAxisParams
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.standard.outputs import wanted


@onnx.rule("NonZero", since=9, kind="sparse", example=example([3, 4]))
def non_zero(ctx: Context, params: Params, x: Tensor) -> Tensor:
    """The indices of the elements that are not 0: a row for each axis."""
    return ops.non_zero(ctx, x)


@onnx.rule(
    "TopK",
    since=10,
    kind="reduction",
    example=example([2, 100], constant([5])),
    outputs=2,
    ignored=["largest", "sorted"],
)
def top_k(ctx: Context, params: LastAxisParams, x: Tensor, k: Tensor) -> list[Tensor]:
    """The `k` greatest or least elements along an axis, and their indices."""
    values = ops.top_k(ctx, x, ctx.scalar(k, "k"), params.axis, cause=ctx.cause(k))
    return [values, values.with_dtype("int64")]


class TopKParams(LastAxisParams):
    k: Size


@onnx.rule("TopK", since=1, kind="reduction", example=example([2, 100], k=5), outputs=2)
def top_k_1(ctx: Context, params: TopKParams, x: Tensor) -> list[Tensor]:
    """The `k` greatest elements along an axis, and their indices."""
    values = ops.top_k(ctx, x, params.k, params.axis)
    return [values, values.with_dtype("int64")]


class OptionalAxisParams(Params):
    axis: Int | None = None


def _along(ctx: Context, x: Tensor, axis: int | None) -> tuple[Tensor, int]:
    """The tensor and the axis to select along. Without an axis, that is the flattened tensor's."""
    if axis is not None:
        return x, axis if x.shape is None else normalize_axis(axis, len(x.shape))
    return ops.view(x, ctx.dims(x, 1) if x.shape is None else (ctx.product(x.shape),)), 0


@onnx.rule("Compress", since=9, kind="sparse", example=example([5, 3], typed("bool", 5), axis=0))
def compress(ctx: Context, params: OptionalAxisParams, x: Tensor, condition: Tensor) -> Tensor:
    """Keep the slices along an axis, or the elements, for which the condition holds."""
    x, axis = _along(ctx, x, params.axis)
    if x.shape is None:
        return x.with_shape(None)
    flags = ops.slice_axes(ctx, ops.view(condition, ctx.dims(condition, 1)), {0: ops.Cut(0, x.shape[axis])})
    value = ops.listed(flags)
    if value is None or not all(isinstance(flag, int) for flag in value):
        return x.with_size(axis, ops.count_non_zero(ctx, flags))
    kept = tuple(index for index, flag in enumerate(value) if flag)
    return ops.gather(ctx, x, Tensor((len(kept),), "int64", kept), axis)


def _distinct(ctx: Context, x: Tensor, axis: int, length: Dim) -> Dim:
    """How many of the slices along an axis differ."""
    value = ops.listed(x)
    if value and isinstance(length, int) and all(isinstance(e, int | float) and e == e for e in value):
        return len({part.value for part in ops.split(ctx, x, axis, [1] * length)})
    return ctx.fresh("data", ctx.minimum(length, 1), length)


@onnx.rule("Unique", since=11, kind="sparse", example=example([3, 4]), ignored=["sorted"], outputs=4)
def unique(ctx: Context, params: OptionalAxisParams, x: Tensor) -> Sequence[Tensor]:
    """The distinct slices or elements, their first indices, each input's place among them, and their counts."""
    x, axis = _along(ctx, x, params.axis)
    length = ctx.dims(x, 1)[0] if x.shape is None else x.shape[axis]
    count = _distinct(ctx, x, axis, length)
    each = Tensor((count,), "int64")
    return wanted(ctx, [x.with_size(axis, count), each, Tensor((length,), "int64"), each], 4)
