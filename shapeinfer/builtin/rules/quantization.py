"""Types that round each element to one of a few levels."""

from __future__ import annotations

from typing import Annotated

from pydantic import Field

from shapeinfer import ops
from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.parameters import LayerParams
from shapeinfer.dialect import example
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.params import Int


class QuantizeParams(LayerParams):
    levels: Annotated[Int, Field(ge=2)]

    ignored = ("auto_broadcast",)


@ie.rule(
    "FakeQuantize",
    kind="elementwise",
    inputs=("data", "input_low", "input_high", "output_low", "output_high"),
    example=example([1, 8, 14, 14], [1, 8, 1, 1], [1, 8, 1, 1], [1], [1], levels=256),
)
def fake_quantize(ctx: Context, params: QuantizeParams, data: Tensor, *bounds: Tensor) -> Tensor:
    """Round each element to one of `levels` values; the four bounds broadcast to the data."""
    return ops.fake_quantize(ctx, data, *bounds)


ie.variant(
    fake_quantize, "Quantize", summary="Round each element to one of `levels` values; the older name of FakeQuantize."
)
