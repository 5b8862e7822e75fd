"""Operations that round each element to one of a few levels."""

from __future__ import annotations

from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.shapes import broadcast, broadcast_to

_LIMITS = ("input_low", "input_high", "output_low", "output_high")


def fake_quantize(
    ctx: Context,
    x: Tensor,
    input_low: Tensor,
    input_high: Tensor,
    output_low: Tensor | None = None,
    output_high: Tensor | None = None,
    *,
    both_ways: bool = False,
) -> Tensor:
    """Round elements to levels between limits. The result has the input's shape and dtype.

    Each limit must broadcast to the input. With `both_ways`, they and the input need only broadcast together.
    """
    known = {}
    for name, limit in zip(_LIMITS, (input_low, input_high, output_low, output_high), strict=True):
        if limit is not None and limit.shape is not None:
            known[name] = limit.shape
    if both_ways:
        broadcast(ctx, x.shape or (), *known.values())
    elif x.shape is not None:
        for name, shape in known.items():
            broadcast_to(ctx, shape, x.shape, name)
    return x.without_value()
