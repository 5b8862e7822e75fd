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
    target = ctx.entries(shape, "the target shape")
    return ops.reshape(ctx, x, target, zero_copies=params.special_zero, skip_zeros=params.special_zero)


@openvino.rule("Squeeze", since=1, kind="rearrange", example=example([2, 1, 6], constant([1])))
def squeeze(ctx: Context, params: Squeezing, x: Tensor, axes: Tensor | None = None) -> Tensor:
    """Remove those of the named axes, or of all axes, that have size 1."""
    ctx.require_rank(axes, 0, 1, what="the list of axes")
    if axes is not None and not params.allow_axis_skip:
        _assume_ones(ctx, x, axes)
    return ops.squeeze(ctx, x, axes, empty_axes="all", other_sizes="keep")


def _assume_ones(ctx: Context, x: Tensor, axes: Tensor) -> None:
    """OpenVINO fixes the rank before it runs. So a named axis that may be 1, and that no input size decides, is 1."""
    if x.shape is None or not any(map(is_vague, x.shape)):
        return
    for axis in shapes.normalize_axes(ctx.ints(axes, "the axes") or (), len(x.shape), repeats=True):
        size = x.shape[axis]
        if is_vague(size) and ctx.decide(eq(size, 1)) is None:
            ctx.merge(1, size, f"axis {axis} must have size 1 to be removed")


@openvino.rule("Unsqueeze", since=1, kind="rearrange", example=example([2, 6], constant([0, -1])))
def unsqueeze(ctx: Context, params: Params, x: Tensor, axes: Tensor) -> Tensor:
    """Insert axes of size 1."""
    ctx.require_rank(axes, 0, 1, what="the list of axes")
    named = ctx.ints(axes, "the axes")
    # An axis that is named twice is inserted once, so only a single unknown axis tells the rank.
    if named is None:
        return ops.unsqueeze(ctx, x, axes if axes.shape in ((), (1,)) else None)
    ctx.require(bool(named), "there must be an axis to insert")
    return ops.unsqueeze(ctx, x, tuple(dict.fromkeys(named)))
