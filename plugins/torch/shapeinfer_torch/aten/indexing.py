"""Operators that read or write the elements that indices or a mask choose."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Literal

from shapeinfer import Context, InvalidInputsError, Params, Tensor, ops, shapes
from shapeinfer.dialect import example, typed
from shapeinfer.dims import all_of
from shapeinfer.params import Flag, Int
from shapeinfer_torch.arguments import SymInt
from shapeinfer_torch.aten.axes import wrap_dim
from shapeinfer_torch.aten.indices import (
    INDEX_DTYPES,
    at_least_vector,
    count_classes,
    flattened,
    require_dtype,
    require_elements,
    require_from_start,
)
from shapeinfer_torch.aten.promotion import BOOL, require_category
from shapeinfer_torch.dialects import aten

_VECTOR = typed("int64", 2)
_MATRIX = typed("int64", 3, 2)
_MASK_DTYPES = ("bool", "uint8")


class DimParams(Params):
    dim: Int


def _subscript(ctx: Context, x: Tensor, indices: Sequence[Tensor | None]) -> Tensor:
    """`x[indices]`, in which None takes a whole axis."""
    if not any(indices):
        raise InvalidInputsError("at least one index is required", expected="an index", field="inputs")
    items: list[Tensor | ops.Cut] = []
    for given in indices:
        if given is None:
            items.append(ops.Cut())
            continue
        require_dtype(given, INDEX_DTYPES + _MASK_DTYPES)
        items.append(ops.cast(ctx, given, "bool") if given.dtype == "uint8" else given)
    result = ops.index(ctx, x, items)
    if x.shape is not None and result.shape is not None:
        has_source = shapes.is_empty(result.shape) | all_of([size >= 1 for size in x.shape])
        ctx.require(has_source, "an empty axis can't be indexed")
    return result


def _given(x: Tensor | None, name: str) -> Tensor:
    """An input that is declared optional only because that lets indices after it be omitted."""
    if x is None:
        raise InvalidInputsError(f"the input '{name}' is required: found null", field="inputs")
    return x


@aten.rule("index", example=example([3, 4], _VECTOR))
def index(ctx: Context, params: Params, self: Tensor | None = None, *indices: Tensor | None) -> Tensor:
    """NumPy's indexing by tensors of positions and by masks. An omitted index takes its whole axis."""
    return _subscript(ctx, _given(self, "self"), indices)


class IndexPutParams(Params):
    ignored = ("unsafe",)
    accumulate: Flag = False


@aten.rule("index_put", example=example([3, 4], [4], _VECTOR))
def index_put(
    ctx: Context, params: IndexPutParams, self: Tensor, values: Tensor | None = None, *indices: Tensor | None
) -> Tensor:
    """Write values where `index` would read. They broadcast to those places."""
    values = _given(values, "values")
    places = _subscript(ctx, self.without_value(), indices)
    given = [each for each in indices if each is not None]
    # PyTorch writes one value through one mask with masked_fill, which takes any dtype and rank.
    may_fill = not params.accumulate and len(given) == 1 and given[0].dtype in _MASK_DTYPES
    has_other_dtype = None not in (self.dtype, values.dtype) and values.dtype != self.dtype
    if may_fill and has_other_dtype:
        ctx.one_element(values, "a value of another dtype than the input's")
    elif not may_fill or ctx.product(ctx.dims(values)) != 1:
        ops.same_dtype(self, values)
        if places.shape is not None and values.shape is not None:
            shapes.broadcast_to(ctx, values.shape, places.shape, "the values")
    return self.without_value()


aten.variant(index, "_unsafe_index")
aten.variant(index_put, "_unsafe_index_put")
aten.variant(index_put, "_index_put_impl")


@aten.rule("_unsafe_masked_index", ignored=["fill"], example=example([3, 4], typed("bool", 4), _VECTOR))
def masked_index(
    ctx: Context, params: Params, self: Tensor, mask: Tensor | None = None, *indices: Tensor | None
) -> Tensor:
    """`index` where a mask is true, and one number elsewhere. Positions out of range are clamped."""
    chosen = _subscript(ctx, self.without_value(), [given and given.without_value() for given in indices])
    return ops.elementwise(ctx, None, chosen, _given(mask, "mask")).with_dtype(self.dtype)


def _slices(ctx: Context, x: Tensor, dim: int, index: Tensor, *, from_end: bool = False) -> Tensor:
    """The slices that a vector of indices names. With `from_end`, they may be negative."""
    ctx.require_rank(index, 0, 1, what="the index")
    x, index = at_least_vector(x), at_least_vector(index)
    if x.shape is not None:
        size = x.shape[wrap_dim(dim, len(x.shape))]
        if from_end:
            require_elements(ctx, index, size)
        else:
            require_from_start(ctx, index, size)
    return ops.gather(ctx, x, index, dim)


@aten.rule("index_select", example=example([3, 4], _VECTOR, dim=1))
def index_select(ctx: Context, params: DimParams, self: Tensor, index: Tensor) -> Tensor:
    """The slices along an axis that a vector of indices names."""
    require_dtype(index, INDEX_DTYPES)
    chosen = _slices(ctx, self, params.dim, index)
    if self.rank == 0:
        ctx.one_element(index, "the index into a scalar")
        return self
    return chosen


def _write_slices(ctx: Context, x: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    ops.same_dtype(x, source)
    places = _slices(ctx, x.without_value(), dim, index)
    ops.same_shape(ctx, places, at_least_vector(source), what="the chosen slices and the source")
    return x.without_value()


@aten.rule("index_add", ignored=["alpha"], example=example([3, 4], _VECTOR, [3, 2], dim=1))
def index_add(ctx: Context, params: DimParams, self: Tensor, index: Tensor, source: Tensor) -> Tensor:
    """Add to the slices that a vector of indices names."""
    require_dtype(index, INDEX_DTYPES)
    if self.rank is not None:
        ctx.require_rank(source, self.rank, what="the source")
    return _write_slices(ctx, self, params.dim, index, source)


class IndexReduceParams(DimParams):
    ignored = ("include_self",)
    reduce: Literal["prod", "mean", "amax", "amin"]


@aten.rule("index_reduce", example=example([3, 4], _VECTOR, [3, 2], dim=1, reduce="amax"))
def index_reduce(ctx: Context, params: IndexReduceParams, self: Tensor, index: Tensor, source: Tensor) -> Tensor:
    """Combine a source with the slices that a vector of indices names."""
    return index_add(ctx, params, self, index, source)


@aten.rule("index_copy", example=example([3, 4], _VECTOR, [3, 2], dim=1))
def index_copy(ctx: Context, params: DimParams, self: Tensor, index: Tensor, source: Tensor) -> Tensor:
    """Replace the slices that a vector of indices names."""
    require_dtype(index, ("int64",))
    return _write_slices(ctx, self, params.dim, index, source)


@aten.rule("index_fill", example=example([3, 4], _VECTOR, [], dim=1))
def index_fill(ctx: Context, params: DimParams, self: Tensor, index: Tensor, value: Tensor) -> Tensor:
    """Fill the slices that a vector of indices names."""
    require_dtype(index, ("int64",))
    ctx.require_rank(value, 0, what="the value")
    _slices(ctx, self.without_value(), params.dim, index, from_end=True)
    return self.without_value()


def _by_elements(
    ctx: Context, x: Tensor, dim: int, index: Tensor, shape: shapes.Shape | None, operation: Callable[[], Tensor]
) -> Tensor:
    """The result, of this shape, of a gather or a scatter. For an empty index, PyTorch checks nothing but `dim`."""
    sizes = ctx.dims(at_least_vector(x))
    size = sizes[wrap_dim(dim, len(sizes))]

    def checked() -> list[Tensor]:
        require_dtype(index, INDEX_DTYPES)
        require_from_start(ctx, index, size)
        result = operation()
        return [ops.view(result, ()) if shape == () else result]

    is_empty = ctx.reduce(shapes.is_empty(index.shape or ()))
    return ops.branch(ctx, is_empty, lambda: [x.with_shape(shape)], checked)[0]


@aten.rule("gather", ignored=["sparse_grad"], example=example([3, 4], _MATRIX, dim=1))
def gather(ctx: Context, params: DimParams, self: Tensor, index: Tensor) -> Tensor:
    """One element for each index, along an axis."""
    if self.shape is None:
        return self.with_shape(index.shape)

    def gathered() -> Tensor:
        return ops.gather_elements(ctx, at_least_vector(self), at_least_vector(index), params.dim)

    return _by_elements(ctx, self, params.dim, index, index.shape, gathered)


class ScatterParams(DimParams):
    reduce: Literal["add", "multiply"] | None = None


class ScatterReduceParams(DimParams):
    ignored = ("include_self",)
    reduce: Literal["sum", "prod", "mean", "amax", "amin"]


def _scatter(ctx: Context, x: Tensor, dim: int, index: Tensor, source: Tensor, *, accumulate: bool) -> Tensor:
    ops.same_dtype(x, source)
    if x.shape is None:
        return x.without_value()

    def scattered() -> Tensor:
        data, indices, updates = map(at_least_vector, (x, index, source))
        return ops.scatter_elements(ctx, data, indices, updates, dim, accumulate=accumulate, larger_updates=True)

    return _by_elements(ctx, x, dim, index, x.shape, scattered)


@aten.rule("scatter", example=example([3, 4], _MATRIX, [3, 2], dim=1))
def scatter(ctx: Context, params: ScatterParams, self: Tensor, index: Tensor, src: Tensor) -> Tensor:
    """Write a source's elements where `gather` would read."""
    return _scatter(ctx, self, params.dim, index, src, accumulate=params.reduce is not None)


@aten.rule("scatter.value", ignored=["value"], example=example([3, 4], _MATRIX, dim=1))
def scatter_value(ctx: Context, params: ScatterParams, self: Tensor, index: Tensor) -> Tensor:
    """Write one number where `gather` would read."""
    return scatter(ctx, params, self, index, index.with_dtype(self.dtype))


aten.variant(scatter_value, "scatter.value_reduce", example=example([3, 4], _MATRIX, dim=1, reduce="add"))


@aten.rule("scatter_add", example=example([3, 4], _MATRIX, [3, 2], dim=1))
def scatter_add(ctx: Context, params: DimParams, self: Tensor, index: Tensor, src: Tensor) -> Tensor:
    """Add a source's elements where `gather` would read."""
    return _scatter(ctx, self, params.dim, index, src, accumulate=True)


@aten.rule("scatter_reduce", example=example([3, 4], _MATRIX, [3, 2], dim=1, reduce="sum"))
def scatter_reduce(ctx: Context, params: ScatterReduceParams, self: Tensor, index: Tensor, src: Tensor) -> Tensor:
    """Combine a source's elements with those that `gather` would read."""
    return scatter_add(ctx, params, self, index, src)


@aten.rule("take", example=example([3, 4], _MATRIX))
def take(ctx: Context, params: Params, self: Tensor, index: Tensor) -> Tensor:
    """One element of the flattened input for each index."""
    require_dtype(index, ("int64",))
    elements = flattened(ctx, self)
    require_elements(ctx, index, ctx.dims(elements)[0])
    return ops.gather(ctx, elements, index, 0)


@aten.rule("put", ignored=["accumulate"], example=example([3, 4], _MATRIX, [6]))
def put(ctx: Context, params: Params, self: Tensor, index: Tensor, source: Tensor) -> Tensor:
    """Write a source's elements where `take` would read."""
    ops.same_dtype(self, source)
    places = flattened(ctx, take(ctx, params, self, index))
    ops.same_shape(ctx, places, flattened(ctx, source), what="the flattened index and source")
    return self.without_value()


class TakeAlongParams(Params):
    dim: Int | None = None


@aten.rule("take_along_dim", example=example([3, 4], typed("int64", 1, 2), dim=1))
def take_along_dim(ctx: Context, params: TakeAlongParams, self: Tensor, indices: Tensor) -> Tensor:
    """`gather`, with the other axes broadcast. Without `dim`, both tensors are flattened."""
    if params.dim is None:
        return gather(ctx, DimParams(dim=0), flattened(ctx, self), flattened(ctx, indices))
    require_dtype(indices, ("int64",))
    sizes = ctx.dims(self, min_rank=1)
    axis = wrap_dim(params.dim, len(sizes))
    ctx.require_rank(indices, len(sizes), what="the indices")
    indices = ops.expand(ctx, indices, self.with_size(axis, 1).shape, both_ways=True)
    require_elements(ctx, indices, sizes[axis])
    # PyTorch takes each index modulo the axis's size, so none is out of range.
    return self.with_shape(indices.shape)


@aten.rule("masked_scatter", example=example([3, 4], typed("bool", 4), [12]))
def masked_scatter(ctx: Context, params: Params, self: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    """Write a source's elements, in order, where a mask is true. The input and the mask broadcast."""
    require_category(mask.dtype, BOOL, "the mask")
    ops.same_dtype(self, source)
    mask = ops.expand(ctx, mask, self.shape, both_ways=True)
    if mask.content is not None and source.shape is not None:
        needed, available = ops.count_non_zero(ctx, mask), ctx.product(source.shape)
        reason = "the source needs an element for each true one of the mask"
        ctx.require(needed <= available, reason, expected=f"at least {needed}", found=available)
    return self.with_shape(mask.shape)


class OneHotParams(Params):
    num_classes: SymInt = -1


@aten.rule("one_hot", example=example(_MATRIX, num_classes=5))
def one_hot(ctx: Context, params: OneHotParams, self: Tensor) -> Tensor:
    """A last axis on which each index marks its class. With -1 classes, the greatest index tells their number."""
    require_dtype(self, ("int64",), "the input")
    classes = params.num_classes
    if classes == -1:
        ctx.require(ctx.product(ctx.dims(self)) >= 1, "an empty input needs num_classes")
        classes = count_classes(ctx, self)
    else:
        ctx.require(classes >= 1, "num_classes must be at least 1, or -1", found=classes)
        require_from_start(ctx, self, classes)
        ops.check_indices(ctx, self, classes)
    return ops.one_hot(ctx, self, classes, -1, "int64", on_value=1, off_value=0)


@aten.rule("tril", ignored=["diagonal"], example=example([3, 4]))
def tril(ctx: Context, params: Params, self: Tensor) -> Tensor:
    """The lower triangle of each matrix, with zeros elsewhere."""
    ctx.require_rank(self, min_rank=2)
    return self.without_value()


aten.variant(tril, "triu", summary="The upper triangle of each matrix, with zeros elsewhere.")
