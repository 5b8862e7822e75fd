"""Types that take part of a tensor, or add a border to it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BeforeValidator

from shapeinfer import ops
from shapeinfer.builtin.rules.common import LayerParams, example, leading, missing_param, vector
from shapeinfer.dims import Dim
from shapeinfer.engine.context import Context
from shapeinfer.engine.rule import rule
from shapeinfer.engine.tensor import Tensor
from shapeinfer.params import Flags, Int, Ints, Sizes, lowercase
from shapeinfer.shapes import Shape, normalize_axes, per_axis


class PadParams(LayerParams):
    pads_begin: Sizes
    pads_end: Sizes
    pad_mode: Annotated[Literal["constant", "edge", "reflect", "symmetric"], BeforeValidator(lowercase)] = "constant"

    ignored = ("pad_value",)
    slips = {"mode": "pad_mode"}


class CropParams(LayerParams):
    axis: Ints
    offset: Sizes | None = None
    dim: Sizes | None = None
    crop_begin: Sizes | None = None
    crop_end: Sizes | None = None


class GatherParams(LayerParams):
    axis: Int = 0


class StridedSliceParams(LayerParams):
    """Each mask has a 0 or 1 for each position. In `begin_mask` and `end_mask`, 1 (the default) uses the bound."""

    begin_mask: Flags = ()
    end_mask: Flags = ()
    ellipsis_mask: Flags = ()
    new_axis_mask: Flags = ()
    shrink_axis_mask: Flags = ()


@rule("Pad", kind="rearrange", example=example([1, 3, 32, 32], pads_begin=[0, 0, 1, 1], pads_end=[0, 0, 2, 2]))
def pad(ctx: Context, params: PadParams, data: Tensor) -> Tensor:
    """Add `pads_begin` and `pads_end` elements to the ends of each axis."""
    dims = ctx.dims(data, len(params.pads_begin)) if data.shape is None else data.shape
    begin, end = per_axis(params.pads_begin, len(dims), "pads_begin"), per_axis(params.pads_end, len(dims), "pads_end")
    if params.pad_mode in ("reflect", "symmetric"):
        for axis, (size, widest) in enumerate(zip(dims, map(max, begin, end), strict=True)):
            # A reflection doesn't repeat the edge, so it has one element fewer to draw on.
            least = widest and widest + (params.pad_mode == "reflect")
            reason = f"the {ctx.describe_axis(axis, len(dims))} must be enough to mirror into the pads"
            ctx.require(size >= least, reason, expected=f"at least {least}", found=size)
    return ops.pad(ctx, data.with_shape(dims), begin, end)


@rule("Crop", kind="rearrange", example=example([1, 3, 10, 12], axis=[2, 3], offset=[1, 2], dim=[8, 8]))
def crop(ctx: Context, params: CropParams, data: Tensor, reference: Tensor | None = None) -> Tensor:
    """Cut some axes to the sizes of the second input or of `dim`, or by `crop_begin` and `crop_end`."""
    if data.shape is None:
        return data.with_shape(None)
    shape = list(data.shape)
    axes = normalize_axes(params.axis, len(shape))
    cuts = {}
    for axis, start, size in zip(axes, *_crop_extents(ctx, params, axes, data.shape, reference), strict=True):
        what, end = ctx.describe_axis(axis, len(shape)), start + size
        ctx.require(size >= 1, f"the crop must leave some of the {what}", expected="at least 1", found=size)
        ctx.require(end <= shape[axis], f"the crop must fit the {what}", expected=f"at least {end}", found=shape[axis])
        shape[axis], cuts[axis] = size, ops.Cut(start, end)
    return data.with_shape(shape) if data.content is None else ops.slice_axes(ctx, data, cuts)


def _crop_extents(
    ctx: Context, params: CropParams, axes: Sequence[int], shape: Shape, reference: Tensor | None
) -> tuple[Sequence[int], Sequence[Dim]]:
    """Where the crop starts on each of its axes, and how long it is."""

    def entries(name: str, when: str) -> tuple[int, ...]:
        if (given := getattr(params, name)) is None:
            raise missing_param(name, when)
        return per_axis(given, len(axes), name)

    if reference is not None:
        sizes = leading(ctx, reference, max(axes, default=-1) + 1, "the reference")
        return entries("offset", "with two inputs"), [sizes[axis] for axis in axes]
    if params.dim is not None or (params.crop_begin is None and params.crop_end is None):
        dim = entries("dim", "where there is no second input, crop_begin or crop_end")
        return entries("offset", "with 'dim'"), dim
    begin, end = entries("crop_begin", "with 'crop_end'"), entries("crop_end", "with 'crop_begin'")
    return begin, [shape[axis] - before - after for axis, before, after in zip(axes, begin, end, strict=True)]


@rule("Gather", kind="rearrange", example=example([30522, 768], [1, 128], axis=0))
def gather(ctx: Context, params: GatherParams, data: Tensor, indices: Tensor) -> Tensor:
    """Take the slices that the indices name along an axis; the indices' shape replaces that axis."""
    # The engine answers an index past the end with zeros, so that is no error.
    return ops.gather(ctx, data, indices, params.axis, check=False)


def _positions(mask: Sequence[bool], flag: bool) -> set[int]:
    return {position for position, entry in enumerate(mask) if entry == flag}


@rule("StridedSlice", kind="rearrange", example=example([4, 10, 6], vector(1, 0), vector(3, -1), vector(1, 2)))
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
