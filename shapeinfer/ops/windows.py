"""What convolutions, pools and patches share: finding the spatial axes of their inputs."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer.dims import Dim
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.limits import get_limits
from shapeinfer.shapes import Shape, check_length
from shapeinfer.shapes.axis_layout import AxisLayout, ImageSizes
from shapeinfer.shapes.convolution import Window


def listed_rank(window: Window, *settings: object) -> int | None:
    """How many spatial axes there are, where a setting has an entry for each. A setting may be a vector of sizes."""
    for entries in (*settings, window.strides, window.padding, window.dilations, window.padding_end):
        if isinstance(entries, Tensor):
            match entries.shape:
                case (int(length),):
                    get_limits().check("max_rank", length, "an output's rank")
                    return length
        elif isinstance(entries, tuple | list):
            return len(entries)
    return None


def image_sizes(ctx: Context, x: Tensor, layout: AxisLayout, window: Window, *settings: object) -> ImageSizes | None:
    """The sizes of an input by role. None where neither it nor any setting tells its rank."""
    if x.shape is not None or layout.rank is not None:
        return layout.split(ctx.dims(x, layout.rank, min_rank=layout.other_axes))
    count = listed_rank(window, *settings)
    if count is None:
        return None
    return layout.split(ctx.dims(x, layout.other_axes + count))


def stated_sizes(ctx: Context, given: Tensor | Sequence[Dim], count: int, what: str) -> Shape:
    """The `count` sizes that a tensor holds, or that a rule has listed."""
    if isinstance(given, Tensor):
        return ctx.sizes(given, what, count)
    check_length(given, count, what)
    for size in given:
        if (fits := size >= 0) is not True:
            ctx.require(fits, f"{what} can't hold a negative size", found=size)
    return tuple(given)
