"""The layers that the models of keras.applications define for themselves."""

from __future__ import annotations

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import Count, Float
from shapeinfer_tensorflow.dialects import keras
from shapeinfer_tensorflow.keras.layers.base import LayerParams, add_weight, autocast

_SHAPE = [2, 7, 7, 96]


class LayerScaleParams(LayerParams):
    init_values: Float
    projection_dim: Count


@keras.rule("LayerScale", kind="elementwise", example=example(_SHAPE, init_values=1e-6, projection_dim=96))
def layer_scale(ctx: Context, params: LayerScaleParams, x: Tensor) -> Tensor:
    """ConvNeXt's learned scale for each channel."""
    return ops.elementwise(ctx, None, add_weight(ctx, params, params.projection_dim), x)


class StochasticDepthParams(LayerParams):
    drop_path_rate: Float


@keras.rule("StochasticDepth", kind="elementwise", example=example(_SHAPE, drop_path_rate=0.1))
def stochastic_depth(ctx: Context, params: StochasticDepthParams, x: Tensor) -> Tensor:
    """ConvNeXt's dropout of whole samples."""
    return autocast(params, x)


class ScaledSumParams(LayerParams):
    scale: Float


@keras.rule("CustomScaleLayer", kind="elementwise", example=example(_SHAPE, _SHAPE, scale=0.2))
def scaled_sum(ctx: Context, params: ScaledSumParams, inputs: Tensor, residual: Tensor) -> Tensor:
    """Inception-ResNet's sum of a tensor and a scaled residual."""
    return ops.elementwise(ctx, None, autocast(params, inputs), residual)
