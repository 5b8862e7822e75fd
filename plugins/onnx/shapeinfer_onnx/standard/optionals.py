"""The operators that wrap and unwrap optional values."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import PlainValidator, WithJsonSchema

from shapeinfer import Context, InvalidInputsError, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.dims import if_else
from shapeinfer.ops import OptionalInfo, Run
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.element_types import DTYPE_NUMBERS

_PRESENT = {"dtype": "optional", "items": [typed("float32", 2, 3)]}


def _value_type(given: Any) -> Run:
    if isinstance(given, Run):
        return given.with_length(1)
    if not isinstance(given, str) or given not in (*DTYPE_NUMBERS, "sequence"):
        raise ValueError("expected a dtype such as 'float32', or 'sequence'")
    return Run(1, None, given)


class OptionalParams(Params):
    type: Annotated[
        Any, PlainValidator(_value_type), WithJsonSchema({"type": "string", "description": "An empty optional's dtype"})
    ] = None


@onnx.rule("Optional", since=15, kind="sequence", example=example([2, 3]))
def make_optional(ctx: Context, params: OptionalParams, input: Tensor | None = None) -> Tensor:
    """An optional that holds the input, or without one is empty."""
    if input is None and params.type is None:
        raise InvalidInputsError("expected an input or the attribute 'type', found neither", expected="an input")
    return ops.optional(params.type, present=False) if input is None else ops.optional(Run.of(input))


@onnx.rule("OptionalHasElement", since=15, kind="sequence", example=example(_PRESENT))
def optional_has_element(ctx: Context, params: Params, input: Tensor | None = None) -> Tensor:
    """Whether an optional holds anything."""
    present = False if input is None else OptionalInfo.of(input).present
    return Tensor((), "bool", None if present is None else (if_else(present, 1, 0),))


@onnx.rule("OptionalGetElement", since=15, kind="sequence", example=example(_PRESENT))
def optional_get_element(ctx: Context, params: Params, input: Tensor) -> Tensor:
    """What an optional holds."""
    maybe = OptionalInfo.of(input)
    if maybe.present is not None:
        ctx.require(maybe.present, "the optional can't be empty")
    return maybe.element.one(ctx)
