"""Sequential."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import PlainValidator, ValidationInfo, WithJsonSchema

import shapeinfer
from shapeinfer import Context, InvalidInputsError, InvalidParamsError, Layer, Params, ShapeInferError, Tensor
from shapeinfer.dialect import example
from shapeinfer.errors import check_keys, quote
from shapeinfer_torch.dialects import nn

_SCHEMA = {
    "type": "array",
    "items": {"anyOf": [{"type": "string"}, {"type": "object"}]},
    "description": 'Layers, each as a call such as "Linear(4, 2)", or as an object with a type and params.',
}


def _layers(given: Any, info: ValidationInfo) -> tuple[Layer, ...]:
    if not isinstance(given, list | tuple):
        raise InvalidParamsError(f"expected a list of layers, found {quote(given)}", field="params.layers")
    _check_depth(given, depth=1)
    layers = []
    for index, child in enumerate(given):
        try:
            layers.append(_layer(child, info))
        except ShapeInferError as error:
            error.message = f"layer {index}: {error.message}"
            error.field = "params.layers"
            raise
    return tuple(layers)


def _layer(given: Any, info: ValidationInfo) -> Layer:
    request: Any = {"type": given} if isinstance(given, str) else given
    if not isinstance(request, Mapping) or "type" not in request:
        raise InvalidParamsError(f"expected a layer such as Linear(4, 2), found {quote(given)}")
    check_keys(request, ("type", "params"), InvalidParamsError, where="a layer")
    return shapeinfer.layer(request["type"], request.get("params"), domain=nn.domain, registry=info.context)


def _check_depth(layers: Any, depth: int) -> None:
    """Layers that are written as objects may nest without end. A call's own depth is checked where it is parsed."""
    shapeinfer.get_limits().check("max_nesting", depth, "the depth of nested layers")
    for child in layers:
        match child:
            case {"params": {"layers": [*inner]}}:
                _check_depth(inner, depth + 1)


class SequentialParams(Params):
    layers: Annotated[tuple[Layer, ...], PlainValidator(_layers), WithJsonSchema(_SCHEMA)] = ()


@nn.rule(
    "Sequential",
    kind="control",
    positional="layers",
    quick=False,  # its layers may be another plugin's
    example=example([1, 3, 32, 32], layers=["Identity()", "Flatten()"]),
)
def sequential(ctx: Context, params: SequentialParams, input: Tensor) -> list[Tensor]:
    """Pass the input through each layer in turn."""
    outputs = [input]
    for index, layer in enumerate(params.layers):
        if len(outputs) != 1:
            raise InvalidInputsError(f"layer {index - 1} gives a tuple of tensors, but layer {index} takes one tensor")
        try:
            outputs = list(layer.apply(ctx, outputs[0]))
        except ShapeInferError as error:
            error.message = f"layer {index}: {error.message}"
            raise
    return outputs
