"""Where tensors enter and leave a model: inputs, constants, results and state."""

from __future__ import annotations

from typing import Annotated, Any, TypeAlias

from pydantic import BeforeValidator, PlainValidator, WithJsonSchema

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.dims import Dim
from shapeinfer.params import Dtype, Floats, Sizes, invalid_param, lowercase
from shapeinfer_openvino.dialect import openvino
from shapeinfer_openvino.partial_shapes import Interval, interval_text, intervals


def _partial_shape(given: Any) -> tuple[Interval, ...] | None:
    if isinstance(given, list | tuple):
        given = ",".join("?" if dim is None else str(dim) for dim in given)
    return intervals(str(given))


PartialShape = Annotated[
    tuple[Interval, ...] | None,
    PlainValidator(_partial_shape),
    WithJsonSchema({"type": ["string", "array"], "description": "Sizes such as 1,?,1..8; ... is an unknown rank."}),
]
# Files write "dynamic", and older ones "undefined", for a type that they leave open.
OpenType: TypeAlias = Annotated[
    Dtype | None, BeforeValidator(lambda name: None if lowercase(name) in ("dynamic", "undefined") else name)
]


class Declared(Params):
    shape: PartialShape = ()
    element_type: OpenType = None


class Content(Params):
    shape: Sizes = ()
    element_type: OpenType = None
    value: Floats | None = None

    ignored = ("offset", "size")


class Variable(Params):
    variable_shape: PartialShape = None
    variable_type: OpenType = None

    ignored = ("variable_id",)


def _within(ctx: Context, shape: tuple[Interval, ...] | None) -> tuple[Dim, ...] | None:
    """Sizes that may be anything within a partial shape's intervals."""
    return None if shape is None else tuple(ctx.fresh("data", low or 0, high) for low, high in shape)


@openvino.rule("Parameter", since=1, kind="input", example=example(shape="1,3,1..224,?", element_type="f32"))
def parameter(ctx: Context, params: Declared) -> Tensor:
    """An input of a model."""
    return Tensor(_within(ctx, params.shape), params.element_type)


@openvino.rule(
    "Constant",
    since=1,
    kind="constant",
    example=example(shape=[2], element_type="i64", value=[1, -1]),
    aliases=["Const"],
)
def constant(ctx: Context, params: Content) -> Tensor:
    """A tensor that is stored in the model."""
    if params.value is None:
        return Tensor(params.shape, params.element_type)
    if len(params.value) != (count := ctx.product(params.shape)):
        raise invalid_param("value", f"{count} elements", len(params.value))
    tensor = Tensor(params.shape, "float64", params.value)
    if params.element_type is None:
        return tensor._replace(dtype=None)
    return ops.cast(ctx, tensor, params.element_type)


@openvino.rule("Result", since=1, kind="output", example=example([2, 3]))
def result(ctx: Context, params: Params, x: Tensor) -> Tensor:
    """An output of a model."""
    return x


@openvino.rule("ReadValue", since=3, kind="state", example=example([1, 64], variable_id="state"))
def read_value_3(ctx: Context, params: Variable, initial: Tensor) -> Tensor:
    """What the last run assigned to a variable, which has the initial value's shape."""
    return initial.without_value()


@openvino.rule(
    "ReadValue",
    since=6,
    kind="state",
    example=example([1, 0, 64], variable_id="state", variable_shape="1,?,64", variable_type="f32"),
)
def read_value(ctx: Context, params: Variable, initial: Tensor | None = None) -> Tensor:
    """What the last run assigned to a variable: anything within the variable's shape."""
    dtype = ops.same_dtype(Tensor(None, params.variable_type), initial)
    if initial is None or initial.shape is None:
        return Tensor(_within(ctx, params.variable_shape), dtype)
    if params.variable_shape is None:  # as in older files
        return Tensor(initial.shape, dtype)
    dims = ctx.dims(initial, len(params.variable_shape), what="the initial value")
    for size, (low, high) in zip(dims, params.variable_shape, strict=True):
        fits = size >= (low or 0)
        if high is not None:
            fits &= size <= high
        reason = "the initial value must fit the variable's shape"
        ctx.require(fits, reason, expected=interval_text(low, high), found=size)
    return Tensor(_within(ctx, params.variable_shape), dtype)


@openvino.rule("Assign", since=3, kind="state", example=example([1, 64], variable_id="state"))
def assign(ctx: Context, params: Variable, x: Tensor) -> Tensor:
    """Keep a tensor in a variable for the next run."""
    return x
