"""Operations that find elements: the largest, the distinct, or those that aren't 0."""

from __future__ import annotations

from shapeinfer.dims import Dim
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.ops import values
from shapeinfer.ops.creation import counted
from shapeinfer.ops.reshaping import view
from shapeinfer.shapes import normalize_axis
from shapeinfer.shapes.constraints import Cause


def top_k(
    ctx: Context, x: Tensor, k: Dim | None, axis: int, *, clamp: bool = False, cause: Cause = "missing_value"
) -> Tensor:
    """`k` elements along an axis; None is a `k` that isn't known. With `clamp`, a larger `k` takes all there are."""
    if x.shape is None:
        return x.with_shape(None)
    axis = normalize_axis(axis, len(x.shape))
    size = x.shape[axis]
    if k is None:
        k = ctx.fresh(cause, 0, size)
    else:
        ctx.require(k >= 0, "k can't be negative", found=k)
        k = ctx.minimum(k, size) if clamp else k
        ctx.require(k <= size, "k can't exceed the number of candidates", expected=f"at most {size}", found=k)
    return x.with_shape((*x.shape[:axis], k, *x.shape[axis + 1 :]))


def count_non_zero(ctx: Context, x: Tensor) -> Dim:
    """How many elements are not 0."""
    if x.shape is None:
        return ctx.fresh("data")
    value = values.listed(x)
    if value is not None and all(isinstance(element, int | float) for element in value):
        return sum(element != 0 for element in value)
    span = values.span_of(x)
    if span and ctx.decide((span.low > 0) | (span.high < 0)):
        return ctx.product(x.shape)
    return 0 if span and span.low == span.high == 0 else ctx.fresh("data", 0, ctx.product(x.shape))


def non_zero(ctx: Context, x: Tensor, dtype: str | None = "int64", *, scalar_rank: int = 1) -> Tensor:
    """The indices of the elements that are not 0: a row for each axis, and `scalar_rank` rows for a scalar."""
    rows = ctx.fresh("unknown_rank") if x.shape is None else len(x.shape) or scalar_rank
    count = count_non_zero(ctx, x)
    # Old exporters write `arange(n)` as the non-zero places of n ones.
    if x.shape is not None and len(x.shape) == 1 and count == x.shape[0]:
        return view(counted(0, count, 1, dtype), (1, count))
    return Tensor((rows, count), dtype)
