"""Operations that keep the elements in their order, under another shape."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from shapeinfer import shapes
from shapeinfer.dims import Dim, eq
from shapeinfer.engine.context import Context
from shapeinfer.engine.records import ReshapeTarget
from shapeinfer.engine.state import state_of
from shapeinfer.engine.tensor import Tensor
from shapeinfer.shapes import normalize_axes


def view(x: Tensor, shape: Sequence[Dim] | None) -> Tensor:
    """The same elements in the same order under another shape, which the caller has checked."""
    if shape is None or (type(x.content) is tuple and prod(shape) != len(x.content)):
        return x.with_shape(shape)
    return Tensor(tuple(shape), x.dtype, x.content)


def reshape(ctx: Context, x: Tensor, target: Sequence[Dim | None] | None, *, zero_copies: bool) -> Tensor:
    """Give a tensor the shape that a model states; see `shapes.reshape`. An unknown target gives an unknown rank.

    The target is recorded, so that `explain` can tell where it fixes a size. For a shape of the rule's own, use `view`.
    """
    if target is None:
        return view(x, None)
    state_of(ctx).records.append(ReshapeTarget(x.shape, tuple(target), zero_copies))
    return view(x, shapes.reshape(ctx, x.shape, target, zero_copies=zero_copies))


def squeeze(ctx: Context, x: Tensor, axes: Sequence[int] | None) -> Tensor:
    """Remove these axes, which must have size 1. None removes every axis of size 1."""
    if x.shape is None:
        return x.with_shape(None)
    if axes is None:
        ones = [ctx.decide(eq(size, 1)) for size in x.shape]
        if None in ones:
            ctx.incomplete()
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
