"""The backward operators of Core ATen, which a program has where it was exported with its loss's gradients.

A gradient has the shape of its tensor. PyTorch leaves those undefined that `output_mask` doesn't ask for.
"""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer_torch.arguments import SymInt
from shapeinfer_torch.aten.convolution import ConvolutionParams, convolution
from shapeinfer_torch.aten.indices import INDEX_DTYPES, require_dtype
from shapeinfer_torch.aten.normalization import (
    LayerNormParams,
    NativeGroupNormParams,
    native_group_norm,
    native_layer_norm,
)
from shapeinfer_torch.aten.pooling import AvgPoolParams, MaxPoolParams, average_pool, pool
from shapeinfer_torch.dialects import aten

_IMAGES = [2, 4, 8, 8]
_HALVED = [2, 4, 4, 4]


def _require_gradient_of(ctx: Context, gradient: Tensor, output: Tensor) -> None:
    ops.same_dtype(gradient, output)
    ops.same_shape(ctx, output, gradient, what="the output and its gradient")


@aten.rule(
    "convolution_backward",
    kind="window",
    outputs=3,
    ignored=["bias_sizes", "output_mask"],
    example=example([2, 6, 6, 6], _IMAGES, [6, 4, 3, 3]),
)
def convolution_backward(
    ctx: Context, params: ConvolutionParams, grad_output: Tensor, input: Tensor, weight: Tensor
) -> list[Tensor]:
    """The gradients of a convolution's input, weights and bias."""
    output = convolution(ctx, params, input, weight)
    _require_gradient_of(ctx, grad_output, output)
    ctx.count_macs(None)  # the work depends on which gradients are asked for
    return [input.without_value(), weight.without_value(), weight.with_shape(ctx.dims(output)[1:2])]


@aten.rule("avg_pool2d_backward", kind="window", example=example(_HALVED, _IMAGES, kernel_size=[2, 2]))
def avg_pool2d_backward(ctx: Context, params: AvgPoolParams, grad_output: Tensor, self: Tensor) -> Tensor:
    """The gradient of an average pooling's input."""
    window = (params.kernel_size, params.stride, params.padding)
    output = average_pool(ctx, self, 2, *window, ceil_mode=params.ceil_mode, divisor_override=params.divisor_override)
    _require_gradient_of(ctx, grad_output, output)
    return self.without_value()


@aten.rule(
    "max_pool2d_with_indices_backward",
    kind="window",
    example=example(_HALVED, _IMAGES, typed("int64", *_HALVED), kernel_size=[2, 2]),
)
def max_pool2d_backward(
    ctx: Context, params: MaxPoolParams, grad_output: Tensor, self: Tensor, indices: Tensor
) -> Tensor:
    """The gradient of a max pooling's input."""
    window = (params.kernel_size, params.stride, params.padding, params.dilation)
    output = pool(ctx, self, 2, *window, ceil_mode=params.ceil_mode)
    _require_gradient_of(ctx, grad_output, output)
    ops.same_shape(ctx, output, indices, what="the output and the indices")
    return self.without_value()


@aten.rule("_adaptive_avg_pool2d_backward", kind="window", example=example(_HALVED, _IMAGES))
def adaptive_avg_pool2d_backward(ctx: Context, params: Params, grad_output: Tensor, self: Tensor) -> Tensor:
    """The gradient of an adaptive average pooling's input."""
    ctx.require_rank(self, 3, 4)
    sizes = ctx.dims(self)
    pooled = ctx.dims(grad_output, len(sizes), what="the gradient")[-2:]
    _require_gradient_of(ctx, grad_output, self.with_shape((*sizes[:-2], *pooled)))
    return self.without_value()


@aten.rule(
    "native_layer_norm_backward",
    kind="normalization",
    outputs=3,
    ignored=["output_mask"],
    example=example([2, 16], [2, 16], [2, 1], [2, 1], [16], [16], normalized_shape=[16]),
)
def layer_norm_backward(
    ctx: Context,
    params: LayerNormParams,
    grad_out: Tensor,
    input: Tensor,
    mean: Tensor,
    rstd: Tensor,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
) -> list[Tensor]:
    """The gradients of a layer normalization's input, weight and bias."""
    output, statistic, _ = native_layer_norm(ctx, params, input, weight, bias)
    _require_gradient_of(ctx, grad_out, output)
    of_weight = statistic.with_shape(params.normalized_shape)
    return [output, of_weight, of_weight]


@aten.rule(
    "native_group_norm_backward",
    kind="normalization",
    outputs=3,
    ignored=["output_mask"],
    example=example(_IMAGES, _IMAGES, [2, 2], [2, 2], [4], N=2, C=4, HxW=64, group=2),
)
def group_norm_backward(
    ctx: Context,
    params: NativeGroupNormParams,
    grad_out: Tensor,
    input: Tensor,
    mean: Tensor,
    rstd: Tensor,
    weight: Tensor | None = None,
) -> list[Tensor]:
    """The gradients of a group normalization's input, weight and bias."""
    output, statistic, _ = native_group_norm(ctx, params, input, weight)
    _require_gradient_of(ctx, grad_out, output)
    of_weight = statistic.with_shape((params.C,))
    return [output, of_weight, of_weight]


class EmbeddingBackwardParams(Params):
    ignored = ("padding_idx", "scale_grad_by_freq")

    num_weights: SymInt


@aten.rule("embedding_dense_backward", example=example([2, 5, 16], typed("int64", 2, 5), num_weights=100))
def embedding_backward(ctx: Context, params: EmbeddingBackwardParams, grad_output: Tensor, indices: Tensor) -> Tensor:
    """The gradient of an embedding's table."""
    require_dtype(indices, INDEX_DTYPES)
    ctx.require(params.num_weights >= 0, "num_weights can't be negative", found=params.num_weights)
    *rows, width = ctx.dims(grad_output, min_rank=1, what="the gradient")
    ctx.merge(ctx.product(ctx.dims(indices)), ctx.product(rows), "the gradient must have a row for each index")
    return grad_output.with_shape((params.num_weights, width))
