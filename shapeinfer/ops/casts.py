"""Changing a tensor's dtype."""

from __future__ import annotations

from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Span, Tensor
from shapeinfer.ops import scalars, values


def cast(ctx: Context, x: Tensor, dtype: str | None) -> Tensor:
    """The tensor in another dtype. Floats go towards 0."""
    if dtype == x.dtype and dtype is not None:
        return x
    if isinstance(span := x.content, Span):
        fits_any_dtype = span.low == span.high and span.low in (0, 1)
        return Tensor(x.shape, dtype, span if fits_any_dtype or dtype in ("int32", "int64") else None)
    value = values.listed(x)
    if value is None:
        return x.with_dtype(dtype)
    return Tensor(x.shape, dtype, tuple([scalars.convert(ctx, element, dtype) for element in value]))
