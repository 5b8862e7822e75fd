"""Operations that find elements: the largest, the distinct, or those that aren't 0."""

from __future__ import annotations

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.params import Dtype, Flag, Size
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes, int32, require_scalars

_VECTOR = typed("int32", 8)


class TopKV2Params(Attributes):
    sorted: Flag = True
    index_type: Dtype = "int32"


@tensorflow.rule("TopKV2", kind="reduction", outputs=2, example=example([2, 10], int32(3)))
def top_k_v2(ctx: Context, params: TopKV2Params, x: Tensor, k: Tensor) -> tuple[Tensor, Tensor]:
    """The `k` largest elements along the last axis, and their indices."""
    require_scalars(ctx, k=k)
    return ops.top_k_with_indices(ctx, x, k, -1, params.index_type, by_value=params.sorted)


class TopKParams(Attributes):
    k: Size
    sorted: Flag = True


@tensorflow.rule("TopK", kind="reduction", outputs=2, example=example([2, 10], k=3))
def top_k(ctx: Context, params: TopKParams, x: Tensor) -> tuple[Tensor, Tensor]:
    """TopKV2, with `k` as an attribute."""
    return ops.top_k_with_indices(ctx, x, params.k, -1, "int32", by_value=params.sorted)


@tensorflow.rule("InTopKV2", kind="reduction", example=example([8, 10], _VECTOR, int32(3)))
def in_top_k(ctx: Context, params: Attributes, predictions: Tensor, targets: Tensor, k: Tensor | None = None) -> Tensor:
    """Whether each row's target is among its best classes."""
    require_scalars(ctx, k=k)
    return Tensor((ctx.match(predictions=(predictions, "batch _"), targets=(targets, "batch"))["batch"],), "bool")


tensorflow.variant(
    in_top_k, "InTopK", inputs=["predictions", "targets"], example=example([8, 10], _VECTOR, k=3), ignored=["k"]
)


@tensorflow.rule("NthElement", kind="reduction", example=example([2, 10], int32(3)))
def nth_element(ctx: Context, params: Attributes, x: Tensor, n: Tensor) -> Tensor:
    """The element that sorting the last axis would put at position `n`."""
    require_scalars(ctx, n=n)
    *leading, count = ctx.dims(x, min_rank=1)
    ops.require_between(ctx, n, 0, count - 1, "n must lie within the last axis")
    return x.with_shape(leading)


@tensorflow.rule("Where", kind="sparse", example=example(typed("bool", 2, 3)))
def where(ctx: Context, params: Attributes, condition: Tensor) -> Tensor:
    """A row of indices for each element that is not 0."""
    return ops.transpose(ctx, ops.non_zero(ctx, condition, scalar_rank=0))


class UniqueParams(Attributes):
    out_idx: Dtype = "int32"


@tensorflow.rule("UniqueWithCounts", kind="sparse", outputs=3, example=example(_VECTOR))
def unique_with_counts(ctx: Context, params: UniqueParams, x: Tensor) -> list[Tensor]:
    """The distinct elements of a vector, which of them each element is, and their counts."""
    distinct, _, places, counts = ops.unique(ctx, ops.view(x, ctx.dims(x, 1)))
    return [distinct, places.with_dtype(params.out_idx), counts.with_dtype(params.out_idx)]


@tensorflow.rule("Unique", kind="sparse", outputs=2, example=example(_VECTOR))
def unique(ctx: Context, params: UniqueParams, x: Tensor) -> list[Tensor]:
    """The distinct elements of a vector, and which of them each element is."""
    return unique_with_counts(ctx, params, x)[:2]


@tensorflow.rule("UniqueV2", kind="sparse", outputs=2, example=example(typed("int32", 8, 3), int32([0])))
def unique_v2(ctx: Context, params: UniqueParams, x: Tensor, axis: Tensor) -> list[Tensor]:
    """The distinct slices along an axis, and which of them each slice is. Without an axis, `x` is a vector."""
    if axis.shape == (0,):
        return unique(ctx, params, x)
    distinct, _, places, _ = ops.unique(ctx, x, axis)
    return [distinct, places.with_dtype(params.out_idx)]


@tensorflow.rule("ListDiff", kind="sparse", outputs=2, example=example(int32([0, 1, 2]), int32([1])))
def list_diff(ctx: Context, params: UniqueParams, x: Tensor, y: Tensor) -> list[Tensor]:
    """The elements of `x` that are not in `y`, and their indices."""
    length = ctx.match(x=(x, "length"), y=(y, "_"))["length"]
    own, others = ops.listed(x), ops.listed(y)
    if own is None or others is None or not all(isinstance(element, int) for element in (*own, *others)):
        count = ctx.fresh("data", 0, length)
        return [x.with_shape((count,)), Tensor((count,), params.out_idx)]
    # The value is followed, since `tensordot` finds the free axes this way.
    kept = tuple(index for index, element in enumerate(own) if element not in others)
    shape = (len(kept),)
    return [Tensor(shape, x.dtype, tuple(own[index] for index in kept)), Tensor(shape, params.out_idx, kept)]


class BoundParams(Attributes):
    out_type: Dtype = "int32"


@tensorflow.rule("LowerBound", kind="reduction", example=example([2, 10], [2, 3]))
def lower_bound(ctx: Context, params: BoundParams, sorted_inputs: Tensor, values: Tensor) -> Tensor:
    """Where each value would go in its row of sorted numbers."""
    size = ctx.match(sorted_inputs=(sorted_inputs, "rows _"), values=(values, "rows count"))
    return Tensor((size["rows"], size["count"]), params.out_type)


tensorflow.variant(lower_bound, "UpperBound")
tensorflow.unary("Bucketize", dtype="int32", params=Attributes, example=example([2, 3], boundaries=[0.5]))
