"""Operations that take or give indices."""

from __future__ import annotations

from shapeinfer.core.context import Context
from shapeinfer.core.tensor import Element, Tensor, as_dim
from shapeinfer.dims import Dim, Expr
from shapeinfer.ops import values
from shapeinfer.ops.generating import counted
from shapeinfer.ops.rearranging import view
from shapeinfer.ops.selecting import check_indices
from shapeinfer.shapes import normalize_axis
from shapeinfer.shapes.checker import Cause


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


def one_hot(ctx: Context, indices: Tensor, depth: Dim, axis: int, dtype: str | None) -> Tensor:
    """Insert an axis of size `depth` at `axis` of the output."""
    if indices.shape is None:
        return Tensor(None, dtype)
    axis = normalize_axis(axis, len(indices.shape) + 1)
    ctx.require(depth >= 0, "the depth can't be negative", found=depth)
    return Tensor((*indices.shape[:axis], depth, *indices.shape[axis:]), dtype)


def gather_elements(ctx: Context, x: Tensor, indices: Tensor, axis: int) -> Tensor:
    """One element for each index, which may cover no more of the other axes than there is."""
    if x.shape is None or indices.shape is None:
        return x.with_shape(indices.shape)
    dims = ctx.dims(indices, len(x.shape), what="the indices")
    axis = normalize_axis(axis, len(dims))
    for other, (size, most) in enumerate(zip(dims, x.shape, strict=True)):
        if other != axis:
            reason = f"on axis {other}, the indices can't be longer than the data"
            ctx.require(size <= most, reason, expected=f"at most {most}", found=size)
    check_indices(ctx, indices, x.shape[axis])
    return x.with_shape(dims)


def gather_nd(ctx: Context, x: Tensor, indices: Tensor, batch_dims: int = 0) -> Tensor:
    """The slices that the index tuples along the last axis of `indices` name. Batch axes are kept."""
    if x.shape is None or indices.shape is None:
        return x.with_shape(None)
    most = min(len(x.shape), len(indices.shape)) - 1
    ctx.require(0 <= batch_dims <= most, "batch_dims is out of range", expected=f"0 to {most}", found=batch_dims)
    batch = ctx.merge_shapes(x.shape[:batch_dims], indices.shape[:batch_dims], "the batch sizes must agree")
    depth = ctx.simplify(indices.shape[-1])
    room = len(x.shape) - batch_dims
    ctx.require(
        depth <= room, "an index tuple is longer than the data has axes", expected=f"at most {room}", found=depth
    )
    if isinstance(depth := ctx.simplify(depth), Expr):
        ctx._may_hide_conditions = True
        return x.with_shape(None)
    return x.with_shape((*batch, *indices.shape[batch_dims:-1], *x.shape[batch_dims + depth :]))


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


def overwritten(x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """`x` after a scatter that replaces elements. A short vector keeps its value, since shapes are edited this way."""
    old = values.listed(x) if x.rank == 1 else None
    places = [as_dim(place) for place in values.listed(indices) or (None,)] if old else []
    new = values.listed(updates) or (None,) * len(places)
    if not old or len(places) != len(new):
        return x.without_value()
    written: dict[int, Element] = {}
    for place, element in zip(places, new, strict=True):
        if not isinstance(place, int) or not -len(old) <= place < len(old) or place % len(old) in written:
            return x.without_value()
        written[place % len(old)] = element
    return Tensor(x.shape, x.dtype, tuple(written.get(index, element) for index, element in enumerate(old)))
