"""Slices that were experimental, and that onnxruntime still runs in the default domain."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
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
    image = x.with_shape(ctx.dims(x, 4))
    _, _, height, width = ctx.dims(image)
    left, top, right, bottom = params.border
    inside = (height - top - bottom, width - left - right)
    for size in inside:
        ctx.require(size >= 0, "the borders must fit the image", found=(height, width))
    sizes = per_axis(params.scale, 2, "scale") if params.scale else inside
    return ops.crop(ctx, image, axes=(2, 3), starts=(top, left), sizes=sizes)
