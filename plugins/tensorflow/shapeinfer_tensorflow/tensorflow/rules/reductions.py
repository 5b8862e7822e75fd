"""Operations that combine the elements along axes."""

from __future__ import annotations

from typing import Literal

from shapeinfer import Context, Rule, Tensor, ops, shapes
from shapeinfer.dialect import example, typed
from shapeinfer.params import Dtype, Flag
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes, int32, require_scalars

_ALONG_ONE_AXIS = example([2, 3, 4], int32(1))


class ReduceParams(Attributes):
    keep_dims: Flag = False


def reduced(ctx: Context, params: ReduceParams, x: Tensor, axes: Tensor, operation: ops.Reduction | None) -> Tensor:
    if x.rank is not None and axes.value is not None:
        shapes.normalize_axes(ctx.ints(axes, "the axes") or (), x.rank)  # refuses an axis that is named twice
    return ops.reduce(ctx, x, axes, params.keep_dims, operation)


def _reduction(name: str, operation: ops.Reduction, dtype: str = "float32") -> None:
    @tensorflow.rule(name, kind="reduction", example=example(typed(dtype, 2, 3, 4), int32([1])))
    def reduce(ctx: Context, params: ReduceParams, x: Tensor, axes: Tensor) -> Tensor:
        """Combine the elements along axes, which must differ."""
        return reduced(ctx, params, x, axes, operation)


_reduction("Sum", "add")
_reduction("Prod", "multiply")
_reduction("Mean", "mean")
_reduction("Max", "maximum")
_reduction("Min", "minimum")
_reduction("All", "and", "bool")
_reduction("Any", "or", "bool")
_reduction("EuclideanNorm", "l2_norm")


class ArgParams(Attributes):
    output_type: Dtype = "int64"


def _arg_reduction(name: str, operation: Literal["maximum", "minimum"]) -> Rule:
    @tensorflow.rule(name, kind="reduction", example=_ALONG_ONE_AXIS)
    def arg_reduce(ctx: Context, params: ArgParams, x: Tensor, dimension: Tensor) -> Tensor:
        """The position of the greatest or the least element along an axis."""
        require_scalars(ctx, dimension=dimension)
        return ops.arg_reduce(ctx, x, dimension, False, params.output_type, operation=operation)

    return arg_reduce


arg_max = _arg_reduction("ArgMax", "maximum")
arg_min = _arg_reduction("ArgMin", "minimum")


class ScanParams(Attributes):
    exclusive: Flag = False
    reverse: Flag = False


def _running(name: str, operation: Literal["add", "multiply"] | None) -> Rule:
    @tensorflow.rule(name, kind="reduction", example=_ALONG_ONE_AXIS)
    def accumulate(ctx: Context, params: ScanParams, x: Tensor, axis: Tensor) -> Tensor:
        """Running totals along an axis."""
        require_scalars(ctx, axis=axis)
        return ops.accumulate(ctx, x, axis, operation, exclusive=params.exclusive, reverse=params.reverse)

    return accumulate


cumsum = _running("Cumsum", "add")
_running("Cumprod", "multiply")
_running("CumulativeLogsumexp", None)
