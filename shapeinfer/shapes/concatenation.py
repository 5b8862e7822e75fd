"""The shape of tensors that are joined along an axis."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer.dims import Dim, eq
from shapeinfer.errors import ShapeMismatchError, suspecting
from shapeinfer.shapes.checker import Checker, Shape, plainer


def concatenate(ctx: Checker, shapes: Sequence[Sequence[Dim]], axis: int) -> Shape:
    """Sizes add along `axis`, counted from the start, and must agree elsewhere."""
    result = list(shapes[0])
    rank = len(result)
    for index, shape in enumerate(shapes[1:], 1):
        if len(shape) != rank:
            message = f"input {index} has rank {len(shape)}, but input 0 has {rank}"
            raise suspecting(ShapeMismatchError(message, expected=rank, found=len(shape)), shape)
        for other, size in enumerate(shape):
            if other != axis and size != result[other]:
                what = ctx.describe_axis(other, rank)
                if not ctx.try_require(eq(result[other], size), f"inputs 0 and {index} must agree on the {what}"):
                    name = ctx.axis_name(other, rank)
                    found = f"{name} {size}" if name else f"size {size} on axis {other}"
                    message = f"input {index} has {found}, but input 0 has {result[other]}"
                    raise suspecting(ShapeMismatchError(message, expected=result[other], found=size), shape)
                result[other] = plainer(result[other], size)
    result[axis] = ctx.sum([shape[axis] for shape in shapes])
    return tuple(result)
