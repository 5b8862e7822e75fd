"""Operations that repeat a tensor."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer import shapes
from shapeinfer.dims import Dim
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import InvalidInputsError
from shapeinfer.ops import values


def _repeated(x: Tensor, shape: Sequence[Dim]) -> Tensor:
    """The tensor with its elements repeated cyclically along each axis, up to a shape."""
    sizes = None if x.content is None else values.small(shape)
    if sizes is None or (value := values.listed(x)) is None or (own := values.small(x.shape)) is None:
        return Tensor(tuple(shape), x.dtype, values.span_of(x))
    own = (1,) * (len(sizes) - len(own)) + own
    indices = [[i % n for i in range(size)] for n, size in zip(own, sizes, strict=True)]
    return Tensor(tuple(shape), x.dtype, values.take(value, own, indices))


def expand(ctx: Context, x: Tensor, target: Sequence[Dim] | None, *, both_ways: bool) -> Tensor:
    """Broadcast to a target shape. With `both_ways`, the target's 1s give way to the input's sizes too."""
    if target is None or (x.shape is None and both_ways):
        return x.with_shape(None)
    if x.shape is not None:
        if both_ways:
            target = shapes.broadcast(ctx, x.shape, target)
        else:
            shapes.broadcast_to(ctx, x.shape, target)
    return _repeated(x, target)


def tile(ctx: Context, x: Tensor, repeats: Sequence[Dim]) -> Tensor:
    """Repeat the tensor along each axis."""
    dims = ctx.dims(x, len(repeats)) if x.shape is None else x.shape
    if len(dims) != len(repeats):
        message = f"the repeats need an entry for each axis: expected {len(dims)}, found {len(repeats)}"
        raise InvalidInputsError(message, expected=len(dims), found=len(repeats))
    return _repeated(x, [size * count for size, count in zip(dims, repeats, strict=True)])
