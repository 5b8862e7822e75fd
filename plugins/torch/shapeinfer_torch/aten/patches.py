"""From a tensor to the elements of its windows, and back."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops, shapes
from shapeinfer.dialect import example
from shapeinfer.params import Count, Counts, Int, Sizes
from shapeinfer.shapes import Shape
from shapeinfer_torch.arguments import SymInt, SymInts
from shapeinfer_torch.aten.promotion import BOOL, COMPLEX, FLOAT, require_category
from shapeinfer_torch.aten.windows import for_each_axis, image_layout, require_at_least, require_filled
from shapeinfer_torch.dialects import aten


class Im2colParams(Params):
    kernel_size: Counts
    dilation: Counts = (1,)
    padding: Sizes = (0,)
    stride: Counts = (1,)


class Col2imParams(Params):
    output_size: SymInts
    kernel_size: Counts
    dilation: Counts = (1,)
    padding: Sizes = (0,)
    stride: Counts = (1,)


def _kernel_and_window(params: Im2colParams | Col2imParams) -> tuple[Shape, ops.Window]:
    window = ops.Window(
        for_each_axis(params.stride, 2, "stride"),
        for_each_axis(params.padding, 2, "padding"),
        for_each_axis(params.dilation, 2, "dilation"),
    )
    return for_each_axis(params.kernel_size, 2, "kernel_size"), window


@aten.rule("im2col", kind="window", example=example([2, 4, 16, 16], kernel_size=[3, 3]))
def im2col(ctx: Context, params: Im2colParams, self: Tensor) -> Tensor:
    """Put the elements of each window of an image into a column."""
    require_category(self.dtype, BOOL + FLOAT + COMPLEX)
    kernel, window = _kernel_and_window(params)
    layout = image_layout(ctx, self, 2)
    if layout is None:
        return self.with_shape(None)
    require_filled(ctx, self, 3)
    *outer, rows, columns = ctx.dims(ops.extract_patches(ctx, self, kernel, window, layout=layout))
    return self.with_shape([*outer, ctx.product([rows, columns])])


@aten.rule("col2im", kind="window", example=example([2, 16, 9], output_size=[4, 4], kernel_size=[2, 2]))
def col2im(ctx: Context, params: Col2imParams, self: Tensor) -> Tensor:
    """Add up columns that each hold one window into an image."""
    require_category(self.dtype, BOOL + FLOAT + COMPLEX)
    kernel, window = _kernel_and_window(params)
    output = ops.col2im(ctx, self, for_each_axis(params.output_size, 2, "output_size"), kernel, window)
    require_filled(ctx, self, 2)
    return output


class UnfoldParams(Params):
    dimension: Int
    size: SymInt
    step: Count


@aten.rule("unfold", kind="window", example=example([2, 16], dimension=1, size=4, step=2))
def unfold(ctx: Context, params: UnfoldParams, self: Tensor) -> Tensor:
    """The windows along one axis. Their elements go on a new last axis."""
    require_at_least(ctx, [params.size], 0, "size")
    if self.shape == ():
        # A scalar counts as one element, and gets no axis for its windows.
        shapes.normalize_axis(params.dimension, 1)
        ctx.require(params.size <= 1, "a window of a scalar holds one element at most", found=params.size)
        return self.with_shape([params.size])
    return ops.unfold(ctx, self, params.dimension, params.size, params.step)
