"""Operations that keep every element, and move or repeat them."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from shapeinfer import shapes
from shapeinfer.core.context import Context
from shapeinfer.core.tensor import Element, Tensor
from shapeinfer.dims import Dim, eq
from shapeinfer.errors import InvalidInputsError
from shapeinfer.ops import values
from shapeinfer.shapes import normalize_axes, normalize_axis


def view(x: Tensor, shape: Sequence[Dim] | None) -> Tensor:
    """The same elements in the same order under another shape, which the caller has checked."""
    if shape is None or (type(x.content) is tuple and prod(shape) != len(x.content)):
        return x.with_shape(shape)
    return Tensor(tuple(shape), x.dtype, x.content)


def reshape(ctx: Context, x: Tensor, target: Sequence[Dim | None] | None, *, zero_copies: bool) -> Tensor:
    """See `shapes.reshape`. A target that isn't known at all gives an unknown rank."""
    return view(x, None if target is None else shapes.reshape(ctx, x.shape, target, zero_copies=zero_copies))


def squeeze(ctx: Context, x: Tensor, axes: Sequence[int] | None) -> Tensor:
    """Remove these axes, which must have size 1. None removes every axis of size 1."""
    if x.shape is None:
        return x.with_shape(None)
    if axes is None:
        ones = [ctx.decide(eq(size, 1)) for size in x.shape]
        if None in ones:
            ctx._may_hide_conditions = True
            return x.with_shape(None)
        axes = [axis for axis, is_one in enumerate(ones) if is_one]
    axes = normalize_axes(axes, len(x.shape), repeats=True)
    for axis in axes:
        ctx.merge(1, x.shape[axis], f"axis {axis} must have size 1 to be removed")
    return view(x, [size for axis, size in enumerate(x.shape) if axis not in axes])


def unsqueeze(ctx: Context, x: Tensor, axes: Sequence[int] | None) -> Tensor:
    """Insert axes of size 1 at these positions of the output. None stands for positions that aren't known."""
    if x.shape is None or axes is None:
        return x.with_shape(None)
    shape = list(x.shape)
    for axis in sorted(normalize_axes(axes, len(shape) + len(axes))):
        shape.insert(axis, 1)
    return view(x, shape)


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


def concat(ctx: Context, inputs: Sequence[Tensor], axis: int) -> Tensor:
    """Join tensors along an axis."""
    dtype = next((tensor.dtype for tensor in inputs if tensor.dtype), None)
    known = next((tensor.shape for tensor in inputs if tensor.shape is not None), None)
    if known is None:
        return Tensor(None, dtype)
    axis = normalize_axis(axis, len(known))
    parts = [
        (*known[:axis], ctx.fresh("unknown_rank"), *known[axis + 1 :]) if tensor.shape is None else tensor.shape
        for tensor in inputs
    ]
    shape = shapes.concatenate(ctx, parts, axis)
    if all(tensor.content is None for tensor in inputs) or (sizes := values.small(shape)) is None:
        return Tensor(shape, dtype)
    # One unknown element leaves the others known, as a target shape needs.
    contents = [values.padded(tensor) for tensor in inputs]
    rows = prod(sizes[:axis])
    value: list[Element] = []
    for row in range(rows):
        for content in contents:
            if content is None:
                return Tensor(shape, dtype)
            width = len(content) // rows
            value += content[row * width : (row + 1) * width]
    return Tensor(shape, dtype, tuple(value))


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
