"""The attribute `auto_broadcast`, which says how the inputs of an elementwise operation line up."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from shapeinfer import Context, Params, Tensor, ops, shapes
from shapeinfer.params import Flag, Int, invalid_param
from shapeinfer_openvino.rules.attributes import Word


class AutoBroadcast(Params):
    auto_broadcast: Word[Literal["numpy", "none", "explicit", "pdpd"]] = "numpy"
    start_axis: Int = Field(0, alias="auto_broadcast.auto_broadcast_axis")
    m_pythondiv: Flag = True


def aligned(ctx: Context, params: AutoBroadcast, first: Tensor, second: Tensor) -> Tensor:
    """The second input, checked against the mode and shaped so that NumPy's broadcasting does the rest."""
    if params.auto_broadcast == "numpy":
        return second
    if first.shape is None or second.shape is None:
        return second.with_shape(first.shape)
    if params.auto_broadcast != "pdpd":
        return ops.view(second, ctx.merge_shapes(first.shape, second.shape, "without broadcasting, shapes must agree"))
    room = len(first.shape) - len(second.shape)
    if not -1 <= params.start_axis <= max(room, 0):
        raise invalid_param("auto_broadcast.auto_broadcast_axis", f"-1 to {room}", params.start_axis)
    shape = (*second.shape, *[1] * (0 if params.start_axis == -1 else room - params.start_axis))
    shapes.broadcast_to(ctx, shape, first.shape, "the second input")
    return ops.view(second, shape)
