"""Matrix products that are fused with their neighbours or have quantized operands, and Inverse."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops, shapes
from shapeinfer.dialect import example, typed
from shapeinfer.params import Count, Flag
from shapeinfer.shapes import Shape
from shapeinfer_onnx.dialects import microsoft
from shapeinfer_onnx.element_types import ElementType
from shapeinfer_onnx.microsoft.examples import SCALE, ZERO
from shapeinfer_onnx.microsoft.orders import ORDERS
from shapeinfer_onnx.standard import products
from shapeinfer_onnx.standard.products import GemmParams

_A, _B = typed("uint8", 5, 16), typed("uint8", 16, 8)


_ACTIVATION = ("activation", "activation_alpha", "activation_axis", "activation_beta", "activation_gamma")


class FusedMatMulParams(GemmParams):
    transBatchA: Flag = False
    transBatchB: Flag = False


class Float8Params(GemmParams):
    dtype: ElementType = "float32"


class PackedWeightParams(Params):
    K: Count
    N: Count
    transB: Flag = True
    ignored = ("accuracy_level", "bits", "block_size", "quant_type", "training_mode", "weight_prepacked")


def _product(ctx: Context, a: Tensor, b: Tensor, bias: Tensor | None = None) -> Shape | None:
    if a.shape is None or b.shape is None:
        return None
    shape = shapes.matrix_product(ctx, a.shape, b.shape)
    if bias is not None and bias.shape is not None and len(b.shape) > 1:
        ctx.merge(shape[-1], ctx.product(bias.shape), "the bias must have an element for each column")
    return shape


def _rows_moved(ctx: Context, x: Tensor, moved: bool) -> Shape:
    """With `moved`, the first axis goes behind the batch axes."""
    dims = ctx.dims(x, min_rank=3 if moved else 1)
    return (*dims[1:-1], dims[0], dims[-1]) if moved else dims


@microsoft.rule(
    "FusedMatMul",
    kind="product",
    example=example([2, 5, 16], [2, 7, 16], transB=1),
    aliases=["TransposeMatMul", "FusedMatMulActivation"],
    ignored=_ACTIVATION,
)
def fused_matmul(ctx: Context, params: FusedMatMulParams, A: Tensor, B: Tensor) -> Tensor:
    """MatMul, fused with a scale and with transposes of its operands."""
    if A.shape is None or B.shape is None:
        return Tensor(None, ops.first_dtype(A, B))
    if params.transBatchA or params.transBatchB:
        ctx.merge(len(A.shape), len(B.shape), "with transposed batch axes, the operands must have one rank")
    a, b = _rows_moved(ctx, A, params.transBatchA), _rows_moved(ctx, B, params.transBatchB)
    return Tensor(shapes.matrix_product(ctx, a, b, params.transA, params.transB), ops.first_dtype(A, B))


@microsoft.rule(
    "FusedGemm", kind="product", example=example([5, 16], [16, 8], [8], activation="Relu"), ignored=_ACTIVATION
)
def fused_gemm(ctx: Context, params: GemmParams, A: Tensor, B: Tensor, C: Tensor | None = None) -> Tensor:
    """Gemm, then an activation."""
    return products.gemm_11(ctx, params, A, B, C)


@microsoft.rule(
    "QGemm",
    kind="product",
    example=example(_A, SCALE, ZERO, _B, SCALE, ZERO),
    inputs=["A", "a_scale", "a_zero_point", "B", "b_scale", "b_zero_point", "C?", "y_scale?", "y_zero_point?"],
)
def quantized_gemm(
    ctx: Context,
    params: GemmParams,
    a: Tensor,
    a_scale: Tensor,
    a_zero_point: Tensor,
    b: Tensor,
    b_scale: Tensor,
    b_zero_point: Tensor,
    c: Tensor | None = None,
    y_scale: Tensor | None = None,
    zero_point: Tensor | None = None,
) -> Tensor:
    """Gemm on quantized numbers. Without a zero point of its own, the output is float32."""
    output = fused_gemm(ctx, params, a, b, c)
    return output.with_dtype("float32" if zero_point is None else zero_point.dtype)


@microsoft.rule(
    "GemmFloat8",
    kind="product",
    example=example(typed("float8_e4m3fn", 16, 32), typed("float8_e4m3fn", 48, 32), transB=1),
    inputs=["A", "B", "C?", "scaleA?", "scaleB?", "scaleY?"],
    ignored=["activation"],
)
def float8_gemm(
    ctx: Context, params: Float8Params, a: Tensor, b: Tensor, c: Tensor | None = None, *scales: Tensor | None
) -> Tensor:
    """Gemm on 8-bit floats."""
    output = fused_gemm(ctx, params, a, b, c)
    return output.with_dtype(params.dtype)


@microsoft.rule("GemmFastGelu", kind="product", example=example([2, 5, 16], [16, 8], [8]))
def gemm_fast_gelu(ctx: Context, params: Params, X: Tensor, W: Tensor, bias: Tensor | None = None) -> Tensor:
    """MatMul, a bias and FastGelu."""
    return X.with_shape(_product(ctx, X, W, bias))


@microsoft.rule(
    "DynamicQuantizeMatMul",
    kind="product",
    example=example([5, 16], _B, SCALE),
    inputs=["A", "B", "b_scale", "b_zero_point?", "bias?"],
)
def dynamic_quantize_matmul(ctx: Context, params: Params, a: Tensor, b: Tensor, *others: Tensor | None) -> Tensor:
    """MatMul with quantized weights, which quantizes its input as it runs."""
    return Tensor(_product(ctx, a, b, *others[2:]), ops.first_dtype(a, others[0]))


@microsoft.rule(
    "MatMulIntegerToFloat",
    kind="product",
    example=example(_A, _B, SCALE, SCALE),
    inputs=["A", "B", "a_scale", "b_scale", "a_zero_point?", "b_zero_point?", "bias?"],
)
def matmul_integer_to_float(ctx: Context, params: Params, a: Tensor, b: Tensor, *others: Tensor | None) -> Tensor:
    """MatMul on quantized numbers, with an output of the scales' dtype."""
    return Tensor(_product(ctx, a, b, *others[4:]), ops.first_dtype(*others[:2]))


@microsoft.rule("MatMulInteger16", kind="product", example=example(typed("int16", 5, 16), typed("int16", 16, 8)))
def matmul_integer16(ctx: Context, params: Params, A: Tensor, B: Tensor) -> Tensor:
    """MatMul on 16-bit integers, with a 32-bit output that is unsigned where both inputs are."""
    dtype = "int32" if "int16" in (A.dtype, B.dtype) else "uint32" if A.dtype and B.dtype else None
    return Tensor(_product(ctx, A, B), dtype)


@microsoft.rule(
    "MatMulNBits",
    kind="product",
    example=example([2, 5, 32], typed("uint8", 8, 1, 16), [8, 1], K=32, N=8, bits=4, block_size=32),
    inputs=["A", "B", "scales", "zero_points?", "g_idx?", "bias?"],
)
def matmul_n_bits(ctx: Context, params: PackedWeightParams, a: Tensor, *others: Tensor | None) -> Tensor:
    """MatMul with K by N weights that are quantized in blocks."""
    shape = _product(ctx, a, Tensor((params.K, params.N)), *others[4:])
    return Tensor(shape, ops.first_dtype(a, others[1]))


@microsoft.rule(
    "MatMulBnb4",
    kind="product",
    example=example([2, 5, 32], typed("uint8", 128), [8], K=32, N=8, block_size=32, quant_type=1),
)
def matmul_bnb4(ctx: Context, params: PackedWeightParams, A: Tensor, B: Tensor, absmax: Tensor) -> Tensor:
    """MatMul with weights in the 4-bit formats of bitsandbytes."""
    weights = (params.K, params.N) if params.transB else (params.N, params.K)
    return Tensor(_product(ctx, A, Tensor(weights)), ops.first_dtype(A, absmax))


@microsoft.rule("CDist", kind="product", example=example([5, 3], [7, 3]), ignored=["metric"])
def distances(ctx: Context, params: Params, A: Tensor, B: Tensor) -> Tensor:
    """The distance from each row of A to each row of B."""
    return A.with_shape(shapes.matrix_product(ctx, ctx.dims(A, 2), ctx.dims(B, 2), transpose_b=True))


_ROUTING = (
    "accuracy_level", "activation_alpha", "activation_beta", "activation_type", "block_size", "expert_weight_bits",
    "fc1_expert_weight_bits", "fc2_expert_weight_bits", "fc3_expert_weight_bits", "k", "normalize_routing_weights",
    "quant_type", "swiglu_fusion", "swiglu_limit", "swiglu_limit_after_activation", "use_sparse_mixer",
    "weights_prepacked",
)  # fmt: skip


@microsoft.rule(
    "MoE",
    kind="product",
    example=example([2, 5, 16], [10, 4], [4, 32, 16], None, [4, 16, 32], k=2),
    inputs=[
        "input", "router_probs", "fc1_experts_weights", "fc1_experts_bias?", "fc2_experts_weights",
        "fc2_experts_bias?", "fc3_experts_weights?", "fc3_experts_bias?",
    ],
    ignored=_ROUTING,
)  # fmt: skip
def mixture(ctx: Context, params: Params, x: Tensor, routes: Tensor, weights: Tensor, *rest: Tensor | None) -> Tensor:
    """A mixture of experts: each token passes through the best few of several feed-forward networks."""
    ctx.require_rank(x, 2, 3)
    if x.shape is not None:
        experts = ctx.dims(weights, 3, what="the experts' weights")[0]
        ctx.require_shape(routes, (ctx.product(x.shape[:-1]), experts), "router_probs")
    return x.without_value()


microsoft.variant(
    mixture,
    "QMoE",
    example=example(
        [2, 5, 16], [10, 4], typed("uint8", 4, 32, 8), [4, 32], None, typed("uint8", 4, 16, 16), [4, 16], k=2
    ),
    summary="A mixture of experts with quantized weights.",
    inputs=[
        "input", "router_probs", "fc1_experts_weights", "fc1_scales?", "fc1_experts_bias?", "fc2_experts_weights",
        "fc2_scales?", "fc2_experts_bias?", "fc3_experts_weights?", "fc3_scales?", "fc3_experts_bias?",
        "fc1_zero_points?", "fc2_zero_points?", "fc3_zero_points?", "router_weights?", "fc1_global_scale?",
        "fc2_global_scale?", "fc1_act_scale?", "fc2_act_scale?", "fc1_act_block_scale?", "fc2_act_block_scale?",
    ],
)  # fmt: skip


@microsoft.rule(
    "QOrderedMatMul",
    kind="product",
    example=example(typed("int8", 2, 5, 32), SCALE, typed("int8", 32, 64), SCALE, SCALE),
    inputs=["A", "scale_A", "B", "scale_B", "scale_Y", "bias?", "C?", "scale_C?"],
    ignored=[*ORDERS, "axis", "epsilon"],
)
def ordered_matmul(ctx: Context, params: Params, a: Tensor, scale: Tensor, b: Tensor, *others: Tensor | None) -> Tensor:
    """MatMul on int8, with a bias and a residual."""
    return Tensor(products.matmul(ctx, params, a, b).shape, "int8")


@microsoft.rule("Inverse", kind="product", example=example([5, 3, 3]))
def inverse(ctx: Context, params: Params, X: Tensor) -> Tensor:
    """The inverse of each square matrix."""
    if X.shape is not None:
        rows, columns = ctx.dims(X, min_rank=2)[-2:]
        ctx.merge(rows, columns, "the matrices must be square")
    return X.without_value()
