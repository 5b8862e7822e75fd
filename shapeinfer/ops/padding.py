"""Adding to the ends of axes."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer.dims import Dim
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Element, Tensor
from shapeinfer.errors import InvalidInputsError
from shapeinfer.ops import values


def pad(
    ctx: Context, x: Tensor, begin: Sequence[Dim | None], end: Sequence[Dim | None], constant: Element = None
) -> Tensor:
    """Add to both ends of every axis; negative pads crop, and None is a pad that isn't known.

    With the `constant` that fills the pads, a small tensor keeps its value.
    """
    dims = ctx.dims(x, len(begin)) if x.shape is None else x.shape
    for pads in (begin, end):
        if len(pads) != len(dims):
            message = f"the pads need an entry for each axis: expected {len(dims)}, found {len(pads)}"
            raise InvalidInputsError(message, expected=len(dims), found=len(pads))
    shape = []
    for axis, (size, before, after) in enumerate(zip(dims, begin, end, strict=True)):
        padded = ctx.fresh("missing_value") if before is None or after is None else size + before + after
        if (fits := padded >= 0) is not True:
            ctx.require(fits, f"the pads can't crop more than the {ctx.describe_axis(axis, len(dims))}", found=padded)
        shape.append(padded)
    value = None if constant is None else values.listed(x)
    own, sizes, shifts = values.small(dims), values.small(shape), [n for n in begin if isinstance(n, int)]
    if value is None or own is None or sizes is None or len(shifts) < len(begin):
        return x.with_shape(shape)
    offsets: list[int | None] = [0]
    for size, total, shift, stride in zip(own, sizes, shifts, values.strides_of(own), strict=True):
        steps = [(i - shift) * stride if 0 <= i - shift < size else None for i in range(total)]
        offsets = [None if a is None or b is None else a + b for a in offsets for b in steps]
    return Tensor(sizes, x.dtype, tuple(constant if offset is None else value[offset] for offset in offsets))
