"""A layer that is an argument of another, written as a call."""

from __future__ import annotations

from typing import Annotated, Any, TypeAlias

from pydantic import PlainValidator, ValidationInfo, WithJsonSchema

import shapeinfer
from shapeinfer import Context, InvalidInputsError, Layer, Tensor
from shapeinfer.params import invalid_param
from shapeinfer_torch.dialects import nn


def nested_layer(given: Any, info: ValidationInfo) -> Layer:
    if not isinstance(given, str):
        raise invalid_param(info.field_name or "layer", 'a layer as a call, such as "LayerNorm(512)"', given)
    return shapeinfer.layer(given, domain=nn.domain, registry=info.context)


NestedLayer: TypeAlias = Annotated[Layer, PlainValidator(nested_layer), WithJsonSchema({"type": "string"})]


def applied(ctx: Context, layer: Layer, *inputs: Tensor | None) -> Tensor:
    """The one output of a nested layer."""
    outputs = layer.apply(ctx, *inputs)
    if len(outputs) != 1:
        raise InvalidInputsError(f"{layer.rule.name} gives a tuple of tensors, but one tensor is needed")
    return outputs[0]
