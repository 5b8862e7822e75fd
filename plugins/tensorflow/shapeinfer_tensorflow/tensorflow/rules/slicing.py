"""Taking a part of some axes."""

from __future__ import annotations

from shapeinfer import Context, Tensor, ops, shapes
from shapeinfer.dialect import example
from shapeinfer.dims import Dim, eq, if_else
from shapeinfer.params import Int
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes, int32

_BOUNDS = (int32([0, 1]), int32([0, 5]), int32([1, 2]))


@tensorflow.rule("Slice", kind="rearrange", example=example([4, 6], int32([1, 2]), int32([2, -1])))
def slice_(ctx: Context, params: Attributes, x: Tensor, begin: Tensor, size: Tensor) -> Tensor:
    """`size` elements from `begin` on, along each axis. A size of -1 runs to the end."""
    count = ctx.match(begin=(begin, "rank"), size=(size, "rank"))["rank"]
    dims = ctx.dims(x, count if x.shape is None and isinstance(count, int) else None)
    ctx.merge(len(dims), count, "begin and size need an entry for each axis")
    unknown = (None,) * len(dims)
    wanted = ctx.entries(size, "the size") or unknown
    # Where every size is stated, the shape doesn't depend on where the slice begins.
    needs_begin = begin.content is not None or not all(isinstance(n, int) and n >= 0 for n in wanted)
    starts = (ctx.entries(begin, "begin") if needs_begin else None) or unknown
    shapes.check_length(wanted, len(dims), "the size")
    shapes.check_length(starts, len(dims), "begin")

    lengths: list[Dim] = []
    for whole, start, length in zip(dims, starts, wanted, strict=True):
        to_the_end = None if length is None else ctx.reduce(eq(length, -1))
        if length is None or to_the_end is None:
            lengths.append(ctx.fresh(ctx.cause(size), 0, whole))
        elif to_the_end is False:
            lengths.append(length)
        else:
            rest = ctx.fresh(ctx.cause(begin), 0, whole) if start is None else whole - start
            lengths.append(if_else(to_the_end, rest, length))
    part = ops.crop(ctx, ops.view(x, dims), range(len(dims)), [0 if s is None else s for s in starts], lengths)
    if None not in starts:
        return part
    ops.require_between(ctx, begin, 0, None, "a slice can't start before its axis")
    return part.without_value()


class StridedSliceParams(Attributes):
    begin_mask: Int = 0
    end_mask: Int = 0
    ellipsis_mask: Int = 0
    new_axis_mask: Int = 0
    shrink_axis_mask: Int = 0


def _positions(mask: int) -> list[int]:
    return [position for position in range(mask.bit_length() if mask >= 0 else 32) if mask >> position & 1]


@tensorflow.rule("StridedSlice", kind="rearrange", example=example([4, 6], *_BOUNDS, end_mask=1))
def strided_slice(
    ctx: Context, params: StridedSliceParams, x: Tensor, begin: Tensor, end: Tensor, strides: Tensor
) -> Tensor:
    """Python's `x[...]`. Bit `i` of each mask is about item `i`."""
    picked = params.shrink_axis_mask & ~params.ellipsis_mask & ~params.new_axis_mask
    for position, step in enumerate(ops.listed(strides) or ()):
        if picked >> position & 1 and isinstance(step, int):
            ctx.require(step >= 1, "a single element can't be taken with a stride below 1", found=step)
    return ops.strided_slice(
        ctx,
        x,
        begin,
        end,
        strides,
        from_edge=_positions(params.begin_mask),
        to_edge=_positions(params.end_mask),
        ellipsis=_positions(params.ellipsis_mask),
        new_axis=_positions(params.new_axis_mask),
        shrink=_positions(params.shrink_axis_mask),
        extremes="edge",
    )


@tensorflow.rule("TensorStridedSliceUpdate", kind="rearrange", example=example([4, 6], *_BOUNDS, [4, 2], end_mask=1))
def strided_slice_update(
    ctx: Context, params: StridedSliceParams, x: Tensor, begin: Tensor, end: Tensor, strides: Tensor, value: Tensor
) -> Tensor:
    """The input with a strided slice replaced by a value, which broadcasts to it."""
    part = strided_slice(ctx, params, x.without_value(), begin, end, strides)
    if part.shape is not None and value.shape is not None:
        extra = max(len(value.shape) - len(part.shape), 0)  # leading axes of size 1 may be left over
        target, given = (*[1] * extra, *part.shape), value.shape

        def fitted() -> list[Tensor]:
            shapes.broadcast_to(ctx, given, target, "the value")
            return []

        # Any value fits an empty slice, so that branch checks nothing, and gives `list()`.
        ops.branch(ctx, ctx.reduce(shapes.is_empty(target)), list, fitted)
    return x.without_value()
