"""The int8 operators that onnxruntime's transformer optimizer writes for cuBLASLt. An order changes no shape."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor
from shapeinfer_onnx.declare import ElementType, example, ignoring, typed
from shapeinfer_onnx.microsoft.attention import AttentionParams
from shapeinfer_onnx.microsoft.declare import SCALE, contrib
from shapeinfer_onnx.standard import products

_X = typed("int8", 2, 5, 32)
_ORDERS = tuple(f"order_{name}" for name in ("A", "B", "X", "Y", "input", "output", "weight"))
_Orders: type[Params] = ignoring(*_ORDERS, "axis", "epsilon")


class DequantizeParams(Params):
    to: ElementType
    ignored = _ORDERS


def _as_int8(ctx: Context, params: Params, x: Tensor, *others: Tensor | None) -> Tensor:
    return x.with_dtype("int8")


SAME_SHAPE = [
    contrib(name, "elementwise", example(*case), summary=summary, inputs=inputs, params=_Orders)(_as_int8)
    for name, summary, inputs, case in (
        ("QuantizeWithOrder", "Quantize to int8.", ["input", "scale_input"], ([2, 5, 32], SCALE)),
        ("QOrderedGelu", "Gelu on int8.", ["X", "scale_X", "scale_Y"], (_X, SCALE, SCALE)),
        (
            "QOrderedLayerNormalization",
            "LayerNormalization on int8.",
            ["X", "scale_X", "scale", "B?", "scale_Y"],
            (_X, SCALE, [32], [32], SCALE),
        ),
    )
]


@contrib("DequantizeWithOrder", "elementwise", example(_X, SCALE, to=10))
def dequantize(ctx: Context, params: DequantizeParams, input: Tensor, scale_input: Tensor) -> Tensor:
    """Turn int8 into floats."""
    return input.with_dtype(params.to)


@contrib(
    "QOrderedMatMul",
    "product",
    example(_X, SCALE, typed("int8", 32, 64), SCALE, SCALE),
    inputs=["A", "scale_A", "B", "scale_B", "scale_Y", "bias?", "C?", "scale_C?"],
    params=_Orders,
)
def matmul(ctx: Context, params: Params, a: Tensor, scale: Tensor, b: Tensor, *others: Tensor | None) -> Tensor:
    """MatMul on int8, with a bias and a residual."""
    return Tensor(products.matmul(ctx, params, a, b).shape, "int8")


@contrib(
    "QOrderedAttention",
    "product",
    example(_X, *[SCALE] * 4, *[typed("int8", 32, 32)] * 3, *[SCALE] * 3, *[[32]] * 3, *[SCALE] * 3, num_heads=2),
    inputs=[
        "input", "scale_input", *[f"scale_{part}_gemm" for part in "QKV"], *[f"{part}_weight" for part in "QKV"],
        *[f"scale_{part}_weight" for part in "QKV"], *[f"{part}_bias" for part in "QKV"], "scale_QKT_gemm?",
        "scale_QKT_softmax?", "scale_values_gemm", "mask_index?", "past?", "attention_bias?",
    ],
    params=ignoring(*_ORDERS, base=AttentionParams),
)  # fmt: skip
def attention(ctx: Context, params: AttentionParams, x: Tensor, *others: Tensor) -> Tensor:
    """Attention on int8, with separate weights for queries, keys and values."""
    batch, length, width = ctx.dims(x, 3)
    rows, columns = ctx.dims(others[6], 2, what="V_weight")
    ctx.merge(width, rows, "the weights must have a row for each of the input's features")
    ctx.exact_div(columns, params.num_heads, "hidden size")
    return Tensor((batch, length, columns), "int8")
