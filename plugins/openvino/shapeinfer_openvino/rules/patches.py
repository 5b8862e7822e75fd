"""From an image to its windows, and back."""

from __future__ import annotations

from typing import Literal

from shapeinfer import Context, Params, Tensor, shapes
from shapeinfer.dialect import constant, example
from shapeinfer.params import CountsPerAxis
from shapeinfer.shapes import per_axis
from shapeinfer_openvino.dialect import openvino
from shapeinfer_openvino.rules.attributes import Word
from shapeinfer_openvino.rules.windows import Window, is_same, window_counts


class Patches(Params):
    sizes: CountsPerAxis
    strides: CountsPerAxis = 1
    rates: CountsPerAxis = 1
    auto_pad: Word[Literal["valid", "same_upper", "same_lower"]] = "valid"


@openvino.rule(
    "ExtractImagePatches",
    since=3,
    kind="window",
    example=example([1, 6, 20, 24], sizes=[3, 3], strides=[5, 5], rates=[1, 2], auto_pad="valid"),
)
def extract_image_patches(ctx: Context, params: Patches, x: Tensor) -> Tensor:
    """Stack the elements of each window along the channels."""
    batch, channels, *sizes = ctx.dims(x, 4)
    kernel, rates = per_axis(params.sizes, 2, "sizes"), per_axis(params.rates, 2, "rates")
    same = is_same(params.auto_pad)
    places = shapes.window_counts(ctx, sizes, kernel, params.strides, dilations=rates, same=same, too_small="empty")
    return x.with_shape((batch, channels * kernel[0] * kernel[1], *places))


@openvino.rule(
    "Col2Im",
    since=15,
    kind="window",
    example=example(
        [2, 12, 9],
        constant([4, 4]),
        constant([2, 2]),
        strides=[1, 1],
        dilations=[1, 1],
        pads_begin=[0, 0],
        pads_end=[0, 0],
    ),
)
def col2im(ctx: Context, params: Window, columns: Tensor, output_size: Tensor, kernel_size: Tensor) -> Tensor:
    """Put the elements of windows back into an image."""
    ctx.require_rank(columns, 2, 3, what="the columns")
    sizes, kernel = (
        ctx.sizes(output_size, "the output size", count=2),
        ctx.sizes(kernel_size, "the kernel size", count=2),
    )
    if columns.shape is None:
        return columns.with_shape(None)
    *batch, depth, count = columns.shape
    ctx.merge(ctx.product(window_counts(ctx, params, sizes, kernel)), count, "each window needs one column")
    return columns.with_shape((*batch, ctx.exact_div(depth, ctx.product(kernel), "length of a column"), *sizes))
