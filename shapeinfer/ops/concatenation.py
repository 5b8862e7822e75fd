"""Joining tensors along an axis, and splitting them."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Literal

from shapeinfer import shapes
from shapeinfer.dims import Dim, Expr, ceil_div
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Element, Tensor, Value
from shapeinfer.errors import NeedsConcreteError
from shapeinfer.limits import get_limits
from shapeinfer.ops import summaries, values
from shapeinfer.ops.axis_maps import moving
from shapeinfer.ops.axis_maps.recording import described_by
from shapeinfer.ops.elementwise import same_shape
from shapeinfer.ops.promotion import first_dtype
from shapeinfer.ops.reshaping import squeeze, unsqueeze
from shapeinfer.ops.slicing import part_of
from shapeinfer.ops.unknown_axes import read_axis
from shapeinfer.shapes import normalize_axis

# The most formulas in one sum. Thousands would take seconds, for a condition that nobody can read.
_MAX_ADDED = 64


@described_by(moving.concat)
def concat(ctx: Context, inputs: Sequence[Tensor], axis: int) -> Tensor:
    """Join tensors along an axis. They must have one rank, and agree on the other axes."""
    dtype = first_dtype(*inputs)
    ranked = next((tensor for tensor in inputs if tensor.shape is not None), None)
    if ranked is None:
        return Tensor(None, dtype)
    axis = normalize_axis(axis, len(ctx.dims(ranked)))
    parts = []
    for tensor in inputs:
        part = ranked.with_size(axis, ctx.fresh("unknown_rank")) if tensor.shape is None else tensor
        parts.append(ctx.dims(part))
    shape = shapes.concatenate(ctx, parts, axis)
    if all(tensor.content is None or tensor.shape is None for tensor in inputs):
        return Tensor(shape, dtype)
    if (sizes := values.small(shape)) is None:
        if any(tensor.shape is None for tensor in inputs):
            return Tensor(shape, dtype)
        return summaries.joined(ctx, inputs, axis, shape, dtype)
    return Tensor(shape, dtype, _joined_value(inputs, rows=prod(sizes[:axis])))


def _joined_value(inputs: Sequence[Tensor], rows: int) -> Value | None:
    # One unknown element leaves the others known, as a target shape needs.
    contents = [values.padded(tensor) for tensor in inputs]
    value: list[Element] = []
    for row in range(rows):
        for content in contents:
            if content is None:
                return None
            width = len(content) // rows
            value += content[row * width : (row + 1) * width]
    return tuple(value)


def stack(ctx: Context, inputs: Sequence[Tensor], axis: int) -> Tensor:
    """Join tensors of one shape along a new axis, which is `axis` of the output."""
    shape = same_shape(ctx, *inputs, what="the stacked tensors")
    if shape is None:
        return Tensor(None, first_dtype(*inputs))
    ranked = [tensor.with_shape(shape) if tensor.shape is None else tensor for tensor in inputs]
    return concat(ctx, [unsqueeze(ctx, tensor, [axis]) for tensor in ranked], axis)


@described_by(moving.split)
def split(
    ctx: Context,
    x: Tensor,
    axis: int | Tensor,
    sizes: Sequence[Dim | None] | Tensor,
    *,
    count: int | None = None,
    allow_rest: bool = False,
) -> list[Tensor]:
    """Cut an axis into parts of these sizes, which must add up to it.

    `axis` and `sizes` may be inputs whose values aren't known, and None is a size that isn't. Where not even the number
    of sizes is known, it is `count`, or else the layer's number of outputs.
    With `allow_rest`, one size may be -1, and takes what is left.
    """
    entries = _read_sizes(ctx, sizes, count) if isinstance(sizes, Tensor) else sizes
    along = read_axis(ctx, axis, x.rank)
    if along is None or x.shape is None:
        return [_any_part(ctx, x, axis) for _ in entries]
    lengths = _completed(ctx, entries, x.shape[along], allow_rest)
    for length in lengths:
        ctx.require(length >= 0, "a part's size can't be negative", found=length)
    if len({length for length in lengths if isinstance(length, Expr)}) > _MAX_ADDED:
        ctx.incomplete()
        return [x.with_size(along, length) for length in lengths]
    ctx.merge(x.shape[along], sum(lengths), f"the parts must add up to the {ctx.describe_axis(along, len(x.shape))}")
    parts = []
    start: Dim = 0
    for length in lengths:
        shape = (*x.shape[:along], length, *x.shape[along + 1 :])
        parts.append(part_of(ctx, x, shape, {along: (start, 1)}))
        start += length
    return parts


def _read_sizes(ctx: Context, sizes: Tensor, count: int | None) -> Sequence[Dim | None]:
    entries = ctx.entries(sizes, "the sizes of the parts")
    if entries is not None:
        return entries
    count = count or ctx.num_outputs
    if not count:
        raise NeedsConcreteError("the number of parts isn't known: give num_outputs, or the sizes of the parts")
    _check_count(count)
    return (None,) * count


def _check_count(count: int) -> None:
    get_limits().check("max_tensors_per_layer", count, "the number of a layer's outputs")


def _any_part(ctx: Context, x: Tensor, axis: int | Tensor) -> Tensor:
    """A part where the axis or the rank isn't known."""
    if isinstance(axis, Tensor):
        return values.unknown_sizes(ctx, x, axis, at_most=True)
    return x.with_shape(None)


def _completed(ctx: Context, entries: Sequence[Dim | None], whole: Dim, allow_rest: bool) -> list[Dim]:
    """The sizes, with names for those that aren't known. One of those, or the -1, takes what the others leave."""
    open_places = [place for place, size in enumerate(entries) if size is None]
    if allow_rest and -1 in entries:
        ctx.require(entries.count(-1) == 1, "the sizes may hold one -1 at most", found=entries)
        open_places.append(entries.index(-1))
    sizes = [0 if size is None else size for size in entries]
    if not open_places:
        return sizes
    last = open_places.pop()
    sizes[last] = 0
    left = whole - sum(sizes)
    for place in open_places:
        sizes[place] = ctx.fresh("missing_value", 0, left)
    if len(open_places) < _MAX_ADDED:
        sizes[last] = whole - sum(sizes)
    else:
        sizes[last] = ctx.fresh("missing_value", 0, left)
    return sizes


def split_evenly(
    ctx: Context, x: Tensor, axis: int | Tensor, count: int, *, uneven: Literal["error", "shorter_last"] = "error"
) -> list[Tensor]:
    """Cut an axis into `count` parts of one size. `axis` may be an input whose value isn't known.

    `count` must divide the axis. With `uneven="shorter_last"`, the size is rounded up instead, and the last part has
    what is left, which may be nothing.
    """
    ctx.require(count >= 1, "there must be a part", found=count)
    _check_count(count)
    along = read_axis(ctx, axis, x.rank)
    if along is None or x.shape is None:
        if uneven == "error":
            return [_any_part(ctx, x, axis)] * count
        return [_any_part(ctx, x, axis) for _ in range(count)]
    whole = x.shape[along]
    if uneven == "error":
        return split(ctx, x, along, [ctx.exact_div(whole, count, "size of the split axis")] * count)
    size = ceil_div(whole, count)
    last = whole - size * (count - 1)
    ctx.require(last >= 0, f"{count - 1} parts of a rounded-up size must fit the axis", found=whole)
    return split(ctx, x, along, [size] * (count - 1) + [last])


def unstack(ctx: Context, x: Tensor, axis: int, count: int | None = None) -> list[Tensor]:
    """The slices along an axis, each without that axis.

    The axis must have size `count`, or else the layer's number of outputs. Without either, its size must be a number.
    """
    size = None if x.shape is None else x.shape[normalize_axis(axis, len(x.shape))]
    if count is None:
        count = ctx.num_outputs
    if count is None:
        number = None if size is None else ctx.simplify(size)
        if not isinstance(number, int):
            raise NeedsConcreteError("the number of slices isn't known: give num_outputs, or the size of the axis")
        count = number
    _check_count(count)
    if size is not None:
        ctx.merge(count, size, "the axis must have an element for each output")
    return [squeeze(ctx, part, [axis]) for part in split(ctx, x, axis, [1] * count)]


def split_by_size(ctx: Context, x: Tensor, axis: int, size: Dim) -> list[Tensor]:
    """Cut an axis into parts of one size. The last has what is left, and an empty axis gives one empty part.

    Their number must be the layer's number of outputs. Without that, the sizes must tell it.
    """
    dims = ctx.dims(x, min_rank=1)
    whole = dims[normalize_axis(axis, len(dims))]
    ctx.require(size >= 0, "a part's size can't be negative", found=size)
    ctx.require((size >= 1) | (whole <= 0), "parts of size 0 need an empty axis", found=whole)
    count = ctx.num_outputs
    if count is None:
        needed = ctx.simplify(ctx.maximum(ceil_div(whole, ctx.maximum(size, 1)), 1))
        if not isinstance(needed, int):
            raise NeedsConcreteError("the number of parts isn't known: give num_outputs, or the size of the axis")
        count = needed
    ctx.require(count >= 1, "there must be a part", found=count)
    _check_count(count)
    last = whole - size * (count - 1)
    reason = f"parts of size {size} must number {count}"
    ctx.require(last <= size, reason, expected=f"at most {size * count}", found=whole)
    if count > 1:
        ctx.require(last >= 1, reason, expected=f"more than {size * (count - 1)}", found=whole)
    return split(ctx, x, axis, [size] * (count - 1) + [last])


def split_balanced(ctx: Context, x: Tensor, axis: int, count: int) -> list[Tensor]:
    """Cut an axis into `count` parts whose sizes differ by 1 at most, the longer ones first: NumPy's `array_split`."""
    ctx.require(count >= 1, "there must be a part", found=count)
    _check_count(count)
    if x.shape is None:
        return [x.with_shape(None)] * count
    axis = normalize_axis(axis, len(x.shape))
    parts = []
    start: Dim | None = 0
    for place in range(count):
        length = ceil_div(x.shape[axis] - place, count)
        parts.append(part_of(ctx, x, (*x.shape[:axis], length, *x.shape[axis + 1 :]), {axis: (start, 1)}))
        start = start + length if isinstance(start, int) else None  # only numbers can pick from a value
    return parts
