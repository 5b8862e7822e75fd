"""Convolutions: plain, grouped, binary, transposed and deformable."""

from __future__ import annotations

from typing import Any

from shapeinfer import Context, Tensor, ops, shapes
from shapeinfer.dialect import example, typed
from shapeinfer.params import Count, SizesPerAxis
from shapeinfer.shapes import Shape, per_axis
from shapeinfer_openvino.dialect import openvino
from shapeinfer_openvino.rules.windows import WINDOW_EXAMPLE, Window, explicit_pads, window_counts


class Convolving(Window):
    output_padding: SizesPerAxis = 0
    group: Count = 1
    deformable_group: Count = 1


def _operands(ctx: Context, x: Tensor, weights: Tensor, grouped: bool) -> tuple[Shape, Shape] | None:
    """The dims of the input and of the weights, which always begin with the groups. Either rank tells the other."""
    rank = x.rank if x.rank is not None else None if weights.rank is None else weights.rank - grouped
    if rank is None:
        return None
    ctx.require(3 <= rank <= 5, "a convolution has 1 to 3 spatial axes", expected="rank 3 to 5", found=rank)
    filters = ctx.dims(weights, rank + grouped, what="the weights")
    return ctx.dims(x, rank), filters if grouped else (1, *filters)


def _convolution(name: str, summary: str, weights: Any, *, grouped: bool = False, binary: bool = False) -> None:
    def convolution(ctx: Context, params: Convolving, x: Tensor, weights: Tensor) -> Tensor:
        dtype = x.dtype if binary else ops.same_dtype(x, weights)
        if binary:
            ctx.require_rank(x, 4)
        if (operands := _operands(ctx, x, weights, grouped)) is None:
            return Tensor(None, dtype)
        (batch, channels, *sizes), (groups, outputs, inputs, *kernel) = operands
        ctx.merge(groups * inputs, channels, "the input channels must match the weights")
        return Tensor((batch, groups * outputs, *window_counts(ctx, params, tuple(sizes), kernel)), dtype)

    ignored = ["mode", "pad_value"] if binary else []
    openvino.rule(
        name,
        since=1,
        kind="window",
        example=example([1, 6, 20, 24], weights, **WINDOW_EXAMPLE),
        summary=summary,
        ignored=ignored,
    )(convolution)


def _transposed(name: str, summary: str, weights: list[int], *, grouped: bool = False) -> None:
    def transposed(
        ctx: Context, params: Convolving, x: Tensor, weights: Tensor, output_shape: Tensor | None = None
    ) -> Tensor:
        dtype = ops.same_dtype(x, weights)
        if (operands := _operands(ctx, x, weights, grouped)) is None:
            return Tensor(None, dtype)
        (batch, channels, *sizes), (groups, inputs, outputs, *kernel) = operands
        ctx.merge(groups * inputs, channels, "the input channels must match the weights")
        count = len(sizes)
        steps, dilations, extra = (
            per_axis(getattr(params, n), count, n) for n in ("strides", "dilations", "output_padding")
        )
        if output_shape is not None:
            ctx.match(output_shape=(output_shape, str(count)))
            return Tensor((batch, groups * outputs, *ctx.sizes(output_shape, "the output shape", count=count)), dtype)
        begin, end = explicit_pads(params, count)
        axes = zip(sizes, kernel, steps, begin, end, dilations, extra, strict=True)
        names = shapes.spatial_names(count)
        grown = [shapes.transposed_window_size(ctx, *axis, what=what) for axis, what in zip(axes, names, strict=True)]
        return Tensor((batch, groups * outputs, *grown), dtype)

    openvino.rule(
        name,
        since=1,
        kind="window",
        example=example([1, 6, 20, 24], weights, **WINDOW_EXAMPLE, output_padding=[1, 1]),
        summary=summary,
    )(transposed)


_convolution("Convolution", "Slide filters over 1 to 3 spatial axes.", [8, 6, 3, 3])
_convolution("GroupConvolution", "A convolution for each group of channels.", [2, 4, 3, 3, 3], grouped=True)
_convolution("BinaryConvolution", "A convolution with weights of one bit.", typed("uint1", 8, 6, 3, 3), binary=True)
_transposed("ConvolutionBackpropData", "A transposed convolution.", [6, 8, 3, 3])
_transposed("GroupConvolutionBackpropData", "A transposed convolution for each group.", [2, 3, 4, 3, 3], grouped=True)


@openvino.rule(
    "DeformableConvolution",
    since=1,
    kind="window",
    example=example([1, 6, 20, 24], [1, 18, 10, 12], [8, 3, 3, 3], **WINDOW_EXAMPLE, group=2, deformable_group=1),
    ignored=["bilinear_interpolation_pad"],
)
def deformable_convolution(
    ctx: Context, params: Convolving, x: Tensor, offsets: Tensor, weights: Tensor, mask: Tensor | None = None
) -> Tensor:
    """A convolution whose taps are moved by offsets."""
    size = ctx.match(
        x=(x, "batch channels height width"),
        offsets=(offsets, "batch shifts output_height output_width"),
        weights=(weights, "outputs inputs rows columns"),
        mask=(mask, "batch taps output_height output_width"),
    )
    shapes.check_groups(ctx, size["channels"], size["inputs"], size["outputs"], params.group)
    taps = params.deformable_group * size["rows"] * size["columns"]
    ctx.merge(2 * taps, size["shifts"], "each tap needs two channels of offsets")
    ctx.merge(taps, size.get("taps", taps), "each tap needs a channel of the mask")
    places = window_counts(ctx, params, (size["height"], size["width"]), (size["rows"], size["columns"]))
    places = ctx.merge_shapes(places, (size["output_height"], size["output_width"]), "each output needs its offsets")
    return Tensor((size["batch"], size["outputs"], *places), ops.same_dtype(x, offsets, weights, mask))
