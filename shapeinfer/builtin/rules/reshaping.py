"""Types that keep every element in its order, under another shape."""

from __future__ import annotations

from shapeinfer import ops
from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.parameters import LayerParams
from shapeinfer.builtin.rules.surprises import uses_default, warn_of_default, warn_of_overridden
from shapeinfer.dialect import constant, example
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.params import Int, Ints
from shapeinfer.shapes import Shape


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
    if target is None:
        return ops.reshape(ctx, data, params.dim or (-1,), zero_copies=True)
    output = ops.reshape(ctx, data, ctx.entries(target, "the target shape"), zero_copies=True)
    if params.dim and output.shape is not None and _contradicts(params.dim, output.shape):
        warn_of_overridden(ctx, "dim", "the second input")
    return output


def _contradicts(dim: tuple[int, ...], shape: Shape) -> bool:
    """Whether a target states another rank or size than the shape has."""
    if len(dim) != len(shape):
        return True
    return any(stated > 0 and isinstance(size, int) and size != stated for stated, size in zip(dim, shape, strict=True))


@ie.rule("Flatten", kind="rearrange", example=example([2, 3, 4, 5], axis=1))
def flatten(ctx: Context, params: FlattenParams, data: Tensor) -> Tensor:
    """Merge the axes from `axis` to `end_axis`, both included, into one."""
    output = ops.flatten(ctx, data, params.axis, params.end_axis)
    if uses_default(ctx, params, "axis") and output.rank != data.rank:
        warn_of_default(ctx, "axis", "Flatten merges the batch too", "PyTorch's nn.Flatten starts at axis 1")
    return output


@ie.rule("Squeeze", kind="rearrange", example=example([1, 3, 1, 5], constant([0, 2])))
def squeeze(ctx: Context, params: LayerParams, data: Tensor, axes: Tensor) -> Tensor:
    """Remove the listed axes, which must have size 1."""
    return ops.squeeze(ctx, data, axes)


@ie.rule("Unsqueeze", kind="rearrange", example=example([2, 3], constant([0, 2])))
def unsqueeze(ctx: Context, params: LayerParams, data: Tensor, axes: Tensor) -> Tensor:
    """Insert axes of size 1 at the listed positions of the output."""
    return ops.unsqueeze(ctx, data, axes)
