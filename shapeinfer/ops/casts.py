"""Changing a tensor's dtype."""

from __future__ import annotations

from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.ops import scalars, summary_arithmetic, values
from shapeinfer.ops.axis_maps import combining
from shapeinfer.ops.axis_maps.recording import described_by


@described_by(combining.cast)
def cast(ctx: Context, x: Tensor, dtype: str | None) -> Tensor:
    """The tensor in another dtype. Floats go towards 0."""
    if dtype == x.dtype and dtype is not None:
        return x
    value = values.listed(x)
    if value is None:
        return summary_arithmetic.converted(ctx, x, dtype)
    return Tensor(x.shape, dtype, tuple([scalars.convert(ctx, element, dtype) for element in value]))
