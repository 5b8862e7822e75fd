"""Unique."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer_onnx.dialects import microsoft


@microsoft.rule("Unique", kind="sparse", example=example([10]), outputs=3)
def unique(ctx: Context, params: Params, x: Tensor) -> list[Tensor]:
    """A vector's distinct elements, the place of each element among them, and their counts."""
    ctx.require_rank(x, 1)
    distinct, _, inverse, counts = ops.unique(ctx, x)
    return [distinct, inverse, counts]
