"""Operations that resample a tensor: to sizes, by scales or on a grid."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import TypeAlias

from shapeinfer.dims import Dim
from shapeinfer.engine.context import Context
from shapeinfer.engine.real import Accuracy, Real
from shapeinfer.engine.tensor import Element, Tensor
from shapeinfer.errors import InvalidInputsError
from shapeinfer.ops import reals
from shapeinfer.ops.axis_maps import images
from shapeinfer.ops.axis_maps.recording import described_by
from shapeinfer.ops.reals import Rounding
from shapeinfer.ops.scalars import compute
from shapeinfer.ops.values import unknown_sizes
from shapeinfer.shapes import check_length, normalize_axes
from shapeinfer.shapes.axis_layout import CHANNELS_FIRST, axis_layout

Scale: TypeAlias = "Element | Fraction"


def scaled_size(
    ctx: Context, size: Dim, scale: Scale, rounding: Rounding = "floor", dtype: str = "float32", offset: float = 0
) -> Dim:
    """`size*scale + offset`, computed in a float dtype and rounded, as resizing does.

    With a `Fraction` for a scale, the arithmetic is exact. None is a scale that isn't known.
    """
    if scale is None:
        return ctx.fresh("missing_value")
    if isinstance(scale, int | float | Fraction):
        ctx.require(0 <= scale < math.inf, "a scale can't be negative or infinite", found=scale)
    product: Element
    if isinstance(scale, Fraction):
        added, divisor = offset.as_integer_ratio()
        numerator = size * scale.numerator * divisor + added * scale.denominator
        product = Real(numerator, scale.denominator * divisor, Accuracy.EXACT)
    else:
        product = compute(ctx, "multiply", (size, scale), dtype)
        if offset:
            product = compute(ctx, "add", (product, offset), dtype)
    if isinstance(product, Real):
        product = reals.rounded(ctx, product, rounding)
    elif isinstance(product, float):
        ctx.require(math.isfinite(product), "the scaled size must be finite", found=product)
        product = reals.ROUNDINGS[rounding](product)
    return ctx.fresh("rounding") if product is None else product


@described_by(images.resize)
def resize(
    ctx: Context,
    x: Tensor,
    *,
    sizes: Dim | Sequence[Dim] | Tensor | None = None,
    scales: Scale | Sequence[Scale] | Tensor = None,
    axes: Sequence[int] | Tensor | None = None,
    layout: str | None = None,
    rounding: Rounding = "floor",
    precision: str = "float32",
) -> Tensor:
    """Resample some axes, either to `sizes` or by `scales`.

    The axes are those in `axes`, or else the spatial axes of `layout`, or else all. Sizes and scales have an entry for
    each, in a list or a tensor; a lone number serves them all.
    A scaled size is `size*scale`, computed in the float dtype `precision`, and then rounded by `rounding`: "floor",
    "ceil", "truncate" or "round". With a `Fraction` for a scale, the product is exact.
    """
    if (sizes is None) == (scales is None):
        found = "neither" if sizes is None else "both"
        raise InvalidInputsError(f"expected either scales or sizes, found {found}", expected="one", found=found)
    what = "the scales" if sizes is None else "the sizes"
    target = scales if sizes is None else sizes
    given: Scale | Sequence[Scale]
    if isinstance(target, Tensor):
        # Where even the length isn't known, this is None, which serves all axes like a lone number.
        given = ctx.values(target, what) if sizes is None else ctx.sizes(target, what)
    else:
        given = target

    if x.shape is None:
        count = len(given) if axes is None and isinstance(given, Sequence) else None
        rank = _implied_rank(layout, count)
        if rank is None:
            return x.with_shape(None)
        x = x.with_shape(ctx.dims(x, rank))
    shape = list(ctx.dims(x))
    if isinstance(axes, Tensor):
        named = ctx.ints(axes, "the axes")
        if named is None:
            return unknown_sizes(ctx, x, axes)
        axes = named
    axes = _default_axes(ctx, x, layout) if axes is None else normalize_axes(axes, len(shape))

    entries: Sequence[Scale] = given if isinstance(given, Sequence) else [given] * len(axes)
    check_length(entries, len(axes), what)
    for axis, entry in zip(axes, entries, strict=True):
        if sizes is None:
            shape[axis] = scaled_size(ctx, shape[axis], entry, rounding, precision)
        elif isinstance(entry, Dim):
            ctx.require(entry >= 0, "the sizes can't hold a negative size", found=entry)
            shape[axis] = entry
        else:
            shape[axis] = ctx.fresh("missing_value")
    return x.with_shape(shape)


def _implied_rank(layout: str | None, count: int | None) -> int | None:
    """The rank of a tensor that has `count` axes to resize."""
    if layout is None:
        return count
    roles = axis_layout(layout)
    if roles.rank is not None or count is None:
        return roles.rank
    return roles.other_axes + count


def _default_axes(ctx: Context, x: Tensor, layout: str | None) -> Sequence[int]:
    if layout is None:
        return range(len(ctx.dims(x)))
    roles = axis_layout(layout)
    return roles.spatial_axes(len(ctx.dims(x, roles.rank, min_rank=roles.other_axes)))


@described_by(images.grid_sample)
def grid_sample(ctx: Context, x: Tensor, grid: Tensor, *, layout: str = CHANNELS_FIRST) -> Tensor:
    """Sample `x` at the places that a grid holds.

    The grid is `[batch, spatial..., coordinates]`, with a coordinate for each spatial axis of `x`.
    The output has the grid's spatial sizes and the channels of `x`, in the same `layout` as `x`.
    """
    roles = axis_layout(layout)
    if roles.rank is not None:
        spatial_rank = roles.rank - roles.other_axes
    elif x.shape is not None:
        spatial_rank = len(ctx.dims(x, min_rank=roles.other_axes + 1)) - roles.other_axes
    elif grid.shape is not None:
        spatial_rank = len(ctx.dims(grid, min_rank=3, what="the grid")) - 2
    else:
        return x.with_shape(None)
    ctx.require_rank(x, roles.other_axes + spatial_rank)
    if x.shape is not None and grid.shape is None:
        image = roles.split(x.shape)
        return x.with_shape(roles.join(image.batch, image.channels, ctx.dims(grid, spatial_rank)))
    grid_batch, *spatial, coordinates = ctx.dims(grid, spatial_rank + 2, what="the grid")
    ctx.merge(spatial_rank, coordinates, "the grid needs a coordinate for each spatial axis")
    if x.shape is None:
        return x.with_shape(roles.join(grid_batch, ctx.fresh("unknown_rank"), spatial))
    image = roles.split(x.shape)
    batch = ctx.merge(image.batch, grid_batch, "the batch sizes must agree")
    return x.with_shape(roles.join(batch, image.channels, spatial))


@described_by(images.affine_grid)
def affine_grid(ctx: Context, theta: Tensor, size: Sequence[Dim] | Tensor) -> Tensor:
    """The grid of an affine map, as `grid_sample` takes it.

    `size` is the shape `[batch, channels, spatial...]` of the images or volumes to make.
    `theta` is `[batch, 2, 3]` for images, and `[batch, 3, 4]` for volumes.
    """
    batch, rows, columns = ctx.dims(theta, 3, what="theta")
    shape = ctx.sizes(size, "the size") if isinstance(size, Tensor) else size
    if shape is None:
        return theta.with_shape(None)
    ctx.require(len(shape) in (4, 5), "the size must be that of images or volumes", expected="4 or 5", found=len(shape))
    spatial = shape[2:]
    ctx.merge_shapes((len(spatial), len(spatial) + 1), (rows, columns), "theta needs a row for each spatial axis")
    batch = ctx.merge(batch, shape[0], "the batch sizes must agree")
    return theta.with_shape((batch, *spatial, len(spatial)))
