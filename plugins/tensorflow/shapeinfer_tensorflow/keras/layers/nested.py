"""A layer or a function that is an argument of another layer."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Annotated, Any, TypeAlias

from pydantic import PlainValidator, ValidationInfo, WithJsonSchema

import shapeinfer
from shapeinfer import Context, InvalidInputsError, Layer, ShapeInferError, Tensor, UnknownTypeError, ops
from shapeinfer.errors import quote, suggestion
from shapeinfer.params import invalid_param
from shapeinfer_tensorflow.keras.serialization import DOMAIN, is_object, params_of, type_of

ACTIVATIONS = (
    *("celu", "elu", "exponential", "gelu", "glu", "hard_shrink", "hard_sigmoid", "hard_silu", "hard_swish"),
    *("hard_tanh", "leaky_relu", "linear", "log_sigmoid", "log_softmax", "mish", "relu", "relu6", "selu", "sigmoid"),
    *("silu", "soft_shrink", "softmax", "softplus", "softsign", "sparse_plus", "sparse_sigmoid", "sparsemax"),
    *("squareplus", "swish", "tanh", "tanh_shrink"),
)
_LAYER_SCHEMA = {"type": ["string", "object"], "description": 'A call such as "LSTM(64)", or a serialized layer.'}

# An inner layer is read inside the validation of the outer one, so the depth can't be passed as an argument.
_depth = ContextVar("depth", default=0)


@contextmanager
def one_level_deeper() -> Iterator[None]:
    shapeinfer.get_limits().check("max_nesting", _depth.get() + 1, "the depth of nested layers")
    token = _depth.set(_depth.get() + 1)
    try:
        yield
    finally:
        _depth.reset(token)


def nested_layer(given: Any, info: ValidationInfo) -> Layer:
    if isinstance(given, Layer):
        return given
    assert info.context is not None
    with one_level_deeper():
        if isinstance(given, str):
            return shapeinfer.layer(given, domain=DOMAIN, registry=info.context)
        if is_object(given):
            params = params_of(given, info.context)
            return shapeinfer.layer(type_of(given), params, domain=DOMAIN, registry=info.context)
    raise invalid_param(info.field_name or "layer", 'a call such as "LSTM(64)", or a serialized layer', given)


def nested_layers(given: Any, info: ValidationInfo) -> tuple[Layer, ...]:
    name = info.field_name or "layers"
    if not isinstance(given, list | tuple) or not given:
        raise invalid_param(name, "a list of layers", given)
    layers = []
    for index, child in enumerate(given):
        with in_layer(index):
            layers.append(nested_layer(child, info))
    return tuple(layers)


@contextmanager
def in_layer(index: int) -> Iterator[None]:
    """Make an error say which of several layers it is about."""
    try:
        yield
    except ShapeInferError as error:
        error.message = f"layer {index}: {error.message}"
        raise


def _activation(given: Any, info: ValidationInfo) -> str | Layer:
    match given:
        case {"class_name": "function", "module": str(module), "config": str(name)} if module.startswith("keras."):
            given = name if name in ACTIVATIONS else given
        case {"class_name": "__lambda__"}:
            raise UnknownTypeError("its activation is a lambda, whose code is never run")
    if isinstance(given, Mapping) or (isinstance(given, str) and "(" in given):
        return nested_layer(given, info)
    if given not in ACTIVATIONS:
        error = invalid_param(info.field_name or "activation", f"an activation such as {quote('relu')}", given)
        error.message += suggestion(str(given), ACTIVATIONS)
        raise error
    return str(given)


NestedLayer: TypeAlias = Annotated[Layer, PlainValidator(nested_layer), WithJsonSchema(_LAYER_SCHEMA)]
NestedLayers: TypeAlias = Annotated[
    tuple[Layer, ...], PlainValidator(nested_layers), WithJsonSchema({"type": "array", "items": _LAYER_SCHEMA})
]
Activation: TypeAlias = Annotated[
    str | Layer, PlainValidator(_activation), WithJsonSchema({"type": ["string", "object"]})
]


def applied(ctx: Context, layer: Layer, *inputs: Tensor | None) -> Tensor:
    """The one output of a nested layer."""
    outputs = layer.apply(ctx, *inputs)
    if len(outputs) != 1:
        raise InvalidInputsError(f"{layer.rule.name} gives {len(outputs)} tensors, but one is needed")
    return outputs[0]


def activated(ctx: Context, activation: str | Layer, x: Tensor) -> Tensor:
    if isinstance(activation, Layer):
        return applied(ctx, activation, x)
    if activation == "glu":
        return ops.glu(ctx, x)
    if activation in ("softmax", "log_softmax", "sparsemax"):
        ctx.require_rank(x, min_rank=1)
    return x.without_value()
