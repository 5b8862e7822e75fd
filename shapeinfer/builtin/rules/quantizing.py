"""Types that map each element to one of a few levels."""

from __future__ import annotations

from typing import Annotated

from pydantic import Field

from shapeinfer.builtin.rules.common import LayerParams, example
from shapeinfer.engine.context import Context
from shapeinfer.engine.rule import rule
from shapeinfer.engine.tensor import Tensor
from shapeinfer.params import Int
from shapeinfer.shapes import broadcast_to

_BOUNDS = ("input_low", "input_high", "output_low", "output_high")


class QuantizeParams(LayerParams):
    levels: Annotated[Int, Field(ge=2)]

    ignored = ("auto_broadcast",)


class BucketizeParams(LayerParams):
    """No parameter decides the shape."""

    ignored = ("with_right_bound",)


def _quantize(ctx: Context, params: QuantizeParams, data: Tensor, *bounds: Tensor) -> Tensor:
    for name, bound in zip(_BOUNDS, bounds, strict=True):
        if data.shape is not None and bound.shape is not None:
            broadcast_to(ctx, bound.shape, data.shape, name)
    return data.without_value()


RULES = [
    rule(
        name,
        kind="elementwise",
        summary=summary,
        inputs=("data", *_BOUNDS),
        example=example([1, 8, 14, 14], [1, 8, 1, 1], [1, 8, 1, 1], [1], [1], levels=256),
    )(_quantize)
    for name, summary in (
        ("FakeQuantize", "Round each element to one of `levels` values; the four bounds broadcast to the data."),
        ("Quantize", "Round each element to one of `levels` values; the older name of FakeQuantize."),
    )
]


@rule("Bucketize", kind="elementwise", example=example([32, 4], [10]))
def bucketize(ctx: Context, params: BucketizeParams, data: Tensor, boundaries: Tensor) -> Tensor:
    """The number of the bucket that each element falls into."""
    return data.with_dtype("int32")
