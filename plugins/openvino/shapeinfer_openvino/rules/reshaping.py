"""The same elements in the same order, in another shape."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops, shapes
from shapeinfer.dialect import constant, example
from shapeinfer.dims import eq, is_vague
from shapeinfer.params import Flag
from shapeinfer_openvino.dialect import openvino


class Reshaping(Params):
    special_zero: Flag = False


class Squeezing(Params):
    allow_axis_skip: Flag = False


@openvino.rule(
    "Reshape", since=1, kind="rearrange", example=example([2, 8, 6, 4], constant([0, -1, 4]), special_zero=True)
)
def reshape(ctx: Context, params: Reshaping, x: Tensor, shape: Tensor) -> Tensor:
    """The same elements in another shape; with special_zero, a 0 copies the input's size."""
    ctx.require_rank(shape, 1, what="the target shape")
    return ops.reshape(ctx, x, ctx.entries(shape, "the target shape"), zero_copies=params.special_zero)


@openvino.rule("Squeeze", since=1, kind="rearrange", example=example([2, 1, 6], constant([1])))
def squeeze(ctx: Context, params: Squeezing, x: Tensor, axes: Tensor | None = None) -> Tensor:
    """Remove those of the named axes, or of all axes, that have size 1."""
    ctx.require_rank(axes, 0, 1, what="the list of axes")
    named = () if axes is None else ctx.ints(axes, "the axes")
    if named is None or x.shape is None:
        return x.with_shape(None)
    removed = []
    for axis in shapes.normalize_axes(named, len(x.shape), repeats=True) or range(len(x.shape)):
        size = x.shape[axis]
        is_one = ctx.decide(eq(size, 1))
        # OpenVINO fixes the rank before it runs, so where no input size can settle it, the size has to be 1.
        if is_one is None and named and not params.allow_axis_skip and is_vague(size):
            is_one = True
        if is_one is None:
            ctx.warn("needs_concrete", f"axis {axis} is removed only where {size} is 1, so the rank isn't known")
            return ops.squeeze(ctx, x, None)
        if is_one:
            removed.append(axis)
    return ops.squeeze(ctx, x, removed)


@openvino.rule("Unsqueeze", since=1, kind="rearrange", example=example([2, 6], constant([0, -1])))
def unsqueeze(ctx: Context, params: Params, x: Tensor, axes: Tensor) -> Tensor:
    """Insert axes of size 1."""
    ctx.require_rank(axes, 0, 1, what="the list of axes")
    named = ctx.ints(axes, "the axes")
    if named is None and x.shape is not None and axes.value is None and axes.shape in ((), (1,)):
        return ops.unknown_sizes(ctx, x.with_shape((*x.shape, 1)), axes)
    ctx.require(named != (), "there must be an axis to insert")
    return ops.unsqueeze(ctx, x, named and tuple(dict.fromkeys(named)))
