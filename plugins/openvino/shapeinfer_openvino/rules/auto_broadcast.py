"""The attribute `auto_broadcast`, which says how the inputs of an elementwise operation line up."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from shapeinfer import Context, Params, Tensor, ops, shapes
from shapeinfer.params import Int, invalid_param
from shapeinfer_openvino.rules.attributes import Word


class AutoBroadcast(Params):
    auto_broadcast: Word[Literal["numpy", "none", "explicit", "pdpd"]] = "numpy"
    start_axis: Int = Field(0, alias="auto_broadcast.auto_broadcast_axis")


def aligned(ctx: Context, params: AutoBroadcast, first: Tensor, second: Tensor) -> Tensor:
    """The second input, checked against the mode and shaped so that NumPy's broadcasting does the rest."""
    if params.auto_broadcast == "numpy":
        return second
    if first.shape is None or second.shape is None:
        return second.with_shape(first.shape)
    if params.auto_broadcast != "pdpd":
        return ops.view(second, ops.same_shape(ctx, first, second, what="without broadcasting, the inputs"))
    # As in PaddlePaddle, the second input's axes begin at `start_axis` of the first's. -1 aligns their ends.
    extra_axes = len(first.shape) - len(second.shape)
    if not -1 <= params.start_axis <= max(extra_axes, 0):
        raise invalid_param("auto_broadcast.auto_broadcast_axis", f"-1 to {extra_axes}", params.start_axis)
    trailing_axes = 0 if params.start_axis == -1 else extra_axes - params.start_axis
    shape = second.shape + (1,) * trailing_axes
    shapes.broadcast_to(ctx, shape, first.shape, "the second input")
    return ops.view(second, shape)


def combined(ctx: Context, params: AutoBroadcast, operation: ops.Operation | None, a: Tensor, b: Tensor) -> Tensor:
    """An operation on each pair of elements, of two inputs of one dtype."""
    return ops.elementwise(ctx, operation, a, aligned(ctx, params, a, b), dtype=ops.same_dtype)
