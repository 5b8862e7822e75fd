"""Slices that were experimental, and that onnxruntime still runs in the default domain."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor
from shapeinfer.dialect import constant, example
from shapeinfer.params import Sizes, invalid_param
from shapeinfer.shapes import per_axis
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.standard import slicing


class CropParams(Params):
    border: Sizes
    scale: Sizes = ()


onnx.variant(
    slicing.slice_axes,
    "DynamicSlice",
    since=1,
    example=example([1, 3, 8, 8], constant([2]), constant([-1]), constant([3])),
    inputs=["data", "starts", "ends", "axes?"],
    summary="Slice without steps, before it took its bounds as inputs.",
)


@onnx.rule("Crop", since=1, kind="rearrange", example=example([1, 3, 8, 8], border=[1, 2, 1, 2]))
def crop(ctx: Context, params: CropParams, x: Tensor) -> Tensor:
    """Cut the left, top, right and bottom borders off images, or keep a height and a width from the top left on."""
    if len(params.border) != 4:
        raise invalid_param("border", "an entry for each of 4 sides", list(params.border))
    batch, channels, height, width = ctx.dims(x, 4)
    left, top, right, bottom = params.border
    kept = [height - top - bottom, width - left - right]
    for size in kept:
        ctx.require(size >= 0, "the borders must fit the image", found=(height, width))
    if params.scale:
        kept = list(per_axis(params.scale, 2, "scale"))
        ctx.require((top + kept[0] <= height) & (left + kept[1] <= width), "the crop must fit the image", found=kept)
    return x.with_shape((batch, channels, *kept))
