"""Types that take part of a tensor."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer import ops
from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.inputs import leading_sizes
from shapeinfer.builtin.rules.parameters import LayerParams
from shapeinfer.builtin.rules.surprises import surely_differ, warn_of_overridden
from shapeinfer.dialect import constant, example
from shapeinfer.dims import Dim
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.params import Flags, Ints, Sizes, missing_param
from shapeinfer.shapes import Shape, normalize_axes, per_axis


class CropParams(LayerParams):
    axis: Ints
    offset: Sizes | None = None
    dim: Sizes | None = None
    crop_begin: Sizes | None = None
    crop_end: Sizes | None = None


class StridedSliceParams(LayerParams):
    """Each mask has a 0 or 1 for each position. In `begin_mask` and `end_mask`, 1 (the default) uses the bound."""

    begin_mask: Flags = ()
    end_mask: Flags = ()
    ellipsis_mask: Flags = ()
    new_axis_mask: Flags = ()
    shrink_axis_mask: Flags = ()


@ie.rule("Crop", kind="rearrange", example=example([1, 3, 10, 12], axis=[2, 3], offset=[1, 2], dim=[8, 8]))
def crop(ctx: Context, params: CropParams, data: Tensor, reference: Tensor | None = None) -> Tensor:
    """Cut some axes to the sizes of the second input or of `dim`, or by `crop_begin` and `crop_end`."""
    if data.shape is None:
        return data.with_shape(None)
    axes = normalize_axes(params.axis, len(data.shape))
    starts, sizes = _crop_extents(ctx, params, axes, data.shape, reference)
    for axis, size in zip(axes, sizes, strict=True):
        reason = f"the crop must leave some of the {ctx.describe_axis(axis, len(data.shape))}"
        ctx.require(size >= 1, reason, expected="at least 1", found=size)
    _warn_of_other_sizes(ctx, params, [data.shape[axis] for axis in axes], sizes, reference)
    return ops.crop(ctx, data, axes, starts, sizes)


def _warn_of_other_sizes(
    ctx: Context, params: CropParams, whole: Sequence[Dim], cropped: Sequence[Dim], reference: Tensor | None
) -> None:
    """Warn where one of the three ways to state the sizes disagrees with the one that counts."""
    winner = "'dim'" if reference is None else "the second input"
    if params.dim is not None and surely_differ(ctx, params.dim, cropped):
        warn_of_overridden(ctx, "dim", winner)
    if params.crop_begin is not None and params.crop_end is not None:
        cuts = zip(whole, params.crop_begin, params.crop_end, strict=False)
        if surely_differ(ctx, [size - before - after for size, before, after in cuts], cropped):
            warn_of_overridden(ctx, "crop_end", winner)


def _crop_extents(
    ctx: Context, params: CropParams, axes: Sequence[int], shape: Shape, reference: Tensor | None
) -> tuple[Sequence[int], Sequence[Dim]]:
    """Where the crop starts on each of its axes, and how long it is."""

    def entries(name: str, when: str) -> tuple[int, ...]:
        if (given := getattr(params, name)) is None:
            raise missing_param(name, when)
        return per_axis(given, len(axes), name)

    if reference is not None:
        sizes = leading_sizes(ctx, reference, max(axes, default=-1) + 1, "the reference")
        return entries("offset", "with two inputs"), [sizes[axis] for axis in axes]
    if params.dim is not None or (params.crop_begin is None and params.crop_end is None):
        dim = entries("dim", "where there is no second input, crop_begin or crop_end")
        return entries("offset", "with 'dim'"), dim
    begin, end = entries("crop_begin", "with 'crop_end'"), entries("crop_end", "with 'crop_begin'")
    return begin, [shape[axis] - before - after for axis, before, after in zip(axes, begin, end, strict=True)]


def _positions(mask: Sequence[bool], flag: bool) -> set[int]:
    return {position for position, entry in enumerate(mask) if entry == flag}


@ie.rule(
    "StridedSlice", kind="rearrange", example=example([4, 10, 6], constant([1, 0]), constant([3, -1]), constant([1, 2]))
)
def strided_slice(
    ctx: Context, params: StridedSliceParams, data: Tensor, begin: Tensor, end: Tensor, strides: Tensor | None = None
) -> Tensor:
    """Index as NumPy does, with slices, single positions, new axes and an ellipsis."""
    return ops.strided_slice(
        ctx,
        data,
        begin,
        end,
        strides,
        from_edge=_positions(params.begin_mask, False),
        to_edge=_positions(params.end_mask, False),
        ellipsis=_positions(params.ellipsis_mask, True),
        new_axis=_positions(params.new_axis_mask, True),
        shrink=_positions(params.shrink_axis_mask, True),
    )
