"""Range."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example
from shapeinfer_onnx.dialects import microsoft


@microsoft.rule("Range", kind="generate", example=example(constant(0), constant(10)))
def arange(ctx: Context, params: Params, start: Tensor, limit: Tensor, delta: Tensor | None = None) -> Tensor:
    """The standard's Range, with a step of 1 by default."""
    return ops.arange(ctx, start, limit, delta or Tensor((), start.dtype, (1,)))
