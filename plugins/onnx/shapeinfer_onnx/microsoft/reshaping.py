"""ExpandDims."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example
from shapeinfer_onnx.dialects import microsoft


@microsoft.rule("ExpandDims", kind="rearrange", example=example([2, 3], constant(-1, "int32")))
def expand_dims(ctx: Context, params: Params, X: Tensor, axis: Tensor) -> Tensor:
    """Insert an axis of size 1."""
    ctx.one_element(axis, "the axis")
    return ops.unsqueeze(ctx, X, axis)
