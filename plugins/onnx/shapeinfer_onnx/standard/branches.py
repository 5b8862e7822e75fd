"""If."""

from __future__ import annotations

from pydantic import model_validator

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.formats import Body
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.standard.bodies import graph


class IfParams(Params):
    then_branch: Body
    else_branch: Body

    @model_validator(mode="after")
    def _same_outputs(self) -> IfParams:
        counts = len(self.then_branch.output_names), len(self.else_branch.output_names)
        if counts[0] != counts[1]:
            raise ValueError(f"the branches must have equally many outputs: found {counts[0]} and {counts[1]}")
        return self


_EXAMPLE = example(
    typed("bool"),
    [3, 3],
    then_branch=graph("x", "y", ("y", "Relu", "x")),
    else_branch=graph("x", "y", ("y", "MatMul", "x x")),
)


@onnx.rule("If", since=1, kind="control", example=_EXAMPLE, quick=False)
def if_(ctx: Context, params: IfParams, cond: Tensor, *inputs: Tensor | None) -> list[Tensor]:
    """Run one of two graphs. In a request, further inputs feed the inputs that the branches name."""
    return ops.branch(
        ctx,
        ops.truth_of(ctx, cond),
        lambda: params.then_branch.run(ctx, inputs),
        lambda: params.else_branch.run(ctx, inputs),
    )
