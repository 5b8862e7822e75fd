"""What onnxruntime runs in the default domain, at opsets where the standard doesn't list it.

Its optimizers write LayerNormalization at any opset, and old converters wrote operators that were experimental.
"""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor
from shapeinfer.params import Sizes
from shapeinfer_onnx.declare import constant, example, ignoring, operator
from shapeinfer_onnx.standard import normalization, slicing
from shapeinfer_onnx.standard.common import expect_count, variant

_IMAGE = [1, 3, 8, 8]


class CropParams(Params):
    border: Sizes
    scale: Sizes = ()


def _same_shape(ctx: Context, params: Params, x: Tensor) -> Tensor:
    return x.without_value()


def _copy(ctx: Context, params: Params, x: Tensor) -> Tensor:
    return x


SAME_SHAPE = [
    operator(name, 1, "elementwise", example(_IMAGE), summary=summary, params=ignoring(*names.split()))(_same_shape)
    for name, summary, names in (
        ("Affine", "`alpha*x + beta`.", "alpha beta"),
        ("ImageScaler", "Scale an image, and add a bias to each channel.", "bias scale"),
        ("MeanVarianceNormalization", "Normalize each channel or image.", "across_channels normalize_variance"),
        ("ParametricSoftplus", "`alpha*ln(exp(beta*x) + 1)`.", "alpha beta"),
        ("Scale", "`scale*x`.", "scale"),
        ("ScaledTanh", "`alpha*tanh(beta*x)`.", "alpha beta"),
        ("ThresholdedRelu", "Keep what is above alpha, and give 0 elsewhere.", "alpha"),
    )
]
COPIES = [
    operator(name, 1, "identity", example(_IMAGE), summary="Copy a tensor between the host and a device.")(_copy)
    for name in ("MemcpyFromHost", "MemcpyToHost")
]
layer_normalization = variant(normalization.layer_normalization, 1)
dynamic_slice = variant(
    slicing.slice_axes,
    1,
    example(_IMAGE, constant([2]), constant([-1]), constant([3])),
    name="DynamicSlice",
    inputs=["data", "starts", "ends", "axes?"],
    summary="Slice without steps, before it took its bounds as inputs.",
)


@operator("Crop", 1, "rearrange", example(_IMAGE, border=[1, 2, 1, 2]))
def crop(ctx: Context, params: CropParams, x: Tensor) -> Tensor:
    """Cut the left, top, right and bottom borders off images, or keep a height and a width from the top left on."""
    expect_count(params.border, 4, "border", "side")
    batch, channels, height, width = ctx.dims(x, 4)
    left, top, right, bottom = params.border
    kept = [height - top - bottom, width - left - right]
    for size in kept:
        ctx.require(size >= 0, "the borders must fit the image", found=(height, width))
    if params.scale:
        expect_count(params.scale, 2, "scale", "spatial axis")
        kept = list(params.scale)
        ctx.require((top + kept[0] <= height) & (left + kept[1] <= width), "the crop must fit the image", found=kept)
    return x.with_shape((batch, channels, *kept))
