"""A whole convolution or pooling: its windows over all spatial axes, and its groups of channels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from shapeinfer.dims import Dim, ceil_div
from shapeinfer.shapes.axes import per_axis
from shapeinfer.shapes.checker import Checker, Shape
from shapeinfer.shapes.windows import window_count

_SPATIAL = {1: ("length",), 2: ("height", "width"), 3: ("depth", "height", "width")}


def spatial_names(count: int) -> tuple[str, ...]:
    """What to call each of `count` spatial axes in a message."""
    return _SPATIAL.get(count) or tuple(f"size of spatial axis {axis}" for axis in range(count))


def window_counts(
    ctx: Checker,
    sizes: Sequence[Dim],
    kernel: Sequence[Dim],
    strides: int | Sequence[int] | None = None,
    pads_begin: int | Sequence[int] | None = None,
    pads_end: int | Sequence[int] | None = None,
    dilations: int | Sequence[int] | None = None,
    *,
    same: bool = False,
    rounding: Literal["floor", "ceil", "truncate"] = "floor",
    drop_outside: bool = False,
    too_small: Literal["error", "by_formula", "empty"] = "error",
) -> Shape:
    """`window_count` for each spatial axis. With `same`, the pads are whatever gives `ceil(size/stride)`."""
    count = len(sizes)
    ctx.require(
        len(kernel) == count, "the kernel needs a size for each spatial axis", expected=count, found=len(kernel)
    )
    steps = per_axis(strides, count, "strides")
    if same:
        return tuple([ceil_div(size, step) for size, step in zip(sizes, steps, strict=True)])
    begins, ends = per_axis(pads_begin, count, "pads_begin", 0), per_axis(pads_end, count, "pads_end", 0)
    axes = zip(sizes, kernel, steps, begins, ends, per_axis(dilations, count, "dilations"), strict=True)
    return tuple(
        [
            window_count(ctx, *axis, rounding=rounding, drop_outside=drop_outside, too_small=too_small, what=what)
            for axis, what in zip(axes, spatial_names(count), strict=True)
        ]
    )


def check_groups(ctx: Checker, channels: Dim, per_group: Dim | None, outputs: Dim, groups: Dim) -> None:
    """Require groups to divide both channel counts. `per_group` is what the weights expect, where there are any."""
    if per_group is not None:
        ctx.merge(per_group * groups, channels, "the input channels must match the weights")
    elif groups != 1:
        ctx.exact_div(channels, groups, "input channels")
    if groups != 1:
        ctx.exact_div(outputs, groups, "output channels")
