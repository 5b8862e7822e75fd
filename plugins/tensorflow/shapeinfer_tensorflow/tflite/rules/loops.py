"""WHILE."""

from __future__ import annotations

from pydantic import Field

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.formats import Body
from shapeinfer_tensorflow.dialects import tflite
from shapeinfer_tensorflow.tensorflow.rules import loops

_TEST = {"inputs": ["go", "x"], "layers": [], "outputs": ["go"]}
_STEP = {"inputs": ["go", "x"], "layers": [], "outputs": ["go", "x"]}


class WhileOptions(loops.WhileParams):
    cond: Body = Field(alias="cond_subgraph_index")
    body: Body = Field(alias="body_subgraph_index")


@tflite.rule(
    "WHILE",
    kind="control",
    quick=False,
    example=example(typed("bool"), [2, 3], cond_subgraph_index=_TEST, body_subgraph_index=_STEP),
)
def while_(ctx: Context, params: WhileOptions, *inputs: Tensor) -> list[Tensor]:
    """Run a subgraph on its own outputs while another gives true. Their shapes may change."""
    return loops.run_while(ctx, params, inputs, ops.truth_of)
