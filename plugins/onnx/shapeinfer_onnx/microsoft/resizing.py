"""GridSample, and Upsample on blocked channels."""

from __future__ import annotations

from fractions import Fraction

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import Counts
from shapeinfer.shapes import per_axis
from shapeinfer_onnx.dialects import microsoft, nchwc
from shapeinfer_onnx.standard import resizing

microsoft.variant(
    resizing.grid_sample,
    example=example([1, 3, 8, 8], [1, 4, 5, 2]),
    summary="The standard's GridSample, for opsets before 16.",
)


class UpsampleParams(Params):
    scales: Counts
    ignored = ("coordinate_transformation_mode", "mode")


@nchwc.rule("Upsample", kind="resize", example=example([1, 16, 8, 8], scales=[1, 1, 2, 2]))
def upsample(ctx: Context, params: UpsampleParams, X: Tensor) -> Tensor:
    """Resize by whole factors, on blocked channels."""
    scales = per_axis(params.scales, 4, "scales")
    ctx.require_rank(X, 4)
    return ops.resize(ctx, X, scales=[Fraction(scale) for scale in scales])
