"""Matrix products, Einstein summation and other operators on matrices."""

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.params import Flag
from shapeinfer_onnx.dialects import onnx


@onnx.rule("MatMul", since=1, kind="product", example=example([2, 5, 16], [16, 8]))
def matmul(ctx: Context, params: Params, a: Tensor, b: Tensor) -> Tensor:
    """The matrix product, as NumPy's `matmul` gives it."""
    return ops.matrix_product(ctx, a, b, with_value=True)


_A, _B, _ZERO = typed("uint8", 2, 5, 16), typed("uint8", 16, 8), typed("uint8")


@onnx.rule(
    "MatMulInteger",
    since=10,
    kind="product",
    example=example(_A, _B),
    inputs=["a", "b", "a_zero_point?", "b_zero_point?"],
)
def matmul_integer(ctx: Context, params: Params, a: Tensor, b: Tensor, *zero_points: Tensor | None) -> Tensor:
    """The matrix product of 8-bit integers, summed in int32."""
    return ops.matrix_product(ctx, a, b).with_dtype("int32")


@onnx.rule(
    "QLinearMatMul",
    since=10,
    kind="product",
    example=example(_A, [], _ZERO, _B, [], _ZERO, [], _ZERO),
)
def quantized_matmul(
    ctx: Context,
    params: Params,
    a: Tensor,
    a_scale: Tensor,
    a_zero_point: Tensor,
    b: Tensor,
    b_scale: Tensor,
    b_zero_point: Tensor,
    y_scale: Tensor,
    y_zero_point: Tensor,
) -> Tensor:
    """The matrix product of quantized tensors, quantized again."""
    return ops.matrix_product(ctx, a, b).with_dtype(y_zero_point.dtype)


class GroupedParams(Params):
    transB: Flag = False


class GemmParams(GroupedParams):
    ignored = ("alpha", "beta")

    transA: Flag = False


@onnx.rule("Gemm", since=29, kind="product", example=example([2, 4, 16], [8, 16], [8], transB=1))
def gemm(ctx: Context, params: GemmParams, a: Tensor, b: Tensor, c: Tensor | None = None) -> Tensor:
    """Multiply vectors or matrices by one matrix, and add a bias. Either side may be transposed."""
    matrix = b.with_shape(ctx.dims(b, 2, what="B"))
    return ops.matrix_product(ctx, a, matrix, c, transpose_a=params.transA, transpose_b=params.transB)


@onnx.rule("Gemm", since=11, kind="product", example=example([4, 16], [8, 16], [8], transB=1))
def gemm_11(ctx: Context, params: GemmParams, a: Tensor, b: Tensor, c: Tensor | None = None) -> Tensor:
    """The product of two matrices, either of which may be transposed, plus a bias."""
    # onnxruntime takes a vector for a matrix of one row.
    matrix = (1, *ctx.dims(a)) if a.rank == 1 else ctx.dims(a, 2, what="A")
    return gemm(ctx, params, a.with_shape(matrix), b, c)


onnx.variant(gemm_11, since=7, inputs=["a", "b", "c"])


@onnx.rule("GroupedMatMul", since=29, kind="product", example=example([6, 16], [4, 16, 8], typed("int64", 6, 2)))
def grouped_matmul(
    ctx: Context, params: GroupedParams, x: Tensor, weights: Tensor, group_indices: Tensor, bias: Tensor | None = None
) -> Tensor:
    """Multiply each row by the matrices of the groups, or experts, that it selects."""
    return ops.grouped_product(
        ctx, x, weights, bias, indices=group_indices, kernel_layout="OI" if params.transB else "IO"
    )


class EinsumParams(Params):
    equation: str


@onnx.rule("Einsum", since=12, kind="product", example=example([2, 5, 16], [2, 7, 16], equation="bqd,bkd->bqk"))
def einstein_sum(ctx: Context, params: EinsumParams, first: Tensor, *others: Tensor) -> Tensor:
    """Einstein summation, as NumPy's `einsum` gives it."""
    return ops.einsum(ctx, (first, *others), params.equation)


@onnx.rule("Det", since=11, kind="reduction", example=example([5, 3, 3]))
def determinant(ctx: Context, params: Params, x: Tensor) -> Tensor:
    """The determinant of each square matrix."""
    return ops.determinant(ctx, x)
