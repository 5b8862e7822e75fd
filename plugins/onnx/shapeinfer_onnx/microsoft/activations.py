"""Fused activations, and other operators that keep their input's shape."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, shapes
from shapeinfer_onnx.declare import example, ignoring, typed
from shapeinfer_onnx.microsoft.declare import SCALE, ZERO, contrib
from shapeinfer_onnx.standard.common import expect_shape

_QUANTIZED = example(typed("uint8", 2, 8), SCALE, ZERO, SCALE, ZERO)
_SCALES = ["X", "X_scale", "X_zero_point?", "Y_scale", "Y_zero_point?"]


def _same_shape(ctx: Context, params: Params, x: Tensor, *others: Tensor | None) -> Tensor:
    return x.without_value()


SAME_SHAPE = [
    contrib(name, "elementwise", case, summary=summary, inputs=inputs, params=ignoring(*names.split()))(_same_shape)
    for name, summary, inputs, names, case in (
        ("Gelu", "The Gaussian error linear unit.", ["X"], "", example([2, 8])),
        ("QuickGelu", "`x * sigmoid(alpha * x)`.", ["X"], "alpha", example([2, 8])),
        ("QLinearSigmoid", "Sigmoid on quantized numbers.", _SCALES, "", _QUANTIZED),
        ("QLinearLeakyRelu", "LeakyRelu on quantized numbers.", _SCALES, "alpha", _QUANTIZED),
        ("Trilu", "Keep a triangle of each matrix.", ["X", "k?"], "upper", example([4, 4])),
        (
            "BiasSoftmax",
            "Add a bias, then apply softmax.",
            ["data", "bias"],
            "axis is_inner_broadcast",
            example([2, 4, 8], [2, 1, 8], is_inner_broadcast=1),
        ),
    )
]


def _with_bias(ctx: Context, x: Tensor, bias: Tensor | None) -> Tensor:
    if x.shape is not None:
        expect_shape(ctx, bias, ctx.dims(x, min_rank=1)[-1:], "the bias")
    return x.without_value()


@contrib("BiasGelu", "elementwise", example([2, 5, 8], [8]))
def bias_gelu(ctx: Context, params: Params, A: Tensor, B: Tensor) -> Tensor:
    """Add a bias along the last axis, then apply Gelu."""
    return _with_bias(ctx, A, B)


@contrib("FastGelu", "elementwise", example([2, 5, 8], [8]))
def fast_gelu(ctx: Context, params: Params, X: Tensor, bias: Tensor | None = None) -> Tensor:
    """Add a bias along the last axis, then apply Gelu's tanh approximation."""
    return _with_bias(ctx, X, bias)


@contrib("BiasAdd", "elementwise", example([2, 5, 320], [320], [2, 5, 320]))
def bias_add(ctx: Context, params: Params, X: Tensor, bias: Tensor, skip: Tensor) -> Tensor:
    """Add a bias along the last axis, and a residual."""
    dims = ctx.dims(X, 3)
    expect_shape(ctx, skip, dims, "the residual")
    return _with_bias(ctx, X.with_shape(dims), bias)


@contrib("BiasSplitGelu", "elementwise", example([2, 5, 2560], [2560]))
def bias_split_gelu(ctx: Context, params: Params, X: Tensor, bias: Tensor) -> Tensor:
    """Add a bias, and gate one half of the last axis by Gelu of the other."""
    batch, length, width = ctx.dims(X, 3)
    expect_shape(ctx, bias, (width,), "the bias")
    return X.with_shape((batch, length, ctx.exact_div(width, 2, "hidden size")))


@contrib("BiasDropout", "elementwise", example([2, 5, 8], [8]), params=ignoring("seed"), outputs=2)
def bias_dropout(
    ctx: Context,
    params: Params,
    data: Tensor,
    bias: Tensor,
    residual: Tensor | None = None,
    ratio: Tensor | None = None,
    training_mode: Tensor | None = None,
) -> list[Tensor]:
    """Add a bias, apply dropout and add a residual. The second output is the mask."""
    if data.shape is not None and bias.shape is not None:
        shapes.broadcast_to(ctx, bias.shape, data.shape, "the bias")
    return [data.without_value(), data.with_dtype("bool")]
