"""Layers that hold other layers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import ValidationInfo, field_validator, model_validator

import shapeinfer
from shapeinfer import Context, InvalidParamsError, Layer, Params, Tensor, UnreadableModelError
from shapeinfer.dialect import example
from shapeinfer.formats import Body
from shapeinfer.params import Count, invalid_param
from shapeinfer_tensorflow.dialects import keras
from shapeinfer_tensorflow.keras.arguments import KEYWORD, channel_axis
from shapeinfer_tensorflow.keras.files.network import read_body
from shapeinfer_tensorflow.keras.layers.base import LayerParams, add_weight, autocast
from shapeinfer_tensorflow.keras.layers.boundary import InputParams
from shapeinfer_tensorflow.keras.layers.convolution import ConvParams, ConvTransposeParams, DepthwiseParams
from shapeinfer_tensorflow.keras.layers.indexing import EmbeddingParams
from shapeinfer_tensorflow.keras.layers.nested import NestedLayer, NestedLayers, applied, in_layer, one_level_deeper
from shapeinfer_tensorflow.keras.layers.pooling import GlobalPoolParams
from shapeinfer_tensorflow.keras.layers.products import DenseParams, EinsumDenseParams, TernaryDenseParams
from shapeinfer_tensorflow.keras.serialization import DOMAIN


def _changed(layer: Layer, info: ValidationInfo, **changes: Any) -> Layer:
    """The same layer, but for some parameters."""
    params = {name: getattr(layer.params, name) for name in layer.params.model_fields_set} | changes
    return shapeinfer.layer(layer.rule.name, params, domain=DOMAIN, registry=info.context)


class SequentialParams(LayerParams):
    ignored = ("build_input_shape",)

    layers: NestedLayers

    @field_validator("layers")
    @classmethod
    def _takes_any_sizes(cls, layers: tuple[Layer, ...], info: ValidationInfo) -> tuple[Layer, ...]:
        first, *rest = layers
        return (_changed(first, info, check_sizes=False), *rest) if isinstance(first.params, InputParams) else layers


def _chain(ctx: Context, layers: Sequence[Layer], inputs: Sequence[Tensor], *, builds: bool) -> Sequence[Tensor]:
    for index, layer in enumerate(layers):
        with in_layer(index):
            inputs = layer.apply(ctx, *inputs)
            if builds and layer.rule.kind == "window":
                for size in (size for output in inputs for size in output.shape or ()):
                    ctx.require(size >= 1, "a model can't be built for sizes that leave a pool's result empty")
    return inputs


@keras.rule("Sequential", kind="control", quick=False, example=example([2, 8, 8, 3], layers=["Flatten()", "Dense(10)"]))
def sequential(ctx: Context, params: SequentialParams, inputs: Tensor, *more: Tensor) -> Sequence[Tensor]:
    """A model that passes the inputs through each layer in turn."""
    is_built = params.build_config is not None or isinstance(params.layers[0].params, InputParams)
    return _chain(ctx, params.layers, (inputs, *more), builds=not is_built)


@keras.rule("Pipeline", kind="control", quick=False, example=sequential.example)
def pipeline(ctx: Context, params: SequentialParams, inputs: Tensor, *more: Tensor) -> Sequence[Tensor]:
    """Pass the inputs through each layer in turn."""
    return _chain(ctx, params.layers, (inputs, *more), builds=False)


class FunctionalParams(LayerParams):
    layers: Annotated[Body, KEYWORD]
    input_layers: Annotated[Any, KEYWORD]
    output_layers: Annotated[Any, KEYWORD]

    @model_validator(mode="before")
    @classmethod
    def _read_graph(cls, given: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        assert info.context is not None
        try:
            with one_level_deeper():
                return given | {"layers": read_body(given, info.context)}
        except UnreadableModelError as error:
            raise InvalidParamsError(error.message, field="params.layers") from None


_INPUT_ALONE = {"class_name": "InputLayer", "name": "x", "config": {"batch_shape": [None, 8]}}


@keras.rule(
    "Functional",
    kind="control",
    quick=False,
    example=example([2, 8], layers=[_INPUT_ALONE], input_layers=["x", 0, 0], output_layers=["x", 0, 0]),
)
def functional(ctx: Context, params: FunctionalParams, inputs: Tensor, *more: Tensor) -> list[Tensor]:
    """A model as a layer. Its parameters are what its `get_config()` gives."""
    return params.layers.run(ctx, [inputs, *more])


class TimeDistributedParams(LayerParams):
    layer: NestedLayer

    @field_validator("layer")
    @classmethod
    def _takes_any_rank(cls, layer: Layer, info: ValidationInfo) -> Layer:
        return _changed(layer, info, check_rank=False) if isinstance(layer.params, GlobalPoolParams) else layer


@keras.rule("TimeDistributed", kind="control", quick=False, example=example([2, 7, 8], layer="Dense(4)"))
def time_distributed(ctx: Context, params: TimeDistributedParams, inputs: Tensor) -> Tensor:
    """Apply a layer to each step of sequences."""
    batch, steps, *sample = ctx.dims(inputs, min_rank=3)
    ctx.require(steps >= 1, "the sequences can't be empty")
    # All steps make one batch, so that the layer counts the work of them all.
    output = applied(ctx, params.layer, autocast(params, inputs).with_shape((batch * steps, *sample)))
    rows, *sample = ctx.dims(output, min_rank=1, what="the layer's output")
    if ctx.simplify(rows) != ctx.simplify(batch * steps):
        batch = ctx.fresh("unknown_type")  # the layer changes its batch
    return output.with_shape((batch, steps, *sample))


class SpectralNormParams(LayerParams):
    layer: NestedLayer
    power_iterations: Count = 1


@keras.rule("SpectralNormalization", kind="control", quick=False, example=example([2, 8], layer="Dense(4)"))
def spectral_normalization(ctx: Context, params: SpectralNormParams, inputs: Tensor) -> Tensor:
    """Apply a layer whose kernel is scaled to a spectral norm of 1."""
    x = autocast(params, inputs)
    output = applied(ctx, params.layer, x)
    _add_singular_vector(ctx, params, params.layer.params, x)
    return output.with_dtype(x.dtype)


def _add_singular_vector(ctx: Context, params: SpectralNormParams, inner: Params, x: Tensor) -> None:
    """It is as long as the last axis of the inner layer's kernel."""
    match inner:
        case DenseParams(units=size) | TernaryDenseParams(units=size) | ConvParams(filters=size):
            add_weight(ctx, params, size)
        case EmbeddingParams(output_dim=size) | DepthwiseParams(depth_multiplier=size):
            add_weight(ctx, params, size)
        case ConvTransposeParams():
            add_weight(ctx, params, ctx.dims(x)[channel_axis(inner.data_format)])
        case LayerParams() if not isinstance(inner, EinsumDenseParams):
            raise invalid_param("layer", "a layer with one kernel", params.layer.rule.name)
        case _:
            ctx.count_parameters(None)
