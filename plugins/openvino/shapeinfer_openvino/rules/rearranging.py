"""Operations that keep every element, and move, repeat or pad them."""

from __future__ import annotations

from typing import Literal

from shapeinfer import Context, InvalidInputsError, Params, Tensor, ops, shapes
from shapeinfer.dims import Dim, eq, is_vague
from shapeinfer.params import Count, Counts, Flag, Int
from shapeinfer_openvino.rules.declaring import (
    Axis,
    Plain,
    Word,
    any_sizes,
    check_count,
    check_rank,
    const,
    match,
    op,
    refuse_param,
    same_dtype,
    sizes_of,
    typed,
)

_X = [2, 8, 6, 4]


class Reshaping(Params):
    special_zero: Flag = False


class Squeezing(Params):
    allow_axis_skip: Flag = False


class Broadcasting(Params):
    mode: Word[Literal["numpy", "explicit", "none", "bidirectional"] | None] = None


class Padding(Params):
    pad_mode: Word[Literal["constant", "edge", "reflect", "symmetric"]] = "constant"


class Blocks(Params):
    block_size: Count = 1

    ignored = ("mode",)


class Shuffling(Params):
    axis: Int = 1
    group: Count = 1


class Reversing(Params):
    batch_axis: Int = 0
    seq_axis: Int = 1


class Reorganizing(Params):
    stride: Counts


@op("Reshape", 1, "rearrange", _X, const([0, -1, 4]), given={"special_zero": True})
def reshape(ctx: Context, params: Reshaping, x: Tensor, shape: Tensor) -> Tensor:
    """The same elements in another shape; with special_zero, a 0 copies the input's size."""
    check_rank(shape, 1, 1, "the target shape")
    return ops.reshape(ctx, x, ctx.entries(shape, "the target shape"), zero_copies=params.special_zero)


@op("Squeeze", 1, "rearrange", [2, 1, 6], const([1]))
def squeeze(ctx: Context, params: Squeezing, x: Tensor, axes: Tensor | None = None) -> Tensor:
    """Remove those of the named axes, or of all axes, that have size 1."""
    check_rank(axes, 0, 1, "the list of axes")
    named = () if axes is None else ctx.ints(axes, "the axes")
    if named is None or x.shape is None:
        return x.with_shape(None)
    removed = []
    for axis in shapes.normalize_axes(named, len(x.shape), repeats=True) or range(len(x.shape)):
        size = x.shape[axis]
        is_one = ctx.decide(eq(size, 1))
        # OpenVINO fixes the rank before it runs, so where no input size can settle it, the size has to be 1.
        if is_one is None and named and not params.allow_axis_skip and is_vague(size):
            is_one = True
        if is_one is None:
            ctx.warn("needs_concrete", f"axis {axis} is removed only where {size} is 1, so the rank isn't known")
            return ops.squeeze(ctx, x, None)
        if is_one:
            removed.append(axis)
    return ops.squeeze(ctx, x, removed)


@op("Unsqueeze", 1, "rearrange", [2, 6], const([0, -1]))
def unsqueeze(ctx: Context, params: Params, x: Tensor, axes: Tensor) -> Tensor:
    """Insert axes of size 1."""
    check_rank(axes, 0, 1, "the list of axes")
    named = ctx.ints(axes, "the axes")
    if named is None and x.shape is not None and axes.value is None and axes.shape in ((), (1,)):
        return any_sizes(ctx, x.with_shape((*x.shape, 1)), axes)
    ctx.require(named != (), "there must be an axis to insert")
    return ops.unsqueeze(ctx, x, named and tuple(dict.fromkeys(named)))


@op("Transpose", 1, "rearrange", _X, const([0, 2, 3, 1]))
def transpose(ctx: Context, params: Params, x: Tensor, order: Tensor) -> Tensor:
    """Put the axes in another order; an empty order reverses them."""
    check_rank(order, 1, 1, "the order")
    axes = ctx.ints(order, "the order")
    if axes is None and x.shape is not None and order.shape:
        length = order.shape[0]
        ctx.require(eq(length, len(x.shape)) | eq(length, 0), "the order needs an entry for each axis", found=length)
    return any_sizes(ctx, x, order) if axes is None else ops.transpose(ctx, x, axes or None)


@op("Concat", 1, "rearrange", [2, 8, 6], [2, 3, 6], given={"axis": 1})
def concat(ctx: Context, params: Axis, first: Tensor, *rest: Tensor) -> Tensor:
    """Join tensors along an axis."""
    same_dtype(first, *rest)
    return ops.concat(ctx, (first, *rest), params.axis)


@op("Broadcast", 1, "rearrange", [8, 1], const([2, 8, 6]), given={"mode": "numpy"})
def broadcast(
    ctx: Context, params: Broadcasting, x: Tensor, shape: Tensor, axes_mapping: Tensor | None = None
) -> Tensor:
    """Repeat the input up to a shape."""
    check_rank(shape, 1, 1, "the target shape")
    target = ctx.sizes(shape, "the target shape")
    is_first = (ctx.version or 3) < 3
    if is_first and params.mode == "bidirectional":
        raise refuse_param("mode", "numpy or explicit before opset 3", params.mode)
    if not is_first and params.mode is not None and (axes_mapping is None) == (params.mode in ("explicit", "none")):
        raise InvalidInputsError(
            "a third input, which maps the axes, goes with the explicit mode alone", field="inputs"
        )
    if axes_mapping is None or params.mode in ("numpy", "bidirectional"):
        return ops.expand(ctx, x, target, both_ways=params.mode == "bidirectional")
    mapping = ctx.ints(axes_mapping, "the axes mapping")
    if target is None or mapping is None or x.shape is None:
        return x.with_shape(target)
    dims = x.shape or (1,) * min(len(mapping), 1)
    check_count(mapping, len(dims), "the axes mapping")
    places = dict(zip(shapes.normalize_axes(mapping, len(target)), dims, strict=True))
    ctx.require(list(mapping) == sorted(places), "the axes mapping must count up from 0", found=mapping)
    return ops.expand(ctx, ops.view(x, [places.get(axis, 1) for axis in range(len(target))]), target, both_ways=False)


@op("Tile", 1, "rearrange", [8, 6], const([2, 1, 3]))
def tile(ctx: Context, params: Params, x: Tensor, repeats: Tensor) -> Tensor:
    """Repeat the input along each axis. The shorter of the shape and the repeats gets leading 1s."""
    check_rank(repeats, 1, 1, "the list of repeats")
    given = ctx.entries(repeats, "the repeats")
    if given is None or x.shape is None:
        return x.with_shape(None)
    counts = [ctx.fresh(ctx.cause(repeats)) if count is None else ctx.maximum(count, 0) for count in given]
    extra = len(counts) - len(x.shape)
    return ops.tile(ctx, ops.view(x, (*[1] * extra, *x.shape)), (*[1] * -extra, *counts))


@op("Pad", 1, "resize", _X, const([0, 0, 1, 2]), const([0, 0, 3, 1]), given={"pad_mode": "constant"})
def pad(ctx: Context, params: Padding, x: Tensor, begin: Tensor, end: Tensor, value: Tensor | None = None) -> Tensor:
    """Add elements at both ends of each axis; negative pads crop."""
    match(ctx, begin=(begin, "axes"), end=(end, "axes"))
    if x.shape is None:
        return x.with_shape(None)
    before, after = (ctx.entries(pads, "the pads") for pads in (begin, end))
    if before is None or after is None:
        return any_sizes(ctx, x, begin if before is None else end)
    filler = (0,) if value is None else ops.listed(value) if x.content is not None else None
    padded = ops.pad(ctx, x, before, after, filler[0] if filler and params.pad_mode == "constant" else None)
    if params.pad_mode in ("reflect", "symmetric"):
        for size, *pads in zip(x.shape, before, after, strict=True):
            for width in filter(lambda width: width is not None and width != 0, pads):
                assert width is not None
                most = size - (params.pad_mode == "reflect")
                ctx.require(width <= most, "a mirrored pad must fit its axis", expected=f"at most {most}", found=width)
    return padded


@op("DepthToSpace", 1, "rearrange", _X, given={"block_size": 2, "mode": "blocks_first"})
def depth_to_space(ctx: Context, params: Blocks, x: Tensor) -> Tensor:
    """Move blocks of channels into the spatial axes."""
    check_rank(x, 3, None, "the input")
    return x.with_shape(None) if x.rank is None else ops.depth_to_space(ctx, x, params.block_size, x.rank - 2)


@op("SpaceToDepth", 1, "rearrange", _X, given={"block_size": 2, "mode": "blocks_first"})
def space_to_depth(ctx: Context, params: Blocks, x: Tensor) -> Tensor:
    """Move blocks of the spatial axes into the channels."""
    check_rank(x, 3, None, "the input")
    return x.with_shape(None) if x.rank is None else ops.space_to_depth(ctx, x, params.block_size, x.rank - 2)


@op("ReorgYolo", 2, "rearrange", _X, given={"stride": [2]})
def reorg_yolo(ctx: Context, params: Reorganizing, x: Tensor) -> Tensor:
    """Move blocks of height and width into the channels, in YOLO's order."""
    if not params.stride:
        raise refuse_param("stride", "a number", "none")
    dims, stride = ctx.dims(x, 4), params.stride[0]
    ctx.require(dims[1] >= stride * stride, "there must be a channel for each place of a block", found=dims[1])
    return ops.space_to_depth(ctx, x.with_shape(dims), stride)


def _tiling(ctx: Context, x: Tensor, blocks: Tensor, begin: Tensor, end: Tensor) -> list[tuple[Dim, Dim, Dim]]:
    """For each axis after the batch: its size, its block, and the sum of its two margins."""
    dims = ctx.dims(x, min_rank=2)
    rank = str(len(dims))
    match(ctx, block_shape=(blocks, rank), begin=(begin, rank), end=(end, rank))
    named = {"the block shape": blocks, "the margins at the start": begin, "the margins at the end": end}
    sizes, before, after = (sizes_of(ctx, tensor, len(dims), what) for what, tensor in named.items())
    for size in sizes:
        ctx.require(size >= 1, "a block can't be empty", found=size)
    for entry, wanted in ((sizes[0], 1), (before[0], 0), (after[0], 0)):
        ctx.merge(wanted, entry, "the batch axis takes a block of 1 and no margins")
    return [(size, block, a + b) for size, block, a, b in zip(dims, sizes, before, after, strict=True)][1:]


@op("SpaceToBatch", 2, "rearrange", _X, const([1, 1, 2, 3]), const([0, 0, 1, 1]), const([0, 0, 1, 1]))
def space_to_batch(ctx: Context, params: Params, x: Tensor, block_shape: Tensor, begin: Tensor, end: Tensor) -> Tensor:
    """Pad the other axes, and move blocks of them into the batch."""
    if x.shape is None:
        return x.with_shape(None)
    axes = _tiling(ctx, x, block_shape, begin, end)
    sizes = [ctx.exact_div(size + pads, block, "padded size") for size, block, pads in axes]
    return x.with_shape((x.shape[0] * ctx.product(block for _, block, _ in axes), *sizes))


@op("BatchToSpace", 2, "rearrange", [12, 8, 4, 2], const([1, 1, 2, 3]), const([0, 0, 1, 1]), const([0, 0, 1, 1]))
def batch_to_space(ctx: Context, params: Params, x: Tensor, block_shape: Tensor, begin: Tensor, end: Tensor) -> Tensor:
    """Move blocks of the batch into the other axes, and crop those."""
    if x.shape is None:
        return x.with_shape(None)
    axes = _tiling(ctx, x, block_shape, begin, end)
    sizes = [size * block - crops for size, block, crops in axes]
    for size in sizes:
        ctx.require(size >= 0, "the crops can't exceed their axis", found=size)
    return x.with_shape((ctx.exact_div(x.shape[0], ctx.product(block for _, block, _ in axes), "batch"), *sizes))


@op("ShuffleChannels", 1, "rearrange", _X, given={"axis": 1, "group": 2})
def shuffle_channels(ctx: Context, params: Shuffling, x: Tensor) -> Tensor:
    """Interleave groups of an axis."""
    if x.shape is not None:
        ctx.exact_div(x.shape[shapes.normalize_axis(params.axis, len(x.shape))], params.group, "shuffled size")
    return x.without_value()


@op("Reverse", 1, "rearrange", _X, const([1]), given={"mode": "index"})
def reverse(ctx: Context, params: Plain, x: Tensor, axes: Tensor) -> Tensor:
    """Reverse the axes that indices or a mask name."""
    check_rank(axes, 1, 1, "the list of axes")
    named = ctx.ints(axes, "the axes") if axes.value is not None else None
    if named is None or x.shape is None:
        return x.without_value()
    if axes.dtype == "bool":
        check_count(named, len(x.shape), "the mask")
        named = tuple(axis for axis, chosen in enumerate(named) if chosen)
    cuts = dict.fromkeys(shapes.normalize_axes(named, len(x.shape), repeats=True), ops.Cut(step=-1))
    # Without a dtype, 0s and 1s could be either.
    return ops.slice_axes(ctx, x if axes.dtype else x.without_value(), cuts)


@op("ReverseSequence", 1, "rearrange", _X, typed("int32", 2), given={"batch_axis": 0, "seq_axis": 1})
def reverse_sequence(ctx: Context, params: Reversing, x: Tensor, lengths: Tensor) -> Tensor:
    """Reverse the first elements of each sequence."""
    count = match(ctx, lengths=(lengths, "count"))["count"]
    if x.shape is not None:
        dims = ctx.dims(x, min_rank=2)
        shapes.normalize_axis(params.seq_axis, len(dims), "seq_axis")
        ctx.merge(
            dims[shapes.normalize_axis(params.batch_axis, len(dims), "batch_axis")],
            count,
            "each sequence needs a length",
        )
    return x.without_value()


@op("Roll", 7, "rearrange", _X, const([1, -2]), const([2, 3]))
def roll(ctx: Context, params: Params, x: Tensor, shift: Tensor, axes: Tensor) -> Tensor:
    """Shift elements along axes, round the ends."""
    check_rank(shift, 0, 1, "the shift")
    check_rank(axes, 0, 1, "the list of axes")
    if shift.shape and axes.shape:
        shapes.broadcast_to(ctx, shift.shape, axes.shape, "the shift")
    if x.shape is not None and axes.value is not None:
        shapes.normalize_axes(ctx.ints(axes, "the axes") or (), len(x.shape), repeats=True)
    return x.without_value()
