"""Operators that reduce or accumulate along axes."""

from collections.abc import Sequence
from typing import Literal

from shapeinfer import Context, Element, Params, Tensor, ops
from shapeinfer.dialect import constant, example
from shapeinfer.params import Flag, Int, Ints
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.flags import TrueIfOne, ZeroOrOne


class ReduceByAttributeParams(Params):
    axes: Ints = ()
    keepdims: TrueIfOne = True


class ReduceParams(Params):
    keepdims: TrueIfOne = True
    noop_with_empty_axes: TrueIfOne = False


def _is_scalar_axis(data: Tensor, axes: Sequence[Element] | None) -> bool:
    """onnxruntime reads a scalar as a vector here, so that it takes the axes 0 and -1."""
    return data.shape == () and axes is not None and all(axis in (0, -1) for axis in axes)


def _reduction(name: str, result: str, operation: ops.Reduction | None = None) -> None:
    def by_attribute(ctx: Context, params: ReduceByAttributeParams, data: Tensor) -> Tensor:
        axes = () if _is_scalar_axis(data, params.axes) else params.axes
        return ops.reduce(ctx, data, axes, params.keepdims, operation, empty_axes="all")

    def by_input(ctx: Context, params: ReduceParams, data: Tensor, axes: Tensor | None = None) -> Tensor:
        ctx.require_rank(axes, 1, what="the axes")
        chosen = () if axes is None or _is_scalar_axis(data, axes.value) else axes
        empty_axes: Literal["none", "all"] = "none" if params.noop_with_empty_axes else "all"
        return ops.reduce(ctx, data, chosen, params.keepdims, operation, empty_axes=empty_axes)

    summary = f"The {result} along some axes; by default, along all."
    since = 13 if name == "ReduceSum" else 18
    onnx.rule(name, since=1, kind="reduction", example=example([2, 3, 4], axes=[1]), summary=summary)(by_attribute)
    onnx.rule(name, since=since, kind="reduction", example=example([2, 3, 4], constant([1])), summary=summary)(by_input)


_reduction("ReduceSum", "sum", "add")
_reduction("ReduceProd", "product", "multiply")
_reduction("ReduceMax", "maximum", "maximum")
_reduction("ReduceMin", "minimum", "minimum")
_reduction("ReduceMean", "mean", "mean")
_reduction("ReduceL1", "sum of absolute values", "l1_norm")
_reduction("ReduceL2", "Euclidean norm", "l2_norm")
_reduction("ReduceLogSum", "logarithm of the sum")
_reduction("ReduceLogSumExp", "logarithm of the sum of exponentials")
_reduction("ReduceSumSquare", "sum of squares", "sum_of_squares")


class ArgParams(Params):
    axis: Int = 0
    keepdims: TrueIfOne = True
    select_last_index: Flag = False


def _arg_reduction(name: str, which: str, operation: Literal["maximum", "minimum"]) -> None:
    def infer(ctx: Context, params: ArgParams, data: Tensor) -> Tensor:
        axis = None if _is_scalar_axis(data, [params.axis]) else params.axis
        last = params.select_last_index
        return ops.arg_reduce(ctx, data, axis, params.keepdims, allow_empty=True, operation=operation, last=last)

    summary = f"The position of the {which} element along an axis."
    onnx.rule(name, since=1, kind="reduction", example=example([2, 3, 4], axis=1), summary=summary)(infer)


_arg_reduction("ArgMax", "greatest", "maximum")
_arg_reduction("ArgMin", "least", "minimum")


class CumulativeParams(Params):
    exclusive: ZeroOrOne = False
    reverse: ZeroOrOne = False


def _cumulative(name: str, since: int, result: str, operation: Literal["add", "multiply"]) -> None:
    def infer(ctx: Context, params: CumulativeParams, x: Tensor, axis: Tensor) -> Tensor:
        return ops.accumulate(ctx, x, axis, operation, exclusive=params.exclusive, reverse=params.reverse)

    summary = f"The running {result} along an axis."
    onnx.rule(name, since=since, kind="reduction", example=example([2, 3], constant(1)), summary=summary)(infer)


_cumulative("CumSum", 11, "sum", "add")
_cumulative("CumProd", 26, "product", "multiply")
