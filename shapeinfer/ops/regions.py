"""Pooling over regions of interest."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer.dims import Dim
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.shapes.axis_layout import CHANNELS_FIRST, axis_layout


def roi_pool(
    ctx: Context,
    x: Tensor,
    rois: Tensor,
    output_size: Sequence[Dim],
    *,
    batch_indices: Tensor | None = None,
    columns: int | None = 4,
    channels: Dim | None = None,
    layout: str = CHANNELS_FIRST,
    check_shapes: bool = True,
) -> Tensor:
    """Bring each region of `x` to one size: ROI pooling, ROI align, and crop-and-resize.

    `rois` is `[regions, columns]`, where None is any number of columns, and `batch_indices` is `[regions]`.
    The output has `layout`, as `x` does, with the regions for a batch and `output_size` for the spatial sizes.
    It has the channels of `x`, unless `channels` gives others, as in position-sensitive pooling.
    Without `check_shapes`, the inputs need only have the axes that the output takes from them.
    """
    roles = axis_layout(layout)
    rank = roles.other_axes + len(output_size)
    if check_shapes:
        ctx.require_rank(x, rank)
        pattern = "regions _" if columns is None else f"regions {columns}"
        regions = ctx.match(rois=(rois, pattern), batch_indices=(batch_indices, "regions"))["regions"]
    else:
        regions = _size_of_axis(ctx, rois, 0, "the rois")
    if channels is None:
        channels = _size_of_axis(ctx, x, roles.channel_axis, "the features")
    return x.with_shape(roles.join(regions, channels, output_size))


def _size_of_axis(ctx: Context, x: Tensor, axis: int, what: str) -> Dim:
    if x.shape is None:
        return ctx.fresh("unknown_rank")
    return ctx.dims(x, min_rank=axis + 1 if axis >= 0 else -axis, what=what)[axis]
