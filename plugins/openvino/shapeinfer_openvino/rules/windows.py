"""Convolutions, pooling and patches."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field

from shapeinfer import Context, Params, Rule, Tensor, shapes
from shapeinfer.dims import Dim
from shapeinfer.params import Count, CountsPerAxis, Flag, Int, Ints, Sizes, SizesPerAxis
from shapeinfer.shapes import Shape, per_axis
from shapeinfer_openvino.rules.declaring import (
    AutoPad,
    IndexType,
    Word,
    check_rank,
    const,
    match,
    op,
    refuse_param,
    same_dtype,
    sizes_of,
    typed,
)

_X = [1, 6, 20, 24]
_WINDOW = {"strides": [2, 2], "dilations": [1, 1], "pads_begin": [1, 1], "pads_end": [1, 1], "auto_pad": "explicit"}


class Window(Params):
    strides: CountsPerAxis = 1
    dilations: CountsPerAxis = 1
    pads_begin: Ints = ()
    pads_end: Ints = ()
    auto_pad: AutoPad = "explicit"
    output_padding: SizesPerAxis = 0
    group: Count = 1
    deformable_group: Count = 1

    ignored = ("bilinear_interpolation_pad", "mode", "pad_value")


class Pooling(Params):
    kernel: CountsPerAxis
    strides: CountsPerAxis = 1
    dilations: CountsPerAxis = 1
    pads_begin: Sizes = ()
    pads_end: Sizes = ()
    auto_pad: AutoPad = "explicit"
    rounding_type: Word[Literal["floor", "ceil", "ceil_torch"]] = "floor"
    index_element_type: IndexType = "int64"
    axis: Int = 0
    exclude_pad: Flag = Field(False, alias="exclude-pad")


class Adaptive(Params):
    index_element_type: IndexType = "int64"


class Patches(Params):
    sizes: CountsPerAxis
    strides: CountsPerAxis = 1
    rates: CountsPerAxis = 1
    auto_pad: Word[Literal["valid", "same_upper", "same_lower"]] = "valid"


def _is_same(auto_pad: str) -> bool:
    return auto_pad in ("same_upper", "same_lower")


def _pads(params: Window | Pooling, count: int) -> list[tuple[int, ...]]:
    """The pads at both ends, which count only where `auto_pad` leaves them to the file."""
    explicit = params.auto_pad in ("explicit", "notset")
    given = {"pads_begin": params.pads_begin, "pads_end": params.pads_end}
    return [
        per_axis(None if not (explicit and pads) else pads[0] if len(pads) == 1 else pads, count, name, 0)
        for name, pads in given.items()
    ]


def _places(ctx: Context, params: Window | Pooling, sizes: Shape, kernel: Sequence[Dim], **options: Any) -> Shape:
    begin, end = _pads(params, len(sizes))
    same = _is_same(params.auto_pad)
    return shapes.window_counts(ctx, sizes, kernel, params.strides, begin, end, params.dilations, same=same, **options)


def _operands(ctx: Context, x: Tensor, weights: Tensor, grouped: bool) -> tuple[Shape, Shape] | None:
    """The dims of the input and of the weights, which always begin with the groups. Either rank tells the other."""
    rank = x.rank if x.rank is not None else None if weights.rank is None else weights.rank - grouped
    if rank is None:
        return None
    ctx.require(3 <= rank <= 5, "a convolution has 1 to 3 spatial axes", expected="rank 3 to 5", found=rank)
    filters = ctx.dims(weights, rank + grouped, what="the weights")
    return ctx.dims(x, rank), filters if grouped else (1, *filters)


def _convolution(name: str, summary: str, weights: Any, *, grouped: bool = False, binary: bool = False) -> Rule:
    def convolution(ctx: Context, params: Window, x: Tensor, weights: Tensor) -> Tensor:
        dtype = x.dtype if binary else same_dtype(x, weights)
        if binary:
            check_rank(x, 4, 4, "the input")
        if (operands := _operands(ctx, x, weights, grouped)) is None:
            return Tensor(None, dtype)
        (batch, channels, *sizes), (groups, outputs, inputs, *kernel) = operands
        ctx.merge(groups * inputs, channels, "the input channels must match the weights")
        return Tensor((batch, groups * outputs, *_places(ctx, params, tuple(sizes), kernel)), dtype)

    return op(name, 1, "window", _X, weights, given=_WINDOW, summary=summary)(convolution)


def _transposed(name: str, summary: str, weights: list[int], *, grouped: bool = False) -> Rule:
    def transposed(
        ctx: Context, params: Window, x: Tensor, weights: Tensor, output_shape: Tensor | None = None
    ) -> Tensor:
        dtype = same_dtype(x, weights)
        if (operands := _operands(ctx, x, weights, grouped)) is None:
            return Tensor(None, dtype)
        (batch, channels, *sizes), (groups, inputs, outputs, *kernel) = operands
        ctx.merge(groups * inputs, channels, "the input channels must match the weights")
        count = len(sizes)
        steps, dilations, extra = (
            per_axis(getattr(params, n), count, n) for n in ("strides", "dilations", "output_padding")
        )
        if output_shape is not None:
            match(ctx, output_shape=(output_shape, str(count)))
            return Tensor((batch, groups * outputs, *sizes_of(ctx, output_shape, count, "the output shape")), dtype)
        begin, end = _pads(params, count)
        axes = zip(sizes, kernel, steps, begin, end, dilations, extra, strict=True)
        names = shapes.spatial_names(count)
        grown = [shapes.transposed_window_size(ctx, *axis, what=what) for axis, what in zip(axes, names, strict=True)]
        return Tensor((batch, groups * outputs, *grown), dtype)

    return op(name, 1, "window", _X, weights, given=_WINDOW | {"output_padding": [1, 1]}, summary=summary)(transposed)


CONVOLUTIONS = [
    _convolution("Convolution", "Slide filters over 1 to 3 spatial axes.", [8, 6, 3, 3]),
    _convolution("GroupConvolution", "A convolution for each group of channels.", [2, 4, 3, 3, 3], grouped=True),
    _convolution(
        "BinaryConvolution", "A convolution with weights of one bit.", typed("uint1", 8, 6, 3, 3), binary=True
    ),
    _transposed("ConvolutionBackpropData", "A transposed convolution.", [6, 8, 3, 3]),
    _transposed(
        "GroupConvolutionBackpropData", "A transposed convolution for each group.", [2, 3, 4, 3, 3], grouped=True
    ),
]


@op(
    "DeformableConvolution", 1, "window", _X, [1, 18, 10, 12], [8, 3, 3, 3],
    given=_WINDOW | {"group": 2, "deformable_group": 1},
)  # fmt: skip
def deformable_convolution(
    ctx: Context, params: Window, x: Tensor, offsets: Tensor, weights: Tensor, mask: Tensor | None = None
) -> Tensor:
    """A convolution whose taps are moved by offsets."""
    size = match(
        ctx,
        x=(x, "batch channels height width"),
        offsets=(offsets, "batch shifts output_height output_width"),
        weights=(weights, "outputs inputs rows columns"),
        mask=(mask, "batch taps output_height output_width"),
    )
    shapes.check_groups(ctx, size["channels"], size["inputs"], size["outputs"], params.group)
    taps = params.deformable_group * size["rows"] * size["columns"]
    ctx.merge(2 * taps, size["shifts"], "each tap needs two channels of offsets")
    ctx.merge(taps, size.get("taps", taps), "each tap needs a channel of the mask")
    places = _places(ctx, params, (size["height"], size["width"]), (size["rows"], size["columns"]))
    places = ctx.merge_shapes(places, (size["output_height"], size["output_width"]), "each output needs its offsets")
    return Tensor((size["batch"], size["outputs"], *places), same_dtype(x, offsets, weights, mask))


def _pooled(ctx: Context, params: Pooling, sizes: Shape, kernel: Sequence[int], *, averages: bool) -> Shape:
    count, rounding = len(sizes), params.rounding_type
    strides, dilations = per_axis(params.strides, count, "strides"), per_axis(params.dilations, count, "dilations")
    spans = [shapes.dilated(ctx, size, dilation) for size, dilation in zip(kernel, dilations, strict=True)]
    if averages and params.exclude_pad:
        for span, *pads in zip(spans, *_pads(params, count), strict=True):
            ctx.require(span > max(pads), "with exclude-pad, no window may lie wholly in the pads", found=pads)
    places = _places(
        ctx,
        params,
        sizes,
        kernel,
        rounding="floor" if rounding == "floor" else "ceil",
        drop_outside=rounding == "ceil_torch",
    )
    if not (_is_same(params.auto_pad) and rounding == "ceil"):
        return places
    # Where windows leave gaps, rounding up gives what lies past the last one a window of its own.
    return tuple(
        place
        if span >= stride
        else shapes.window_count(ctx, size, span, stride, shapes.same_padding(ctx, size, span, stride), rounding="ceil")
        for place, size, span, stride in zip(places, sizes, spans, strides, strict=True)
    )


def _pool(name: str, since: int, summary: str, *, dilated: bool = False, indices: bool = False) -> Rule:
    def pool(ctx: Context, params: Pooling, x: Tensor) -> list[Tensor]:
        if params.rounding_type == "ceil_torch" and since < 14:
            raise refuse_param("rounding_type", "floor or ceil before opset 14", params.rounding_type)
        if not dilated and params.dilations != 1:
            params = params.model_copy(update={"dilations": 1})  # as OpenVINO, which doesn't read it in this version
        pooled = x.with_shape(None)
        if x.shape is not None or not isinstance(params.kernel, int):
            check_rank(x, 3, 5, "the input")
            kernel = per_axis(params.kernel, len(x.shape) - 2, "kernel") if x.shape else params.kernel
            assert not isinstance(kernel, int)
            dims = ctx.dims(x, len(kernel) + 2)
            if indices:
                shapes.normalize_axis(params.axis, len(dims))
            pooled = x.with_shape((*dims[:2], *_pooled(ctx, params, dims[2:], kernel, averages=name == "AvgPool")))
        return [pooled, pooled.with_dtype(params.index_element_type)] if indices else [pooled]

    given = (
        _WINDOW | {"kernel": [3, 3], "rounding_type": "floor"} | ({"exclude-pad": True} if name == "AvgPool" else {})
    )
    given = {key: value for key, value in given.items() if dilated or key != "dilations"}
    return op(name, since, "window", _X, given=given, summary=summary, outputs=1 + indices)(pool)


POOLS = [
    _pool("AvgPool", 1, "The mean of each window."),
    _pool("AvgPool", 14, "The mean of each window."),
    _pool("AvgPool", 16, "The mean of each window.", dilated=True),
    _pool("MaxPool", 1, "The maximum of each window."),
    _pool("MaxPool", 8, "The maximum of each window, and its index.", dilated=True, indices=True),
    _pool("MaxPool", 14, "The maximum of each window, and its index.", dilated=True, indices=True),
]


@op("AdaptiveAvgPool", 8, "window", _X, const([7, 7]))
def adaptive_avg_pool(ctx: Context, params: Params, x: Tensor, output_shape: Tensor) -> Tensor:
    """The means of as many windows as are asked for."""
    check_rank(x, 3, 5, "the input")
    if x.shape is None:
        return x.with_shape(None)
    return x.with_shape((*x.shape[:2], *sizes_of(ctx, output_shape, len(x.shape) - 2, "the output shape")))


@op("AdaptiveMaxPool", 8, "window", _X, const([7, 7]), given={"index_element_type": "i64"}, outputs=2)
def adaptive_max_pool(ctx: Context, params: Adaptive, x: Tensor, output_shape: Tensor) -> list[Tensor]:
    """The maxima of as many windows as are asked for, and their indices."""
    pooled = adaptive_avg_pool(ctx, params, x, output_shape)
    return [pooled, pooled.with_dtype(params.index_element_type)]


@op(
    "ExtractImagePatches",
    3,
    "window",
    _X,
    given={"sizes": [3, 3], "strides": [5, 5], "rates": [1, 2], "auto_pad": "valid"},
)
def extract_image_patches(ctx: Context, params: Patches, x: Tensor) -> Tensor:
    """Stack the elements of each window along the channels."""
    batch, channels, *sizes = ctx.dims(x, 4)
    kernel, rates = per_axis(params.sizes, 2, "sizes"), per_axis(params.rates, 2, "rates")
    same = _is_same(params.auto_pad)
    places = shapes.window_counts(ctx, sizes, kernel, params.strides, dilations=rates, same=same, too_small="empty")
    return x.with_shape((batch, channels * kernel[0] * kernel[1], *places))


@op(
    "Col2Im", 15, "window", [2, 12, 9], const([4, 4]), const([2, 2]),
    given={"strides": [1, 1], "dilations": [1, 1], "pads_begin": [0, 0], "pads_end": [0, 0]},
)  # fmt: skip
def col2im(ctx: Context, params: Window, columns: Tensor, output_size: Tensor, kernel_size: Tensor) -> Tensor:
    """Put the elements of windows back into an image."""
    check_rank(columns, 2, 3, "the columns")
    sizes, kernel = sizes_of(ctx, output_size, 2, "the output size"), sizes_of(ctx, kernel_size, 2, "the kernel size")
    if columns.shape is None:
        return columns.with_shape(None)
    *batch, depth, count = columns.shape
    ctx.merge(ctx.product(_places(ctx, params, sizes, kernel)), count, "each window needs one column")
    return columns.with_shape((*batch, ctx.exact_div(depth, ctx.product(kernel), "length of a column"), *sizes))
