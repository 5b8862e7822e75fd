"""Sorting and searching."""

from __future__ import annotations

from pydantic import Field

from shapeinfer import Context, Params, Tensor, ops, shapes
from shapeinfer.dialect import constant, example
from shapeinfer.params import Flag, Int
from shapeinfer_openvino.dialect import openvino
from shapeinfer_openvino.rules.attributes import Indexed, IndexType


class Ranking(Params):
    axis: Int
    index_element_type: IndexType = "int32"
    mode: str = Field("", examples=["max", "min"])
    sort: str = Field("", examples=["value", "index", "none"])
    stable: Flag = False


class Distinct(Params):
    index_element_type: IndexType = "int64"
    count_element_type: IndexType = "int64"

    ignored = ("sorted",)


@openvino.rule(
    "TopK",
    since=1,
    kind="reduction",
    example=example([2, 12, 6], constant(5), axis=1, mode="max", sort="value"),
    outputs=2,
)
def top_k(ctx: Context, params: Ranking, x: Tensor, k: Tensor) -> tuple[Tensor, Tensor]:
    """The k greatest or least elements along an axis, and their indices."""
    count = ctx.scalar(k, "k")
    if count is not None and x.shape is not None:
        # OpenVINO's shape is k even where there are fewer elements.
        axis = shapes.normalize_axis(params.axis, len(x.shape))
        if ctx.decide(count > x.shape[axis]):
            ctx.warn("shape_mismatch", f"k is {count}, but axis {axis} has only {x.shape[axis]} elements")
        if not ctx.decide(count <= x.shape[axis]):
            x = x.with_size(axis, count)
    mode = params.mode.lower()
    if mode not in ("max", "min"):
        x = x.without_value()
    return ops.top_k_with_indices(
        ctx,
        x,
        count,
        params.axis,
        params.index_element_type,
        largest=mode == "max",
        by_value=params.sort.lower() == "value",
        stable=params.stable,
        cause=ctx.cause(k),
    )


@openvino.rule("NonZero", since=3, kind="reduction", example=example([2, 12, 6], output_type="i64"))
def non_zero(ctx: Context, params: Indexed, x: Tensor) -> Tensor:
    """The indices of the elements that are not 0, with a row for each axis."""
    if x.shape == ():
        count = ops.count_non_zero(ctx, x)
        return Tensor((count, count), params.output_type)
    return ops.non_zero(ctx, x, params.output_type)


@openvino.rule("Unique", since=10, kind="reduction", example=example([2, 12, 6], constant(1), sorted=True), outputs=4)
def unique(ctx: Context, params: Distinct, x: Tensor, axis: Tensor | None = None) -> list[Tensor]:
    """The distinct elements or slices, where each first occurs, which each of the input's is, and their counts."""
    # OpenVINO doesn't look at the axis of a scalar.
    distinct, first, inverse, counts = ops.unique(ctx, x, None if x.rank == 0 else axis)
    return [
        distinct,
        first.with_dtype(params.index_element_type),
        inverse.with_dtype(params.index_element_type),
        counts.with_dtype(params.count_element_type),
    ]


@openvino.rule(
    "Bucketize",
    since=3,
    kind="elementwise",
    example=example([2, 12, 6], [5], output_type="i64"),
    ignored=["with_right_bound"],
)
def bucketize(ctx: Context, params: Indexed, x: Tensor, buckets: Tensor) -> Tensor:
    """The index of the bucket that each element falls into."""
    ctx.require_rank(buckets, 1, what="input 'buckets'")
    return ops.search_sorted(ctx, buckets, x).with_dtype(params.output_type)


@openvino.rule(
    "SearchSorted",
    since=15,
    kind="other",
    example=example([2, 12, 6], [2, 12, 9], right_mode=False, output_type="i64"),
    ignored=["right_mode"],
)
def search_sorted(ctx: Context, params: Indexed, sequence: Tensor, values: Tensor) -> Tensor:
    """Where each value would go in a sorted sequence."""
    return ops.search_sorted(ctx, sequence, values).with_dtype(params.output_type)
