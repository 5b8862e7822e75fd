"""Operations that take part of a tensor, or write into part of one."""

from __future__ import annotations

from typing import Literal

from shapeinfer import Context, NeedsConcreteError, Params, Tensor, get_limits, ops, shapes
from shapeinfer.dims import Dim
from shapeinfer.params import Count, Flags, Int
from shapeinfer_openvino.rules.declaring import (
    Axis,
    Word,
    any_sizes,
    axis_of,
    check_rank,
    const,
    match,
    op,
    same_dtype,
    typed,
)

_MAX_UNKNOWN_LENGTHS = 64  # past this, what is left of the axis gets a name too: its formula would list them all
_X = [2, 12, 6]
_INT32_EDGES = {2**31 - 1: 2**63 - 1, -(2**31): -(2**63)}


class Masks(Params):
    begin_mask: Flags = ()
    end_mask: Flags = ()
    new_axis_mask: Flags = ()
    shrink_axis_mask: Flags = ()
    ellipsis_mask: Flags = ()


class Splitting(Params):
    num_splits: Count


class Batched(Params):
    batch_dims: Int = 0


class Reducing(Params):
    reduction: Word[Literal["none", "sum", "sub", "prod", "min", "max", "mean"]] = "none"

    ignored = ("use_init_val",)


def _widened(bound: Tensor) -> Tensor:
    """Converters write the ends of int32 for "to the edge", which needs no `min` in a formula."""
    value = ops.listed(bound) if bound.dtype == "int32" else None
    if value and not _INT32_EDGES.keys().isdisjoint(value):
        return bound._replace(content=tuple(_INT32_EDGES.get(e, e) if isinstance(e, int) else e for e in value))
    return bound


@op(
    "StridedSlice", 1, "rearrange", _X, const([0, 1, 0]), const([0, -1, 4]), const([1, 2, 1]),
    given={"begin_mask": [1, 0, 0], "end_mask": [1, 0, 0]}
    | {f"{name}_mask": [0, 0, 0] for name in ("new_axis", "shrink_axis", "ellipsis")},
)  # fmt: skip
def strided_slice(
    ctx: Context, params: Masks, x: Tensor, begin: Tensor, end: Tensor, strides: Tensor | None = None
) -> Tensor:
    """Index as NumPy does; a 1 in begin_mask or end_mask leaves that bound open."""
    masks = {
        "from_edge": params.begin_mask,
        "to_edge": params.end_mask,
        "ellipsis": params.ellipsis_mask,
        "new_axis": params.new_axis_mask,
        "shrink": params.shrink_axis_mask,
    }
    places = {name: {place for place, is_set in enumerate(mask) if is_set} for name, mask in masks.items()}
    return ops.strided_slice(ctx, x, _widened(begin), _widened(end), strides, keep_first=True, **places)


@op("Slice", 8, "rearrange", _X, const([1, -1]), const([10, 0]), const([2, -1]), const([1, 2]))
def slice_(
    ctx: Context, params: Params, x: Tensor, start: Tensor, stop: Tensor, step: Tensor, axes: Tensor | None = None
) -> Tensor:
    """Cut axes as Python does, except that a backward slice that starts before its axis starts at element 0."""
    count = match(ctx, start=(start, "count"), stop=(stop, "count"), step=(step, "count"), axes=(axes, "count"))[
        "count"
    ]
    check_rank(x, 1, None, "the input")
    if x.shape is None:
        return x.with_shape(None)
    ctx.require(count <= len(x.shape), "too many axes are cut", expected=f"at most {len(x.shape)}", found=count)
    named = ctx.ints(axes, "the axes") if axes else range(count) if isinstance(count, int) else None
    if named is None:
        return any_sizes(ctx, x, axes or start, at_most=True)
    vectors = {"the start": start, "the stop": stop, "the step": step}
    entries = [ctx.entries(_widened(vector), what) or (None,) * len(named) for what, vector in vectors.items()]
    cuts = {}
    for axis, first, last, stride in zip(shapes.normalize_axes(named, len(x.shape)), *entries, strict=True):
        if first is None or last is None or stride is None:
            cuts[axis] = ops.Cut(unknown=ctx.cause(start if first is None else stop if last is None else step))
        else:
            cuts[axis] = ops.Cut(first, last, stride)
    return ops.slice_axes(ctx, x, cuts, keep_first=True)


@op(
    "SliceScatter", 15, "rearrange", _X, [2, 5, 6], const([1]), const([10]), const([2]), const([1]),
    inputs=["x", "updates", "start", "stop", "step", "axes?"],
)  # fmt: skip
def slice_scatter(ctx: Context, params: Params, x: Tensor, updates: Tensor, *bounds: Tensor) -> Tensor:
    """Write updates into a slice."""
    if updates.shape is not None and all(bound.value is not None for bound in bounds):
        part = slice_(ctx, params, x.without_value(), *bounds)
        if part.shape is not None:
            ctx.merge_shapes(part.shape, updates.shape, "the updates must have the slice's shape")
    return Tensor(x.shape, same_dtype(x, updates))


@op("Split", 1, "rearrange", _X, const(1), given={"num_splits": 3})
def split(ctx: Context, params: Splitting, x: Tensor, axis: Tensor) -> list[Tensor]:
    """Cut an axis into equal parts."""
    count = params.num_splits
    get_limits().check("max_tensors_per_layer", count, "the number of a layer's outputs")
    along = axis_of(ctx, axis, x.rank)
    if along is None or x.shape is None:
        return [any_sizes(ctx, x, axis, at_most=True)] * count
    return ops.split(ctx, x, along, [ctx.exact_div(x.shape[along], count, "size of the split axis")] * count)


@op("VariadicSplit", 1, "rearrange", _X, const(1), const([2, -1, 3]))
def variadic_split(ctx: Context, params: Params, x: Tensor, axis: Tensor, lengths: Tensor) -> list[Tensor]:
    """Cut an axis into parts of given lengths, of which one may be -1."""
    check_rank(lengths, 1, 1, "the list of lengths")
    given = ctx.entries(lengths, "the lengths")
    if given is None:
        if ctx.num_outputs is None:
            raise NeedsConcreteError("the number of outputs is the number of lengths; give that, or num_outputs")
        given = (None,) * ctx.num_outputs
    along = axis_of(ctx, axis, x.rank)
    if along is None or x.shape is None:
        return [any_sizes(ctx, x, axis, at_most=True) for _ in given]
    ctx.require(given.count(-1) <= 1, "the lengths may hold one -1 at most", found=given)
    total = x.shape[along]
    # A length that isn't known may be the -1 too, so one such takes what is left.
    rest = given.index(-1) if -1 in given else given.index(None) if None in given else None
    if given.count(None) > _MAX_UNKNOWN_LENGTHS:
        given, rest = tuple(None if size == -1 else size for size in given), None
    sizes: list[Dim] = [
        0 if place == rest else ctx.fresh(ctx.cause(lengths), 0, total) if size is None else size
        for place, size in enumerate(given)
    ]
    if rest is not None:
        sizes[rest] = total - sum(sizes)
    return ops.split(ctx, x, along, sizes)


@op("Gather", 1, "rearrange", _X, typed("int64", 2, 5), const(1))
def gather(ctx: Context, params: Batched, x: Tensor, indices: Tensor, axis: Tensor) -> Tensor:
    """Take the slices that indices name along an axis."""
    along = axis_of(ctx, axis, x.rank)
    if x.shape is None or indices.shape is None:
        return x.with_shape(None)
    batch = params.batch_dims + (len(indices.shape) if params.batch_dims < 0 else 0)
    if along is None:
        rank = len(x.shape) + len(indices.shape) - 1 - batch
        ctx.require(0 <= batch <= min(len(indices.shape), len(x.shape) - 1), "batch_dims is out of range", found=batch)
        return any_sizes(ctx, x.with_shape([1] * rank), axis)
    # OpenVINO answers an index that is out of range with zeros.
    return ops.gather(ctx, x, indices, along, batch_dims=batch, check=False)


@op("GatherElements", 6, "rearrange", _X, typed("int64", 2, 5, 6), given={"axis": 1})
def gather_elements(ctx: Context, params: Axis, x: Tensor, indices: Tensor) -> Tensor:
    """Take one element for each index, along an axis."""
    if x.rank == indices.rank == 1:  # with its value, as shapes are picked from this way too
        return ops.gather(ctx, x, indices, params.axis, check=False)
    taken = ops.gather_elements(ctx, x, indices.without_value(), params.axis)
    if x.shape is not None and indices.shape is not None:
        for axis, (size, count) in enumerate(zip(x.shape, indices.shape, strict=True)):
            if axis != params.axis % len(x.shape):
                ctx.merge(size, count, f"on axis {axis}, the indices must be as long as the data")
    return taken


@op("GatherND", 8, "rearrange", _X, typed("int64", 2, 5, 1), given={"batch_dims": 1})
def gather_nd(ctx: Context, params: Batched, x: Tensor, indices: Tensor) -> Tensor:
    """Take the slices that tuples of indices name."""
    return ops.gather_nd(ctx, x, indices, params.batch_dims)


@op("GatherND", 5, "rearrange", _X, typed("int64", 2, 12, 5, 1), given={"batch_dims": 2})
def gather_nd_5(ctx: Context, params: Batched, x: Tensor, indices: Tensor) -> Tensor:
    """Take the slices that tuples of indices name, and merge the batch axes."""
    taken = ops.gather_nd(ctx, x, indices, params.batch_dims)
    if params.batch_dims <= 1 or taken.shape is None:
        return taken
    return ops.view(taken, shapes.merge_axes(ctx, taken.shape, 0, params.batch_dims - 1))


@op("ScatterUpdate", 3, "rearrange", _X, typed("int64", 5), [2, 5, 6], const(1))
def scatter_update(ctx: Context, params: Params, x: Tensor, indices: Tensor, updates: Tensor, axis: Tensor) -> Tensor:
    """Replace the slices that indices name along an axis."""
    same_dtype(x, updates)
    along = axis_of(ctx, axis, x.rank) if axis.value is not None else None
    if along is not None and updates.shape is not None:
        replaced = ops.gather(ctx, x.without_value(), indices, along, check=False).shape
        ctx.merge_shapes(
            updates.shape if replaced is None else replaced, updates.shape, "the updates must fit their places"
        )
    return ops.overwritten(x, indices, updates)


@op("ScatterElementsUpdate", 3, "rearrange", _X, typed("int64", 2, 5, 6), [2, 5, 6], const(1))
def scatter_elements_update(
    ctx: Context, params: Reducing, x: Tensor, indices: Tensor, updates: Tensor, axis: Tensor
) -> Tensor:
    """Replace or combine one element for each index, along an axis."""
    same_dtype(x, updates)
    if axis.value is not None:
        axis_of(ctx, axis, x.rank)
    if x.rank is not None:
        check_rank(indices, x.rank, x.rank, "the tensor of indices")
    if indices.shape is not None and updates.shape is not None:
        ctx.merge_shapes(indices.shape, updates.shape, "each index needs one update")
    return ops.overwritten(x, indices, updates) if params.reduction == "none" else x.without_value()


@op("ScatterNDUpdate", 3, "rearrange", _X, typed("int64", 5, 2), [5, 6])
def scatter_nd_update(ctx: Context, params: Reducing, x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """Replace or combine the slices that tuples of indices name."""
    same_dtype(x, updates)
    replaced = ops.gather_nd(ctx, x, indices).shape
    if replaced is not None and updates.shape is not None:
        # One element may come as a scalar or as a vector.
        ctx.merge_shapes(replaced or (1,), updates.shape or (1,), "the updates must fit their places")
    return ops.overwritten(x, indices, updates) if params.reduction == "none" else x.without_value()
