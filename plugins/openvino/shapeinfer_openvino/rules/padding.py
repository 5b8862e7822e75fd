"""Padding."""

from __future__ import annotations

from typing import Literal

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example
from shapeinfer_openvino.dialect import openvino
from shapeinfer_openvino.rules.attributes import Word


class Padding(Params):
    pad_mode: Word[Literal["constant", "edge", "reflect", "symmetric"]] = "constant"


@openvino.rule(
    "Pad",
    since=1,
    kind="resize",
    example=example([2, 8, 6, 4], constant([0, 0, 1, 2]), constant([0, 0, 3, 1]), pad_mode="constant"),
)
def pad(ctx: Context, params: Padding, x: Tensor, begin: Tensor, end: Tensor, value: Tensor | None = None) -> Tensor:
    """Add elements at both ends of each axis; negative pads crop."""
    ctx.match(begin=(begin, "axes"), end=(end, "axes"))
    filler = None
    if x.content is not None:  # otherwise the fill value need not be read
        filler = 0 if value is None else ops.first_element(value)
    before, after = ctx.entries(begin, "the pads"), ctx.entries(end, "the pads")
    return ops.pad(ctx, x, before, after, filler, mode=params.pad_mode)
