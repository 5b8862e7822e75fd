"""Functions that sort or find elements."""

from __future__ import annotations

from typing import Literal

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import Int, Size
from shapeinfer_tensorflow.dialects import keras
from shapeinfer_tensorflow.keras.operations.reshaping import ravel


class SortParams(Params):
    nullable = ("axis",)

    axis: Int | None = -1


@keras.rule("ops.sort", kind="rearrange", example=example([2, 5]))
def sort(ctx: Context, params: SortParams, x: Tensor) -> Tensor:
    """Sort along an axis. Without one, the input is flattened first."""
    x = x.without_value()
    if params.axis is None:
        return ravel(ctx, params, x)
    return ops.roll(ctx, x, [params.axis])  # like a sort, it only moves elements along the axis


@keras.rule("ops.argsort", kind="rearrange", example=example([2, 5]))
def argsort(ctx: Context, params: SortParams, x: Tensor) -> Tensor:
    """The indices that would sort an axis."""
    return sort(ctx, params, x).with_dtype("int32")


class TopKParams(Params):
    ignored = ("sorted", "is_stable")

    k: Size


@keras.rule("ops.top_k", kind="reduction", outputs=2, example=example([2, 5], k=3))
def top_k(ctx: Context, params: TopKParams, x: Tensor) -> list[Tensor]:
    """The `k` greatest elements along the last axis, and their indices."""
    best = ops.top_k(ctx, x, params.k, -1)
    return [best, best.with_dtype("int32")]


@keras.rule("ops.nonzero", kind="reduction", example=example([2, 5]))
def nonzero(ctx: Context, params: Params, x: Tensor) -> list[Tensor]:
    """The indices of the elements that are not 0, as a vector for each axis."""
    rank = len(ctx.dims(x, min_rank=1))
    return [Tensor((ops.count_non_zero(ctx, x),), "int32")] * rank


@keras.rule("ops.digitize", kind="elementwise", example=example([2, 5], [3]))
def digitize(ctx: Context, params: Params, x: Tensor, bins: Tensor) -> Tensor:
    """The bin that each element falls into."""
    ctx.require_rank(bins, 1, what="the bins")
    return x.with_dtype("int32")


class SideParams(Params):
    side: Literal["left", "right"] = "left"


@keras.rule("ops.searchsorted", kind="elementwise", aliases=["ops.search_sorted"], example=example([3], [5]))
def searchsorted(ctx: Context, params: SideParams, sorted_sequence: Tensor, values: Tensor) -> Tensor:
    """Where each value would go in a sorted vector."""
    ctx.require_rank(sorted_sequence, 1, what="the sorted sequence")
    return Tensor(values.shape, "int32")
