"""Matrix products in their several forms."""

from __future__ import annotations

from string import ascii_letters
from typing import Any

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.dims import eq
from shapeinfer.params import Ints, Size
from shapeinfer_tensorflow.dialects import keras
from shapeinfer_tensorflow.keras.operations.reshaping import ravel
from shapeinfer_tensorflow.keras.promotion import promoted_as_tensors

_MATRICES = example([2, 3], [3, 4])
# With their letters renamed in order. Those without a batch axis in both operands are left out.
_RUN_AS_MATMUL = (
    *("abcd,abde->abce", "abcd,abed->abce", "abcd,acbe->adbe", "abcd,adbe->acbe", "abcd,aecd->acbe"),
    *("abcd,aecd->aceb", "abcde,aebf->adbcf", "abcde,afce->acdbf"),
)


def _accumulator(*operands: Tensor) -> str | None:
    return "int32" if all(x.dtype == "int8" for x in operands) else promoted_as_tensors(*operands)


@keras.rule("ops.matmul", kind="product", example=_MATRICES)
def matmul(ctx: Context, params: Params, x1: Tensor, x2: Tensor) -> Tensor:
    """The matrix product, whose leading axes broadcast."""
    return ops.matrix_product(ctx, x1, x2).with_dtype(_accumulator(x1, x2))


def _contracted(ctx: Context, x1: Tensor, x2: Tensor, axes1: Ints, axes2: Ints) -> Tensor:
    return ops.contraction(ctx, x1, x2, axes1, axes2).with_dtype(promoted_as_tensors(x1, x2))


@keras.rule("ops.dot", kind="product", example=_MATRICES)
def dot(ctx: Context, params: Params, x1: Tensor, x2: Tensor) -> Tensor:
    """Sum products over the last axis of `x1` and the one before the last of `x2`. A scalar only scales."""
    if 0 in (x1.rank, x2.rank):
        return _contracted(ctx, x1, x2, (), ())
    return _contracted(ctx, x1, x2, (-1,), (-1 if x2.rank == 1 else -2,))


@keras.rule("ops.inner", kind="product", example=example([2, 3], [4, 3]))
def inner(ctx: Context, params: Params, x1: Tensor, x2: Tensor) -> Tensor:
    """Sum products over the last axes. A scalar only scales."""
    axes = () if 0 in (x1.rank, x2.rank) else (-1,)
    return _contracted(ctx, x1, x2, axes, axes)


@keras.rule("ops.outer", kind="product", example=example([3], [4]))
def outer(ctx: Context, params: Params, x1: Tensor, x2: Tensor) -> Tensor:
    """The product of each pair of elements, as a matrix."""
    return _contracted(ctx, ravel(ctx, params, x1), ravel(ctx, params, x2), (), ())


@keras.rule("ops.vdot", kind="product", example=example([2, 3], [6]))
def vdot(ctx: Context, params: Params, x1: Tensor, x2: Tensor) -> Tensor:
    """The dot product of two flattened tensors."""
    return _contracted(ctx, ravel(ctx, params, x1), ravel(ctx, params, x2), (0,), (0,))


class TensordotParams(Params):
    axes: tuple[Ints, Ints] | Size = 2


@keras.rule("ops.tensordot", kind="product", example=example([2, 3, 4], [3, 4, 5]))
def tensordot(ctx: Context, params: TensordotParams, x1: Tensor, x2: Tensor) -> Tensor:
    """Sum products over two lists of axes, or over a number of the last axes of `x1` and the first of `x2`."""
    if not isinstance(params.axes, int):
        return _contracted(ctx, x1, x2, *params.axes)
    ctx.dims(x1, min_rank=params.axes)
    return _contracted(ctx, x1, x2, tuple(range(-params.axes, 0)), tuple(range(params.axes)))


class EinsumParams(Params):
    ignored = ("optimize",)

    subscripts: str


@keras.rule("ops.einsum", kind="product", example=example([2, 3], [3, 4], subscripts="ab,bc->ac"))
def einsum(ctx: Context, params: EinsumParams, operands: Tensor, *more: Tensor) -> Tensor:
    """Einstein summation."""
    tensors = (operands, *more)
    product = ops.einsum(ctx, tensors, params.subscripts, broadcasts=_letters_that_broadcast(params.subscripts))
    return product.with_dtype(_accumulator(*tensors))


def _letters_that_broadcast(subscripts: str) -> str:
    """In TensorFlow only an ellipsis broadcasts. But Keras runs some equations as `matmul`, whose batch axes do."""
    equation = subscripts.replace(" ", "")
    _, _, output = equation.partition("->")
    letters = dict.fromkeys(filter(str.isalpha, equation))
    in_order = dict(zip(letters, ascii_letters, strict=False))
    renamed = "".join(in_order.get(mark, mark) for mark in equation)
    return output if renamed in _RUN_AS_MATMUL else ""


class AttentionParams(Params):
    ignored = ("is_causal", "flash_attention", "attn_logits_soft_cap")

    scale: Any = None


@keras.rule("ops.dot_product_attention", kind="product", example=example([2, 5, 4, 8], [2, 7, 4, 8], [2, 7, 4, 8]))
def dot_product_attention(
    ctx: Context,
    params: AttentionParams,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    bias: Tensor | None = None,
    mask: Tensor | None = None,
) -> Tensor:
    """Attention over tensors `[batch, length, heads, size]`. Groups of the query's heads may share a key."""
    by_head = [ops.transpose(ctx, x.with_shape(ctx.dims(x, 4)), (0, 2, 1, 3)) for x in (query, key, value)]
    heads, key_heads = (ctx.dims(x)[1] for x in by_head[:2])
    ctx.require(eq(heads, key_heads) | (key_heads > 1), "on TensorFlow, all heads can't share one key", found=key_heads)
    additions = [x for x in (bias, mask) if x is not None]
    both = ops.elementwise(ctx, None, *additions) if additions else None
    output, _ = ops.attention(ctx, by_head[0], by_head[1], by_head[2], both, grouped_heads=True)
    return ops.transpose(ctx, output, (0, 2, 1, 3)).with_dtype(promoted_as_tensors(query, key, value))


@keras.rule("ops.det", kind="other", aliases=["ops.linalg.det"], example=example([2, 3, 3]))
def det(ctx: Context, params: Params, x: Tensor) -> Tensor:
    """The determinant of each matrix."""
    return ops.determinant(ctx, x)


class SquareParams(Params):
    ignored = ("upper",)


@keras.rule("ops.inv", kind="other", aliases=["ops.linalg.inv"], example=example([2, 3, 3]))
def inv(ctx: Context, params: SquareParams, x: Tensor) -> Tensor:
    """A matrix of the same size for each square matrix."""
    return ops.inverse(ctx, x)


keras.variant(inv, "ops.cholesky", aliases=["ops.linalg.cholesky"])
