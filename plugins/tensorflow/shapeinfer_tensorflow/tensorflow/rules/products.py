"""Matrix products."""

from __future__ import annotations

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import Dtype, Flag, invalid_param
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes, note_fused

_BATCHES = example([2, 3, 4], [2, 4, 5])


class MatMulParams(Attributes):
    transpose_a: Flag = False
    transpose_b: Flag = False


@tensorflow.rule("MatMul", kind="product", example=example([2, 3], [3, 4]))
def matmul(ctx: Context, params: MatMulParams, a: Tensor, b: Tensor) -> Tensor:
    """The product of two matrices."""
    a = a.with_shape(ctx.dims(a, 2, what="input 'a'"))
    b = b.with_shape(ctx.dims(b, 2, what="input 'b'"))
    return ops.matrix_product(ctx, a, b, transpose_a=params.transpose_a, transpose_b=params.transpose_b)


class BatchMatMulParams(Attributes):
    adj_x: Flag = False
    adj_y: Flag = False


@tensorflow.rule("BatchMatMulV2", kind="product", example=_BATCHES)
def batch_matmul_v2(ctx: Context, params: BatchMatMulParams, x: Tensor, y: Tensor) -> Tensor:
    """The products of matrices, whose leading axes broadcast."""
    ctx.require_rank(x, min_rank=2, what="input 'x'")
    ctx.require_rank(y, min_rank=2, what="input 'y'")
    return ops.matrix_product(ctx, x, y, transpose_a=params.adj_x, transpose_b=params.adj_y)


@tensorflow.rule("BatchMatMul", kind="product", example=_BATCHES)
def batch_matmul(ctx: Context, params: BatchMatMulParams, x: Tensor, y: Tensor) -> Tensor:
    """The products of matrices, whose leading axes are equal."""
    if x.shape is not None and y.shape is not None:
        ctx.merge_shapes(x.shape[:-2], y.shape[:-2], "the batch sizes must agree")
    return batch_matmul_v2(ctx, params, x, y)


class BatchMatMulV3Params(BatchMatMulParams):
    Tout: Dtype


@tensorflow.rule("BatchMatMulV3", kind="product", example=example([2, 3, 4], [4, 5], Tout="float32"))
def batch_matmul_v3(ctx: Context, params: BatchMatMulV3Params, x: Tensor, y: Tensor) -> Tensor:
    """BatchMatMulV2, with a dtype of its own for the result."""
    return batch_matmul_v2(ctx, params, x, y).with_dtype(params.Tout)


class EinsumParams(Attributes):
    equation: str


@tensorflow.rule("Einsum", kind="product", example=example([2, 3, 4], [4, 5], equation="abc,cd->abd"))
def einsum(ctx: Context, params: EinsumParams, first: Tensor, second: Tensor | None = None) -> Tensor:
    """Einstein summation of one or two operands. Only the axes of an ellipsis broadcast."""
    if "->" not in params.equation:
        raise invalid_param("equation", "one with '->'", params.equation)
    operands = [first] if second is None else [first, second]
    return ops.einsum(ctx, operands, params.equation, broadcasts="")


@tensorflow.rule("Cross", kind="elementwise", example=example([5, 3], [5, 3]))
def cross(ctx: Context, params: Attributes, a: Tensor, b: Tensor) -> Tensor:
    """The cross products of vectors of three elements."""
    product = a.with_shape(ops.same_shape(ctx, a, b))
    ctx.merge(3, ctx.dims(product, min_rank=1)[-1], "the last axis must have size 3")
    return product


@tensorflow.rule(
    "_FusedMatMul",
    kind="product",
    example=example([2, 3], [3, 4], [4]),
    ignored=["fused_ops", "leakyrelu_alpha", "num_args"],
)
def fused_matmul(ctx: Context, params: MatMulParams, a: Tensor, b: Tensor, *operands: Tensor) -> Tensor:
    """MatMul and the elementwise operations that an optimizer has joined to it."""
    note_fused(ctx, operands)
    return matmul(ctx, params, a, b)
