"""Matrix products, Einstein summation and other operators on matrices."""

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.params import Flag
from shapeinfer.shapes import Shape, broadcast_to, einsum, is_empty, matrix_product
from shapeinfer_onnx.dialects import onnx


def _product(ctx: Context, a: Tensor, b: Tensor) -> Shape | None:
    return None if a.shape is None or b.shape is None else matrix_product(ctx, a.shape, b.shape)


@onnx.rule("MatMul", since=1, kind="product", example=example([2, 5, 16], [16, 8]))
def matmul(ctx: Context, params: Params, a: Tensor, b: Tensor) -> Tensor:
    """The matrix product, as NumPy's `matmul` gives it."""
    return Tensor(_product(ctx, a, b), ops.first_dtype(a, b))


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
    return Tensor(_product(ctx, a, b), "int32")


@onnx.rule(
    "QLinearMatMul",
    since=10,
    kind="product",
    example=example(_A, [], _ZERO, _B, [], _ZERO, [], _ZERO),
    inputs=["a", "a_scale", "a_zero_point", "b", "b_scale", "b_zero_point", "y_scale", "y_zero_point"],
)
def quantized_matmul(ctx: Context, params: Params, *inputs: Tensor) -> Tensor:
    """The matrix product of quantized tensors, quantized again."""
    return Tensor(_product(ctx, inputs[0], inputs[3]), inputs[7].dtype)


class GroupedParams(Params):
    transB: Flag = False


class GemmParams(GroupedParams):
    ignored = ("alpha", "beta")

    transA: Flag = False


@onnx.rule("Gemm", since=29, kind="product", example=example([2, 4, 16], [8, 16], [8], transB=1))
def gemm(ctx: Context, params: GemmParams, a: Tensor, b: Tensor, c: Tensor | None = None) -> Tensor:
    """Multiply vectors or matrices by one matrix, and add a bias. Either side may be transposed."""
    if a.shape is None:
        return Tensor(None, ops.first_dtype(a, b, c))
    shape = matrix_product(ctx, a.shape, ctx.dims(b, 2, what="B"), params.transA, params.transB)
    if c is not None and c.shape is not None:
        broadcast_to(ctx, c.shape, shape, "C")
    return Tensor(shape, ops.first_dtype(a, b, c))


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
    groups, *matrix = ctx.dims(weights, 3, what="the weights")
    rows, columns = matrix_product(ctx, ctx.dims(x, 2), matrix, transpose_b=params.transB)
    selected = ctx.dims(group_indices, 2, what="the group indices")
    rows = ctx.merge(rows, selected[0], "each row needs its group indices")
    ctx.require_shape(bias, (groups, columns), "the bias")
    if span := ops.span_of(group_indices):
        within = (span.low >= 0) & (span.high < groups)
        ctx.require(within | is_empty(selected), f"the indices must name one of {groups} groups", found=span.high)
    return Tensor((rows, selected[1], columns), ops.first_dtype(x, weights))


class EinsumParams(Params):
    equation: str


@onnx.rule("Einsum", since=12, kind="product", example=example([2, 5, 16], [2, 7, 16], equation="bqd,bkd->bqk"))
def einstein_sum(ctx: Context, params: EinsumParams, first: Tensor, *others: Tensor) -> Tensor:
    """Einstein summation, as NumPy's `einsum` gives it."""
    inputs = (first, *others)
    terms = params.equation.replace(" ", "").partition("->")[0].split(",")
    shapes = []
    for index, tensor in enumerate(inputs):
        if tensor.shape is None and (len(terms) != len(inputs) or "." in terms[index]):
            return Tensor(None, ops.first_dtype(*inputs))
        shapes.append(ctx.dims(tensor, len(terms[index])) if tensor.shape is None else tensor.shape)
    return Tensor(einsum(ctx, params.equation, shapes), ops.first_dtype(*inputs))


@onnx.rule("Det", since=11, kind="reduction", example=example([5, 3, 3]))
def determinant(ctx: Context, params: Params, x: Tensor) -> Tensor:
    """The determinant of each square matrix."""
    if x.shape is None:
        return x.with_shape(None)
    *batch, rows, columns = ctx.dims(x, min_rank=2)
    ctx.merge(rows, columns, "the matrices must be square")
    return x.with_shape(batch)
