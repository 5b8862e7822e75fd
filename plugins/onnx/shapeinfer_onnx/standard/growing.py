"""Operators that join, repeat or pad tensors."""

from collections.abc import Sequence
from typing import Literal

from shapeinfer import Context, Element, Params, Tensor, ops
from shapeinfer.dims import Dim, all_of, eq, if_else
from shapeinfer.params import Int, Ints
from shapeinfer.shapes import Shape, normalize_axes, normalize_axis
from shapeinfer_onnx.declare import constant, example, operator
from shapeinfer_onnx.standard.common import (
    expect_count,
    expect_vector,
    first_dtype,
    is_empty,
    unknown_sizes,
    variant,
    vector,
)


class ConcatParams(Params):
    axis: Int


@operator("Concat", 4, "rearrange", example([2, 3, 4], [2, 5, 4], axis=1))
def concat(ctx: Context, params: ConcatParams, first: Tensor, *others: Tensor) -> Tensor:
    """Join tensors along an axis. The other sizes must agree, except those of an empty tensor."""
    inputs = (first, *others)
    shapes = [tensor.shape for tensor in inputs if tensor.shape is not None]
    if shapes and all(len(shape) == len(shapes[0]) for shape in shapes):
        axis = normalize_axis(params.axis, len(shapes[0]))
        if len(shapes) < len(inputs):
            return _with_unknown_parts(ctx, shapes, axis, first_dtype(*inputs))
        alike = len({(*shape[:axis], *shape[axis + 1 :]) for shape in shapes}) == 1
        if not alike and any(ctx.decide(is_empty(shape)) is not False for shape in shapes):
            inputs = tuple(_fitted(ctx, inputs, shapes, axis))
    return ops.concat(ctx, inputs, params.axis)


def _with_unknown_parts(ctx: Context, shapes: Sequence[Shape], axis: int, dtype: str | None) -> Tensor:
    """Only parts that surely hold elements tell the other sizes."""
    filled = [Tensor(shape) for shape in shapes if ctx.decide(is_empty(shape)) is False]
    sizes = list(ctx.dims(ops.concat(ctx, filled or [Tensor(None)], axis), len(shapes[0])))
    sizes[axis] = sum(shape[axis] for shape in shapes) + ctx.fresh("unknown_rank")
    return Tensor(tuple(sizes), dtype)


def _fitted(ctx: Context, inputs: Sequence[Tensor], shapes: Sequence[Shape], axis: int) -> list[Tensor]:
    """The inputs at the sizes of the first that holds elements: onnxruntime doesn't check an empty one's."""
    empties = [ctx.reduce(is_empty(shape)) for shape in shapes]
    if False in empties:
        common = shapes[empties.index(False)]
    else:
        common = shapes[0]
        for shape, empty in zip(shapes[::-1], empties[::-1], strict=True):
            common = tuple(if_else(empty, later, size) for later, size in zip(common, shape, strict=True))
    fitted = []
    for index, (tensor, shape, empty) in enumerate(zip(inputs, shapes, empties, strict=True)):
        sizes = (*common[:axis], shape[axis], *common[axis + 1 :])
        reason = f"unless it is empty, input {index} must agree with the others off axis {axis}"
        ctx.require(empty | all_of(list(map(eq, shape, sizes))), reason, expected=sizes, found=shape)
        fitted.append(tensor if sizes == shape else tensor.with_shape(sizes))
    return fitted


@operator("Expand", 8, "rearrange", example([3, 1], constant([2, 1, 6])))
def expand(ctx: Context, params: Params, x: Tensor, shape: Tensor) -> Tensor:
    """Broadcast the input against a shape; a 1 on either side gives way."""
    return ops.expand(ctx, x, ctx.sizes(shape, "the target shape"), both_ways=True)


@operator("Tile", 6, "rearrange", example([2, 3], constant([2, 4])))
def tile(ctx: Context, params: Params, x: Tensor, repeats: Tensor) -> Tensor:
    """Repeat the input along each axis."""
    expect_vector(ctx, repeats, "the repeats")
    counts = ctx.sizes(repeats, "the repeats")
    return unknown_sizes(ctx, x, repeats) if counts is None else ops.tile(ctx, x, counts)


class PadParams(Params):
    mode: Literal["constant", "reflect", "edge", "wrap"] = "constant"


def _padded(
    ctx: Context, mode: str, data: Tensor, begin: Sequence[Dim | None], end: Sequence[Dim | None], filler: Element
) -> Tensor:
    result = ops.pad(ctx, data, begin, end, filler if mode == "constant" else None)
    if mode == "constant" or data.shape is None:
        return result
    for axis, (size, before, after) in enumerate(zip(data.shape, begin, end, strict=True)):
        if before is not None and after is not None and (before, after) != (0, 0):
            kept, widest = size + ctx.minimum(before, 0) + ctx.minimum(after, 0), ctx.maximum(before, after)
            least = ctx.maximum(widest, 0) + 1 if mode == "reflect" else 1
            stays_empty = is_empty(data.shape) & ((size >= 1) | (before + after <= 0))
            fits = (kept >= least) | stays_empty
            reason = f"axis {axis} is too short for pads in {mode} mode"
            ctx.require(fits, reason, expected=f"at least {least}", found=kept)
    return result


@operator("Pad", 18, "rearrange", example([1, 3, 8, 8], constant([0, 0, 1, 2, 0, 0, 1, 2])))
def pad(
    ctx: Context,
    params: PadParams,
    data: Tensor,
    pads: Tensor,
    constant_value: Tensor | None = None,
    axes: Tensor | None = None,
) -> Tensor:
    """Add to both ends of each axis, or of the given axes; negative pads crop."""
    amounts = ctx.entries(pads, "the pads")
    chosen = None if axes is None else ctx.ints(axes, "the axes")
    if axes is not None and (chosen is None or data.shape is None):
        return unknown_sizes(ctx, data, axes)
    if amounts is None and data.shape is None:
        return data.with_shape(None)
    rank = len(amounts or ()) // 2 if data.shape is None else len(data.shape)
    padded = range(rank) if chosen is None else normalize_axes(chosen, rank)
    amounts = (None,) * 2 * len(padded) if amounts is None else amounts
    expect_count(amounts, 2 * len(padded), "pads", "end of each axis")
    begin: list[Dim | None] = [0] * rank
    end = list(begin)
    for index, axis in enumerate(padded):
        begin[axis], end[axis] = amounts[index], amounts[index + len(padded)]
    filler = 0 if constant_value is None else (ops.listed(constant_value) or (None,))[0]
    return _padded(ctx, params.mode, data, begin, end, filler)


pad_11 = variant(pad, 11, inputs=["data", "pads", "constant_value?"])


class PadByAttributeParams(PadParams):
    pads: Ints
    value: float = 0.0


@operator("Pad", 2, "rearrange", example([1, 3, 8, 8], pads=[0, 0, 1, 2, 0, 0, 1, 2]))
def pad_2(ctx: Context, params: PadByAttributeParams, data: Tensor) -> Tensor:
    """Add to both ends of each axis; negative pads crop."""
    filler = ops.cast(ctx, Tensor((), "float64", (params.value,)), data.dtype)
    padded: Tensor = pad(ctx, params, data, vector(params.pads), filler)
    return padded


class CropPadParams(Params):
    axes: Ints = ()


@operator("CenterCropPad", 18, "rearrange", example([20, 8, 3], constant([10, 10]), axes=[0, 1]))
def center_crop_pad(ctx: Context, params: CropPadParams, x: Tensor, shape: Tensor) -> Tensor:
    """Crop or pad around the centre, to the given sizes."""
    sizes = ctx.sizes(shape, "the target shape")
    if x.shape is None:
        return x.with_shape(None if params.axes else sizes)
    axes = normalize_axes(params.axes, len(x.shape)) if params.axes else range(len(x.shape))
    sizes = tuple(ctx.fresh(ctx.cause(shape)) for _ in axes) if sizes is None else sizes
    expect_count(sizes, len(axes), "the target shape")
    new = dict(zip(axes, sizes, strict=True))
    return x.with_shape(new.get(axis, size) for axis, size in enumerate(x.shape))
