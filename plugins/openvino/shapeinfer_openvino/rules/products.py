"""Matrix products, and the inverse."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.params import Flag
from shapeinfer_openvino.dialect import openvino


class Transposes(Params):
    transpose_a: Flag = False
    transpose_b: Flag = False


class Equation(Params):
    equation: str


@openvino.rule(
    "MatMul", since=1, kind="product", example=example([2, 5, 8], [16, 8], transpose_a=False, transpose_b=True)
)
def mat_mul(ctx: Context, params: Transposes, a: Tensor, b: Tensor) -> Tensor:
    """The matrix product, with broadcast batch axes."""
    ops.same_dtype(a, b)
    transpose_a, transpose_b = params.transpose_a, params.transpose_b
    return ops.matrix_product(ctx, a, b, transpose_a=transpose_a, transpose_b=transpose_b, with_value=True)


@openvino.rule("GroupedMatMul", since=17, kind="product", example=example([10, 8], [4, 16, 8], typed("int32", 4)))
def grouped_mat_mul(ctx: Context, params: Params, a: Tensor, b: Tensor, offsets: Tensor | None = None) -> Tensor:
    """Multiply each group of rows by its own transposed matrix."""
    dtype = ops.same_dtype(a, b)
    return ops.grouped_product(ctx, a, b, offsets=offsets).with_dtype(dtype)


@openvino.rule("Einsum", since=7, kind="product", example=example([2, 5, 8], [2, 8, 3], equation="bij,bjk->bik"))
def einsum(ctx: Context, params: Equation, first: Tensor, *rest: Tensor) -> Tensor:
    """Sum products of elements, as an equation in Einstein's notation says."""
    return ops.einsum(ctx, (first, *rest), params.equation).with_dtype(ops.same_dtype(first, *rest))


@openvino.rule("Inverse", since=14, kind="product", example=example([2, 4, 4], adjoint=False), ignored=["adjoint"])
def inverse(ctx: Context, params: Params, x: Tensor) -> Tensor:
    """Invert square matrices."""
    return ops.inverse(ctx, x)
