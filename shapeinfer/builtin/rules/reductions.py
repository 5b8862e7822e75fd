"""ArgMax, and the Reduce types, which differ only in the value that they give a small tensor."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from shapeinfer import dtypes, ops
from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.parameters import LayerParams
from shapeinfer.builtin.rules.surprises import uses_default, warn_of_default
from shapeinfer.dialect import constant, example
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Element, Tensor
from shapeinfer.params import Count, Flag, Int


class ReduceParams(LayerParams):
    keep_dims: Flag = True


# A step maps one element, given its dtype.
_Step = Callable[[Context, Element, str | None], Element]


def _truth(ctx: Context, element: Element, dtype: str | None) -> Element:
    return ops.compute(ctx, "not_equal", (element, 0), dtype)


def _real(function: Callable[[float], float], ctx: Context, element: Element, dtype: str | None) -> Element:
    if dtypes.is_integer(dtype) or not isinstance(element, int | float):
        return None
    try:
        result = dtypes.round_float(function(element), dtype)
    except (ValueError, OverflowError):
        return None
    return result if result is not None and math.isfinite(result) else None


class _Reduction(NamedTuple):
    result: str
    join: ops.Reduction = "add"
    before: _Step | None = None
    after: _Step | None = None


_REDUCTIONS = {
    "ReduceAnd": _Reduction("logical and", "and", _truth),
    "ReduceL1": _Reduction("sum of absolute values", "l1_norm"),
    "ReduceL2": _Reduction("Euclidean norm", "l2_norm"),
    "ReduceLogSum": _Reduction("logarithm of the sum", after=partial(_real, math.log)),
    "ReduceLogSumExp": _Reduction(
        "logarithm of the sum of exponentials", before=partial(_real, math.exp), after=partial(_real, math.log)
    ),
    "ReduceMax": _Reduction("maximum", "maximum"),
    "ReduceMean": _Reduction("mean", "mean"),
    "ReduceMin": _Reduction("minimum", "minimum"),
    "ReduceOr": _Reduction("logical or", "or", _truth),
    "ReduceProd": _Reduction("product", "multiply"),
    "ReduceSum": _Reduction("sum"),
    "ReduceSumSquare": _Reduction("sum of squares", "sum_of_squares"),
}


def _mapped(ctx: Context, step: _Step | None, x: Tensor) -> Tensor:
    if step is None:
        return x
    value = ops.listed(x)
    if value is None:
        return x.without_value()
    return Tensor(x.shape, x.dtype, tuple([step(ctx, element, x.dtype) for element in value]))


def _reduce(how: _Reduction, ctx: Context, params: ReduceParams, data: Tensor, axes: Tensor) -> Tensor:
    terms = _mapped(ctx, how.before, data)
    joined = ops.reduce(ctx, terms, axes, params.keep_dims, how.join)
    if uses_default(ctx, params, "keep_dims") and axes.shape != (0,):
        warn_of_default(ctx, "keep_dims", "the reduced axes stay, with size 1", "PyTorch removes them")
    return _mapped(ctx, how.after, joined)


for name, how in _REDUCTIONS.items():
    ie.rule(
        name,
        kind="reduction",
        summary=f"The {how.result} along the listed axes, which become 1 or, without `keep_dims`, go.",
        example=example([1, 64, 7, 7], constant([2, 3]), keep_dims=True),
    )(partial(_reduce, how))


class ArgMaxParams(LayerParams):
    top_k: Count
    axis: Int | None = None
    out_max_val: Flag = False

    slips = {"k": "top_k"}


@ie.rule("ArgMax", kind="reduction", example=example([1, 21, 64, 64], top_k=1, axis=1))
def arg_max(ctx: Context, params: ArgMaxParams, data: Tensor) -> Tensor:
    """The `top_k` largest elements along `axis`, or without one, of each whole sample."""
    if params.axis is not None:
        return ops.top_k(ctx, data, params.top_k, params.axis)
    if uses_default(ctx, params, "axis"):
        warn_of_default(ctx, "axis", "ArgMax searches each sample", "torch.argmax searches the whole tensor")
    if data.shape is None:
        return data.with_shape(None)
    batch, *sample = ctx.dims(data, min_rank=1)
    # The output has a row of indices, and with `out_max_val` a row of values too. Axes of size 1 keep the rank.
    rows = 2 if params.out_max_val else 1
    ones = [1] * (len(sample) - 2)
    candidates = data.with_shape((batch, rows, ctx.product(sample), *ones))
    return ops.top_k(ctx, candidates, params.top_k, 2)
