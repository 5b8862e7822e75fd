"""Operators that sort or find elements."""

from __future__ import annotations

from typing import Literal

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.dims import all_of
from shapeinfer.params import Count, Flag, Int, invalid_param
from shapeinfer_torch.arguments import SymInt
from shapeinfer_torch.aten.axes import wrap_dim
from shapeinfer_torch.aten.indices import at_least_vector, count_classes, require_dtype, with_indices
from shapeinfer_torch.aten.promotion import BOOL, FLOAT, INTEGER, REAL, require_category
from shapeinfer_torch.aten.reductions import LastDimParams, reduce
from shapeinfer_torch.dialects import aten

_MATRIX = example([3, 4])
_NOT_ASKED_FOR = Tensor((0,), "int64")


class SortParams(Params):
    ignored = ("descending", "stable")
    dim: Int = -1


@aten.rule("sort", outputs=2, example=_MATRIX)
def sort(ctx: Context, params: SortParams, self: Tensor) -> list[Tensor]:
    """The elements sorted along an axis, and their indices."""
    require_category(self.dtype, REAL)
    if self.rank is not None:
        wrap_dim(params.dim, self.rank)
    return with_indices(self.without_value())


@aten.rule("argsort", example=_MATRIX)
def argsort(ctx: Context, params: SortParams, self: Tensor) -> Tensor:
    """The indices that sort an axis."""
    return sort(ctx, params, self)[1]


@aten.rule("msort", example=_MATRIX)
def msort(ctx: Context, params: Params, self: Tensor) -> Tensor:
    """The elements sorted along the first axis."""
    require_category(self.dtype, REAL)
    return self.without_value()


class TopKParams(Params):
    ignored = ("largest", "sorted")
    k: SymInt
    dim: Int = -1


@aten.rule("topk", outputs=2, example=example([3, 4], k=2))
def topk(ctx: Context, params: TopKParams, self: Tensor) -> list[Tensor]:
    """The `k` greatest or least elements along an axis, and their indices."""
    require_category(self.dtype, INTEGER + FLOAT)
    chosen = ops.top_k(ctx, at_least_vector(self), params.k, params.dim)
    return with_indices(self.without_value() if self.rank == 0 else chosen)


class KthValueParams(LastDimParams):
    k: SymInt


@aten.rule("kthvalue", kind="reduction", outputs=2, example=example([3, 4], k=2))
def kthvalue(ctx: Context, params: KthValueParams, self: Tensor) -> list[Tensor]:
    """The `k`th least element along an axis, and its index."""
    require_category(self.dtype, INTEGER + FLOAT)
    ctx.require(params.k >= 1, "k must be at least 1", found=params.k)
    ops.top_k(ctx, at_least_vector(self), params.k, params.dim)
    return with_indices(reduce(ctx, self, params.dim, params.keepdim))


@aten.rule("nonzero", example=_MATRIX)
def nonzero(ctx: Context, params: Params, self: Tensor) -> Tensor:
    """The indices of the elements that are not 0, with a row for each element."""
    return ops.transpose(ctx, ops.non_zero(ctx, self, scalar_rank=0), (1, 0))


aten.variant(nonzero, "argwhere")


@aten.rule("nonzero_numpy", example=_MATRIX)
def nonzero_numpy(ctx: Context, params: Params, self: Tensor) -> list[Tensor]:
    """The indices of the elements that are not 0, as a vector for each axis."""
    rank = len(ctx.dims(at_least_vector(self)))
    return list(ops.unstack(ctx, ops.non_zero(ctx, self), 0, rank))


aten.variant(nonzero_numpy, "where.default", inputs=["condition"])


class NonzeroStaticParams(Params):
    ignored = ("fill_value",)
    size: SymInt


@aten.rule("nonzero_static", example=example([3, 4], size=5))
def nonzero_static(ctx: Context, params: NonzeroStaticParams, self: Tensor) -> Tensor:
    """The indices of the elements that are not 0, cut or padded to `size` rows."""
    ctx.require(params.size >= 0, "size can't be negative", found=params.size)
    return Tensor((params.size, len(ctx.dims(self))), "int64")


@aten.rule("masked_select", example=example([3, 4], typed("bool", 4)))
def masked_select(ctx: Context, params: Params, self: Tensor, mask: Tensor) -> Tensor:
    """The elements where a mask is true, as a vector. The two broadcast."""
    require_category(mask.dtype, BOOL, "the mask")
    return self.with_shape([ops.count_non_zero(ctx, ops.expand(ctx, mask, self.shape, both_ways=True))])


class UniqueParams(Params):
    ignored = ("sorted",)
    return_inverse: Flag = False
    return_counts: Flag = False


class UniqueDimParams(UniqueParams):
    dim: Int


class ConsecutiveParams(UniqueParams):
    dim: Int | None = None


@aten.rule("_unique2", outputs=3, example=example([3, 4], return_inverse=True))
def unique2(ctx: Context, params: UniqueParams, self: Tensor) -> list[Tensor]:
    """The distinct elements, which of them each element is, and their counts. An output not asked for is empty."""
    require_category(self.dtype, REAL)
    distinct, _, _, counts = ops.unique(ctx, self)
    inverse = self.with_dtype("int64") if params.return_inverse else _NOT_ASKED_FOR
    return [distinct, inverse, counts if params.return_counts else _NOT_ASKED_FOR]


@aten.rule("_unique", outputs=2, example=example([3, 4], return_inverse=True))
def unique(ctx: Context, params: UniqueParams, self: Tensor) -> list[Tensor]:
    """The distinct elements, and which of them each element is."""
    return unique2(ctx, params, self)[:2]


def _unique_slices(ctx: Context, x: Tensor, dim: int) -> list[Tensor]:
    """On the CPU, all three outputs are filled, whichever were asked for."""
    require_category(x.dtype, REAL)
    sizes = ctx.dims(x, min_rank=1)
    axis = wrap_dim(dim, len(sizes))
    others = [size >= 1 for other, size in enumerate(sizes) if other != axis]
    ctx.require(all_of(others), "only the axis dim may be empty")
    distinct, _, inverse, counts = ops.unique(ctx, x, axis)
    return [distinct, inverse, counts]


@aten.rule("unique_dim", outputs=3, example=example([3, 4], dim=0))
def unique_dim(ctx: Context, params: UniqueDimParams, self: Tensor) -> list[Tensor]:
    """The distinct slices along an axis, which of them each slice is, and their counts."""
    return _unique_slices(ctx, self, params.dim)


@aten.rule("unique_consecutive", outputs=3, example=_MATRIX)
def unique_consecutive(ctx: Context, params: ConsecutiveParams, self: Tensor) -> list[Tensor]:
    """The first of each run of equal elements or slices, which run each belongs to, and the runs' lengths."""
    # There may be more runs than distinct elements, so known elements must not be counted.
    x = self.without_value()
    if params.dim is None or (params.dim == 0 and x.rank == 1):
        return unique2(ctx, params, x)
    return _unique_slices(ctx, x, params.dim)


@aten.rule("unique_dim_consecutive", outputs=3, example=example([3, 4], dim=0))
def unique_dim_consecutive(ctx: Context, params: UniqueDimParams, self: Tensor) -> list[Tensor]:
    """The first of each run of equal slices, which run each belongs to, and the runs' lengths."""
    return _unique_slices(ctx, self.without_value(), params.dim)


class BucketizeParams(Params):
    out_int32: Flag = False
    right: Flag = False


class SearchSortedParams(BucketizeParams):
    side: Literal["left", "right"] | None = None


def _places(ctx: Context, params: BucketizeParams, sequence: Tensor, x: Tensor) -> Tensor:
    places = ops.search_sorted(ctx, sequence, x)
    return places.with_dtype("int32") if params.out_int32 else places


@aten.rule("bucketize", example=example([3, 4], [5]))
def bucketize(ctx: Context, params: BucketizeParams, self: Tensor, boundaries: Tensor) -> Tensor:
    """The bucket of each element, among sorted boundaries."""
    ctx.require_rank(boundaries, 1, what="the boundaries")
    return _places(ctx, params, boundaries, self)


@aten.rule("searchsorted", example=example([3, 5], [3, 4]))
def searchsorted(
    ctx: Context, params: SearchSortedParams, sorted_sequence: Tensor, self: Tensor, sorter: Tensor | None = None
) -> Tensor:
    """Where each element would go in a sorted sequence."""
    if params.right and params.side == "left":
        raise invalid_param("side", "'right', since right is true", params.side)
    if sorter is not None:
        require_dtype(sorter, ("int64",), "the sorter")
        ops.same_shape(ctx, sorted_sequence, sorter, what="the sequence and the sorter")
    return _places(ctx, params, sorted_sequence, self)


class BincountParams(Params):
    minlength: SymInt = 0


@aten.rule("bincount", example=example(typed("int64", 6), minlength=4))
def bincount(ctx: Context, params: BincountParams, self: Tensor, weights: Tensor | None = None) -> Tensor:
    """How often each number from 0 on occurs, or the sum of its weights."""
    require_category(self.dtype, INTEGER)
    ctx.require(params.minlength >= 0, "minlength can't be negative", found=params.minlength)
    length = ctx.match(input=(self, "length"))["length"]
    if ctx.decide(length >= 1) is False:
        return Tensor((params.minlength,), "int64")
    ctx.require_shape(weights, (length,), "the weights")
    bins = ctx.maximum(count_classes(ctx, self), params.minlength)
    if weights is None:
        return Tensor((bins,), "int64")
    return Tensor((bins,), weights.dtype if weights.dtype in (None, "float32") else "float64")


class HistcParams(Params):
    ignored = ("min", "max")
    bins: Count = 100


@aten.rule("histc", example=example([3, 4], bins=5))
def histc(ctx: Context, params: HistcParams, self: Tensor) -> Tensor:
    """A histogram with bins of one width."""
    require_category(self.dtype, FLOAT)
    return self.with_shape((params.bins,))


@aten.rule("isin", ignored=["assume_unique", "invert"], example=example([3, 4], [5]))
def isin(ctx: Context, params: Params, elements: Tensor, test_elements: Tensor) -> Tensor:
    """Whether each element is among the test elements."""
    require_category(elements.dtype, INTEGER + FLOAT, "the input")
    require_category(test_elements.dtype, INTEGER + FLOAT, "the tensor of test elements")
    return elements.with_dtype("bool")


aten.variant(isin, "isin.Tensor_Scalar", inputs=["elements", "test_element"], example=example([3, 4], []))
aten.variant(isin, "isin.Scalar_Tensor", inputs=["element", "test_elements"], example=example([], [5]))
