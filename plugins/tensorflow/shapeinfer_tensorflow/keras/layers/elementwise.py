"""Activations, dropout and other layers that work on each element."""

from __future__ import annotations

from typing import Annotated, Any, TypeAlias

from pydantic import Field

from shapeinfer import Context, Tensor, ops, shapes
from shapeinfer.dialect import example
from shapeinfer.dims import Dim
from shapeinfer.params import Float, Ints, invalid_param
from shapeinfer_tensorflow.dialects import keras
from shapeinfer_tensorflow.keras.arguments import KEYWORD, SPATIAL_RANKS, DataFormat, example_batch
from shapeinfer_tensorflow.keras.layers.base import (
    LayerParams,
    add_weight,
    autocast,
    computed,
    require_built_rank,
    size_for_weights,
    training_options,
)
from shapeinfer_tensorflow.keras.layers.nested import Activation, activated
from shapeinfer_tensorflow.keras.promotion import floating, only_float
from shapeinfer_tensorflow.keras.serialization import array_shape

Rate: TypeAlias = Annotated[Float, Field(ge=0, le=1)]
NotNegative: TypeAlias = Annotated[Float, Field(ge=0)]
_SHAPE = [2, 5, 8]
_NEED_FLOATS = (
    *("celu", "elu", "gelu", "glu", "hard_tanh", "log_sigmoid", "mish", "silu", "softplus", "sparsemax", "swish"),
    "tanh_shrink",
)


@keras.rule("Identity", kind="identity", example=example(_SHAPE))
def identity(ctx: Context, params: LayerParams, inputs: Tensor, *more: Tensor) -> list[Tensor]:
    """Give the inputs as they are."""
    return [autocast(params, x) for x in (inputs, *more)]


class ActivationParams(LayerParams):
    activation: Activation


@keras.rule("Activation", kind="elementwise", example=example(_SHAPE, activation="relu"))
def activation(ctx: Context, params: ActivationParams, inputs: Tensor) -> Tensor:
    """Apply an activation. `glu` halves the last axis."""
    x = autocast(params, inputs)
    if params.activation in _NEED_FLOATS:
        only_float(x.dtype)
    elif isinstance(params.activation, str) and params.activation not in ("linear", "relu", "relu6"):
        x = x.with_dtype(floating(x.dtype))
    return activated(ctx, params.activation, x)


class ReluParams(LayerParams):
    max_value: NotNegative | None = None
    negative_slope: NotNegative = 0.0
    threshold: NotNegative = 0.0


@keras.rule("ReLU", kind="elementwise", params=ReluParams, example=example(_SHAPE))
def relu(ctx: Context, params: LayerParams, inputs: Tensor) -> Tensor:
    """A function of each element."""
    return autocast(params, inputs)


class LeakyReluParams(LayerParams):
    ignored = ("alpha",)

    negative_slope: NotNegative = 0.3


@keras.rule("LeakyReLU", kind="elementwise", example=example(_SHAPE))
def leaky_relu(ctx: Context, params: LeakyReluParams, inputs: Tensor) -> Tensor:
    """A ReLU with a slope below 0."""
    return inputs.with_dtype(floating(autocast(params, inputs).dtype))


class EluParams(LayerParams):
    alpha: Float = 1.0


@keras.rule("ELU", kind="elementwise", example=example(_SHAPE))
def elu(ctx: Context, params: EluParams, inputs: Tensor) -> Tensor:
    """The exponential linear unit."""
    only_float(inputs.dtype)
    return autocast(params, inputs)


class PreluParams(LayerParams):
    ignored = training_options("alpha")

    shared_axes: Annotated[Ints, KEYWORD] = ()


@keras.rule("PReLU", kind="elementwise", example=example(_SHAPE, shared_axes=[1]))
def prelu(ctx: Context, params: PreluParams, inputs: Tensor) -> Tensor:
    """A ReLU with a learned slope for each element of a sample, but along `shared_axes`."""
    only_float(inputs.dtype)
    x = require_built_rank(ctx, params, inputs)
    dims = ctx.dims(x, min_rank=1)
    built = params.built_shape() or dims
    slopes: list[Dim] = [own if size is None else size for size, own in zip(built[1:], dims[1:], strict=True)]
    for axis in params.shared_axes:
        if not -len(slopes) <= axis - 1 < len(slopes):
            raise invalid_param("shared_axes", f"axes from 1 to {len(slopes)}", list(params.shared_axes))
        slopes[axis - 1] = 1
    # With shared axes, the others must be as they were built. Without any, the slopes merely broadcast.
    for axis in range(1, len(dims)):
        if params.shared_axes and axis not in params.shared_axes:
            size_for_weights(ctx, params, x, axis)
    return ops.elementwise(ctx, None, computed(params, x), add_weight(ctx, params, *slopes))


class SoftmaxParams(LayerParams):
    axis: Ints = (-1,)


@keras.rule("Softmax", kind="normalization", example=example(_SHAPE))
def softmax(ctx: Context, params: SoftmaxParams, inputs: Tensor, mask: Tensor | None = None) -> Tensor:
    """A softmax over one or more axes."""
    if len(params.axis) > 1:
        only_float(inputs.dtype)
    if mask is not None and mask.shape is not None and inputs.shape is not None:
        shapes.broadcast_to(ctx, mask.shape, inputs.shape, "the mask")
    return ops.normalize(ctx, inputs, params.axis).with_dtype(floating(autocast(params, inputs).dtype))


class MaskingParams(LayerParams):
    mask_value: Any = 0.0


@keras.rule("Masking", kind="elementwise", example=example(_SHAPE))
def masking(ctx: Context, params: MaskingParams, inputs: Tensor) -> Tensor:
    """Mask the steps whose features all equal `mask_value`."""
    ctx.require_rank(inputs, min_rank=1)
    return autocast(params, inputs)


class RescalingParams(LayerParams):
    scale: Any
    offset: Any = 0.0


@keras.rule("Rescaling", kind="elementwise", example=example(_SHAPE, scale=0.5))
def rescaling(ctx: Context, params: RescalingParams, inputs: Tensor) -> Tensor:
    """Multiply by `scale` and add `offset`. Either may be a list, with an entry for each channel."""
    operands = [Tensor(array_shape(given)) for given in (params.scale, params.offset)]
    return ops.elementwise(ctx, None, computed(params, inputs), *operands)


class DropoutParams(LayerParams):
    ignored = ("noise_shape", "seed")

    rate: Rate


class NoiseParams(LayerParams):
    ignored = ("seed",)

    stddev: Rate


class PenaltyParams(LayerParams):
    l1: Float = 0.0
    l2: Float = 0.0


_UNCHANGED = "Give the input as it is, outside training."
for _name in ("Dropout", "AlphaDropout", "GaussianDropout"):
    keras.variant(relu, _name, summary=_UNCHANGED, params=DropoutParams, example=example(_SHAPE, rate=0.1))
keras.variant(relu, "GaussianNoise", summary=_UNCHANGED, params=NoiseParams, example=example(_SHAPE, stddev=0.1))
keras.variant(relu, "ActivityRegularization", summary=_UNCHANGED, params=PenaltyParams)


class SpatialDropoutParams(DropoutParams):
    data_format: DataFormat = "channels_last"


def _declare_spatial_dropout(count: int) -> None:
    @keras.rule(f"SpatialDropout{count}D", kind="elementwise", example=example(example_batch(count), rate=0.1))
    def spatial_dropout(ctx: Context, params: SpatialDropoutParams, inputs: Tensor) -> Tensor:
        """Drop whole channels in training."""
        return autocast(params, inputs).with_shape(ctx.dims(inputs, count + 2))


for _count in SPATIAL_RANKS:
    _declare_spatial_dropout(_count)
