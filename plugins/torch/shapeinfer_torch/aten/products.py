"""Products of matrices and vectors, and distances between vectors."""

from __future__ import annotations

from functools import partial, reduce

from shapeinfer import Context, Params, Tensor, ops, shapes
from shapeinfer.dialect import example
from shapeinfer.dims import any_of, eq
from shapeinfer.params import Dtype, Flag, Int, Ints, invalid_param
from shapeinfer_torch.aten.axes import wrap_dim
from shapeinfer_torch.aten.promotion import COMPLEX, FLOAT, floating, real_part, require_category, result_dtype
from shapeinfer_torch.dialects import aten


class ProductParams(Params):
    ignored = ("beta", "alpha")

    out_dtype: Dtype | None = None


@aten.rule("linear", kind="product", example=example([2, 5, 16], [8, 16], [8]))
def linear(ctx: Context, params: Params, input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Multiply the last axis by a transposed matrix, and add a bias."""
    ops.same_dtype(input, weight)
    ctx.require_rank(weight, 1, 2, what="the weight")
    return ops.matrix_product(ctx, input, weight, bias, transpose_b=True)


@aten.rule("bilinear", kind="product", example=example([2, 5], [2, 6], [8, 5, 6]))
def bilinear(
    ctx: Context, params: Params, input1: Tensor, input2: Tensor, weight: Tensor, bias: Tensor | None = None
) -> Tensor:
    """A bilinear form of two inputs' last axes for each output. The other axes don't broadcast."""
    dtype = ops.same_dtype(input1, input2, weight, bias)
    outputs, _, features = ctx.dims(weight, 3, what="the weight")
    batch = ctx.dims(input1, min_rank=1, what="input1")[:-1]
    batch = ctx.require_shape(input2, (*batch, features), "input2")[:-1]
    ctx.require_shape(bias, (outputs,), "the bias")
    ops.contraction(ctx, input1, weight, [-1], [1])
    ctx.count_macs(*batch, outputs, features)
    return Tensor((*batch, outputs), dtype)


@aten.rule("matmul", kind="product", example=example([2, 3, 4], [4, 5]))
def matmul(ctx: Context, params: Params, self: Tensor, other: Tensor) -> Tensor:
    """The product of vectors, matrices or broadcast batches of matrices."""
    ops.same_dtype(self, other)
    return ops.matrix_product(ctx, self, other)


aten.variant(matmul, "linalg_matmul")


def _product(ctx: Context, a: Tensor, rank_a: int, b: Tensor, rank_b: int) -> Tensor:
    """A product of operands of fixed ranks. A batch doesn't broadcast."""
    ops.same_dtype(a, b)
    a = a.with_shape(ctx.dims(a, rank_a, what="the first factor"))
    b = b.with_shape(ctx.dims(b, rank_b, what="the second factor"))
    if rank_a == 3:
        return ops.contraction(ctx, a, b, [2], [1], batch_a=[0], batch_b=[0])
    return ops.matrix_product(ctx, a, b)


def _plus(ctx: Context, product: Tensor, addend: Tensor) -> Tensor:
    if addend.shape is not None:
        shapes.broadcast_to(ctx, addend.shape, ctx.dims(product), "the added tensor")
    return product


def _in_out_dtype(params: ProductParams, product: Tensor, addend: Tensor | None = None) -> Tensor:
    return product.with_dtype(params.out_dtype or ops.same_dtype(product, addend))


@aten.rule("mm", kind="product", example=example([3, 4], [4, 5]))
def mm(ctx: Context, params: ProductParams, self: Tensor, mat2: Tensor) -> Tensor:
    """The product of two matrices."""
    return _in_out_dtype(params, _product(ctx, self, 2, mat2, 2))


@aten.rule("bmm", kind="product", example=example([2, 3, 4], [2, 4, 5]))
def bmm(ctx: Context, params: ProductParams, self: Tensor, mat2: Tensor) -> Tensor:
    """The products of two equally long batches of matrices."""
    return _in_out_dtype(params, _product(ctx, self, 3, mat2, 3))


@aten.rule("mv", kind="product", example=example([3, 4], [4]))
def mv(ctx: Context, params: Params, self: Tensor, vec: Tensor) -> Tensor:
    """The product of a matrix and a vector."""
    return _product(ctx, self, 2, vec, 1)


@aten.rule("dot", kind="product", example=example([4], [4]))
def dot(ctx: Context, params: Params, self: Tensor, tensor: Tensor) -> Tensor:
    """The inner product of two vectors."""
    return _product(ctx, self, 1, tensor, 1)


aten.variant(dot, "vdot", inputs=["self", "other"])


@aten.rule("addmm", kind="product", example=example([5], [3, 4], [4, 5]))
def addmm(ctx: Context, params: ProductParams, self: Tensor, mat1: Tensor, mat2: Tensor) -> Tensor:
    """Add a tensor to the product of two matrices."""
    return _in_out_dtype(params, _plus(ctx, _product(ctx, mat1, 2, mat2, 2), self), self)


@aten.rule("baddbmm", kind="product", example=example([5], [2, 3, 4], [2, 4, 5]))
def baddbmm(ctx: Context, params: ProductParams, self: Tensor, batch1: Tensor, batch2: Tensor) -> Tensor:
    """Add a tensor to the products of two batches of matrices."""
    return _in_out_dtype(params, _plus(ctx, _product(ctx, batch1, 3, batch2, 3), self), self)


@aten.rule("addbmm", kind="product", example=example([5], [2, 3, 4], [2, 4, 5]))
def addbmm(ctx: Context, params: ProductParams, self: Tensor, batch1: Tensor, batch2: Tensor) -> Tensor:
    """Add a tensor to the sum of the products of two batches of matrices."""
    total = ops.reduce(ctx, _product(ctx, batch1, 3, batch2, 3), [0], keep_dims=False)
    return _in_out_dtype(params, _plus(ctx, total, self), self)


@aten.rule("addmv", kind="product", example=example([3], [3, 4], [4]))
def addmv(ctx: Context, params: ProductParams, self: Tensor, mat: Tensor, vec: Tensor) -> Tensor:
    """Add a tensor to the product of a matrix and a vector."""
    return _in_out_dtype(params, _plus(ctx, _product(ctx, mat, 2, vec, 1), self), self)


@aten.rule("outer", kind="product", example=example([3], [4]))
def outer(ctx: Context, params: Params, self: Tensor, vec2: Tensor) -> Tensor:
    """The product of each element of one vector with each of another."""
    size = ctx.match(input=(self, "rows"), vec2=(vec2, "columns"))
    ctx.count_macs(0)  # nothing is summed
    return Tensor((size["rows"], size["columns"]), result_dtype(self, vec2))


aten.variant(outer, "ger")


@aten.rule("addr", kind="product", example=example([3, 4], [3], [4]), ignored=["beta", "alpha"])
def addr(ctx: Context, params: Params, self: Tensor, vec1: Tensor, vec2: Tensor) -> Tensor:
    """Add a tensor to the outer product of two vectors."""
    product = _plus(ctx, outer(ctx, params, vec1, vec2), self)
    return product.with_dtype(ops.promoted_dtype(self, product))


@aten.rule("linalg_multi_dot", kind="product", example=example([2, 3], [3, 4], [4, 5]))
def multi_dot(ctx: Context, params: Params, *tensors: Tensor) -> Tensor:
    """The product of a chain of matrices. The first and the last may be vectors."""
    ctx.require(len(tensors) >= 2, "there must be at least two inputs")
    ops.same_dtype(*tensors)
    for end in (tensors[0], tensors[-1]):
        ctx.require_rank(end, 1, 2)
    for matrix in tensors[1:-1]:
        ctx.require_rank(matrix, 2)
    if len(tensors) > 2:
        ctx.count_macs(None)  # PyTorch chooses the cheapest order
    return reduce(partial(ops.matrix_product, ctx), tensors)


@aten.rule("inner", kind="product", example=example([2, 4], [3, 4]))
def inner(ctx: Context, params: Params, self: Tensor, other: Tensor) -> Tensor:
    """Sum products over the last axes. A scalar scales the other tensor."""
    if 0 in (self.rank, other.rank):
        return ops.elementwise(ctx, None, self, other, dtype=result_dtype)
    ops.same_dtype(self, other)
    return ops.contraction(ctx, self, other, [-1], [-1])


@aten.rule("kron", kind="product", example=example([2, 3], [4, 5]))
def kron(ctx: Context, params: Params, self: Tensor, other: Tensor) -> Tensor:
    """The Kronecker product: `other`, scaled by each element of `self`."""
    ctx.count_macs(0)  # nothing is summed
    tiled = ops.tile(ctx, other, ctx.dims(self), leading_ones=True)
    return tiled.with_dtype(ops.promoted_dtype(self, other))


class EinsumParams(Params):
    equation: str
    path: Ints | None = None


@aten.rule("einsum", kind="product", example=example([2, 3, 4], [2, 4, 5], equation="bij,bjk->bik"))
def einsum(ctx: Context, params: EinsumParams, *tensors: Tensor) -> Tensor:
    """Einstein summation."""
    ctx.require(len(tensors) > 0, "there must be an operand")
    # The work is counted for the operands in their order, and a path may take another.
    with ctx.repeated(None if params.path and len(tensors) > 2 else 1):
        return ops.einsum(ctx, tensors, params.equation).with_dtype(result_dtype(*tensors))


class TensordotParams(Params):
    dims_self: Ints
    dims_other: Ints


@aten.rule("tensordot", kind="product", example=example([2, 3, 4], [4, 5], dims_self=[2], dims_other=[0]))
def tensordot(ctx: Context, params: TensordotParams, self: Tensor, other: Tensor) -> Tensor:
    """Sum products over pairs of axes. An axis of size 1 broadcasts to its partner."""
    if len(params.dims_self) != len(params.dims_other):
        raise invalid_param("dims_other", f"{len(params.dims_self)} axes, as in dims_self", params.dims_other)
    ops.same_dtype(self, other)
    sizes, other_sizes = ctx.dims(self), ctx.dims(other)
    axes = shapes.normalize_axes(params.dims_self, len(sizes), "dims_self")
    other_axes = shapes.normalize_axes(params.dims_other, len(other_sizes), "dims_other")
    for axis, other_axis in zip(axes, other_axes, strict=True):
        (size,) = shapes.broadcast(ctx, (sizes[axis],), (other_sizes[other_axis],))
        self, other = self.with_size(axis, size), other.with_size(other_axis, size)
    return ops.contraction(ctx, self, other, axes, other_axes)


@aten.rule("cdist", kind="product", example=example([2, 5, 4], [2, 7, 4]), ignored=["p", "compute_mode"])
def cdist(ctx: Context, params: Params, x1: Tensor, x2: Tensor) -> Tensor:
    """The distance between each row of one matrix and each row of another."""
    ctx.require_rank(x1, min_rank=2, what="x1")
    ctx.require_rank(x2, min_rank=2, what="x2")
    require_category(ops.same_dtype(x1, x2), FLOAT)
    with ctx.repeated(0):  # distances have the shape of a matrix product, but are none
        return ops.matrix_product(ctx, x1, x2, transpose_b=True)


aten.variant(cdist, "_cdist_forward")
aten.variant(cdist, "_euclidean_dist")


@aten.rule("pdist", kind="product", example=example([5, 4]), ignored=["p"])
def pdist(ctx: Context, params: Params, self: Tensor) -> Tensor:
    """The distance between each two rows of a matrix."""
    require_category(self.dtype, FLOAT)
    rows, _ = ctx.dims(self, 2)
    return self.with_shape((rows * (rows - 1) // 2,))


aten.variant(pdist, "_pdist_forward")


def reduce_pairs(ctx: Context, x1: Tensor, x2: Tensor, dim: int, keepdim: bool = False) -> Tensor:
    """One number for each pair of vectors along an axis of two broadcast tensors."""
    ctx.count_macs(0)  # it is elementwise work and a reduction
    pairs = ops.elementwise(ctx, None, x1, x2, dtype=result_dtype)
    if pairs.rank is None:
        return pairs
    axis = wrap_dim(dim, pairs.rank)
    return ops.reduce(ctx, pairs, [axis], keepdim) if pairs.rank else pairs


def cosines(ctx: Context, x1: Tensor, x2: Tensor, dim: int) -> Tensor:
    result = reduce_pairs(ctx, x1, x2, dim)
    require_category(result.dtype, FLOAT)
    return result


def distances(ctx: Context, x1: Tensor, x2: Tensor, keepdim: bool = False) -> Tensor:
    result = reduce_pairs(ctx, x1, x2, -1, keepdim)
    return result.with_dtype(real_part(floating(result.dtype)))


class CosineParams(Params):
    ignored = ("eps",)

    dim: Int = 1


@aten.rule("cosine_similarity", kind="product", example=example([2, 8], [2, 8]))
def cosine_similarity(ctx: Context, params: CosineParams, x1: Tensor, x2: Tensor) -> Tensor:
    """The cosine of the angle between vectors along an axis."""
    return cosines(ctx, x1, x2, params.dim)


class DistanceParams(Params):
    ignored = ("p", "eps")

    keepdim: Flag = False


@aten.rule("pairwise_distance", kind="product", example=example([2, 8], [2, 8]))
def pairwise_distance(ctx: Context, params: DistanceParams, x1: Tensor, x2: Tensor) -> Tensor:
    """The distance between vectors along the last axis."""
    return distances(ctx, x1, x2, params.keepdim)


class VectorParams(Params):
    dim: Int = -1


@aten.rule("linalg_vecdot", kind="product", example=example([2, 8], [2, 8]))
def vecdot(ctx: Context, params: VectorParams, x: Tensor, y: Tensor) -> Tensor:
    """The inner product of vectors along an axis."""
    require_category(ops.same_dtype(x, y), FLOAT + COMPLEX)
    return reduce_pairs(ctx, x, y, params.dim)


@aten.rule("linalg_cross", kind="product", example=example([2, 3], [2, 3]))
def linalg_cross(ctx: Context, params: VectorParams, self: Tensor, other: Tensor) -> Tensor:
    """The cross product of vectors of 3 elements along an axis."""
    sizes = ctx.dims(self)
    other_sizes = ctx.dims(other, len(sizes), what="the other tensor")
    ctx.count_macs(0)  # it is elementwise work
    axis = shapes.normalize_axis(params.dim, len(sizes), "dim")
    for size in (sizes[axis], other_sizes[axis]):
        ctx.merge(3, size, "a cross product takes vectors of 3 elements")
    return Tensor(shapes.broadcast(ctx, sizes, other_sizes), ops.same_dtype(self, other))


class CrossParams(Params):
    dim: Int | None = None


@aten.rule("cross", kind="product", example=example([2, 3], [2, 3], dim=1))
def cross(ctx: Context, params: CrossParams, self: Tensor, other: Tensor) -> Tensor:
    """The cross product along an axis, by default the first of size 3."""
    if params.dim is not None:
        return linalg_cross(ctx, VectorParams(dim=params.dim), self, other)
    sizes = ctx.dims(self)
    other_sizes = ctx.dims(other, len(sizes), what="the other tensor")
    ctx.require(any_of([eq(size, 3) for size in sizes]), "an axis must have size 3")
    for axis, size in enumerate(sizes):
        is_three = ctx.decide(eq(size, 3))
        if is_three:
            return linalg_cross(ctx, VectorParams(dim=axis), self, other)
        if is_three is None:
            break
    ctx.incomplete()  # the sizes decide on which axis `other` must have 3 elements
    return Tensor(shapes.broadcast(ctx, sizes, other_sizes), ops.same_dtype(self, other))
