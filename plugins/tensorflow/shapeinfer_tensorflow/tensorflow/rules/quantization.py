"""Rounding elements to a few levels. A quantized dtype goes by the integers that hold it: `quint8` is `uint8`."""

from __future__ import annotations

from shapeinfer import Context, Tensor, shapes
from shapeinfer.dialect import example, typed
from shapeinfer.params import Dtype, Int
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes, int32, require_scalars

tensorflow.unary("FakeQuantWithMinMaxArgs", params=Attributes)


@tensorflow.rule("FakeQuantWithMinMaxVars", kind="elementwise", example=example([2, 3], [], []))
def fake_quant(ctx: Context, params: Attributes, x: Tensor, min: Tensor, max: Tensor) -> Tensor:
    """Round to levels between two limits."""
    require_scalars(ctx, min=min, max=max)
    return x.without_value()


@tensorflow.rule("FakeQuantWithMinMaxVarsPerChannel", kind="elementwise", example=example([2, 3], [3], [3]))
def fake_quant_per_channel(ctx: Context, params: Attributes, x: Tensor, min: Tensor, max: Tensor) -> Tensor:
    """Round to levels between limits that each place on the last axis has."""
    if x.shape is not None:
        channels = ctx.dims(x, min_rank=1)[-1:]
        ctx.require_shape(min, channels, "min")
        ctx.require_shape(max, channels, "max")
    return x.without_value()


class RangeAxisParams(Attributes):
    axis: Int = -1  # -1 is no axis: one range serves the whole tensor


def _range_shape(ctx: Context, axis: int, x: Tensor, low: Tensor, high: Tensor) -> shapes.Shape | None:
    """Require the limits to fit the input, and give their shape."""
    if axis == -1:
        ctx.one_element(low, "the lower limit")
        ctx.one_element(high, "the upper limit")
        return ()
    if x.shape is None:
        return low.shape
    shape = (x.shape[shapes.normalize_axis(axis, len(x.shape))],)
    return ctx.require_shape(high, ctx.require_shape(low, shape, "the lower limits"), "the upper limits")


@tensorflow.rule("QuantizeAndDequantizeV2", kind="elementwise", example=example([2, 3], [], []))
def quantize_and_dequantize(
    ctx: Context, params: RangeAxisParams, x: Tensor, low: Tensor, high: Tensor, num_bits: Tensor | None = None
) -> Tensor:
    """Round to levels, within a range that is given or found."""
    return x.without_value()


tensorflow.variant(quantize_and_dequantize, "QuantizeAndDequantizeV3", example=example([2, 3], [], [], int32(8)))
tensorflow.variant(quantize_and_dequantize, "QuantizeAndDequantizeV4")


class QuantizeParams(RangeAxisParams):
    T: Dtype


@tensorflow.rule("QuantizeV2", kind="elementwise", outputs=3, example=example([2, 3], [], [], T="uint8"))
def quantize(ctx: Context, params: QuantizeParams, x: Tensor, low: Tensor, high: Tensor) -> list[Tensor]:
    """Integers for the elements, and the two ends of their range."""
    limit = Tensor(_range_shape(ctx, params.axis, x, low, high), "float32")
    return [x.with_dtype(params.T), limit, limit]


class DequantizeParams(RangeAxisParams):
    dtype: Dtype = "float32"


@tensorflow.rule("Dequantize", kind="elementwise", example=example(typed("uint8", 2, 3), [], []))
def dequantize(ctx: Context, params: DequantizeParams, x: Tensor, low: Tensor, high: Tensor) -> Tensor:
    """The numbers that quantized elements stand for."""
    _range_shape(ctx, params.axis, x, low, high)
    return x.with_dtype(params.dtype)
