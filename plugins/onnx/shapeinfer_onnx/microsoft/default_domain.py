"""What onnxruntime runs or writes in the default domain, though the standard lacks it."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example
from shapeinfer.params import Sizes, invalid_param
from shapeinfer.shapes import per_axis
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.standard import normalization, slicing

# Old converters wrote them while they were experimental.
onnx.unary("Affine", since=1, summary="`alpha*x + beta`.", example=example([1, 3, 8, 8]), ignored=["alpha", "beta"])
onnx.unary(
    "ImageScaler",
    since=1,
    summary="Scale an image, and add a bias to each channel.",
    example=example([1, 3, 8, 8]),
    ignored=["bias", "scale"],
)
onnx.unary(
    "ParametricSoftplus",
    since=1,
    summary="`alpha*ln(exp(beta*x) + 1)`.",
    example=example([1, 3, 8, 8]),
    ignored=["alpha", "beta"],
)
onnx.unary("Scale", since=1, summary="`scale*x`.", example=example([1, 3, 8, 8]), ignored=["scale"])
onnx.unary(
    "ScaledTanh", since=1, summary="`alpha*tanh(beta*x)`.", example=example([1, 3, 8, 8]), ignored=["alpha", "beta"]
)
onnx.unary(
    "ThresholdedRelu",
    since=1,
    summary="Keep what is above alpha, and give 0 elsewhere.",
    example=example([1, 3, 8, 8]),
    ignored=["alpha"],
)


# onnxruntime writes these where a model runs on several devices.
@onnx.rule("MemcpyFromHost", since=1, kind="identity", example=example([1, 3, 8, 8]))
def copy(ctx: Context, params: Params, x: Tensor) -> Tensor:
    """Copy a tensor between the host and a device."""
    return x


onnx.variant(copy, "MemcpyToHost", since=1)


@onnx.rule("SimplifiedLayerNormalization", since=1, kind="normalization", example=example([2, 5, 8], [8]), outputs=2)
def simplified_layer_norm(
    ctx: Context, params: normalization.LayerNormParams, X: Tensor, scale: Tensor
) -> list[Tensor]:
    """onnxruntime's RMS normalization. The second output is the inverse standard deviation."""
    y, statistic = ops.layer_norm(ctx, X, scale, None, params.axis, broadcast=True)
    return [y.with_dtype(scale.dtype), statistic.with_dtype(params.stash_type)]


# The experimental form, which onnxruntime runs at opsets before the standard's.
onnx.unary(
    "MeanVarianceNormalization",
    since=1,
    kind="normalization",
    summary="Normalize each channel or image.",
    example=example([1, 3, 8, 8]),
    ignored=["across_channels", "normalize_variance"],
)
# onnxruntime's optimizers write this at any opset.
onnx.variant(normalization.layer_normalization, since=1)


class CropParams(Params):
    border: Sizes
    scale: Sizes = ()


# Slices that were experimental.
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
