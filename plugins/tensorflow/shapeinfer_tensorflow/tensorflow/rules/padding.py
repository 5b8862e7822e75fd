"""Adding to the ends of axes."""

from __future__ import annotations

from typing import Literal

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.dims import Dim
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes, int32_pairs, require_scalars

_PADDINGS = int32_pairs((0, 0), (1, 2))


def _widths(ctx: Context, x: Tensor, paddings: Tensor) -> tuple[list[Dim | None], list[Dim | None]]:
    """The pads before and after each axis, from a matrix with a row for each."""
    rows = ctx.match(paddings=(paddings, "rank 2"))["rank"]
    rank = len(ctx.dims(x, rows if x.shape is None and isinstance(rows, int) else None))
    ctx.merge(rank, rows, "the paddings need a row for each axis")
    widths = list(ctx.entries(paddings, "the paddings") or [None] * (2 * rank))
    for width in widths:
        if width is not None:
            ctx.require(width >= 0, "a pad can't be negative", found=width)
    return widths[::2], widths[1::2]


@tensorflow.rule("PadV2", kind="rearrange", example=example([2, 3], _PADDINGS, []))
def pad(ctx: Context, params: Attributes, x: Tensor, paddings: Tensor, constant_values: Tensor | None = None) -> Tensor:
    """Pad each axis with a constant, by default 0."""
    require_scalars(ctx, constant_values=constant_values)
    element = 0 if constant_values is None else ops.first_element(constant_values)
    return ops.pad(ctx, x, *_widths(ctx, x, paddings), element)


tensorflow.variant(pad, "Pad", inputs=["x", "paddings"], example=example([2, 3], _PADDINGS))


class MirrorPadParams(Attributes):
    mode: Literal["REFLECT", "SYMMETRIC"]


@tensorflow.rule("MirrorPad", kind="rearrange", example=example([2, 3], _PADDINGS, mode="REFLECT"))
def mirror_pad(ctx: Context, params: MirrorPadParams, x: Tensor, paddings: Tensor) -> Tensor:
    """Pad each axis with its own mirror image."""
    before, after = _widths(ctx, x, paddings)
    if params.mode == "SYMMETRIC":
        return ops.pad(ctx, x, before, after, mode="symmetric")
    for size in x.shape or ():
        ctx.require(size >= 1, "an empty axis can't be reflected", found=size)
    return ops.pad(ctx, x, before, after, mode="reflect")
