"""What onnxruntime's quantizer writes in place of standard operators, but for products and windows."""

from __future__ import annotations

from shapeinfer import Context, InvalidInputsError, Params, Tensor, ops, shapes
from shapeinfer.params import Count, Flag, Int, Ints
from shapeinfer_onnx.declare import example, ignoring, typed
from shapeinfer_onnx.microsoft.declare import SCALE, ZERO, contrib
from shapeinfer_onnx.standard import quantization, recurrent
from shapeinfer_onnx.standard.common import FirstAxisParams, LastAxisParams, first_dtype

_X = typed("uint8", 2, 8)
_RECURRENT = {rule.name: rule for rule in recurrent.RECURRENT}


class ReduceParams(Params):
    axes: Ints
    keepdims: Flag = True


class BlockGatherParams(Params):
    gather_axis: Int = 0
    bits: Count = 4
    ignored = ("block_size", "quantize_axis")


def _broadcast(ctx: Context, *tensors: Tensor) -> shapes.Shape | None:
    known = [tensor.shape for tensor in tensors if tensor.shape is not None]
    return shapes.broadcast(ctx, *known) if len(known) == len(tensors) else None


def _binary(ctx: Context, params: Params, a: Tensor, scale: Tensor, zero: Tensor, b: Tensor, *rest: Tensor) -> Tensor:
    return Tensor(_broadcast(ctx, a, b), first_dtype(a, b))


BINARY = [
    contrib(
        f"QLinear{name}",
        "elementwise",
        example(_X, SCALE, ZERO, typed("uint8", 8), SCALE, ZERO, SCALE, ZERO),
        summary=f"{name} on quantized numbers, with broadcasting.",
        inputs=["A", "A_scale", "A_zero_point?", "B", "B_scale", "B_zero_point?", "C_scale", "C_zero_point?"],
    )(_binary)
    for name in ("Add", "Mul")
]


@contrib(
    "QLinearWhere",
    "elementwise",
    example(typed("bool", 2, 1), _X, SCALE, ZERO, _X, SCALE, ZERO, SCALE, ZERO),
    inputs=["condition", "X", "x_scale", "x_zero_point", "Y", "y_scale", "y_zero_point", "z_scale", "z_zero_point"],
)
def where(ctx: Context, params: Params, *inputs: Tensor) -> Tensor:
    """Where on quantized numbers."""
    condition, x, _, _, y = inputs[:5]
    return Tensor(_broadcast(ctx, condition, x, y), first_dtype(x, y))


@contrib(
    "QLinearSoftmax",
    "normalization",
    example(_X, SCALE, ZERO, SCALE, ZERO, opset=13),
    inputs=["X", "X_scale", "x_zero_point?", "y_scale", "y_zero_point"],
    params=ignoring("opset", base=LastAxisParams),
)
def softmax(ctx: Context, params: LastAxisParams, x: Tensor, *scales: Tensor | None) -> Tensor:
    """Softmax on quantized numbers."""
    if x.shape is not None:
        shapes.normalize_axis(params.axis, len(x.shape))
    return x.without_value()


@contrib("QLinearConcat", "rearrange", example(SCALE, ZERO, _X, SCALE, ZERO, _X, SCALE, ZERO, axis=1))
def concat(ctx: Context, params: FirstAxisParams, Y_scale: Tensor, Y_zero_point: Tensor, *inputs: Tensor) -> Tensor:
    """Concat on quantized numbers. Each tensor is followed by its scale and its zero point."""
    if not inputs or len(inputs) % 3:
        expected = "a scale and a zero point, then three inputs for each tensor"
        message = f"wrong number of inputs: expected {expected}, found {len(inputs) + 2}"
        raise InvalidInputsError(message, expected=expected, found=len(inputs) + 2)
    joined = ops.concat(ctx, [x.without_value() for x in inputs[::3]], params.axis)
    return joined.with_dtype(first_dtype(Y_zero_point, joined))


@contrib(
    "QLinearReduceMean",
    "reduction",
    example(_X, SCALE, ZERO, SCALE, ZERO, axes=[1], keepdims=1),
    inputs=["data", "data_scale", "data_zero_point?", "reduced_scale", "reduced_zero_point?"],
)
def reduce_mean(ctx: Context, params: ReduceParams, x: Tensor, *scales: Tensor | None) -> Tensor:
    """ReduceMean on quantized numbers."""
    return ops.reduce(ctx, x.without_value(), params.axes or range(x.rank or 0), params.keepdims)


@contrib("QuantizeLinear", "elementwise", example([2, 8], SCALE, typed("uint16")))
def quantize(
    ctx: Context, params: quantization.QuantizeParams, x: Tensor, y_scale: Tensor, y_zero_point: Tensor | None = None
) -> Tensor:
    """The standard's QuantizeLinear, which gives older opsets 4-bit and 16-bit integers."""
    output: Tensor = quantization.quantize(ctx, params, x, y_scale, y_zero_point)
    return output


@contrib("DequantizeLinear", "elementwise", example(typed("uint16", 2, 8), SCALE))
def dequantize(
    ctx: Context, params: quantization.QuantizeParams, x: Tensor, x_scale: Tensor, x_zero_point: Tensor | None = None
) -> Tensor:
    """The standard's DequantizeLinear, which gives older opsets 4-bit and 16-bit integers."""
    output: Tensor = quantization.dequantize(ctx, params, x, x_scale, x_zero_point)
    return output.with_dtype(x_scale.dtype)


@contrib(
    "GatherBlockQuantized", "rearrange", example(typed("uint8", 100, 16), typed("int64", 2, 5), [100, 1], block_size=32)
)
def gather_blocks(
    ctx: Context,
    params: BlockGatherParams,
    data: Tensor,
    indices: Tensor,
    scales: Tensor,
    zero_points: Tensor | None = None,
) -> Tensor:
    """Gather from a table that is quantized in blocks. Along its last axis, a uint8 table packs several numbers."""
    if data.shape is None:
        return scales.with_shape(None)
    *leading, width = ctx.dims(data, min_rank=1)
    if data.dtype in ("uint8", None):
        ctx.require(params.bits in (2, 4, 8), "bits must divide a byte", expected="2, 4 or 8", found=params.bits)
        unpacked = width * (8 // params.bits)
        if data.dtype is None and params.bits != 8:
            ctx.warn("missing_value", "the dtype of the table isn't known, so the output's last size isn't either")
            unpacked = ctx.fresh("missing_value", width, unpacked)
        width = unpacked
    return ops.gather(ctx, scales.with_shape((*leading, width)), indices, params.gather_axis, check=False)


@contrib(
    "DynamicQuantizeLSTM",
    "recurrent",
    example(
        [7, 2, 10], typed("uint8", 1, 10, 64), typed("uint8", 1, 16, 64), *[None] * 5, *[[1], typed("uint8", 1)] * 2,
        hidden_size=16,
    ),
    inputs=[
        "X", "W", "R", "B?", "sequence_lens?", "initial_h?", "initial_c?", "P?", "W_scale", "W_zero_point", "R_scale",
        "R_zero_point",
    ],
    params=_RECURRENT["LSTM"].params,
    outputs=3,
)  # fmt: skip
def quantized_lstm(ctx: Context, params: Params, x: Tensor, w: Tensor, r: Tensor, *rest: Tensor | None) -> list[Tensor]:
    """An LSTM whose weights are quantized and transposed."""
    weights = [ops.transpose(ctx, Tensor(ctx.dims(matrix, 3, what="W or R")), (0, 2, 1)) for matrix in (w, r)]
    outputs: list[Tensor] = _RECURRENT["LSTM"](ctx, params, x.with_dtype("float32"), *weights, *rest[:5])
    return outputs
