"""If."""

from __future__ import annotations

from pydantic import model_validator

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.dims import negate
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.standard.bodies import Body, graph, run
from shapeinfer_onnx.standard.containers import join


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
    test = ops.truth_of(ctx, cond)
    if isinstance(test, bool):
        return run(ctx, params.then_branch if test else params.else_branch, inputs)
    first = params.then_branch.run(ctx, inputs, test)
    second = params.else_branch.run(ctx, inputs, None if test is None else negate(test))
    if first is None or second is None:
        # Where neither can run, running one raises its error.
        return first or second or run(ctx, params.then_branch, inputs)
    return [join(ctx, a, b, test) for a, b in zip(first, second, strict=True)]
