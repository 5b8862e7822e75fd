"""Pools: over windows, adaptive and fractional, and their reverse."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer import Context, Params, Tensor, ops, shapes
from shapeinfer.dialect import example, typed
from shapeinfer.dims import Dim, all_of, eq
from shapeinfer.params import Counts, Flag, Int, Sizes, invalid_param
from shapeinfer.shapes import Shape
from shapeinfer_torch.arguments import SymInts
from shapeinfer_torch.aten.indices import require_dtype, with_indices
from shapeinfer_torch.aten.promotion import FLOAT, INTEGER, require_category
from shapeinfer_torch.aten.windows import (
    SPATIAL_RANKS,
    example_image,
    for_each_axis,
    image_layout,
    require_at_least,
    require_entries,
    require_filled,
)
from shapeinfer_torch.dialects import aten


def pool(
    ctx: Context,
    x: Tensor,
    count: int,
    kernel_size: Shape,
    stride: Shape | None,
    padding: Shape = (0,),
    dilation: Shape = (1,),
    *,
    ceil_mode: bool,
) -> Tensor:
    """A pool over `count` spatial axes. Without a stride, the windows lie side by side."""
    require_category(x.dtype, INTEGER + FLOAT)
    kernel = for_each_axis(kernel_size, count, "kernel_size")
    strides = for_each_axis(stride or kernel, count, "stride")
    pads = for_each_axis(padding, count, "padding")
    window = ops.Window(strides, pads, for_each_axis(dilation, count, "dilation"))
    for size, pad in zip(kernel, pads, strict=True):
        reason = "padding can't be more than half of kernel_size"
        ctx.require(pad <= size // 2, reason, expected=f"at most {size // 2}", found=pad)
    layout = image_layout(ctx, x, count)
    if layout is None:
        return x.with_shape(None)
    require_filled(ctx, x, count + 1)
    if ceil_mode:
        return ops.pool(
            ctx, x, kernel, window, rounding="ceil", drop_outside=True, too_small="by_formula", layout=layout
        )
    return ops.pool(ctx, x, kernel, window, layout=layout)


def average_pool(
    ctx: Context,
    x: Tensor,
    count: int,
    kernel_size: Shape,
    stride: Shape | None,
    padding: Shape = (0,),
    *,
    ceil_mode: bool,
    divisor_override: int | None = None,
) -> Tensor:
    """A `pool` with what only averages need."""
    if divisor_override == 0:
        raise invalid_param("divisor_override", "a number other than 0", 0)
    output = pool(ctx, x, count, kernel_size, stride, padding, ceil_mode=ceil_mode)
    if count == 3 and x.shape is not None:
        kernel = for_each_axis(kernel_size, count, "kernel_size")
        for size, least, what in zip(x.shape[-count:], kernel, shapes.spatial_names(count), strict=True):
            reason = f"the kernel must fit the {what} without its padding"
            ctx.require(size >= least, reason, expected=f"at least {least}", found=size)
    return output


def _adaptive_pool(ctx: Context, x: Tensor, count: int, output_size: Sequence[Dim], filled_axes: int) -> Tensor:
    require_category(x.dtype, FLOAT)
    require_entries(output_size, count, "output_size")
    layout = image_layout(ctx, x, count)
    if layout is None:
        return x.with_shape(None)
    require_filled(ctx, x, filled_axes)
    return ops.adaptive_pool(ctx, x, output_size, layout=layout)


def adaptive_max_pool(ctx: Context, x: Tensor, count: int, output_size: Sequence[Dim]) -> Tensor:
    """The maxima of whatever windows give `output_size`."""
    # Only the first axis may be empty, be it the batch or the channels.
    return _adaptive_pool(ctx, x, count, output_size, filled_axes=len(x.shape or ()) - 1)


def _adaptive_average_by_windows(ctx: Context, x: Tensor, count: int, output_size: Sequence[Dim]) -> Tensor:
    if count == 3:
        return adaptive_max_pool(ctx, x, count, output_size)
    return _adaptive_pool(ctx, x, count, output_size, filled_axes=count)


def adaptive_average_pool(ctx: Context, x: Tensor, count: int, output_size: Sequence[Dim]) -> Tensor:
    """The means of whatever windows give `output_size`. For sizes of 1 PyTorch calls `mean`, which takes more."""
    require_entries(output_size, count, "output_size")
    if count == 1:
        ctx.require_rank(x, 2, 3)
    is_mean = ctx.decide(all_of([eq(size, 1) for size in output_size]))
    if x.shape is None or not is_mean:
        return _adaptive_average_by_windows(ctx, x, count, output_size)
    require_category(x.dtype, (*FLOAT, "complex"))
    outer = ctx.dims(x, min_rank=count)[:-count]
    return x.with_shape([*outer, *output_size])


def fractional_pool(ctx: Context, x: Tensor, count: int, kernel_size: Shape, output_size: Shape) -> Tensor:
    """The maxima of windows at random steps."""
    output = adaptive_max_pool(ctx, x, count, output_size)
    if x.shape is None:
        return output
    kernel = for_each_axis(kernel_size, count, "kernel_size")
    names = shapes.spatial_names(count)
    for size, width, wanted, what in zip(x.shape[-count:], kernel, output_size, names, strict=True):
        # The kernel for volumes asks for one more element than its windows need.
        least = wanted + width if count == 3 else wanted + width - 1
        reason = f"the {what} must hold the output's windows"
        ctx.require(size >= least, reason, expected=f"at least {least}", found=size)
    return output


def unpool_layout(ctx: Context, x: Tensor, indices: Tensor, count: int) -> str | None:
    """`image_layout` for the inputs of an unpooling, which it checks."""
    require_category(x.dtype, FLOAT)
    require_dtype(indices, ("int64",), "the tensor of indices")
    layout = image_layout(ctx, x, count)
    require_filled(ctx, x, len(x.shape or ()) - 1)
    return layout


class PoolParams(Params):
    kernel_size: Counts
    stride: Counts = ()
    padding: Sizes = (0,)
    ceil_mode: Flag = False


class MaxPoolParams(PoolParams):
    dilation: Counts = (1,)


class AvgPoolParams(PoolParams):
    ignored = ("count_include_pad",)

    divisor_override: Int | None = None


class OutputSizeParams(Params):
    output_size: SymInts


class FractionalParams(Params):
    kernel_size: Counts
    output_size: Sizes


def _declare(count: int) -> None:
    by_windows = example(example_image(count), kernel_size=[3] * count, stride=[2] * count)
    to_size = example(example_image(count), output_size=[7] * count)

    @aten.rule(f"max_pool{count}d", kind="window", example=by_windows)
    def max_pool(ctx: Context, params: MaxPoolParams, self: Tensor) -> Tensor:
        """The maximum of each window."""
        kernel = params.kernel_size
        return pool(
            ctx, self, count, kernel, params.stride, params.padding, params.dilation, ceil_mode=params.ceil_mode
        )

    @aten.rule(f"max_pool{count}d_with_indices", kind="window", outputs=2, example=by_windows)
    def max_pool_with_indices(ctx: Context, params: MaxPoolParams, self: Tensor) -> list[Tensor]:
        """The maximum of each window, and its index."""
        return with_indices(max_pool(ctx, params, self))

    @aten.rule(f"avg_pool{count}d", kind="window", example=by_windows)
    def avg_pool(ctx: Context, params: AvgPoolParams, self: Tensor) -> Tensor:
        """The mean of each window."""
        return average_pool(
            ctx,
            self,
            count,
            params.kernel_size,
            params.stride,
            params.padding,
            ceil_mode=params.ceil_mode,
            divisor_override=params.divisor_override,
        )

    @aten.rule(f"adaptive_avg_pool{count}d", kind="window", example=to_size)
    def adaptive_avg(ctx: Context, params: OutputSizeParams, self: Tensor) -> Tensor:
        """The means of whatever windows give the output's sizes."""
        return adaptive_average_pool(ctx, self, count, params.output_size)

    @aten.rule(f"adaptive_max_pool{count}d", kind="window", outputs=2, example=to_size)
    def adaptive_max(ctx: Context, params: OutputSizeParams, self: Tensor) -> list[Tensor]:
        """The maxima of whatever windows give the output's sizes, and their indices."""
        return with_indices(adaptive_max_pool(ctx, self, count, params.output_size))


def _declare_for_images_and_volumes(count: int) -> None:
    image = example_image(count)

    @aten.rule(f"_adaptive_avg_pool{count}d", kind="window", example=example(image, output_size=[7] * count))
    def adaptive_avg(ctx: Context, params: OutputSizeParams, self: Tensor) -> Tensor:
        """The means of whatever windows give the output's sizes."""
        return _adaptive_average_by_windows(ctx, self, count, params.output_size)

    @aten.rule(
        f"fractional_max_pool{count}d",
        kind="window",
        outputs=2,
        example=example(image, [2, 4, count], kernel_size=[2] * count, output_size=[7] * count),
    )
    def fractional(ctx: Context, params: FractionalParams, self: Tensor, random_samples: Tensor) -> list[Tensor]:
        """The maxima of windows at random steps, and their indices."""
        require_entries(params.kernel_size, count, "kernel_size")
        output = fractional_pool(ctx, self, count, params.kernel_size, params.output_size)
        size = ctx.match(random_samples=(random_samples, f"batch channels {count}"))
        if self.shape is not None:
            *batch, channels = self.shape[:-count]
            ctx.merge(channels, size["channels"], "random_samples must have the input's channels")
            ctx.require(size["batch"] >= ctx.product(batch), "random_samples must cover the batch")
        return with_indices(output)

    @aten.rule(
        f"max_unpool{count}d",
        kind="window",
        ignored=["stride", "padding"],
        example=example(image, typed("int64", *image), output_size=[32] * count),
    )
    def max_unpool(ctx: Context, params: OutputSizeParams, self: Tensor, indices: Tensor) -> Tensor:
        """Put the maxima of a pool back at their indices."""
        require_entries(params.output_size, count, "output_size")
        require_at_least(ctx, params.output_size, 1, "output_size")
        layout = unpool_layout(ctx, self, indices, count)
        if layout is None:
            return self.with_shape(None)
        shape = [*ctx.dims(self)[:-count], *params.output_size]
        return ops.unpool(ctx, self, indices, 1, ops.Window(), output_shape=shape, layout=layout)


for _count in SPATIAL_RANKS:
    _declare(_count)
for _count in (2, 3):
    _declare_for_images_and_volumes(_count)
