"""Pad and CenterCropPad."""

from collections.abc import Sequence
from typing import Literal

from shapeinfer import Context, Element, Params, Tensor, ops
from shapeinfer.dialect import constant, example
from shapeinfer.dims import Dim
from shapeinfer.params import Ints, invalid_param
from shapeinfer.shapes import check_length, is_empty, normalize_axes
from shapeinfer_onnx.attribute_types import vector
from shapeinfer_onnx.dialects import onnx


class PadParams(Params):
    mode: Literal["constant", "reflect", "edge", "wrap"] = "constant"


def _padded(
    ctx: Context, mode: str, data: Tensor, begin: Sequence[Dim | None], end: Sequence[Dim | None], filler: Element
) -> Tensor:
    result = ops.pad(ctx, data, begin, end, filler if mode == "constant" else None)
    if mode == "constant" or data.shape is None:
        return result
    for axis, (size, before, after) in enumerate(zip(data.shape, begin, end, strict=True)):
        if before is not None and after is not None and (before, after) != (0, 0):
            kept, widest = size + ctx.minimum(before, 0) + ctx.minimum(after, 0), ctx.maximum(before, after)
            least = ctx.maximum(widest, 0) + 1 if mode == "reflect" else 1
            stays_empty = is_empty(data.shape) & ((size >= 1) | (before + after <= 0))
            fits = (kept >= least) | stays_empty
            reason = f"axis {axis} is too short for pads in {mode} mode"
            ctx.require(fits, reason, expected=f"at least {least}", found=kept)
    return result


@onnx.rule("Pad", since=18, kind="rearrange", example=example([1, 3, 8, 8], constant([0, 0, 1, 2, 0, 0, 1, 2])))
def pad(
    ctx: Context,
    params: PadParams,
    data: Tensor,
    pads: Tensor,
    constant_value: Tensor | None = None,
    axes: Tensor | None = None,
) -> Tensor:
    """Add to both ends of each axis, or of the given axes; negative pads crop."""
    amounts = ctx.entries(pads, "the pads")
    chosen = None if axes is None else ctx.ints(axes, "the axes")
    if axes is not None and (chosen is None or data.shape is None):
        return ops.unknown_sizes(ctx, data, axes)
    if amounts is None and data.shape is None:
        return data.with_shape(None)
    rank = len(amounts or ()) // 2 if data.shape is None else len(data.shape)
    padded = range(rank) if chosen is None else normalize_axes(chosen, rank)
    amounts = (None,) * 2 * len(padded) if amounts is None else amounts
    check_length(amounts, 2 * len(padded), "the pads", "end of each axis")
    begin: list[Dim | None] = [0] * rank
    end = list(begin)
    for index, axis in enumerate(padded):
        begin[axis], end[axis] = amounts[index], amounts[index + len(padded)]
    filler = 0 if constant_value is None else ops.first_element(constant_value)
    return _padded(ctx, params.mode, data, begin, end, filler)


onnx.variant(pad, since=11, inputs=["data", "pads", "constant_value?"])


class PadByAttributeParams(PadParams):
    pads: Ints
    value: float = 0.0


@onnx.rule("Pad", since=2, kind="rearrange", example=example([1, 3, 8, 8], pads=[0, 0, 1, 2, 0, 0, 1, 2]))
def pad_2(ctx: Context, params: PadByAttributeParams, data: Tensor) -> Tensor:
    """Add to both ends of each axis; negative pads crop."""
    rank = len(params.pads) // 2 if data.rank is None else data.rank
    if len(params.pads) != 2 * rank:
        raise invalid_param("pads", "an entry for each end of each axis", list(params.pads))
    filler = ops.cast(ctx, Tensor((), "float64", (params.value,)), data.dtype)
    return pad(ctx, params, data, vector(params.pads), filler)


class CropPadParams(Params):
    axes: Ints = ()


@onnx.rule("CenterCropPad", since=18, kind="rearrange", example=example([20, 8, 3], constant([10, 10]), axes=[0, 1]))
def center_crop_pad(ctx: Context, params: CropPadParams, x: Tensor, shape: Tensor) -> Tensor:
    """Crop or pad around the centre, to the given sizes."""
    if x.shape is None:
        sizes = ctx.sizes(shape, "the target shape")
        return x.with_shape(None if params.axes else sizes)
    axes = normalize_axes(params.axes, len(x.shape)) if params.axes else range(len(x.shape))
    sizes = ctx.sizes(shape, "the target shape", count=len(axes))
    new = dict(zip(axes, sizes, strict=True))
    return x.with_shape(new.get(axis, size) for axis, size in enumerate(x.shape))
