"""Reductions, running sums and histograms."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example, typed
from shapeinfer.ops import Operation
from shapeinfer.params import Count, Flag
from shapeinfer_openvino.dialect import openvino


class Reducing(Params):
    keep_dims: Flag = False


class Histogram(Params):
    bins: Count = 100
    preserve_input_type: Flag = True

    ignored = ("max", "min")


def _reduction(name: str, since: int, what: str, operation: Operation | None = None, dtype: str = "float32") -> None:
    def reduce(ctx: Context, params: Reducing, x: Tensor, axes: Tensor) -> Tensor:
        ctx.require_rank(axes, 0, 1, what="the list of axes")
        named = ctx.ints(axes, "the axes")
        if named is None and not params.keep_dims and x.shape and axes.shape in ((), (1,)):
            return ops.unknown_sizes(ctx, x.with_shape(x.shape[1:]), axes)
        return ops.reduce(ctx, x, named, params.keep_dims, operation)

    example_inputs = typed(dtype, 2, 12, 6), constant([1, -1])
    openvino.rule(
        name,
        since=since,
        kind="reduction",
        example=example(*example_inputs, keep_dims=True),
        summary=f"{what} along axes.",
    )(reduce)


_reduction("ReduceL1", 4, "The sum of absolute values")
_reduction("ReduceL2", 4, "The Euclidean norm")
_reduction("ReduceLogicalAnd", 1, "Whether all elements are true", "and", "bool")
_reduction("ReduceLogicalOr", 1, "Whether any element is true", "or", "bool")
_reduction("ReduceMax", 1, "The maximum", "maximum")
_reduction("ReduceMean", 1, "The mean")
_reduction("ReduceMin", 1, "The minimum", "minimum")
_reduction("ReduceProd", 1, "The product", "multiply")
_reduction("ReduceSum", 1, "The sum", "add")


@openvino.rule("Histc", since=17, kind="reduction", example=example([2, 12, 6], bins=10, preserve_input_type=True))
def histc(ctx: Context, params: Histogram, x: Tensor) -> Tensor:
    """Count the elements in bins of equal width."""
    return Tensor((params.bins,), x.dtype if params.preserve_input_type else "int32")


@openvino.rule(
    "CumSum",
    since=3,
    kind="normalization",
    example=example([2, 6, 8, 8], constant(1)),
    ignored=["exclusive", "reverse"],
)
def cum_sum(ctx: Context, params: Params, x: Tensor, axis: Tensor | None = None) -> Tensor:
    """Running sums along an axis."""
    if axis is not None and axis.value is not None and x.shape:
        ctx.axis(axis, x.rank)
    return x.without_value()
