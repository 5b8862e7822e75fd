"""Operators that combine the elements along axes."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf
from typing import Literal

from shapeinfer import Context, Params, Tensor, ops, shapes
from shapeinfer.dialect import example
from shapeinfer.dims import all_of, eq
from shapeinfer.params import Dtype, Flag, Int, Ints, Size, invalid_param
from shapeinfer_torch.arguments import Scalar, SymInts
from shapeinfer_torch.aten.axes import wrap_dim, wrap_dims
from shapeinfer_torch.aten.indices import with_indices
from shapeinfer_torch.aten.promotion import (
    BOOL,
    COMPLEX,
    FLOAT,
    INTEGER,
    REAL,
    category,
    floating,
    real_part,
    require_category,
    result_dtype,
)
from shapeinfer_torch.dialects import aten

_WHOLE = example([2, 3, 4])
_ALONG = example([2, 3, 4], dim=1)


class ReduceParams(Params):
    dim: Ints | None = None
    keepdim: Flag = False


class TypedReduceParams(ReduceParams):
    dtype: Dtype | None = None


class OptionalDimParams(Params):
    dim: Int | None = None
    keepdim: Flag = False


class OneDimParams(Params):
    dim: Int
    keepdim: Flag = False


class LastDimParams(OneDimParams):
    dim: Int = -1


def reduce(
    ctx: Context,
    x: Tensor,
    dim: Sequence[int] | int | None,
    keepdim: bool,
    operation: ops.Operation | None = None,
    *,
    needs_elements: bool = False,
) -> Tensor:
    """Reduce along `dim`, or along every axis where it names none.

    `needs_elements` is for a reduction that has no result for an empty axis, such as a maximum.
    """
    axes = (dim,) if isinstance(dim, int) else dim or ()
    if x.shape is not None:
        axes = wrap_dims(axes, len(x.shape))
        if needs_elements:
            for axis in axes or range(len(x.shape)):
                ctx.require(x.shape[axis] >= 1, f"axis {axis} is reduced, so it can't be empty", found=x.shape[axis])
    return ops.reduce(ctx, x, axes, keepdim, operation, empty_axes="all")


def _accumulated(ctx: Context, x: Tensor, dtype: str | None) -> Tensor:
    """The input in the dtype of its sum or product. Unless one is given, bool and integers become int64."""
    if dtype is None and category(x.dtype) in BOOL + INTEGER:
        dtype = "int64"
    return x if dtype in (None, x.dtype) else ops.cast(ctx, x, dtype)


@aten.rule("sum", kind="reduction", example=_ALONG)
def sum_(ctx: Context, params: TypedReduceParams, self: Tensor) -> Tensor:
    """The sum along axes."""
    return reduce(ctx, _accumulated(ctx, self, params.dtype), params.dim, params.keepdim, "add")


class SumToSizeParams(Params):
    size: SymInts


@aten.rule("sum_to_size", kind="reduction", example=example([2, 3, 4], size=[1, 4]))
def sum_to_size(ctx: Context, params: SumToSizeParams, self: Tensor) -> Tensor:
    """The sum along the axes on which `size` broadcasts to the input."""
    sizes = ctx.dims(self)
    shapes.broadcast_to(ctx, params.size, sizes, "size")
    dtype = _accumulated(ctx, self, None).dtype
    if dtype != self.dtype and sizes and len(params.size) == len(sizes):
        # Where nothing is summed, the input comes back in its own dtype.
        is_same = ctx.decide(all_of(map(eq, params.size, sizes)))
        if is_same is not False:
            dtype = self.dtype if is_same else None
    return Tensor(params.size, dtype)


@aten.rule("nansum", kind="reduction", example=_ALONG)
def nansum(ctx: Context, params: TypedReduceParams, self: Tensor) -> Tensor:
    """The sum along axes, without the NaNs."""
    require_category(self.dtype, REAL)
    return sum_(ctx, params, self.without_value())


@aten.rule("prod", kind="reduction", example=_ALONG)
def prod(ctx: Context, params: TypedReduceParams, self: Tensor) -> Tensor:
    """The product along an axis, or of all elements."""
    return reduce(ctx, _accumulated(ctx, self, params.dtype), params.dim, params.keepdim, "multiply")


@aten.rule("mean", kind="reduction", example=_ALONG)
def mean(ctx: Context, params: TypedReduceParams, self: Tensor) -> Tensor:
    """The mean along axes."""
    dtype = params.dtype or self.dtype
    require_category(dtype, FLOAT + COMPLEX)
    return reduce(ctx, self.with_dtype(dtype), params.dim, params.keepdim)


@aten.rule("nanmean", kind="reduction", example=_ALONG)
def nanmean(ctx: Context, params: TypedReduceParams, self: Tensor) -> Tensor:
    """The mean along axes, without the NaNs."""
    require_category(self.dtype, FLOAT)
    return mean(ctx, params, self)


def _declare_extremes(name: str, operation: Literal["maximum", "minimum"]) -> None:
    def along_axes(ctx: Context, params: ReduceParams, self: Tensor) -> Tensor:
        require_category(self.dtype, REAL)
        return reduce(ctx, self, params.dim, params.keepdim, operation, needs_elements=True)

    def of_all(ctx: Context, params: Params, self: Tensor) -> Tensor:
        require_category(self.dtype, REAL)
        return reduce(ctx, self, None, False, operation, needs_elements=True)

    def along_axis(ctx: Context, params: OneDimParams, self: Tensor) -> list[Tensor]:
        require_category(self.dtype, REAL)
        return with_indices(reduce(ctx, self, params.dim, params.keepdim, operation, needs_elements=True))

    def of_two(ctx: Context, params: Params, self: Tensor, other: Tensor) -> Tensor:
        dtype = result_dtype(self, other)
        require_category(dtype, REAL)
        return ops.elementwise(ctx, operation, self, other, dtype=lambda *_: dtype)

    aten.rule(f"a{name}", kind="reduction", summary=f"The {operation} along axes.", example=_ALONG)(along_axes)
    aten.rule(name, kind="reduction", summary=f"The {operation} of all elements.", example=_WHOLE)(of_all)
    summary = f"The {operation} along an axis, and its index."
    aten.rule(f"{name}.dim", kind="reduction", summary=summary, outputs=2, example=_ALONG)(along_axis)
    summary = f"The {operation} of each pair of broadcast elements."
    aten.rule(f"{name}.other", kind="elementwise", summary=summary, example=example([2, 3], [3]))(of_two)


_declare_extremes("max", "maximum")
_declare_extremes("min", "minimum")


@aten.rule("aminmax", kind="reduction", outputs=2, example=_ALONG)
def aminmax(ctx: Context, params: OptionalDimParams, self: Tensor) -> list[Tensor]:
    """The minimum and the maximum along an axis, or of all elements."""
    require_category(self.dtype, REAL)
    least = reduce(ctx, self, params.dim, params.keepdim, "minimum", needs_elements=True)
    return [least, reduce(ctx, self, params.dim, params.keepdim, "maximum")]


@aten.rule("argmax", kind="reduction", example=_ALONG)
def argmax(ctx: Context, params: OptionalDimParams, self: Tensor) -> Tensor:
    """The index of the maximum along an axis, or of all elements."""
    require_category(self.dtype, INTEGER + FLOAT)
    if self.rank == 0 and params.dim is not None:
        wrap_dim(params.dim, 0)
        return self.with_dtype("int64")
    return ops.arg_reduce(ctx, self, params.dim, params.keepdim)


aten.variant(argmax, "argmin", summary="The index of the minimum along an axis, or of all elements.")


def _truth(ctx: Context, params: ReduceParams, x: Tensor, operation: Literal["and", "or"]) -> Tensor:
    truth = ops.cast(ctx, x, "bool")
    # Unlike in the other reductions, an empty list names no axis.
    if params.dim != ():
        truth = reduce(ctx, truth, params.dim, params.keepdim, operation)
    return truth.with_dtype("uint8") if x.dtype == "uint8" else truth


@aten.rule("any", kind="reduction", example=_ALONG)
def any_(ctx: Context, params: ReduceParams, self: Tensor) -> Tensor:
    """Whether any element along axes is true."""
    return _truth(ctx, params, self, "or")


@aten.rule("all", kind="reduction", example=_ALONG)
def all_(ctx: Context, params: ReduceParams, self: Tensor) -> Tensor:
    """Whether all elements along axes are true."""
    return _truth(ctx, params, self, "and")


class VarianceParams(ReduceParams):
    ignored = ("unbiased", "correction")


@aten.rule("var_mean", kind="reduction", outputs=2, example=_ALONG)
def var_mean(ctx: Context, params: VarianceParams, self: Tensor) -> list[Tensor]:
    """The variance and the mean along axes."""
    require_category(self.dtype, FLOAT + COMPLEX)
    average = reduce(ctx, self, params.dim, params.keepdim)
    return [average.with_dtype(real_part(self.dtype)), average]


@aten.rule("var", kind="reduction", example=_ALONG)
def var(ctx: Context, params: VarianceParams, self: Tensor) -> Tensor:
    """The variance along axes."""
    return var_mean(ctx, params, self)[0]


aten.variant(var, "std", summary="The standard deviation along axes.")
aten.variant(var_mean, "std_mean", summary="The standard deviation and the mean along axes.")


@aten.rule("logsumexp", kind="reduction", example=_ALONG)
def logsumexp(ctx: Context, params: ReduceParams, self: Tensor) -> Tensor:
    """The logarithm of the sum of exponentials along axes."""
    return reduce(ctx, self.with_dtype(floating(self.dtype)), params.dim, params.keepdim)


aten.variant(logsumexp, "special_logsumexp")


class VectorNormParams(TypedReduceParams):
    ord: Scalar = 2


class NormParams(TypedReduceParams):
    p: Scalar | None = 2


class LinalgNormParams(TypedReduceParams):
    ord: Scalar | Literal["fro", "nuc"] | None = None


class MatrixNormParams(LinalgNormParams):
    dim: Ints = (-2, -1)


def _norm_dtype(x: Tensor, dtype: str | None) -> str | None:
    require_category(x.dtype, FLOAT + COMPLEX)
    if dtype is not None and x.dtype is not None:
        holds_input = ops.promoted_dtype(x, x.with_dtype(dtype)) == dtype
        if category(dtype) != category(x.dtype) or not holds_input:
            raise invalid_param("dtype", f"{x.dtype} or a wider dtype of its kind", dtype)
    return real_part(dtype or x.dtype)


def _vector_norm(ctx: Context, params: TypedReduceParams, x: Tensor, order: object) -> Tensor:
    needs_elements = isinstance(order, int | float) and (order < 0 or order == inf)
    x = x.with_dtype(_norm_dtype(x, params.dtype))
    return reduce(ctx, x, params.dim, params.keepdim, needs_elements=needs_elements)


@aten.rule("linalg_vector_norm", kind="reduction", example=_ALONG)
def linalg_vector_norm(ctx: Context, params: VectorNormParams, self: Tensor) -> Tensor:
    """A vector norm along axes."""
    return _vector_norm(ctx, params, self, params.ord)


@aten.rule("norm", kind="reduction", example=_ALONG)
def norm(ctx: Context, params: NormParams, self: Tensor) -> Tensor:
    """The p-norm along axes."""
    return _vector_norm(ctx, params, self, params.p)


def _matrix_norm(ctx: Context, params: LinalgNormParams, x: Tensor, dim: Sequence[int]) -> Tensor:
    if len(dim) != 2:
        raise invalid_param("dim", "two axes", dim)
    if params.ord not in (None, "fro", "nuc", 1, -1, 2, -2, inf, -inf):
        raise invalid_param("ord", "'fro', 'nuc', or 1, 2 or inf with either sign", params.ord)
    sizes = ctx.dims(x, min_rank=2)
    rows, columns = (sizes[axis] for axis in wrap_dims(dim, len(sizes)))
    # A negative order takes a minimum: over the columns, the rows or the singular values.
    if params.ord in (-1, -2):
        ctx.require(columns >= 1, "this norm needs a column", found=columns)
    if params.ord in (-inf, -2):
        ctx.require(rows >= 1, "this norm needs a row", found=rows)
    return reduce(ctx, x.with_dtype(_norm_dtype(x, params.dtype)), dim, params.keepdim)


@aten.rule("linalg_matrix_norm", kind="reduction", example=example([2, 3, 4], ord="fro"))
def linalg_matrix_norm(ctx: Context, params: MatrixNormParams, self: Tensor) -> Tensor:
    """A matrix norm over two axes."""
    return _matrix_norm(ctx, params, self, params.dim)


@aten.rule("linalg_norm", kind="reduction", example=_ALONG)
def linalg_norm(ctx: Context, params: LinalgNormParams, self: Tensor) -> Tensor:
    """A vector norm along one axis, or a matrix norm over two."""
    if params.dim is not None and len(params.dim) not in (1, 2):
        raise invalid_param("dim", "one or two axes", params.dim)
    if params.ord is None:
        return _vector_norm(ctx, params, self, 2)
    dim = params.dim
    if dim is None:
        ctx.require_rank(self, 1, 2)
        dim = tuple(range(len(ctx.dims(self))))
    if len(dim) == 2 or isinstance(params.ord, str):
        return _matrix_norm(ctx, params, self, dim)
    return _vector_norm(ctx, params, self, params.ord)


@aten.rule("dist", kind="reduction", ignored=["p"], example=example([2, 3], [3]))
def dist(ctx: Context, params: Params, self: Tensor, other: Tensor) -> Tensor:
    """The p-norm of the difference of two broadcast tensors."""
    for x in (self, other):
        require_category(x.dtype, INTEGER + FLOAT + COMPLEX)
    dtype = result_dtype(self, other)
    require_category(dtype, FLOAT + COMPLEX)
    return reduce(ctx, ops.elementwise(ctx, None, self, other), None, False).with_dtype(real_part(dtype))


@aten.rule("count_nonzero", kind="reduction", example=_ALONG)
def count_nonzero(ctx: Context, params: ReduceParams, self: Tensor) -> Tensor:
    """How many elements along axes are not 0."""
    flags = ops.cast(ctx, self, "bool")
    return reduce(ctx, ops.cast(ctx, flags, "int64"), params.dim, params.keepdim, "add")


@aten.rule("trace", kind="reduction", example=example([3, 3]))
def trace(ctx: Context, params: Params, self: Tensor) -> Tensor:
    """The sum of a matrix's diagonal."""
    ctx.require_rank(self, 2)
    require_category(self.dtype, INTEGER + FLOAT + COMPLEX)
    return _accumulated(ctx, self, None).with_shape(())


@aten.rule("median", kind="reduction", example=_WHOLE)
def median(ctx: Context, params: Params, self: Tensor) -> Tensor:
    """The median of all elements."""
    require_category(self.dtype, INTEGER + FLOAT)
    return self.with_shape(())


@aten.rule("median.dim", kind="reduction", outputs=2, example=_ALONG)
def median_dim(ctx: Context, params: OneDimParams, self: Tensor) -> list[Tensor]:
    """The median along an axis, and its index."""
    require_category(self.dtype, INTEGER + FLOAT)
    return with_indices(reduce(ctx, self, params.dim, params.keepdim, needs_elements=True))


aten.variant(median, "nanmedian")
aten.variant(median_dim, "nanmedian.dim")


@aten.rule("mode", kind="reduction", outputs=2, example=_ALONG)
def mode(ctx: Context, params: LastDimParams, self: Tensor) -> list[Tensor]:
    """The commonest element along an axis, and its index."""
    require_category(self.dtype, REAL)
    return with_indices(reduce(ctx, self, params.dim, params.keepdim, needs_elements=True))


class QuantileParams(OptionalDimParams):
    interpolation: Literal["linear", "lower", "higher", "midpoint", "nearest"] = "linear"


@aten.rule("quantile", kind="reduction", example=example([2, 3, 4], [5], dim=1))
def quantile(ctx: Context, params: QuantileParams, self: Tensor, q: Tensor) -> Tensor:
    """Quantiles along an axis, or of all elements. A vector `q` adds a first axis."""
    require_category(ops.same_dtype(self, q), FLOAT)
    ctx.require_rank(q, 0, 1, what="q")
    for fraction in ops.listed(q) or ():
        if isinstance(fraction, int | float):
            ctx.require(0 <= fraction <= 1, "q must lie between 0 and 1", found=fraction)
    reduce(ctx, self, None, False, needs_elements=True)
    reduced = reduce(ctx, self, params.dim, params.keepdim)
    return self.with_shape((*ctx.dims(q), *ctx.dims(reduced)))


aten.variant(quantile, "nanquantile")


class RunningParams(Params):
    dim: Int


class TypedRunningParams(RunningParams):
    dtype: Dtype | None = None


def _running(ctx: Context, x: Tensor, dim: int, operation: Literal["add", "multiply"] | None = None) -> Tensor:
    if x.rank == 0:
        wrap_dim(dim, 0)
        return x.without_value()
    return ops.accumulate(ctx, x, dim, operation)


@aten.rule("cumsum", kind="reduction", example=_ALONG)
def cumsum(ctx: Context, params: TypedRunningParams, self: Tensor) -> Tensor:
    """Running sums along an axis."""
    return _running(ctx, _accumulated(ctx, self, params.dtype), params.dim, "add")


@aten.rule("cumprod", kind="reduction", example=_ALONG)
def cumprod(ctx: Context, params: TypedRunningParams, self: Tensor) -> Tensor:
    """Running products along an axis."""
    return _running(ctx, _accumulated(ctx, self, params.dtype), params.dim, "multiply")


@aten.rule("logcumsumexp", kind="reduction", example=_ALONG)
def logcumsumexp(ctx: Context, params: RunningParams, self: Tensor) -> Tensor:
    """The logarithms of running sums of exponentials along an axis."""
    require_category(self.dtype, FLOAT + COMPLEX)
    return _running(ctx, self, params.dim)


@aten.rule("cummax", kind="reduction", outputs=2, example=_ALONG)
def cummax(ctx: Context, params: RunningParams, self: Tensor) -> list[Tensor]:
    """Running maximums along an axis, and their indices."""
    require_category(self.dtype, REAL)
    if self.shape is not None and 0 in self.shape:  # PyTorch doesn't look at dim then
        return with_indices(self)
    return with_indices(_running(ctx, self, params.dim))


aten.variant(cummax, "cummin", summary="Running minimums along an axis, and their indices.")


class DiffParams(Params):
    n: Size = 1
    dim: Int = -1


@aten.rule("diff", kind="reduction", example=_ALONG)
def diff(
    ctx: Context, params: DiffParams, self: Tensor, prepend: Tensor | None = None, append: Tensor | None = None
) -> Tensor:
    """The differences of neighbours along an axis, taken `n` times."""
    rank = len(ctx.dims(self, min_rank=1))
    if params.n == 0 and prepend is None and append is None:
        return self
    axis = wrap_dim(params.dim, rank)
    parts = [part for part in (prepend, self, append) if part is not None]
    dtype = result_dtype(*parts)
    joined = ops.concat(ctx, [part.with_dtype(dtype) for part in parts], axis)
    if params.n == 0:
        return self
    return ops.slice_axes(ctx, joined, {axis: ops.Cut(params.n, None)})
