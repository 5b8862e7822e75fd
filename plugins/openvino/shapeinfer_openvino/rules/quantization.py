"""Rounding to fewer levels, in the input's own dtype."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops, shapes
from shapeinfer.dialect import example
from shapeinfer_openvino.dialect import openvino
from shapeinfer_openvino.rules.auto_broadcast import AutoBroadcast, aligned


@openvino.rule(
    "FakeQuantize",
    since=1,
    kind="elementwise",
    example=example([2, 3, 8], [3, 1], [3, 1], [], [], levels=256),
    inputs=["x", "input_low", "input_high", "output_low", "output_high"],
    ignored=["levels"],
)
def fake_quantize(ctx: Context, params: AutoBroadcast, x: Tensor, *limits: Tensor) -> Tensor:
    """Round elements to a number of levels between limits, which broadcast with the input."""
    aligned_limits = [aligned(ctx, params, x, limit) for limit in limits]
    return ops.fake_quantize(ctx, x, *aligned_limits, both_ways=True)


@openvino.rule(
    "FakeConvert",
    since=13,
    kind="elementwise",
    example=example([2, 3, 8], [3, 1], [3, 1], destination_type="f8e4m3"),
    ignored=["destination_type"],
)
def fake_convert(ctx: Context, params: Params, x: Tensor, scale: Tensor, shift: Tensor | None = None) -> Tensor:
    """Round elements as an 8-bit float would, and keep the dtype."""
    ops.same_shape(ctx, scale, shift, what="the scale and the shift")
    if x.shape is not None and scale.shape is not None:
        shapes.broadcast_to(ctx, scale.shape, x.shape, "the scale")
    return x.with_dtype(ops.same_dtype(x, scale, shift))
