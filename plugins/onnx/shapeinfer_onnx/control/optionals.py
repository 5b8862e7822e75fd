"""The operators that wrap and unwrap optional values."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import PlainValidator, WithJsonSchema

from shapeinfer import Context, InvalidInputsError, Params, Tensor
from shapeinfer.dims import if_else
from shapeinfer_onnx.control.containers import Run, maybe_of, optional
from shapeinfer_onnx.declare import DTYPE_NUMBERS, example, floats, operator

_PRESENT = {"dtype": "optional", "items": [floats(2, 3)]}


def _value_type(given: Any) -> Run:
    if isinstance(given, Run):
        return given._replace(length=1)
    if not isinstance(given, str) or given not in (*DTYPE_NUMBERS, "sequence"):
        raise ValueError("expected a dtype such as 'float32', or 'sequence'")
    return Run(1, None, given)


class OptionalParams(Params):
    type: Annotated[
        Any, PlainValidator(_value_type), WithJsonSchema({"type": "string", "description": "An empty optional's dtype"})
    ] = None


@operator("Optional", 15, "sequence", example([2, 3]))
def make_optional(ctx: Context, params: OptionalParams, input: Tensor | None = None) -> Tensor:
    """An optional that holds the input, or without one is empty."""
    if input is None and params.type is None:
        raise InvalidInputsError("expected an input or the attribute 'type', found neither", expected="an input")
    return optional(False, params.type) if input is None else optional(True, Run.of(input))


@operator("OptionalHasElement", 15, "sequence", example(_PRESENT))
def optional_has_element(ctx: Context, params: Params, input: Tensor | None = None) -> Tensor:
    """Whether an optional holds anything."""
    present = False if input is None else maybe_of(input).present
    return Tensor((), "bool", None if present is None else (if_else(present, 1, 0),))


@operator("OptionalGetElement", 15, "sequence", example(_PRESENT))
def optional_get_element(ctx: Context, params: Params, input: Tensor) -> Tensor:
    """What an optional holds."""
    maybe = maybe_of(input)
    if maybe.present is not None:
        ctx.require(maybe.present, "the optional can't be empty")
    return maybe.element.one(ctx)
