"""Operations that put the elements in another order."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer import shapes
from shapeinfer.dims import Dim
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.ops import values


def transpose(ctx: Context, x: Tensor, order: Sequence[int] | None = None) -> Tensor:
    """Axis `i` of the output is axis `order[i]` of the input. None reverses the axes."""
    if order is None:
        if x.shape is None:
            return x.with_shape(None)
        order = range(len(x.shape))[::-1]
    dims = ctx.dims(x, len(order)) if x.shape is None else x.shape
    shapes.check_permutation(order, len(dims))
    shape = tuple([dims[axis] for axis in order])
    if (value := values.listed(x)) is None or (sizes := values.small(dims)) is None:
        return Tensor(shape, x.dtype, values.span_of(x))
    strides = values.strides_of(sizes)
    return Tensor(shape, x.dtype, values.pick(value, [[i * strides[a] for i in range(sizes[a])] for a in order]))


def depth_to_space(ctx: Context, x: Tensor, block: Dim, spatial: int = 2) -> Tensor:
    """Move blocks of channels into the last `spatial` axes, before which the channels stand."""
    dims = ctx.dims(x, min_rank=spatial + 1)
    at = len(dims) - spatial - 1
    channels = ctx.exact_div(dims[at], ctx.product([block] * spatial), "channels")
    return x.with_shape((*dims[:at], channels, *[size * block for size in dims[at + 1 :]]))


def space_to_depth(ctx: Context, x: Tensor, block: Dim, spatial: int = 2) -> Tensor:
    """Move blocks of the last `spatial` axes into the channels, which stand before them."""
    dims = ctx.dims(x, min_rank=spatial + 1)
    at = len(dims) - spatial - 1
    sizes = [ctx.exact_div(dims[axis], block, ctx.describe_axis(axis, len(dims))) for axis in range(at + 1, len(dims))]
    return x.with_shape((*dims[:at], dims[at] * ctx.product([block] * spatial), *sizes))
