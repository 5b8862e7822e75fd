"""Adding a border to a tensor."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import BeforeValidator

from shapeinfer import ops
from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.parameters import LayerParams
from shapeinfer.dialect import example
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.params import Sizes, lowercase
from shapeinfer.shapes import per_axis


class PadParams(LayerParams):
    pads_begin: Sizes
    pads_end: Sizes
    pad_mode: Annotated[Literal["constant", "edge", "reflect", "symmetric"], BeforeValidator(lowercase)] = "constant"

    ignored = ("pad_value",)
    slips = {"mode": "pad_mode"}


@ie.rule("Pad", kind="rearrange", example=example([1, 3, 32, 32], pads_begin=[0, 0, 1, 1], pads_end=[0, 0, 2, 2]))
def pad(ctx: Context, params: PadParams, data: Tensor) -> Tensor:
    """Add `pads_begin` and `pads_end` elements to the ends of each axis."""
    rank = len(params.pads_begin) if data.rank is None else data.rank
    begin = per_axis(params.pads_begin, rank, "pads_begin")
    end = per_axis(params.pads_end, rank, "pads_end")
    return ops.pad(ctx, data, begin, end, mode=params.pad_mode)
