"""Normalization layers, as they are in eval mode, and softmaxes."""

from __future__ import annotations

from typing import Any, Self

from pydantic import model_validator

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.dims import ne
from shapeinfer.params import Count, Dtype, Flag, Float, Int, Size, Sizes, invalid_param
from shapeinfer.shapes import Shape
from shapeinfer_torch.aten import normalization
from shapeinfer_torch.aten.promotion import COMPLEX, FLOAT, floating, require_category
from shapeinfer_torch.dialects import nn
from shapeinfer_torch.nn.features import count_weights, require_features


class BatchNormParams(Params):
    num_features: Size
    eps: Float = 1e-5
    momentum: Float | None = 0.1
    affine: Flag = True
    track_running_stats: Flag = True
    device: Any = None
    dtype: Dtype | None = None
    bias: Flag = True


class InstanceNormParams(BatchNormParams):
    affine: Flag = False
    track_running_stats: Flag = False


class SyncBatchNormParams(Params):
    num_features: Size
    eps: Float = 1e-5
    momentum: Float | None = 0.1
    affine: Flag = True
    track_running_stats: Flag = True
    process_group: Any = None
    device: Any = None
    dtype: Dtype | None = None
    bias: Flag = True


class LazyNormParams(Params):
    eps: Float = 1e-5
    momentum: Float | None = 0.1
    affine: Flag = True
    track_running_stats: Flag = True
    device: Any = None
    dtype: Dtype | None = None
    bias: Flag = True


_NormParams = BatchNormParams | SyncBatchNormParams | LazyNormParams


def _check_channels(ctx: Context, params: _NormParams, x: Tensor, axis: int) -> Tensor:
    """Only a layer with weights or running statistics compares the channels."""
    if not params.affine and not params.track_running_stats:
        normalization.statistics_dtype(x)
        return x.without_value()
    normalization.statistics_dtype(x, Tensor((), params.dtype))
    if isinstance(params, LazyNormParams):
        # It reads the channels from axis 1, even where the input has no batch.
        name, channels = "num_features, which is taken from axis 1,", ctx.dims(x)[1]
    else:
        name, channels = "num_features", params.num_features
    if params.affine:
        _count_affine(ctx, params.dtype or x.dtype, (channels,), bias=params.bias)
    return require_features(ctx, x, name, channels, axis)


def _count_affine(ctx: Context, dtype: str | None, shape: Shape, *, bias: bool) -> None:
    """Running statistics are buffers, which PyTorch doesn't count among the parameters."""
    count_weights(ctx, dtype, shape, shape if bias else None)


def _batch_norm(ctx: Context, params: _NormParams, x: Tensor) -> Tensor:
    batch, _, *spatial = ctx.dims(x, min_rank=2)
    if params.eps < 0:
        raise invalid_param("eps", "0 or more", params.eps)
    if not params.track_running_stats:
        if params.eps == 0:
            raise invalid_param("eps", "more than 0 without running statistics", params.eps)
        count = ctx.product([batch, *spatial])
        ctx.require(ne(count, 1), "without running statistics, each channel needs more than one value")
    return _check_channels(ctx, params, x, axis=1)


def _declare_norms(count: int) -> None:
    shape = [2, 4, *[8 for _ in range(count)]]
    request = example(shape, num_features=4)
    batch_ranks = (2, 3) if count == 1 else (count + 2,)

    @nn.rule(f"BatchNorm{count}d", kind="normalization", example=request)
    def batch_norm(ctx: Context, params: BatchNormParams, input: Tensor) -> Tensor:
        """Normalize each channel over the batch."""
        ctx.require_rank(input, *batch_ranks)
        if count > 1:
            input = input.with_shape(ctx.dims(input, count + 2))
        return _batch_norm(ctx, params, input)

    @nn.rule(f"InstanceNorm{count}d", kind="normalization", example=request)
    def instance_norm(ctx: Context, params: InstanceNormParams, input: Tensor) -> Tensor:
        """Normalize each channel of each sample. The batch is optional."""
        ctx.require_rank(input, count + 1, count + 2)
        if not params.track_running_stats:
            elements = ctx.product(ctx.dims(input)[-count:])
            ctx.require(ne(elements, 1), "without running statistics, each channel needs more than one value")
        return _check_channels(ctx, params, input, axis=-count - 1)

    nn.variant(batch_norm, f"LazyBatchNorm{count}d", params=LazyNormParams, example=example(shape))
    nn.variant(instance_norm, f"LazyInstanceNorm{count}d", params=LazyNormParams, example=example(shape))


for _count in (1, 2, 3):
    _declare_norms(_count)


@nn.rule("SyncBatchNorm", kind="normalization", example=example([2, 4, 8, 8], num_features=4))
def sync_batch_norm(ctx: Context, params: SyncBatchNormParams, input: Tensor) -> Tensor:
    """Normalize each channel over the batches of several processes."""
    return _batch_norm(ctx, params, input)


class GroupNormParams(Params):
    num_groups: Count
    num_channels: Size
    eps: Float = 1e-5
    affine: Flag = True
    device: Any = None
    dtype: Dtype | None = None
    bias: Flag = True

    @model_validator(mode="after")
    def _check_groups(self) -> Self:
        if self.num_channels % self.num_groups:
            raise invalid_param("num_channels", f"a multiple of num_groups, {self.num_groups}", self.num_channels)
        return self


@nn.rule("GroupNorm", kind="normalization", example=example([2, 4, 8, 8], num_groups=2, num_channels=4))
def group_norm(ctx: Context, params: GroupNormParams, input: Tensor) -> Tensor:
    """Normalize equal groups of channels in each sample."""
    ctx.require_rank(input, min_rank=2)
    normalization.statistics_dtype(input, Tensor((), params.dtype) if params.affine else None)
    if params.affine:
        input = require_features(ctx, input, "num_channels", params.num_channels, axis=1)
        _count_affine(ctx, params.dtype or input.dtype, (params.num_channels,), bias=params.bias)
    output = ops.group_norm(ctx, input, None, None, params.num_groups)
    ctx.require(ne(ctx.product(ctx.dims(output)), params.num_groups), "each group needs more than one value")
    return output


class LayerNormParams(Params):
    normalized_shape: Sizes
    eps: Float = 1e-5
    elementwise_affine: Flag = True
    bias: Flag = True
    device: Any = None
    dtype: Dtype | None = None


@nn.rule("LayerNorm", kind="normalization", example=example([2, 5, 16], normalized_shape=16))
def layer_norm(ctx: Context, params: LayerNormParams, input: Tensor) -> Tensor:
    """Normalize over the last axes."""
    normalization.statistics_dtype(input, Tensor((), params.dtype) if params.elementwise_affine else None)
    if params.elementwise_affine:
        _count_affine(ctx, params.dtype or input.dtype, params.normalized_shape, bias=params.bias)
    return normalization.normalize_last_axes(ctx, input, params.normalized_shape)[0]


class RmsNormParams(Params):
    normalized_shape: Sizes
    eps: Float | None = None
    elementwise_affine: Flag = True
    device: Any = None
    dtype: Dtype | None = None


@nn.rule("RMSNorm", kind="normalization", example=layer_norm.example)
def rms_norm(ctx: Context, params: RmsNormParams, x: Tensor) -> Tensor:
    """Divide by the root mean square of the last axes."""
    require_category(x.dtype, FLOAT + COMPLEX)
    if params.elementwise_affine:
        _count_affine(ctx, params.dtype or x.dtype, params.normalized_shape, bias=False)
    return normalization.normalize_last_axes(ctx, x, params.normalized_shape)[0]


class ResponseNormParams(Params):
    size: Count
    alpha: Float = 1e-4
    beta: Float = 0.75
    k: Float = 1.0


@nn.rule("LocalResponseNorm", kind="normalization", example=example([2, 4, 8, 8], size=3))
def local_response_norm(ctx: Context, params: ResponseNormParams, input: Tensor) -> Tensor:
    """Normalize each element by its neighbours along the channels."""
    ctx.require_rank(input, min_rank=3)
    return input.with_dtype(floating(input.dtype))


@nn.rule("CrossMapLRN2d", kind="normalization", example=local_response_norm.example)
def cross_map_lrn(ctx: Context, params: ResponseNormParams, input: Tensor) -> Tensor:
    """Normalize each element of a batch of images by its neighbours along the channels."""
    require_category(input.dtype, FLOAT)
    sizes = ctx.dims(input, 4)
    ctx.require(sizes[1] >= 1, "there must be a channel")
    return input.with_shape(sizes)


class SoftmaxParams(Params):
    dim: Int | None = None


@nn.rule("Softmax", kind="normalization", example=example([2, 10], dim=1))
def softmax(ctx: Context, params: SoftmaxParams, input: Tensor) -> Tensor:
    """Probabilities along an axis, or their logarithms."""
    return normalization.softmax_along(input, params.dim or 0)  # without a dim, PyTorch chooses one that exists


nn.variant(softmax, "Softmin")
nn.variant(softmax, "LogSoftmax")


@nn.rule("Softmax2d", kind="normalization", example=example([2, 4, 8, 8]))
def softmax_2d(ctx: Context, params: Params, input: Tensor) -> Tensor:
    """Probabilities along an image's channels. The batch is optional."""
    ctx.require_rank(input, 3, 4)
    return normalization.softmax_along(input, -3)
