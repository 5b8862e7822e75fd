"""Operators that combine the elements along axes."""

from __future__ import annotations

from shapeinfer import Context, Params, Rule, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer_tensorflow.dialects import tflite
from shapeinfer_tensorflow.tensorflow.rules import reductions
from shapeinfer_tensorflow.tensorflow.rules.attributes import int32
from shapeinfer_tensorflow.tflite.rules.options import as_scalar

_ALONG_ONE_AXIS = example([2, 3, 4], int32(1))


def _reduction(name: str, operation: ops.Reduction, dtype: str = "float32") -> None:
    @tflite.rule(name, kind="reduction", example=example(typed(dtype, 2, 3, 4), int32([1])))
    def reduce(ctx: Context, params: reductions.ReduceParams, x: Tensor, axes: Tensor) -> Tensor:
        """Combine the elements along axes, which may repeat. A scalar stays as it is."""
        return x if x.shape == () else ops.reduce(ctx, x, axes, params.keep_dims, operation)


_reduction("SUM", "add")
_reduction("MEAN", "mean")
_reduction("REDUCE_PROD", "multiply")
_reduction("REDUCE_MAX", "maximum")
_reduction("REDUCE_MIN", "minimum")
_reduction("REDUCE_ALL", "and", "bool")
_reduction("REDUCE_ANY", "or", "bool")


def _along_an_axis(name: str, base: Rule) -> None:
    @tflite.rule(name, kind="reduction", params=base.params, summary=base.summary, example=_ALONG_ONE_AXIS)
    def along(ctx: Context, params: Params, x: Tensor, axis: Tensor) -> Tensor:
        result: Tensor = base(ctx, params, x, as_scalar(ctx, axis, "the axis"))
        return result


_along_an_axis("ARG_MAX", reductions.arg_max)
_along_an_axis("ARG_MIN", reductions.arg_min)
_along_an_axis("CUMSUM", reductions.cumsum)
