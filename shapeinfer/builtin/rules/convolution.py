"""Convolutions, over `[N, C, spatial...]`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import Field

from shapeinfer import ops
from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.weights import WeightedParams, WeightShapes, check_weights
from shapeinfer.builtin.rules.windows import WindowParams, sliding_window, warn_of_unused_pads
from shapeinfer.dialect import example
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.params import Count, Size, SizesPerAxis, invalid_param, split_list
from shapeinfer.shapes import Shape


class ConvolutionParams(WindowParams, WeightedParams):
    output: Count = Field(description="the number of output channels")
    group: Count = 1
    dilations: SizesPerAxis = 1
    dilation_x: Size = Field(1, alias="dilation-x")
    dilation_y: Size = Field(1, alias="dilation-y")

    ignored = ("input", "mode", "pad_value")

    def stated_dilations(self) -> int | tuple[int, ...]:
        """Files write 0 for no dilation."""
        if self.kernel is None:
            return self.dilation_y or 1, self.dilation_x or 1
        if isinstance(self.dilations, int):
            return self.dilations or 1
        return tuple([dilation or 1 for dilation in self.dilations])

    def weight_shapes(self, shape: Shape) -> WeightShapes:
        weights = (self.output, shape[1] // self.group, *self.entries("kernel", len(shape) - 2))
        return {"weights": weights, "biases": (self.output,)}


class DeconvolutionParams(ConvolutionParams):
    def weight_shapes(self, shape: Shape) -> WeightShapes:
        weights = (shape[1], self.output // self.group, *self.entries("kernel", len(shape) - 2))
        return {"weights": weights, "biases": (self.output,)}

    def check_request(self, given: Mapping[str, Any]) -> Iterable[str]:
        padding = given.get("output_padding", 0)
        if not _is_all_zeros(padding):
            raise invalid_param("output_padding", "0, since this type has none (take it off 'pads_end')", padding)
        return super().check_request(given)


def _is_all_zeros(value: Any) -> bool:
    entries = split_list(value)
    return isinstance(entries, list | tuple) and all(str(entry) in ("0", "0.0") for entry in entries)


class DeformableParams(ConvolutionParams):
    deformable_group: Count = 1


@ie.rule("Convolution", kind="window", example=example([1, 3, 224, 224], kernel=[7, 7], strides=[2, 2], output=64))
def convolution(
    ctx: Context, params: ConvolutionParams, data: Tensor, weights: Tensor | None = None, biases: Tensor | None = None
) -> Tensor:
    """Slide `output` filters over the spatial axes."""
    kernel, window = sliding_window(ctx, params, data)
    output = ops.convolution(
        ctx, data, None, None, window, groups=params.group, kernel_size=kernel, out_channels=params.output
    )
    check_weights(ctx, params, data, weights, biases)
    warn_of_unused_pads(ctx, params, data, output)
    return output


@ie.rule("BinaryConvolution", kind="window", example=example([1, 64, 56, 56], kernel=[3, 3], output=128))
def binary_convolution(
    ctx: Context, params: ConvolutionParams, data: Tensor, weights: Tensor | None = None, biases: Tensor | None = None
) -> Tensor:
    """A convolution of one-bit data with one-bit weights."""
    # The sums don't fit one bit, and the request doesn't say what holds them.
    return convolution(ctx, params, data.with_dtype(None) if data.dtype == "uint1" else data, weights, biases)


@ie.rule(
    "Deconvolution",
    kind="window",
    example=example([1, 64, 28, 28], kernel=[4, 4], strides=[2, 2], pads_begin=[1, 1], output=32),
)
def deconvolution(
    ctx: Context, params: DeconvolutionParams, data: Tensor, weights: Tensor | None = None, biases: Tensor | None = None
) -> Tensor:
    """A transposed convolution, whose strides enlarge the spatial axes."""
    kernel, window = sliding_window(ctx, params, data, transposed=True)
    output = ops.transposed_convolution(
        ctx, data, None, None, window, groups=params.group, kernel_size=kernel, out_channels=params.output
    )
    check_weights(ctx, params, data, weights, biases)
    warn_of_unused_pads(ctx, params, data, output, transposed=True)
    return output


@ie.rule(
    "DeformableConvolution", kind="window", example=example([1, 8, 20, 24], [1, 18, 18, 22], kernel=[3, 3], output=8)
)
def deformable_convolution(
    ctx: Context,
    params: DeformableParams,
    data: Tensor,
    offsets: Tensor,
    weights: Tensor | None = None,
    biases: Tensor | None = None,
) -> Tensor:
    """A convolution that samples each tap at a learned offset."""
    kernel, window = sliding_window(ctx, params, data)
    output = ops.deformable_convolution(
        ctx,
        data,
        None,
        None,
        window,
        offsets,
        groups=params.group,
        offset_groups=params.deformable_group,
        kernel_size=kernel,
        out_channels=params.output,
        offsets_check="channels",  # the engine takes any other sizes, so files may have them
    )
    check_weights(ctx, params, data, weights, biases)
    warn_of_unused_pads(ctx, params, data, output)
    return output
