"""`torch.cond`."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.formats import Body
from shapeinfer_torch.dialects import aten

_IDENTITY = {"inputs": ["x"], "layers": [], "outputs": ["x"]}


class CondParams(Params):
    true_graph: Body
    false_graph: Body


@aten.rule(
    "cond",
    kind="control",
    quick=False,
    example=example(typed("bool"), [2, 3], true_graph=_IDENTITY, false_graph=_IDENTITY),
)
def cond(ctx: Context, params: CondParams, pred: Tensor, *operands: Tensor) -> list[Tensor]:
    """Run one of two graphs on the operands."""
    return ops.branch(
        ctx,
        ops.truth_of(ctx, pred, "the predicate"),
        lambda: params.true_graph.run(ctx, operands),
        lambda: params.false_graph.run(ctx, operands),
    )
