"""The quantized ReduceMean."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.params import Flag, Ints
from shapeinfer_onnx.dialects import microsoft
from shapeinfer_onnx.microsoft.examples import SCALE, ZERO


class ReduceParams(Params):
    axes: Ints
    keepdims: Flag = True


@microsoft.rule(
    "QLinearReduceMean",
    kind="reduction",
    example=example(typed("uint8", 2, 8), SCALE, ZERO, SCALE, ZERO, axes=[1], keepdims=1),
    inputs=["data", "data_scale", "data_zero_point?", "reduced_scale", "reduced_zero_point?"],
)
def reduce_mean(ctx: Context, params: ReduceParams, x: Tensor, *scales: Tensor | None) -> Tensor:
    """ReduceMean on quantized numbers."""
    return ops.reduce(ctx, x, params.axes, params.keepdims, empty_axes="all")
