"""Taking a slice, and writing into one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

from pydantic import model_validator

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example
from shapeinfer.params import Flags, invalid_param
from shapeinfer_openvino.dialect import openvino


class Masks(Params):
    begin_mask: Flags = ()
    end_mask: Flags = ()
    new_axis_mask: Flags = ()
    shrink_axis_mask: Flags = ()
    ellipsis_mask: Flags = ()

    @model_validator(mode="after")
    def _require_one_ellipsis(self) -> Self:
        # OpenVINO counts the bits past the end of `begin` too, although they have no other effect.
        if sum(self.ellipsis_mask) > 1:
            raise invalid_param("ellipsis_mask", "one ellipsis at most", [int(bit) for bit in self.ellipsis_mask])
        return self


def _positions(mask: Sequence[bool]) -> set[int]:
    return {position for position, is_set in enumerate(mask) if is_set}


@openvino.rule(
    "StridedSlice",
    since=1,
    kind="rearrange",
    example=example(
        [2, 12, 6],
        constant([0, 1, 0]),
        constant([0, -1, 4]),
        constant([1, 2, 1]),
        begin_mask=[1, 0, 0],
        end_mask=[1, 0, 0],
        new_axis_mask=[0, 0, 0],
        shrink_axis_mask=[0, 0, 0],
        ellipsis_mask=[0, 0, 0],
    ),
)
def strided_slice(
    ctx: Context, params: Masks, x: Tensor, begin: Tensor, end: Tensor, strides: Tensor | None = None
) -> Tensor:
    """Index as NumPy does; a 1 in begin_mask or end_mask leaves that bound open."""
    return ops.strided_slice(
        ctx,
        x,
        begin,
        end,
        strides,
        from_edge=_positions(params.begin_mask),
        to_edge=_positions(params.end_mask),
        ellipsis=_positions(params.ellipsis_mask),
        new_axis=_positions(params.new_axis_mask),
        shrink=_positions(params.shrink_axis_mask),
        keep_first=True,
        extremes="edge",
    )


@openvino.rule(
    "Slice",
    since=8,
    kind="rearrange",
    example=example([2, 12, 6], constant([1, -1]), constant([10, 0]), constant([2, -1]), constant([1, 2])),
)
def slice_(
    ctx: Context, params: Params, x: Tensor, start: Tensor, stop: Tensor, step: Tensor, axes: Tensor | None = None
) -> Tensor:
    """Cut axes as Python does, except that a backward slice that starts before its axis starts at element 0."""
    ctx.require_rank(x, min_rank=1)
    return ops.slice_ranges(ctx, x, start, stop, step, axes, keep_first=True, extremes="edge")


@openvino.rule(
    "SliceScatter",
    since=15,
    kind="rearrange",
    example=example([2, 12, 6], [2, 5, 6], constant([1]), constant([10]), constant([2]), constant([1])),
    inputs=["x", "updates", "start", "stop", "step", "axes?"],
)
def slice_scatter(ctx: Context, params: Params, x: Tensor, updates: Tensor, *bounds: Tensor) -> Tensor:
    """Write updates into a slice."""
    if all(bound.value is not None for bound in bounds):
        part = slice_(ctx, params, x.without_value(), *bounds)
        ops.same_shape(ctx, part, updates, what="the slice and the updates")
    else:
        ctx.incomplete()
    return Tensor(x.shape, ops.same_dtype(x, updates))
