"""Taking a part of an axis, and putting one back."""

from __future__ import annotations

from shapeinfer import (
    Context,
    Params,
    Tensor,
    ops,
    shapes,
)
from shapeinfer.dialect import constant, example
from shapeinfer.dims import if_else
from shapeinfer.params import Int
from shapeinfer_torch.arguments import SymInt
from shapeinfer_torch.aten.permutation import DiagonalParams, diagonal
from shapeinfer_torch.aten.reshaping import AsStridedParams, as_strided
from shapeinfer_torch.dialects import aten


class SliceParams(Params):
    dim: Int = 0
    start: SymInt | None = None
    end: SymInt | None = None
    step: SymInt = 1


@aten.rule("slice", kind="rearrange", example=example([2, 10], dim=1, start=1, end=-1))
def slice_axis(ctx: Context, params: SliceParams, self: Tensor) -> Tensor:
    """`start:end:step` along an axis, with a positive step."""
    ctx.require(params.step >= 1, "the step must be positive", found=params.step)
    if self.shape is None:
        return self.with_shape(None)
    axis = shapes.normalize_axis(params.dim, len(self.shape), "dim")
    return ops.slice_axes(ctx, self, {axis: ops.Cut(params.start, params.end, params.step)})


class SelectParams(Params):
    dim: Int
    index: SymInt


@aten.rule("select", kind="rearrange", example=example([2, 10], dim=1, index=-1))
def select(ctx: Context, params: SelectParams, self: Tensor) -> Tensor:
    """One slice along an axis, without that axis."""
    if self.shape is None:
        return self.with_shape(None)
    axis = shapes.normalize_axis(params.dim, len(self.shape), "dim")
    leading = [ops.Cut()] * axis
    return ops.index(ctx, self, [*leading, ops.Pick(params.index)])


class NarrowParams(Params):
    dim: Int
    length: SymInt


@aten.rule("narrow", kind="rearrange", example=example([2, 10], constant(2), dim=1, length=5))
def narrow(ctx: Context, params: NarrowParams, self: Tensor, start: Tensor) -> Tensor:
    """`length` elements along an axis, from `start` on. They must lie within the axis."""
    if self.shape is None:
        return self.with_shape(None)
    axis = shapes.normalize_axis(params.dim, len(self.shape), "dim")
    ctx.require_rank(start, 0, what="the start")
    first = ctx.scalar(start, "the start")
    if first is None:
        return ops.crop(ctx, self.without_value(), [axis], [0], [params.length])
    first = if_else(ctx.reduce(first < 0), first + self.shape[axis], first)
    return ops.crop(ctx, self, [axis], [first], [params.length])


def _replaced(ctx: Context, x: Tensor, part: Tensor, src: Tensor) -> Tensor:
    """`x` with `src` in place of one of its parts."""
    if part.shape is not None:
        ctx.require_shape(src, part.shape, "src")
    return x.without_value()


@aten.rule("slice_scatter", kind="rearrange", example=example([2, 10], [2, 8], dim=1, start=1, end=-1))
def slice_scatter(ctx: Context, params: SliceParams, self: Tensor, src: Tensor) -> Tensor:
    """The input, with `src` in place of a `slice`."""
    return _replaced(ctx, self, slice_axis(ctx, params, self), src)


@aten.rule("select_scatter", kind="rearrange", example=example([2, 10], [2], dim=1, index=0))
def select_scatter(ctx: Context, params: SelectParams, self: Tensor, src: Tensor) -> Tensor:
    """The input, with `src` in place of a `select`."""
    return _replaced(ctx, self, select(ctx, params, self), src)


@aten.rule("diagonal_scatter", kind="rearrange", example=example([3, 4], [3]))
def diagonal_scatter(ctx: Context, params: DiagonalParams, self: Tensor, src: Tensor) -> Tensor:
    """The input, with `src` in place of a `diagonal`."""
    return _replaced(ctx, self, diagonal(ctx, params, self), src)


@aten.rule("as_strided_scatter", kind="rearrange", example=example([4, 4], [2, 2], size=[2, 2], stride=[4, 1]))
def as_strided_scatter(ctx: Context, params: AsStridedParams, self: Tensor, src: Tensor) -> Tensor:
    """The input, with `src` in place of an `as_strided` view."""
    return _replaced(ctx, self, as_strided(ctx, params, self), src)
