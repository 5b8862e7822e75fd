"""Fused and quantized activations, and other operators that work on each element."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops, shapes
from shapeinfer.dialect import example, typed
from shapeinfer_onnx.dialects import microsoft
from shapeinfer_onnx.microsoft.examples import SCALE, ZERO
from shapeinfer_onnx.microsoft.orders import ORDERS

_QUANTIZED = example(typed("uint8", 2, 8), SCALE, ZERO, SCALE, ZERO)
_SCALES = ["X", "X_scale", "X_zero_point?", "Y_scale", "Y_zero_point?"]


microsoft.unary("Gelu", inputs=["X"], summary="The Gaussian error linear unit.", example=example([2, 8]))
microsoft.unary(
    "QuickGelu", inputs=["X"], summary="`x * sigmoid(alpha * x)`.", example=example([2, 8]), ignored=["alpha"]
)
microsoft.unary("QLinearSigmoid", inputs=_SCALES, summary="Sigmoid on quantized numbers.", example=_QUANTIZED)
microsoft.unary(
    "QLinearLeakyRelu", inputs=_SCALES, summary="LeakyRelu on quantized numbers.", example=_QUANTIZED, ignored=["alpha"]
)


def _with_bias(ctx: Context, x: Tensor, bias: Tensor | None) -> Tensor:
    if x.shape is not None:
        ctx.require_shape(bias, ctx.dims(x, min_rank=1)[-1:], "the bias")
    return x.without_value()


@microsoft.rule("BiasGelu", kind="elementwise", example=example([2, 5, 8], [8]))
def bias_gelu(ctx: Context, params: Params, A: Tensor, B: Tensor) -> Tensor:
    """Add a bias along the last axis, then apply Gelu."""
    return _with_bias(ctx, A, B)


@microsoft.rule("FastGelu", kind="elementwise", example=example([2, 5, 8], [8]))
def fast_gelu(ctx: Context, params: Params, X: Tensor, bias: Tensor | None = None) -> Tensor:
    """Add a bias along the last axis, then apply Gelu's tanh approximation."""
    return _with_bias(ctx, X, bias)


@microsoft.rule("BiasAdd", kind="elementwise", example=example([2, 5, 320], [320], [2, 5, 320]))
def bias_add(ctx: Context, params: Params, X: Tensor, bias: Tensor, skip: Tensor) -> Tensor:
    """Add a bias along the last axis, and a residual."""
    dims = ctx.dims(X, 3)
    ctx.require_shape(skip, dims, "the residual")
    return _with_bias(ctx, X.with_shape(dims), bias)


@microsoft.rule("BiasSplitGelu", kind="elementwise", example=example([2, 5, 2560], [2560]))
def bias_split_gelu(ctx: Context, params: Params, X: Tensor, bias: Tensor) -> Tensor:
    """Add a bias, and gate one half of the last axis by Gelu of the other."""
    return ops.glu(ctx, _with_bias(ctx, X.with_shape(ctx.dims(X, 3)), bias))


@microsoft.rule("BiasDropout", kind="elementwise", example=example([2, 5, 8], [8]), ignored=["seed"], outputs=2)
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


@microsoft.rule(
    "QLinearAdd",
    kind="elementwise",
    example=example(typed("uint8", 2, 8), SCALE, ZERO, typed("uint8", 8), SCALE, ZERO, SCALE, ZERO),
    inputs=["A", "A_scale", "A_zero_point?", "B", "B_scale", "B_zero_point?", "C_scale", "C_zero_point?"],
)
def quantized_add(
    ctx: Context, params: Params, a: Tensor, scale: Tensor, zero: Tensor, b: Tensor, *rest: Tensor
) -> Tensor:
    """Add on quantized numbers, with broadcasting."""
    return ops.elementwise(ctx, None, a, b, dtype=ops.first_dtype)


microsoft.variant(quantized_add, "QLinearMul", summary="Mul on quantized numbers, with broadcasting.")


@microsoft.rule(
    "QLinearWhere",
    kind="elementwise",
    example=example(
        typed("bool", 2, 1), typed("uint8", 2, 8), SCALE, ZERO, typed("uint8", 2, 8), SCALE, ZERO, SCALE, ZERO
    ),
    inputs=["condition", "X", "x_scale", "x_zero_point", "Y", "y_scale", "y_zero_point", "z_scale", "z_zero_point"],
)
def where(
    ctx: Context, params: Params, condition: Tensor, x: Tensor, scale: Tensor, zero: Tensor, y: Tensor, *rest: Tensor
) -> Tensor:
    """Where on quantized numbers."""
    # The chosen elements are rescaled, so their values are not those of x and y.
    return ops.where(ctx, condition, x.without_value(), y.without_value())


microsoft.unary(
    "QOrderedGelu",
    dtype="int8",
    inputs=["X", "scale_X", "scale_Y"],
    summary="Gelu on int8.",
    example=example(typed("int8", 2, 5, 32), SCALE, SCALE),
    ignored=[*ORDERS, "axis", "epsilon"],
)


@microsoft.rule("GatedAdd", kind="elementwise", example=example([2, 5, 16], [2, 5, 16], [2, 5, 1]))
def gated_add(
    ctx: Context, params: Params, X: Tensor, Y: Tensor, gate: Tensor, gate_weight: Tensor | None = None
) -> Tensor:
    """Add Y, scaled by a gate for each row, to X."""
    if X.shape is not None:
        width = 1 if gate_weight is None else ctx.dims(gate_weight, 2, what="gate_weight")[0]
        ctx.require_shape(Y, X.shape, "Y")
        ctx.require_shape(gate, (*X.shape[:-1], width), "the gate")
    return X.without_value()


@microsoft.rule(
    "SwiGLU",
    kind="elementwise",
    example=example([2, 5, 32]),
    ignored=["activation_alpha", "activation_beta", "limit", "round_activation"],
)
def swiglu(ctx: Context, params: Params, gate: Tensor, up: Tensor | None = None) -> Tensor:
    """Gate one tensor by SiLU of another. One input holds both along its last axis."""
    if up is None:
        return ops.glu(ctx, gate)
    return gate.with_shape(ops.same_shape(ctx, gate, up))
