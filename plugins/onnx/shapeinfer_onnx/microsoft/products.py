"""Matrix products that are fused with their neighbours or have quantized operands, and Inverse."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.dims import Dim, ceil_div, eq
from shapeinfer.params import Count, Flag, Size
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


class BlockWeightParams(PackedWeightParams):
    bits: Count = 4
    block_size: Count | None = None


def _product(ctx: Context, a: Tensor, b: Tensor, bias: Tensor | None = None) -> Tensor:
    """A matrix product whose bias has an element for each column, at any rank."""
    product = ops.matrix_product(ctx, a, b)
    if product.shape and b.rank != 1 and bias is not None and bias.shape is not None:
        ctx.merge(product.shape[-1], ctx.product(bias.shape), "the bias must have an element for each column")
    return product


def _batch_first(ctx: Context, x: Tensor, transposed: bool) -> Tensor:
    """With `transposed`, the first axis goes behind the batch axes."""
    ctx.require_rank(x, min_rank=3 if transposed else 1)
    if not transposed or x.shape is None:
        return x
    rows, *batch, columns = x.shape
    return x.with_shape((*batch, rows, columns))


@microsoft.rule(
    "FusedMatMul",
    kind="product",
    example=example([2, 5, 16], [2, 7, 16], transB=1),
    aliases=["TransposeMatMul", "FusedMatMulActivation"],
    ignored=_ACTIVATION,
)
def fused_matmul(ctx: Context, params: FusedMatMulParams, A: Tensor, B: Tensor) -> Tensor:
    """MatMul, fused with a scale and with transposes of its operands."""
    if (params.transBatchA or params.transBatchB) and A.shape is not None and B.shape is not None:
        ctx.merge(len(A.shape), len(B.shape), "with transposed batch axes, the operands must have one rank")
    a = _batch_first(ctx, A, params.transBatchA)
    b = _batch_first(ctx, B, params.transBatchB)
    return ops.matrix_product(ctx, a, b, transpose_a=params.transA, transpose_b=params.transB)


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
    return _product(ctx, X, W, bias).with_dtype(X.dtype)


@microsoft.rule(
    "DynamicQuantizeMatMul",
    kind="product",
    example=example([5, 16], _B, SCALE),
)
def dynamic_quantize_matmul(
    ctx: Context,
    params: Params,
    A: Tensor,
    B: Tensor,
    b_scale: Tensor,
    b_zero_point: Tensor | None = None,
    bias: Tensor | None = None,
) -> Tensor:
    """MatMul with quantized weights, which quantizes its input as it runs."""
    product = _product(ctx, A, B, bias)
    ops.each_sample(ctx, outputs=[], inputs=[])  # all samples share one scale
    return product.with_dtype(ops.first_dtype(A, b_scale))


@microsoft.rule(
    "MatMulIntegerToFloat",
    kind="product",
    example=example(_A, _B, SCALE, SCALE),
)
def matmul_integer_to_float(
    ctx: Context,
    params: Params,
    A: Tensor,
    B: Tensor,
    a_scale: Tensor,
    b_scale: Tensor,
    a_zero_point: Tensor | None = None,
    b_zero_point: Tensor | None = None,
    bias: Tensor | None = None,
) -> Tensor:
    """MatMul on quantized numbers, with an output of the scales' dtype."""
    return _product(ctx, A, B, bias).with_dtype(ops.first_dtype(a_scale, b_scale))


@microsoft.rule("MatMulInteger16", kind="product", example=example(typed("int16", 5, 16), typed("int16", 16, 8)))
def matmul_integer16(ctx: Context, params: Params, A: Tensor, B: Tensor) -> Tensor:
    """MatMul on 16-bit integers, with a 32-bit output that is unsigned where both inputs are."""
    dtype = None
    if "int16" in (A.dtype, B.dtype):
        dtype = "int32"
    elif A.dtype and B.dtype:
        dtype = "uint32"
    return ops.matrix_product(ctx, A, B).with_dtype(dtype)


@microsoft.rule(
    "MatMulNBits",
    kind="product",
    example=example([2, 5, 32], typed("uint8", 8, 1, 16), [8, 1], K=32, N=8, bits=4, block_size=32),
)
def matmul_n_bits(
    ctx: Context,
    params: BlockWeightParams,
    A: Tensor,
    B: Tensor,
    scales: Tensor,
    zero_points: Tensor | None = None,
    g_idx: Tensor | None = None,
    bias: Tensor | None = None,
) -> Tensor:
    """MatMul with K by N weights that are quantized in blocks."""
    ctx.require_shape(bias, (params.N,), "the bias")
    output = ops.matrix_product(ctx, A, Tensor((params.K, params.N))).with_dtype(ops.first_dtype(A, scales))
    ctx.count_unpacked(params.K if bias is None else params.K + 1, params.N)
    if params.block_size is None:
        ctx.incomplete()
        return output
    blocks = ceil_div(params.K, params.block_size)
    ctx.require_shape(B, (params.N, blocks, ceil_div(params.block_size * params.bits, 8)), "the packed weights")
    _require_table(ctx, scales, params.N, blocks, "the scales")
    if zero_points is not None:
        # Zero points of uint8 are packed as the weights are.
        packed = ceil_div(blocks * params.bits, 8)
        if zero_points.dtype is None:
            ctx.incomplete()
        else:
            width = packed if zero_points.dtype == "uint8" else blocks
            _require_table(ctx, zero_points, params.N, width, "the zero points")
    if g_idx is not None:
        (count,) = ctx.dims(g_idx, 1, what="g_idx")
        fits = eq(count, params.K) | eq(count, blocks * params.block_size)
        ctx.require(fits, "g_idx must have an entry for each row of the weights", expected=params.K, found=count)
    return output


def _require_table(ctx: Context, table: Tensor, rows: Dim, columns: Dim, what: str) -> None:
    """Require a matrix, which may be flattened."""
    ctx.require_shape(table, (rows * columns,) if table.rank == 1 else (rows, columns), what)


@microsoft.rule(
    "MatMulBnb4",
    kind="product",
    example=example([2, 5, 32], typed("uint8", 128), [8], K=32, N=8, block_size=32, quant_type=1),
)
def matmul_bnb4(ctx: Context, params: PackedWeightParams, A: Tensor, B: Tensor, absmax: Tensor) -> Tensor:
    """MatMul with weights in the 4-bit formats of bitsandbytes."""
    weights = (params.K, params.N) if params.transB else (params.N, params.K)
    ctx.count_unpacked(*weights)
    return ops.matrix_product(ctx, A, Tensor(weights, absmax.dtype))


@microsoft.rule("CDist", kind="product", example=example([5, 3], [7, 3]), ignored=["metric"])
def distances(ctx: Context, params: Params, A: Tensor, B: Tensor) -> Tensor:
    """The distance from each row of A to each row of B."""
    return ops.matrix_product(ctx, A.with_shape(ctx.dims(A, 2)), Tensor(ctx.dims(B, 2)), transpose_b=True)


class MixtureParams(Params):
    k: Size = 1
    ignored = (
        "accuracy_level", "activation_alpha", "activation_beta", "activation_type", "block_size",
        "normalize_routing_weights", "quant_type", "swiglu_fusion", "swiglu_limit", "swiglu_limit_after_activation",
        "use_sparse_mixer", "weights_prepacked",
    )  # fmt: skip


class QuantizedMixtureParams(MixtureParams):
    expert_weight_bits: Count = 4
    fc1_expert_weight_bits: Size = 0
    fc2_expert_weight_bits: Size = 0
    fc3_expert_weight_bits: Size = 0


def _routed_tokens(ctx: Context, x: Tensor, router_probs: Tensor, weights: Tensor) -> Dim | None:
    """The number of tokens, each of which must have a score for each expert."""
    ctx.require_rank(x, 2, 3)
    if x.shape is None:
        return None
    tokens = ctx.product(x.shape[:-1])
    experts = ctx.dims(weights, 3, what="the experts' weights")[0]
    ctx.require_shape(router_probs, (tokens, experts), "router_probs")
    return tokens


def _count_experts(ctx: Context, tokens: Dim | None, chosen: int, weights: Tensor | None, bits: int = 8) -> None:
    """Count one layer of the chosen experts. Weights of fewer than 8 `bits` are packed along their last axis."""
    if weights is None:
        return
    if weights.shape is None or len(weights.shape) != 3:
        ctx.count_macs(None)
        return
    _, rows, columns = weights.shape
    ctx.count_macs(tokens, chosen, rows, columns * 8 // bits)


@microsoft.rule(
    "MoE",
    kind="product",
    example=example([2, 5, 16], [10, 4], [4, 32, 16], None, [4, 16, 32], k=2),
    inputs=[
        "input", "router_probs", "fc1_experts_weights", "fc1_experts_bias?", "fc2_experts_weights",
        "fc2_experts_bias?", "fc3_experts_weights?", "fc3_experts_bias?",
    ],
    ignored=["expert_weight_bits", "fc1_expert_weight_bits", "fc2_expert_weight_bits", "fc3_expert_weight_bits"],
)  # fmt: skip
def mixture(
    ctx: Context,
    params: MixtureParams,
    x: Tensor,
    router_probs: Tensor,
    fc1_weights: Tensor,
    fc1_bias: Tensor | None,
    fc2_weights: Tensor,
    fc2_bias: Tensor | None = None,
    fc3_weights: Tensor | None = None,
    fc3_bias: Tensor | None = None,
) -> Tensor:
    """A mixture of experts: each token passes through the best few of several feed-forward networks."""
    tokens = _routed_tokens(ctx, x, router_probs, fc1_weights)
    for weights in (fc1_weights, fc2_weights, fc3_weights):
        _count_experts(ctx, tokens, params.k, weights)
    return x.without_value()


@microsoft.rule(
    "QMoE",
    kind="product",
    example=example(
        [2, 5, 16], [10, 4], typed("uint8", 4, 32, 8), [4, 32], None, typed("uint8", 4, 16, 16), [4, 16], k=2
    ),
    inputs=[
        "input", "router_probs", "fc1_experts_weights", "fc1_scales?", "fc1_experts_bias?", "fc2_experts_weights",
        "fc2_scales?", "fc2_experts_bias?", "fc3_experts_weights?", "fc3_scales?", "fc3_experts_bias?",
        "fc1_zero_points?", "fc2_zero_points?", "fc3_zero_points?", "router_weights?", "fc1_global_scale?",
        "fc2_global_scale?", "fc1_act_scale?", "fc2_act_scale?", "fc1_act_block_scale?", "fc2_act_block_scale?",
    ],
)  # fmt: skip
def quantized_mixture(
    ctx: Context,
    params: QuantizedMixtureParams,
    x: Tensor,
    router_probs: Tensor,
    fc1_weights: Tensor,
    fc1_scales: Tensor | None,
    fc1_bias: Tensor | None,
    fc2_weights: Tensor,
    fc2_scales: Tensor | None = None,
    fc2_bias: Tensor | None = None,
    fc3_weights: Tensor | None = None,
    *others: Tensor | None,
) -> Tensor:
    """A mixture of experts with quantized weights."""
    tokens = _routed_tokens(ctx, x, router_probs, fc1_weights)
    for weights, bits in (
        (fc1_weights, params.fc1_expert_weight_bits),
        (fc2_weights, params.fc2_expert_weight_bits),
        (fc3_weights, params.fc3_expert_weight_bits),
    ):
        _count_experts(ctx, tokens, params.k, weights, bits or params.expert_weight_bits)
    return x.without_value()


@microsoft.rule(
    "QOrderedMatMul",
    kind="product",
    example=example(typed("int8", 2, 5, 32), SCALE, typed("int8", 32, 64), SCALE, SCALE),
    inputs=["A", "scale_A", "B", "scale_B", "scale_Y", "bias?", "C?", "scale_C?"],
    ignored=[*ORDERS, "axis", "epsilon"],
)
def ordered_matmul(ctx: Context, params: Params, a: Tensor, scale: Tensor, b: Tensor, *others: Tensor | None) -> Tensor:
    """MatMul on int8, with a bias and a residual."""
    return ops.matrix_product(ctx, a, b).with_dtype("int8")


@microsoft.rule("Inverse", kind="product", example=example([5, 3, 3]))
def inverse(ctx: Context, params: Params, X: Tensor) -> Tensor:
    """The inverse of each square matrix."""
    return ops.inverse(ctx, X)
