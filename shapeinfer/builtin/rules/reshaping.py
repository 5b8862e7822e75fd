"""Types that keep every element in its order, under another shape."""

from __future__ import annotations

from shapeinfer import ops
from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.inputs import element_count
from shapeinfer.builtin.rules.parameters import LayerParams
from shapeinfer.builtin.rules.unknown_axes import one_of, without_one_of
from shapeinfer.dialect import constant, example
from shapeinfer.dims import eq
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.limits import get_limits
from shapeinfer.params import Int, Ints
from shapeinfer.shapes import merge_axes


class ReshapeParams(LayerParams):
    dim: Ints = ()

    ignored = ("axis", "num_axes")
    slips = {"shape": "dim", "target": "dim", "new_shape": "dim"}


class FlattenParams(LayerParams):
    axis: Int = 0
    end_axis: Int = -1

    ignored = ("num_axes",)
    slips = {"start_dim": "axis", "start_axis": "axis", "end_dim": "end_axis"}


@ie.rule("Reshape", kind="rearrange", example=example([2, 3, 4], dim=[0, -1]))
def reshape(ctx: Context, params: ReshapeParams, data: Tensor, target: Tensor | None = None) -> Tensor:
    """Take the shape in the second input or in `dim`, where 0 copies a size and -1 takes what is left."""
    pattern = (params.dim or (-1,)) if target is None else ctx.entries(target, "the target shape")
    return ops.reshape(ctx, data, pattern, zero_copies=True)


@ie.rule("Flatten", kind="rearrange", example=example([2, 3, 4, 5], axis=1))
def flatten(ctx: Context, params: FlattenParams, data: Tensor) -> Tensor:
    """Merge the axes from `axis` to `end_axis`, both included, into one."""
    return ops.view(data, None if data.shape is None else merge_axes(ctx, data.shape, params.axis, params.end_axis))


@ie.rule("Squeeze", kind="rearrange", example=example([1, 3, 1, 5], constant([0, 2])))
def squeeze(ctx: Context, params: LayerParams, data: Tensor, axes: Tensor) -> Tensor:
    """Remove the listed axes, which must have size 1."""
    listed = ctx.ints(axes, "the axes")
    if listed is not None:
        return ops.squeeze(ctx, data, listed)
    # Several axes may name the same one, which leaves even the rank open.
    if data.shape is None or element_count(ctx, axes) != 1:
        return data.with_shape(None)
    ones = [axis for axis, size in enumerate(data.shape) if ctx.decide(eq(size, 1)) is not False]
    ctx.require(bool(ones), "an axis must have size 1 to be removed", found=data.shape)
    return ops.view(data, without_one_of(ctx, data.shape, ones, axes))


@ie.rule("Unsqueeze", kind="rearrange", example=example([2, 3], constant([0, 2])))
def unsqueeze(ctx: Context, params: LayerParams, data: Tensor, axes: Tensor) -> Tensor:
    """Insert axes of size 1 at the listed positions of the output."""
    listed, count = ctx.ints(axes, "the axes"), element_count(ctx, axes)
    if listed is not None or count is None or data.shape is None:
        return ops.unsqueeze(ctx, data, listed)
    rank = len(data.shape) + count
    get_limits().check("max_rank", rank, "an output's rank")
    return data.with_shape(one_of(ctx, (1, *data.shape[max(a - count, 0) : a + 1]), axes) for a in range(rank))
