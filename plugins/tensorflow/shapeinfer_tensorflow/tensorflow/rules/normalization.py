"""Operations that keep the shape, and rescale elements along axes."""

from __future__ import annotations

from typing import Literal

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import Flag, Float
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes

_BATCH_NORM = example([2, 8, 8, 3], [3], [3], [3], [3], is_training=False)


@tensorflow.rule("Softmax", kind="normalization", example=example([2, 10]))
def softmax(ctx: Context, params: Attributes, logits: Tensor) -> Tensor:
    """Probabilities, or their logarithms, along the last axis."""
    return ops.normalize(ctx, logits, [-1])


tensorflow.variant(softmax, "LogSoftmax")


@tensorflow.rule("LRN", kind="normalization", example=example([1, 8, 8, 16]))
def local_response_normalization(ctx: Context, params: Attributes, x: Tensor) -> Tensor:
    """Normalize over neighbouring channels."""
    return x.with_shape(ctx.dims(x, 4))


class BatchNormParams(Attributes):
    data_format: Literal["NHWC", "NCHW", "NDHWC", "NCDHW"] = "NHWC"
    is_training: Flag = True
    exponential_avg_factor: Float = 1.0


@tensorflow.rule("FusedBatchNorm", kind="normalization", outputs=5, example=_BATCH_NORM)
def fused_batch_norm(
    ctx: Context, params: BatchNormParams, x: Tensor, scale: Tensor, offset: Tensor, mean: Tensor, variance: Tensor
) -> list[Tensor]:
    """Normalize each channel. The result is followed by the mean, the variance and two vectors for the gradient."""
    ctx.require_rank(x, 4, 5)
    if x.shape is None:
        x = x.with_shape(ctx.dims(x, len(params.data_format)))
    layout = "N...C" if params.data_format.endswith("C") else "NC..."
    # Training without a moving average reads no statistics, and they are then mostly empty.
    reads_statistics = not params.is_training or params.exponential_avg_factor != 1
    statistics = (mean, variance) if reads_statistics else (None, None)
    y = ops.batch_norm(ctx, x, scale, offset, *statistics, layout=layout)
    vector = scale.with_shape([ctx.dims(y)[-1 if layout == "N...C" else 1]])
    return [y, *[vector] * 4]


tensorflow.variant(fused_batch_norm, "FusedBatchNormV2")


@tensorflow.rule("FusedBatchNormV3", kind="normalization", outputs=6, example=_BATCH_NORM)
def fused_batch_norm_v3(
    ctx: Context, params: BatchNormParams, x: Tensor, scale: Tensor, offset: Tensor, mean: Tensor, variance: Tensor
) -> list[Tensor]:
    """FusedBatchNorm, with a sixth output for the device's own use. On the CPU that is a scalar."""
    return [*fused_batch_norm(ctx, params, x, scale, offset, mean, variance), scale.with_shape(())]


@tensorflow.rule(
    "BatchNormWithGlobalNormalization",
    kind="normalization",
    example=example([2, 8, 8, 3], *[[3]] * 4, variance_epsilon=0.001, scale_after_normalization=True),
)
def global_batch_norm(
    ctx: Context, params: Attributes, t: Tensor, mean: Tensor, variance: Tensor, beta: Tensor, gamma: Tensor
) -> Tensor:
    """The batch normalization of the earliest graphs."""
    return ops.batch_norm(ctx, t, gamma, beta, mean, variance, layout="NHWC")
