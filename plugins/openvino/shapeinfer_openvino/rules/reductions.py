"""Reductions, sorting and searching."""

from __future__ import annotations

from shapeinfer import Context, Params, Rule, Tensor, ops, shapes
from shapeinfer.ops import Operation
from shapeinfer.params import Count, Flag, Int
from shapeinfer_openvino.rules.declaring import (
    Indexed,
    IndexType,
    any_sizes,
    axis_of,
    check_rank,
    const,
    match,
    op,
    typed,
)

_X = [2, 12, 6]


class Reducing(Params):
    keep_dims: Flag = False


class Ranking(Params):
    axis: Int
    index_element_type: IndexType = "int32"

    ignored = ("mode", "sort", "stable")


class Distinct(Params):
    index_element_type: IndexType = "int64"
    count_element_type: IndexType = "int64"

    ignored = ("sorted",)


class Histogram(Params):
    bins: Count = 100
    preserve_input_type: Flag = True

    ignored = ("max", "min")


def _reduction(name: str, since: int, what: str, operation: Operation | None = None, dtype: str = "float32") -> Rule:
    def reduce(ctx: Context, params: Reducing, x: Tensor, axes: Tensor) -> Tensor:
        check_rank(axes, 0, 1, "the list of axes")
        named = ctx.ints(axes, "the axes")
        if named is None and not params.keep_dims and x.shape and axes.shape in ((), (1,)):
            return any_sizes(ctx, x.with_shape(x.shape[1:]), axes)
        return ops.reduce(ctx, x, named, params.keep_dims, operation)

    example = typed(dtype, *_X), const([1, -1])
    return op(name, since, "reduction", *example, given={"keep_dims": True}, summary=f"{what} along axes.")(reduce)


REDUCTIONS = [
    _reduction("ReduceL1", 4, "The sum of absolute values"),
    _reduction("ReduceL2", 4, "The Euclidean norm"),
    _reduction("ReduceLogicalAnd", 1, "Whether all elements are true", "and", "bool"),
    _reduction("ReduceLogicalOr", 1, "Whether any element is true", "or", "bool"),
    _reduction("ReduceMax", 1, "The maximum", "maximum"),
    _reduction("ReduceMean", 1, "The mean"),
    _reduction("ReduceMin", 1, "The minimum", "minimum"),
    _reduction("ReduceProd", 1, "The product", "multiply"),
    _reduction("ReduceSum", 1, "The sum", "add"),
]


@op("TopK", 1, "reduction", _X, const(5), given={"axis": 1, "mode": "max", "sort": "value"}, outputs=2)
def top_k(ctx: Context, params: Ranking, x: Tensor, k: Tensor) -> list[Tensor]:
    """The k greatest or least elements along an axis, and their indices."""
    count = ctx.scalar(k, "k")
    if count is not None and x.shape is not None:
        # OpenVINO's shape is k even where there are fewer elements.
        axis = shapes.normalize_axis(params.axis, len(x.shape))
        if ctx.decide(count > x.shape[axis]):
            ctx.warn("shape_mismatch", f"k is {count}, but axis {axis} has only {x.shape[axis]} elements")
        x = x.with_shape((*x.shape[:axis], count, *x.shape[axis + 1 :]))
    best = ops.top_k(ctx, x, count, params.axis, cause=ctx.cause(k))
    return [best, best.with_dtype(params.index_element_type)]


@op("NonZero", 3, "reduction", _X, given={"output_type": "i64"})
def non_zero(ctx: Context, params: Indexed, x: Tensor) -> Tensor:
    """The indices of the elements that are not 0, with a row for each axis."""
    if x.shape == ():
        count = ops.count_non_zero(ctx, x)
        return Tensor((count, count), params.output_type)
    return ops.non_zero(ctx, x, params.output_type)


@op("Unique", 10, "reduction", _X, const(1), given={"sorted": True}, outputs=4)
def unique(ctx: Context, params: Distinct, x: Tensor, axis: Tensor | None = None) -> list[Tensor]:
    """The distinct elements or slices, where each first stands, which each of the input's is, and their counts."""
    along = None if axis is None or x.shape == () else axis_of(ctx, axis, x.rank)
    if x.shape is None or (along is None and axis is not None and x.shape):
        total, count = ctx.fresh("data"), ctx.fresh("data")
        distinct = x.with_shape((count,)) if axis is None else any_sizes(ctx, x, axis, at_most=True)
    else:
        total = ctx.product(x.shape) if along is None else x.shape[along]
        count = ctx.fresh("data", ctx.minimum(total, 1), total)
        distinct = x.with_shape((count,) if along is None else (*x.shape[:along], count, *x.shape[along + 1 :]))
    indices = [Tensor((size,), params.index_element_type) for size in (count, total)]
    return [distinct, *indices, Tensor((count,), params.count_element_type)]


@op("Bucketize", 3, "elementwise", _X, [5], given={"output_type": "i64"})
def bucketize(ctx: Context, params: Indexed, x: Tensor, buckets: Tensor) -> Tensor:
    """The index of the bucket that each element falls into."""
    match(ctx, buckets=(buckets, "_"))
    return x.with_dtype(params.output_type)


@op("SearchSorted", 15, "other", _X, [2, 12, 9], given={"right_mode": False, "output_type": "i64"})
def search_sorted(ctx: Context, params: Indexed, sequence: Tensor, values: Tensor) -> Tensor:
    """Where each value would go in a sorted sequence."""
    check_rank(sequence, 1, None, "the sequence")
    if sequence.shape is not None and values.shape is not None and len(sequence.shape) > 1:
        ctx.merge_shapes(sequence.shape[:-1], values.shape[:-1], "each row of values needs its own sequence")
    return values.with_dtype(params.output_type)


@op("Histc", 17, "reduction", _X, given={"bins": 10, "preserve_input_type": True})
def histc(ctx: Context, params: Histogram, x: Tensor) -> Tensor:
    """Count the elements in bins of equal width."""
    return Tensor((params.bins,), x.dtype if params.preserve_input_type else "int32")
