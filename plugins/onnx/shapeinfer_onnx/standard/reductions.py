"""Operators that reduce or accumulate along axes."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example
from shapeinfer.params import Flag, Int, Ints
from shapeinfer.shapes import is_empty, join_dims, normalize_axis
from shapeinfer_onnx.dialects import onnx


class ReduceByAttributeParams(Params):
    axes: Ints = ()
    keepdims: Flag = True


class ReduceParams(Params):
    keepdims: Flag = True
    noop_with_empty_axes: Flag = False


def _reduced(
    ctx: Context, data: Tensor, axes: Sequence[int], keepdims: bool, operation: ops.Operation | None
) -> Tensor:
    """No axes stand for all."""
    if not axes and not keepdims and data.shape is None:
        return data.with_shape(())
    if data.shape == () and set(axes) <= {0, -1}:  # onnxruntime reads a scalar as a vector here
        axes = ()
    result = ops.reduce(ctx, data, axes or range(data.rank or 0), keepdims, operation)
    if operation in ("add", "multiply") and 0 in (data.shape or ()):  # such as the product of a scalar's sizes
        return ops.fill(ctx, result.shape, int(operation == "multiply"), data.dtype)
    return result


def _reduction(name: str, result: str, operation: ops.Operation | None = None) -> None:
    def by_attribute(ctx: Context, params: ReduceByAttributeParams, data: Tensor) -> Tensor:
        return _reduced(ctx, data, params.axes, params.keepdims, operation)

    def by_input(ctx: Context, params: ReduceParams, data: Tensor, axes: Tensor | None = None) -> Tensor:
        chosen: Sequence[int] | None = ()
        if axes is not None:
            ctx.require_rank(axes, 1, what="the axes")
            chosen = ctx.ints(axes, "the axes")
        if chosen is None:
            if axes is not None and axes.shape == (1,) and data.shape and not params.keepdims:
                return _without_one_axis(ctx, data, axes)
            return ops.reduce(ctx, data, None, params.keepdims)
        if not chosen and params.noop_with_empty_axes:
            return data if operation else data.without_value()
        return _reduced(ctx, data, chosen, params.keepdims, operation)

    summary = f"The {result} along some axes; by default, along all."
    since = 13 if name == "ReduceSum" else 18
    onnx.rule(name, since=1, kind="reduction", example=example([2, 3, 4], axes=[1]), summary=summary)(by_attribute)
    onnx.rule(name, since=since, kind="reduction", example=example([2, 3, 4], constant([1])), summary=summary)(by_input)


def _without_one_axis(ctx: Context, data: Tensor, axes: Tensor) -> Tensor:
    """Whichever axis goes, each size is one of two neighbours."""
    dims = ctx.dims(data)
    return data.with_shape(join_dims(ctx, a, b, cause=ctx.cause(axes)) for a, b in pairwise(dims))


_reduction("ReduceSum", "sum", "add")
_reduction("ReduceProd", "product", "multiply")
_reduction("ReduceMax", "maximum", "maximum")
_reduction("ReduceMin", "minimum", "minimum")
_reduction("ReduceMean", "mean")
_reduction("ReduceL1", "sum of absolute values")
_reduction("ReduceL2", "Euclidean norm")
_reduction("ReduceLogSum", "logarithm of the sum")
_reduction("ReduceLogSumExp", "logarithm of the sum of exponentials")
_reduction("ReduceSumSquare", "sum of squares")


class ArgParams(Params):
    ignored = ("select_last_index",)

    axis: Int = 0
    keepdims: Flag = True


@onnx.rule("ArgMax", since=1, kind="reduction", example=example([2, 3, 4], axis=1))
def arg_max(ctx: Context, params: ArgParams, data: Tensor) -> Tensor:
    """The position of the greatest element along an axis."""
    result = _reduced(ctx, data, [params.axis], params.keepdims, None).with_dtype("int64")
    if data.shape:
        size = data.shape[params.axis]
        ctx.require((size >= 1) | is_empty(result.shape or ()), "the axis to search can't be empty", found=size)
    return result


onnx.variant(arg_max, "ArgMin", since=1, summary="The position of the least element along an axis.")


class CumulativeParams(Params):
    exclusive: Flag = False
    reverse: Flag = False


def _cumulative(name: str, since: int, result: str, operation: ops.Operation, neutral: int) -> None:
    def infer(ctx: Context, params: CumulativeParams, x: Tensor, axis: Tensor) -> Tensor:
        ctx.one_element(axis, "the axis")
        position = ops.first_element(axis)
        if x.shape is None or not isinstance(position, int):
            return x.without_value()
        length = x.shape[normalize_axis(position, len(x.shape))]
        value = ops.listed(x)
        if not value or len(value) != length:
            return x.without_value()
        order = -1 if params.reverse else 1
        totals = [*accumulate((neutral, *value[::order]), lambda a, b: ops.compute(ctx, operation, (a, b), x.dtype))]
        return Tensor(x.shape, x.dtype, tuple(totals[:-1] if params.exclusive else totals[1:])[::order])

    summary = f"The running {result} along an axis."
    onnx.rule(name, since=since, kind="reduction", example=example([2, 3], constant(1)), summary=summary)(infer)


_cumulative("CumSum", 11, "sum", "add", 0)
_cumulative("CumProd", 26, "product", "multiply", 1)
