"""UnfoldTensor."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import Count, Int, Size
from shapeinfer_onnx.dialects import microsoft


class UnfoldParams(Params):
    size: Size
    step: Count = 1
    dim: Int = -1


@microsoft.rule("UnfoldTensor", kind="window", example=example([2, 10], size=4, step=2))
def unfold(ctx: Context, params: UnfoldParams, input: Tensor) -> Tensor:
    """The windows along an axis, with their elements on a new last axis."""
    return ops.unfold(ctx, input, params.dim, params.size, params.step)
