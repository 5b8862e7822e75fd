"""Pad and CenterCropPad."""

from typing import Literal

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example
from shapeinfer.params import Ints, invalid_param
from shapeinfer_onnx.attribute_types import vector
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.entry_counts import check_entry_count, list_length


class PadParams(Params):
    mode: Literal["constant", "reflect", "edge", "wrap"] = "constant"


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
    begin = end = None
    if amounts is not None:
        count = _padded_axes(data, axes)
        if count is None:
            count = len(amounts) // 2
        check_entry_count(len(amounts), 2 * count, "the pads", "end of each axis")
        begin, end = amounts[:count], amounts[count:]
    filler = 0 if constant_value is None else ops.first_element(constant_value)
    return ops.pad(ctx, data, begin, end, filler, axes=axes, mode=params.mode, crop_first=True)


def _padded_axes(data: Tensor, axes: Tensor | None) -> int | None:
    """How many axes are padded, where that is known."""
    if axes is None:
        return data.rank
    listed = ops.listed(axes)
    return None if listed is None else len(listed)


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
    check_entry_count(list_length(shape), len(params.axes) or x.rank, "the target shape")
    return ops.resize(ctx, x, sizes=shape, axes=params.axes or None)
