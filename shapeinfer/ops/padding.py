"""Adding to the ends of axes."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Literal, TypeAlias

from shapeinfer.dims import Dim, if_else
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Element, Tensor, Value, as_dim
from shapeinfer.ops import positions, summaries, values
from shapeinfer.ops.axis_maps import moving
from shapeinfer.ops.axis_maps.recording import described_by
from shapeinfer.ops.unknown_axes import read_axes
from shapeinfer.shapes import Shape, check_length, is_empty, normalize_axes

PadMode: TypeAlias = Literal["constant", "edge", "reflect", "symmetric", "wrap"]


@described_by(moving.pad)
def pad(
    ctx: Context,
    x: Tensor,
    begin: Sequence[Dim | None] | None,
    end: Sequence[Dim | None] | None,
    constant: Element = None,
    *,
    axes: Sequence[int] | Tensor | None = None,
    mode: PadMode = "constant",
    crop_first: bool = False,
) -> Tensor:
    """Add to both ends of every axis, or of the listed `axes`. Negative pads crop.

    None is a pad, or a whole list of pads, that isn't known. `axes` may be an input whose value isn't.
    With the `constant` that fills the pads, a small tensor keeps its value.

    The other modes copy from the axis, which must be long enough: "edge" and "wrap" need an element, "symmetric" as
    many as the pad, and "reflect" one more. With `crop_first`, only what the negative pads leave counts, and that must
    be an element at least; but an empty tensor passes, unless one of its empty axes grows.
    """
    listed = read_axes(ctx, axes)
    if isinstance(axes, Tensor) and listed is None:
        return values.unknown_sizes(ctx, x, axes)
    dims = x.shape
    if dims is None:
        pads = end if begin is None else begin
        if pads is None or listed is not None:
            return x.with_shape(None)
        dims = ctx.dims(x, len(pads))
    padded_axes = range(len(dims)) if listed is None else normalize_axes(listed, len(dims))
    begin = _for_every_axis(begin, padded_axes, len(dims))
    end = _for_every_axis(end, padded_axes, len(dims))

    shape = []
    for axis, (size, before, after) in enumerate(zip(dims, begin, end, strict=True)):
        padded = ctx.fresh("missing_value") if before is None or after is None else size + before + after
        if (fits := padded >= 0) is not True:
            ctx.require(fits, f"the pads can't crop more than the {ctx.describe_axis(axis, len(dims))}", found=padded)
        shape.append(padded)
    if mode == "constant":
        value = _padded_value(x, shape, begin, constant)
        if value is None:
            return summaries.summarized(ctx, shape, x.dtype, _padded_formula(ctx, x, shape, begin, as_dim(constant)))
        return Tensor(tuple(shape), x.dtype, value)
    require_source = _require_cropped_source if crop_first else _require_source
    for axis in padded_axes:
        require_source(ctx, dims, axis, begin[axis], end[axis], mode)
    only_grows = all(width is not None and ctx.decide(width >= 0) for width in (*begin, *end))
    return summaries.moved(ctx, x, shape, keeps_all=only_grows)


def _for_every_axis(pads: Sequence[Dim | None] | None, axes: Sequence[int], rank: int) -> list[Dim | None]:
    if pads is None:
        pads = [None] * len(axes)
    check_length(pads, len(axes), "the pads")
    by_axis = dict(zip(axes, pads, strict=True))
    return [by_axis.get(axis, 0) for axis in range(rank)]


def _elements_needed(width: Dim, mode: PadMode) -> Dim:
    """How long an axis must be to fill a pad of 1 or more."""
    if mode == "reflect":
        return width + 1  # the edge itself isn't repeated
    return width if mode == "symmetric" else 1


def _too_short(ctx: Context, axis: int, rank: int, mode: PadMode) -> str:
    return f"the {ctx.describe_axis(axis, rank)} must be enough to fill pads in {mode} mode"


def _require_source(ctx: Context, dims: Shape, axis: int, before: Dim | None, after: Dim | None, mode: PadMode) -> None:
    """Require an axis to be long enough for those of its pads that are known."""
    widths = [width for width in (before, after) if width is not None]
    if not widths:
        return
    widest = ctx.maximum(*widths)
    least = _elements_needed(widest, mode)
    fits = dims[axis] >= least
    if not ctx.decide(dims[axis] >= 1):
        fits |= widest <= 0  # an empty axis is fine as long as nothing is added to it
    if fits is not True:
        ctx.require(fits, _too_short(ctx, axis, len(dims), mode), expected=f"at least {least}", found=dims[axis])


def _require_cropped_source(
    ctx: Context, dims: Shape, axis: int, before: Dim | None, after: Dim | None, mode: PadMode
) -> None:
    """`_require_source` for `crop_first`."""
    if before is None or after is None or before == after == 0:
        return
    kept = dims[axis] + ctx.minimum(before, 0) + ctx.minimum(after, 0)
    least = _elements_needed(ctx.maximum(before, after, 0), mode)
    if mode == "symmetric":
        least = ctx.maximum(least, 1)
    stays_empty = is_empty(dims) & ((dims[axis] >= 1) | (before + after <= 0))
    fits = (kept >= least) | stays_empty
    ctx.require(fits, _too_short(ctx, axis, len(dims), mode), expected=f"at least {least}", found=kept)


def _padded_formula(
    ctx: Context, x: Tensor, shape: Sequence[Dim], begin: Sequence[Dim | None], constant: Dim | None
) -> Dim | None:
    shifts = [before for before in begin if before is not None]
    if constant is None or len(shifts) < len(begin) or (own := summaries.formula_of(ctx, x)) is None:
        return None
    indices = [positions.position(axis) - shift for axis, shift in enumerate(shifts)]
    with suppress(*summaries.GAVE_UP):
        element = positions.at(ctx, own, indices, shape)
        for index, size in zip(indices, ctx.dims(x), strict=True):
            element = if_else(index >= size, constant, if_else(index >= 0, element, constant))
        # This drops the tests of the ends that have no pad.
        return positions.at(ctx, element, positions.positions(len(shape)), shape)
    return None


def _padded_value(x: Tensor, shape: Sequence[Dim], begin: Sequence[Dim | None], constant: Element) -> Value | None:
    value = None if constant is None else values.listed(x)
    if value is None:
        return None
    own, sizes = values.small(x.shape), values.small(shape)
    shifts = [before for before in begin if isinstance(before, int)]
    if own is None or sizes is None or len(shifts) < len(begin):
        return None
    # For each element of the output, its offset in the input, or None inside a pad.
    offsets: list[int | None] = [0]
    for size, total, shift, stride in zip(own, sizes, shifts, values.strides_of(own), strict=True):
        steps = [index * stride if 0 <= index < size else None for index in range(-shift, total - shift)]
        offsets = [None if offset is None or step is None else offset + step for offset in offsets for step in steps]
    return tuple(constant if offset is None else value[offset] for offset in offsets)
