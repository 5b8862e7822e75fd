"""Functions that combine the elements along axes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from shapeinfer import Context, Params, Tensor, ops, shapes
from shapeinfer.dialect import example
from shapeinfer.params import Dtype, Flag, Int, Ints, Size
from shapeinfer_tensorflow.dialects import keras
from shapeinfer_tensorflow.keras.arguments import Axes
from shapeinfer_tensorflow.keras.operations.reshaping import ravel
from shapeinfer_tensorflow.keras.promotion import counting, floating, summing

_REQUEST = example([2, 3, 4], axis=1)


class ReduceParams(Params):
    axis: Axes = None
    keepdims: Flag = False


class ExtremeParams(ReduceParams):
    initial: Any = None


class ProductParams(ReduceParams):
    dtype: Dtype | None = None


def _reduced(ctx: Context, x: Tensor, axes: tuple[int, ...] | None, keepdims: bool) -> Tensor:
    if axes is None:
        return ops.reduce(ctx, x.without_value(), [], keepdims, empty_axes="all")
    if x.shape is not None:
        shapes.normalize_axes(axes, len(x.shape))
    return ops.reduce(ctx, x.without_value(), axes, keepdims)


def _declare(names: str, result: Callable[[str | None], str | None]) -> None:
    def infer(ctx: Context, params: ReduceParams, x: Tensor) -> Tensor:
        """Combine the elements along some axes, or along all."""
        return _reduced(ctx, x, params.axis, params.keepdims).with_dtype(result(x.dtype))

    for name in names.split():
        keras.rule(f"ops.{name}", kind="reduction", example=_REQUEST)(infer)


_declare("all any", lambda dtype: "bool")
_declare("amax amin nanmax nanmin ptp", lambda dtype: dtype)
_declare("count_nonzero", lambda dtype: "int32")
_declare("nanprod nansum sum", summing)
_declare("logsumexp mean median nanmean nanmedian nanstd nanvar std var", floating)


@keras.rule("ops.prod", kind="reduction", example=_REQUEST)
def prod(ctx: Context, params: ProductParams, x: Tensor) -> Tensor:
    """The product along some axes, or along all."""
    return _reduced(ctx, x, params.axis, params.keepdims).with_dtype(params.dtype or summing(x.dtype))


@keras.rule("ops.max", kind="reduction", example=_REQUEST)
def extreme(ctx: Context, params: ExtremeParams, x: Tensor) -> Tensor:
    """The greatest or the least element along some axes, or along all. Without `initial`, there must be elements."""
    if params.initial is None:
        for size in x.shape or ():
            ctx.require(size >= 1, "the input can't be empty")
    return _reduced(ctx, x, params.axis, params.keepdims)


keras.variant(extreme, "ops.min")


class ArgParams(Params):
    axis: Int | None = None
    keepdims: Flag = False


@keras.rule("ops.argmax", kind="reduction", example=_REQUEST)
def arg_extreme(ctx: Context, params: ArgParams, x: Tensor) -> Tensor:
    """The position of the greatest or the least element along an axis, or in the whole tensor."""
    return ops.arg_reduce(ctx, x, params.axis, params.keepdims, "int32")


for _name in ("argmin", "nanargmax", "nanargmin"):
    keras.variant(arg_extreme, f"ops.{_name}")


class NormParams(Params):
    ord: Any = None
    axis: Axes = None
    keepdims: Flag = False


@keras.rule("ops.norm", kind="reduction", aliases=["ops.linalg.norm"], example=_REQUEST)
def norm(ctx: Context, params: NormParams, x: Tensor) -> Tensor:
    """The norm of vectors along one axis, or of matrices along two."""
    if params.axis is None:
        ctx.require_rank(x, 1, 2)
    else:
        ctx.require(len(params.axis) in (1, 2), "a norm takes one axis or two", found=list(params.axis))
    return _reduced(ctx, x, params.axis, params.keepdims).with_dtype(floating(x.dtype))


class MomentsParams(Params):
    ignored = ("synchronized",)

    axes: Ints
    keepdims: Flag = False


@keras.rule("ops.moments", kind="reduction", outputs=2, example=example([2, 3, 4], axes=[1]))
def moments(ctx: Context, params: MomentsParams, x: Tensor) -> list[Tensor]:
    """The mean and the variance along some axes."""
    return [_reduced(ctx, x, params.axes, params.keepdims)] * 2


class AccumulateParams(Params):
    axis: Int | None = None
    dtype: Dtype | None = None


@keras.rule("ops.cumsum", kind="reduction", example=_REQUEST)
def accumulate(ctx: Context, params: AccumulateParams, x: Tensor) -> Tensor:
    """Running totals along an axis. Without one, the input is flattened first."""
    totals = ravel(ctx, params, x) if params.axis is None else ops.accumulate(ctx, x, params.axis)
    return totals.with_dtype(counting(params.dtype or x.dtype))


keras.variant(accumulate, "ops.cumprod")


class DiffParams(Params):
    n: Size = 1
    axis: Int = -1


@keras.rule("ops.diff", kind="reduction", example=_REQUEST)
def diff(ctx: Context, params: DiffParams, a: Tensor) -> Tensor:
    """The differences of neighbours along an axis, taken `n` times."""
    if not params.n:
        return a
    dims = ctx.dims(a)
    axis = shapes.normalize_axis(params.axis, len(dims))
    return a.with_size(axis, ctx.maximum(dims[axis] - params.n, 0))
