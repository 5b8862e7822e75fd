"""Operators that select by value, and so mostly give sizes that depend on the data."""

from collections.abc import Sequence

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example, typed
from shapeinfer.params import Int, Size
from shapeinfer_onnx.attribute_types import LastAxisParams
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.flags import TrueIfOne
from shapeinfer_onnx.standard.outputs import wanted


@onnx.rule("NonZero", since=9, kind="sparse", example=example([3, 4]))
def non_zero(ctx: Context, params: Params, x: Tensor) -> Tensor:
    """The indices of the elements that are not 0: a row for each axis."""
    return ops.non_zero(ctx, x)


class RankingParams(LastAxisParams):
    largest: TrueIfOne = True
    sorted: TrueIfOne = True


@onnx.rule("TopK", since=10, kind="reduction", example=example([2, 100], constant([5])), outputs=2)
def top_k(ctx: Context, params: RankingParams, x: Tensor, k: Tensor) -> Sequence[Tensor]:
    """The `k` greatest or least elements along an axis, and their indices."""
    return ops.top_k_with_indices(ctx, x, k, params.axis, largest=params.largest, by_value=params.sorted)


class TopKParams(LastAxisParams):
    k: Size


@onnx.rule("TopK", since=1, kind="reduction", example=example([2, 100], k=5), outputs=2)
def top_k_1(ctx: Context, params: TopKParams, x: Tensor) -> Sequence[Tensor]:
    """The `k` greatest elements along an axis, and their indices."""
    return ops.top_k_with_indices(ctx, x, params.k, params.axis)


class OptionalAxisParams(Params):
    axis: Int | None = None


@onnx.rule("Compress", since=9, kind="sparse", example=example([5, 3], typed("bool", 5), axis=0))
def compress(ctx: Context, params: OptionalAxisParams, x: Tensor, condition: Tensor) -> Tensor:
    """Keep the slices along an axis, or the elements, for which the condition holds."""
    if condition.shape is not None:
        # onnxruntime reads a condition of any rank as a vector.
        condition = ops.view(condition, [ctx.product(condition.shape)])
    return ops.compress(ctx, x, condition, params.axis)


@onnx.rule("Unique", since=11, kind="sparse", example=example([3, 4]), ignored=["sorted"], outputs=4)
def unique(ctx: Context, params: OptionalAxisParams, x: Tensor) -> Sequence[Tensor]:
    """The distinct slices or elements, their first indices, each input's place among them, and their counts."""
    return wanted(ctx, ops.unique(ctx, x, params.axis), 4)
