"""A choice between two nested networks."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import AfterValidator, GetPydanticSchema, ValidationInfo, WithJsonSchema, model_validator

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.dims import is_vague, negate
from shapeinfer.formats import body_parameter
from shapeinfer.graph import Graph
from shapeinfer.params import Sizes
from shapeinfer_openvino.dialect import openvino
from shapeinfer_openvino.rules.bodies import body_input, example_layer


def _read_body(body: Any, info: ValidationInfo) -> Graph:
    return body_parameter(body, info, info.data.get(str(info.field_name).replace("body", "outputs"), ()))


_Body = Annotated[
    Graph,
    GetPydanticSchema(lambda _, handler: handler(Any)),  # or pydantic would take it apart as a dataclass
    AfterValidator(_read_body),
    WithJsonSchema({"type": "object", "description": "A JSON graph whose inputs are a list of names."}),
]


class Branches(Params):
    """For each body: which of the layer's inputs feeds each of its own, and which of its tensors are the outputs."""

    then_inputs: Sizes = ()
    then_outputs: tuple[str, ...]
    else_inputs: Sizes = ()
    else_outputs: tuple[str, ...]
    then_body: _Body
    else_body: _Body

    @model_validator(mode="after")
    def _check_outputs(self) -> Branches:
        if not self.then_outputs or len(self.then_outputs) != len(self.else_outputs):
            counts = f"{len(self.then_outputs)} and {len(self.else_outputs)}"
            raise ValueError(f"both bodies must have the same number of outputs, and at least one: found {counts}")
        return self


_IF: dict[str, Any] = {
    "then_body": {"inputs": ["x"], "layers": [example_layer("y", "Relu", "x")]},
    "then_inputs": [1],
    "then_outputs": ["y"],
    "else_body": {"inputs": ["x"], "layers": [example_layer("y", "Concat", "x", "x", axis=1)]},
    "else_inputs": [1],
    "else_outputs": ["y"],
}


@openvino.rule("If", since=8, kind="control", example=example(typed("bool"), [2, 8], **_IF), quick=False)
def if_(ctx: Context, params: Branches, condition: Tensor, *inputs: Tensor | None) -> list[Tensor]:
    """The outputs of one of two nested networks."""
    test, given = ops.truth_of(ctx, condition), (condition, *inputs)
    then = params.then_body.run(ctx, [body_input(given, index) for index in params.then_inputs], test)
    otherwise = params.else_body.run(
        ctx, [body_input(given, index) for index in params.else_inputs], None if test is None else negate(test)
    )
    if then is None or otherwise is None:
        ctx.require(then is not None or otherwise is not None, "neither branch can run")
        return then or otherwise or []
    pairs = list(zip(then, otherwise, strict=True))
    if test is None or is_vague(test):
        # Where data decides, OpenVINO makes a vector of a scalar and a vector.
        pairs = [(_as_vector(a), _as_vector(b)) if {a.rank, b.rank} == {0, 1} else (a, b) for a, b in pairs]
    return [ops.join(ctx, a, b, test) for a, b in pairs]


def _as_vector(x: Tensor) -> Tensor:
    return ops.view(x, x.shape or (1,))
