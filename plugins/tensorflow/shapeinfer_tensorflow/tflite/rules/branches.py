"""Operators that run a subgraph once."""

from __future__ import annotations

from pydantic import Field

from shapeinfer import Context, Params, Tensor
from shapeinfer.dialect import example, typed
from shapeinfer.formats import Body
from shapeinfer_tensorflow.dialects import tflite
from shapeinfer_tensorflow.tensorflow.rules import branches
from shapeinfer_tensorflow.tflite.rules.options import as_scalar

_IDENTITY = {"inputs": ["x"], "layers": [], "outputs": ["x"]}


class IfOptions(branches.IfParams):
    then_branch: Body = Field(alias="then_subgraph_index")
    else_branch: Body = Field(alias="else_subgraph_index")


@tflite.rule(
    "IF",
    kind="control",
    quick=False,
    example=example(typed("bool"), [2, 3], then_subgraph_index=_IDENTITY, else_subgraph_index=_IDENTITY),
)
def if_(ctx: Context, params: IfOptions, condition: Tensor, *inputs: Tensor) -> list[Tensor]:
    """Run one of two subgraphs on the inputs."""
    return branches.if_(ctx, params, as_scalar(ctx, condition, "the condition"), *inputs)


class CompositeOptions(Params):
    decomposition: Body = Field(alias="decomposition_subgraph_index")

    ignored = ("name", "composite_attributes", "composite_attributes_format", "version")


@tflite.rule(
    "STABLEHLO_COMPOSITE", kind="control", quick=False, example=example([2, 3], decomposition_subgraph_index=_IDENTITY)
)
def composite(ctx: Context, params: CompositeOptions, *inputs: Tensor) -> list[Tensor]:
    """A named operation, such as attention, with a subgraph that computes it."""
    return params.decomposition.run(ctx, inputs)
