"""The part of NumPy's indexing that takes tensors: positions that broadcast together, and boolean masks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import prod

from shapeinfer import dtypes, shapes
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor, Value
from shapeinfer.errors import InvalidInputsError
from shapeinfer.ops import summaries, values
from shapeinfer.ops.broadcasting import expand
from shapeinfer.ops.index_checks import check_elements, check_indices, on_axis, report_unchecked
from shapeinfer.ops.search import count_non_zero
from shapeinfer.shapes import Shape


def axes_indexed(indices: Tensor) -> int:
    """How many axes a tensor of known rank indexes."""
    return (indices.rank or 0) if _is_mask(indices) else 1


def _is_mask(indices: Tensor) -> bool:
    return indices.dtype == "bool"


def index_by_tensors(ctx: Context, x: Tensor, tensors: Mapping[int, Tensor], place: int) -> Tensor:
    """Index by tensors of known rank, each under its first axis. Their common shape starts at axis `place`."""
    dims = ctx.dims(x)
    common = shapes.broadcast(ctx, *[_shape_of_positions(ctx, dims, axis, each) for axis, each in tensors.items()])
    kept = list(range(len(dims)))
    for first, indices in tensors.items():
        if not _is_mask(indices):
            _check_positions(ctx, indices, common, dims, first)
        for axis in range(first, first + axes_indexed(indices)):
            kept.remove(axis)
    shape = [dims[axis] for axis in kept]
    shape[place:place] = common
    value = None if values.small(shape) is None else _indexed_value(x, tensors, common, kept, place)
    return summaries.moved(ctx, x, shape) if value is None else Tensor(tuple(shape), x.dtype, value)


def _shape_of_positions(ctx: Context, dims: Shape, axis: int, indices: Tensor) -> Shape:
    if _is_mask(indices):
        ctx.require_shape(indices, dims[axis : axis + axes_indexed(indices)], "the mask")
        return (count_non_zero(ctx, indices),)
    if dtypes.is_float(indices.dtype):
        expected = "integers or booleans"
        message = f"an index has the wrong dtype: expected {expected}, found {indices.dtype}"
        raise InvalidInputsError(message, expected=expected, found=indices.dtype)
    return ctx.dims(indices)


def _check_positions(ctx: Context, indices: Tensor, common: Shape, dims: Shape, axis: int) -> None:
    """Positions must lie on their axis, unless broadcasting leaves none of them. A scalar always must."""
    if indices.shape in ((), common) or ctx.decide(shapes.is_empty(common)) is False:
        check_indices(ctx, indices, dims[axis])
        return
    broadcast = expand(ctx, indices, common, both_ways=True)
    if not check_elements(ctx, broadcast, on_axis(dims[axis])):
        if summaries.is_from_sizes(indices):
            ctx.incomplete()
        report_unchecked(ctx, indices)


def _indexed_value(
    x: Tensor, tensors: Mapping[int, Tensor], common: Shape, kept: Sequence[int], place: int
) -> Value | None:
    value, sizes, common_sizes = values.listed(x), values.small(x.shape), values.small(common)
    if not value or sizes is None or common_sizes is None:
        return None
    strides = values.strides_of(sizes)
    # The offset in `value` that the tensors give together, for each element of their common shape.
    together = [0] * prod(common_sizes)
    for first, indices in tensors.items():
        positions = _known_positions(indices)
        if positions is None:
            return None
        last = first + axes_indexed(indices) - 1
        length = prod(sizes[first : last + 1])
        offsets = tuple(position % length * strides[last] for position in positions)
        own_shape = (len(offsets),) if _is_mask(indices) else indices.shape
        for element, offset in enumerate(values.repeated(offsets, own_shape, common_sizes)):
            assert isinstance(offset, int)
            together[element] += offset
    offsets_by_axis = [[position * strides[axis] for position in range(sizes[axis])] for axis in kept]
    offsets_by_axis.insert(place, together)
    return values.pick(value, offsets_by_axis)


def _known_positions(indices: Tensor) -> list[int] | None:
    """A tensor's positions, where all are numbers. Those of a mask count through its axes as if they were one."""
    value = values.listed(indices)
    if value is None:
        return None
    numbers = [element for element in value if isinstance(element, int)]
    if len(numbers) < len(value):
        return None
    if _is_mask(indices):
        return [position for position, chosen in enumerate(numbers) if chosen]
    return numbers
