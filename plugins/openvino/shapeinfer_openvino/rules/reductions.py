"""Reductions, running sums and histograms."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, dtypes, ops
from shapeinfer.dialect import constant, example, typed
from shapeinfer.params import Count, Flag
from shapeinfer_openvino.dialect import openvino


class Reducing(Params):
    keep_dims: Flag = False


class Accumulating(Params):
    exclusive: Flag = False
    reverse: Flag = False


class Histogram(Params):
    bins: Count = 100
    preserve_input_type: Flag = True

    ignored = ("max", "min")


def _reduction(name: str, since: int, what: str, operation: ops.Reduction, dtype: str = "float32") -> None:
    def reduce(ctx: Context, params: Reducing, x: Tensor, axes: Tensor) -> Tensor:
        ctx.require_rank(axes, 0, 1, what="the list of axes")
        # OpenVINO drops a norm along no axes or keeps it, and its CPU plugin rounds a mean of integers its own way.
        is_norm_of_nothing = operation in ("l1_norm", "l2_norm") and axes.shape == (0,)
        is_integer_mean = operation == "mean" and not dtypes.is_float(x.dtype)
        if is_norm_of_nothing or is_integer_mean:
            x = x.without_value()
        return ops.reduce(ctx, x, axes, params.keep_dims, operation)

    example_inputs = typed(dtype, 2, 12, 6), constant([1, -1])
    openvino.rule(
        name,
        since=since,
        kind="reduction",
        example=example(*example_inputs, keep_dims=True),
        summary=f"{what} along axes.",
    )(reduce)


_reduction("ReduceL1", 4, "The sum of absolute values", "l1_norm")
_reduction("ReduceL2", 4, "The Euclidean norm", "l2_norm")
_reduction("ReduceLogicalAnd", 1, "Whether all elements are true", "and", "bool")
_reduction("ReduceLogicalOr", 1, "Whether any element is true", "or", "bool")
_reduction("ReduceMax", 1, "The maximum", "maximum")
_reduction("ReduceMean", 1, "The mean", "mean")
_reduction("ReduceMin", 1, "The minimum", "minimum")
_reduction("ReduceProd", 1, "The product", "multiply")
_reduction("ReduceSum", 1, "The sum", "add")


@openvino.rule("Histc", since=17, kind="reduction", example=example([2, 12, 6], bins=10, preserve_input_type=True))
def histc(ctx: Context, params: Histogram, x: Tensor) -> Tensor:
    """Count the elements in bins of equal width."""
    return Tensor((params.bins,), x.dtype if params.preserve_input_type else "int32")


@openvino.rule("CumSum", since=3, kind="normalization", example=example([2, 6, 8, 8], constant(1)))
def cum_sum(ctx: Context, params: Accumulating, x: Tensor, axis: Tensor | None = None) -> Tensor:
    """Running sums along an axis."""
    if x.shape == ():
        return x.without_value()  # OpenVINO takes a scalar, though it has no axis
    along = 0 if axis is None else axis
    return ops.accumulate(ctx, x, along, "add", exclusive=params.exclusive, reverse=params.reverse)
