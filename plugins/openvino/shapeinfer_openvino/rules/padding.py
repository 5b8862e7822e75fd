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
    if x.shape is None:
        return x.with_shape(None)
    before, after = (ctx.entries(pads, "the pads") for pads in (begin, end))
    if before is None or after is None:
        return ops.unknown_sizes(ctx, x, begin if before is None else end)
    filler = None
    if params.pad_mode == "constant" and x.content is not None:
        filler = 0 if value is None else ops.first_element(value)
    padded = ops.pad(ctx, x, before, after, filler)
    if params.pad_mode in ("reflect", "symmetric"):
        for size, *pads in zip(x.shape, before, after, strict=True):
            for width in filter(lambda width: width is not None and width != 0, pads):
                assert width is not None
                most = size - (params.pad_mode == "reflect")
                ctx.require(width <= most, "a mirrored pad must fit its axis", expected=f"at most {most}", found=width)
    return padded
