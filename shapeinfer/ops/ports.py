"""The ports of an OpenVINO loop: inputs that are cut into one part per iteration, and outputs that are joined."""

from __future__ import annotations

from shapeinfer.dims import Dim
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import InvalidParamsError
from shapeinfer.shapes import normalize_axis


def slice_port(
    ctx: Context,
    x: Tensor,
    axis: int,
    *,
    start: int = 0,
    end: int = -1,
    stride: int = 1,
    part_size: int = 1,
    inclusive: bool = False,
) -> tuple[Tensor, Dim]:
    """What the body sees of an iterated input, and the number of iterations.

    `start` and `end` lie between elements, so that -1 is the far edge, and each iteration moves on by `stride`.
    With `inclusive`, as from IR 10 on, they are elements, and the range is divided by `part_size`.
    """
    if part_size < 1 or (stride == 0 and not inclusive):
        message = (
            f"an iterated port needs a stride other than 0 and a part_size of 1 or more: found {stride}, {part_size}"
        )
        raise InvalidParamsError(message)
    if x.shape is None:
        return x.without_value(), ctx.fresh("unknown_rank")
    axis = normalize_axis(axis, len(x.shape))
    size = x.shape[axis]
    part = x.with_size(axis, part_size)
    step = part_size if inclusive else abs(stride)
    if {start, end} == {0, -1}:
        return part, size // step
    edge = size - 1 if inclusive else size
    first, last = (position if position >= 0 else edge + 1 + position for position in (start, end))
    for name, written, position in (("start", start, first), ("end", end, last)):
        inside = position <= edge if written >= 0 else position >= 0
        ctx.require(inside, f"the {name} of an iterated input, {written}, must lie within its axis", found=size)
    return part, (ctx.maximum(last - first, first - last) + int(inclusive)) // step


def join_port(part: Tensor, axis: int, iterations: Dim) -> Tensor:
    """The output that every iteration's `part` makes, joined along an axis."""
    if part.shape is None:
        return part.without_value()
    axis = normalize_axis(axis, len(part.shape))
    return part.with_size(axis, part.shape[axis] * iterations)
