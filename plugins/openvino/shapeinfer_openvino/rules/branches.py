"""A choice between two nested networks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pydantic import ValidationInfo, field_validator, model_validator

from shapeinfer import Context, InvalidInputsError, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.dims import Truth, is_vague
from shapeinfer.formats import Body, body_parameter
from shapeinfer.graph import Graph
from shapeinfer.params import Sizes
from shapeinfer_openvino.dialect import openvino
from shapeinfer_openvino.rules.bodies import example_layer


class Branches(Params):
    """For each body: which of the layer's inputs feeds each of its own, and which of its tensors are the outputs."""

    then_inputs: Sizes = ()
    then_outputs: tuple[str, ...]
    else_inputs: Sizes = ()
    else_outputs: tuple[str, ...]
    then_body: Body
    else_body: Body

    @field_validator("then_body", "else_body", mode="before")
    @classmethod
    def _read_body(cls, body: Any, info: ValidationInfo) -> Graph:
        outputs = "then_outputs" if info.field_name == "then_body" else "else_outputs"
        return body_parameter(body, info, info.data.get(outputs, ()))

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
    then_inputs = _picked((condition, *inputs), params.then_inputs)
    else_inputs = _picked((condition, *inputs), params.else_inputs)
    return ops.branch(
        ctx,
        ops.truth_of(ctx, condition),
        lambda: params.then_body.run(ctx, then_inputs),
        lambda: params.else_body.run(ctx, else_inputs),
        join=_join,
    )


def _picked(inputs: Sequence[Tensor | None], indices: Sequence[int]) -> list[Tensor | None]:
    for index in indices:
        if index >= len(inputs) or inputs[index] is None:
            raise InvalidInputsError(f"input {index} feeds a body, but it isn't given", field="inputs")
    return [inputs[index] for index in indices]


def _join(ctx: Context, first: Tensor, second: Tensor, test: Truth | None) -> Tensor:
    """Where data decides, OpenVINO makes a vector of a scalar and a vector."""
    if {first.rank, second.rank} == {0, 1} and (test is None or is_vague(test)):
        first = ops.view(first, first.shape or (1,))
        second = ops.view(second, second.shape or (1,))
    return ops.join(ctx, first, second, test)
