"""The pooling layers, and MaxUnpool."""

from __future__ import annotations

from typing import Annotated, Any, TypeAlias

from pydantic import Field

from shapeinfer import Context, InvalidParamsError, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.params import Counts, Flag, Floats, Int, Size, Sizes, invalid_param
from shapeinfer.shapes import Shape
from shapeinfer_torch.aten import pooling
from shapeinfer_torch.aten.indices import with_indices
from shapeinfer_torch.aten.promotion import floating
from shapeinfer_torch.aten.resizing import scaled_sizes
from shapeinfer_torch.aten.windows import SPATIAL_RANKS, example_image, for_each_axis, require_entries
from shapeinfer_torch.dialects import nn

# One size for all spatial axes, or an entry for each. An entry of None keeps the input's size.
OutputSize: TypeAlias = Size | tuple[Size | None, ...]


class MaxUnpoolParams(Params):
    kernel_size: Counts
    stride: Counts | None = Field(None, description="by default as kernel_size")
    padding: Sizes = (0,)


class MaxPoolParams(MaxUnpoolParams):
    dilation: Counts = (1,)
    return_indices: Flag = False
    ceil_mode: Flag = False


class AvgPool1dParams(MaxUnpoolParams):
    ceil_mode: Flag = False
    count_include_pad: Flag = True


class AvgPoolParams(AvgPool1dParams):
    divisor_override: Int | None = None


class LPPoolParams(Params):
    norm_type: float
    kernel_size: Counts
    stride: Counts | None = Field(None, description="by default as kernel_size")
    ceil_mode: Flag = False


class AdaptiveAvgPoolParams(Params):
    output_size: OutputSize


class AdaptiveMaxPoolParams(AdaptiveAvgPoolParams):
    return_indices: Flag = False


class FractionalMaxPoolParams(Params):
    kernel_size: Counts
    output_size: Sizes | None = None
    output_ratio: Floats | None = None
    return_indices: Flag = False
    random_samples: Annotated[Any, Field(alias="_random_samples")] = None


def _outputs(output: Tensor, return_indices: bool) -> list[Tensor]:
    return with_indices(output) if return_indices else [output]


def _output_size(ctx: Context, x: Tensor, count: int, given: OutputSize) -> Shape:
    """An adaptive pool's size for each spatial axis."""
    if isinstance(given, int):
        return (given,) * count
    require_entries(given, count, "output_size")
    if count == 1 and None in given:
        raise invalid_param("output_size", "a number", given)
    sizes = ctx.dims(x, min_rank=count + 1)[-count:]
    return tuple(old if new is None else new for old, new in zip(sizes, given, strict=True))


def _declare(count: int) -> None:
    image = example_image(count)
    by_windows = example(image, kernel_size=3, stride=2)
    to_size = example(image, output_size=7)

    @nn.rule(f"MaxPool{count}d", kind="window", example=by_windows)
    def max_pool(ctx: Context, params: MaxPoolParams, input: Tensor) -> list[Tensor]:
        """The maximum of each window."""
        output = pooling.pool(
            ctx,
            input,
            count,
            params.kernel_size,
            params.stride,
            params.padding,
            params.dilation,
            ceil_mode=params.ceil_mode,
        )
        return _outputs(output, params.return_indices)

    avg_params = AvgPool1dParams if count == 1 else AvgPoolParams

    @nn.rule(f"AvgPool{count}d", kind="window", params=avg_params, example=by_windows)
    def avg_pool(ctx: Context, params: AvgPool1dParams, input: Tensor) -> Tensor:
        """The mean of each window."""
        return pooling.average_pool(
            ctx,
            input,
            count,
            params.kernel_size,
            params.stride,
            params.padding,
            ceil_mode=params.ceil_mode,
            divisor_override=params.divisor_override if isinstance(params, AvgPoolParams) else None,
        )

    @nn.rule(f"LPPool{count}d", kind="window", example=example(image, norm_type=2, kernel_size=3))
    def lp_pool(ctx: Context, params: LPPoolParams, input: Tensor) -> Tensor:
        """The p-norm of each window."""
        if params.norm_type == 0:
            raise invalid_param("norm_type", "a number other than 0", 0)
        if abs(params.norm_type) == float("inf"):
            return pooling.pool(ctx, input, count, params.kernel_size, params.stride, ceil_mode=params.ceil_mode)
        output = pooling.average_pool(ctx, input, count, params.kernel_size, params.stride, ceil_mode=params.ceil_mode)
        return output.with_dtype(floating(output.dtype))

    @nn.rule(f"AdaptiveAvgPool{count}d", kind="window", example=to_size)
    def adaptive_avg_pool(ctx: Context, params: AdaptiveAvgPoolParams, input: Tensor) -> Tensor:
        """The means of whatever windows give the output's sizes."""
        if input.shape is None:
            return input.with_shape(None)
        return pooling.adaptive_average_pool(ctx, input, count, _output_size(ctx, input, count, params.output_size))

    @nn.rule(f"AdaptiveMaxPool{count}d", kind="window", example=to_size)
    def adaptive_max_pool(ctx: Context, params: AdaptiveMaxPoolParams, input: Tensor) -> list[Tensor]:
        """The maxima of whatever windows give the output's sizes."""
        if input.shape is None:
            return _outputs(input.with_shape(None), params.return_indices)
        output = pooling.adaptive_max_pool(ctx, input, count, _output_size(ctx, input, count, params.output_size))
        return _outputs(output, params.return_indices)

    @nn.rule(f"MaxUnpool{count}d", kind="window", example=example(image, typed("int64", *image), kernel_size=2))
    def max_unpool(ctx: Context, params: MaxUnpoolParams, input: Tensor, indices: Tensor) -> Tensor:
        """Put the maxima of a pool back at their indices."""
        kernel = for_each_axis(params.kernel_size, count, "kernel_size")
        strides = for_each_axis(params.stride or kernel, count, "stride")
        window = ops.Window(strides, for_each_axis(params.padding, count, "padding"))
        layout = pooling.unpool_layout(ctx, input, indices, count)
        if layout is None:
            return input.with_shape(None)
        return ops.unpool(ctx, input, indices, kernel, window, layout=layout)


def _declare_fractional(count: int) -> None:
    request = example(example_image(count), kernel_size=2, output_ratio=0.5)

    @nn.rule(f"FractionalMaxPool{count}d", kind="window", example=request)
    def fractional_max_pool(ctx: Context, params: FractionalMaxPoolParams, input: Tensor) -> list[Tensor]:
        """The maxima of windows at random steps."""
        if (params.output_size is None) == (params.output_ratio is None):
            raise InvalidParamsError("expected either output_size or output_ratio", field="params.output_size")
        if not all(0 < ratio < 1 for ratio in params.output_ratio or ()):
            raise invalid_param("output_ratio", "numbers between 0 and 1", params.output_ratio)
        if input.shape is None:
            return _outputs(input.with_shape(None), params.return_indices)
        output_size: Shape
        if params.output_size is not None:
            output_size = for_each_axis(params.output_size, count, "output_size")
        else:
            ratios = for_each_axis(params.output_ratio or (), count, "output_ratio")
            output_size = scaled_sizes(ctx, ctx.dims(input, min_rank=count + 1)[-count:], ratios)
        output = pooling.fractional_pool(ctx, input, count, params.kernel_size, output_size)
        return _outputs(output, params.return_indices)


for _count in SPATIAL_RANKS:
    _declare(_count)
_declare_fractional(2)
_declare_fractional(3)
