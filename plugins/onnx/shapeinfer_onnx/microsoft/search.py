"""Unique."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor
from shapeinfer.dialect import example
from shapeinfer_onnx.dialects import microsoft


@microsoft.rule("Unique", kind="sparse", example=example([10]), outputs=3)
def unique(ctx: Context, params: Params, x: Tensor) -> list[Tensor]:
    """A vector's distinct elements, the place of each element among them, and their counts."""
    (length,) = ctx.dims(x, 1)
    count = ctx.fresh("data", ctx.minimum(length, 1), length)
    return [x.with_shape((count,)), Tensor((length,), "int64"), Tensor((count,), "int64")]
