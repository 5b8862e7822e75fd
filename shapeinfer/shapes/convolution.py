"""A whole convolution or pooling: its windows over all spatial axes, and its groups of channels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias, cast

from shapeinfer.dims import Dim, ceil_div
from shapeinfer.shapes.axes import per_axis
from shapeinfer.shapes.checker import Checker, Shape
from shapeinfer.shapes.windows import Rounding, TooSmall, dilated, same_padding, transposed_window_size, window_count

PerAxis: TypeAlias = int | Sequence[Dim]  # one number for every axis, or an entry for each

_SPATIAL = {1: ("length",), 2: ("height", "width"), 3: ("depth", "height", "width")}


class Window(NamedTuple):
    """How a kernel slides. Each setting is one number for all spatial axes, or has an entry for each, outermost first.

    `padding` is added before each axis, and after it too unless `padding_end` is given. A negative pad crops.
    "valid" is no padding, and "same" is the least that gives `ceil(size/stride)` windows without `input_dilations`.
    `dilations` spread the kernel's elements apart, and `input_dilations` those of the input.
    `names` has the dialect's own words for errors, as in `{"strides": "stride", "kernel_size": "ksize"}`.
    """

    strides: PerAxis = 1
    padding: PerAxis | Literal["same", "valid"] = 0
    dilations: PerAxis = 1
    padding_end: PerAxis | None = None
    input_dilations: PerAxis = 1
    names: Mapping[str, str] | None = None


def spell_out(window: Window, setting: str, entries: PerAxis, count: int) -> Shape:
    """A setting's entry for each of `count` axes. An error calls the setting what the window's dialect does."""
    if type(entries) is int:
        return (entries,) * count
    if type(entries) is tuple and len(entries) == count:
        return entries
    name = window.names.get(setting, setting) if window.names else setting
    return per_axis(cast("Sequence[int]", entries), count, name)


def explicit_pads(window: Window, count: int) -> tuple[Shape, Shape]:
    """The pads before and after each axis. Those of "same" depend on the sizes, and are 0 here."""
    if isinstance(window.padding, str):
        if window.padding not in ("same", "valid"):
            raise ValueError(f"a window's padding is 'same', 'valid' or numbers: found {window.padding!r}")
        return (0,) * count, (0,) * count
    begins = spell_out(window, "padding", window.padding, count)
    if window.padding_end is None:
        return begins, begins
    return begins, spell_out(window, "padding_end", window.padding_end, count)


def spatial_names(count: int) -> tuple[str, ...]:
    """What to call each of `count` spatial axes in a message."""
    return _SPATIAL.get(count) or tuple(f"size of spatial axis {axis}" for axis in range(count))


def slide(
    ctx: Checker,
    sizes: Sequence[Dim],
    kernel: Sequence[Dim],
    window: Window,
    *,
    rounding: Rounding = "floor",
    drop_outside: bool = False,
    too_small: TooSmall = "error",
) -> Shape:
    """How many places a kernel has along each spatial axis. The policies are those of `window_count`."""
    count = len(sizes)
    strides = spell_out(window, "strides", window.strides, count)
    dilations = spell_out(window, "dilations", window.dilations, count)
    input_dilations = spell_out(window, "input_dilations", window.input_dilations, count)
    begins, ends = explicit_pads(window, count)
    same = window.padding == "same"
    counts = []
    for axis, what in enumerate(spatial_names(count)):
        size, stride, dilation, pad_end = sizes[axis], strides[axis], dilations[axis], ends[axis]
        if same:
            if too_small in ("error", "by_formula") and (filled := size >= 1) is not True:
                ctx.require(filled, f"the {what} must leave an output", expected="at least 1", found=size)
            # Where windows leave gaps, rounding up gives what lies past the last one a window of its own.
            rounds_up = rounding == "ceil" and not drop_outside
            may_add_window = rounds_up and not ctx.decide(dilated(ctx, kernel[axis], dilation) >= stride)
            if input_dilations[axis] == 1 and not may_add_window:
                counts.append(ceil_div(size, stride))
                continue
            pad_end = same_padding(ctx, size, kernel[axis], stride, dilation)
        if input_dilations[axis] != 1:
            size = dilated(ctx, size, input_dilations[axis])
        places = window_count(
            ctx,
            size,
            kernel[axis],
            stride,
            begins[axis],
            pad_end,
            dilation,
            rounding=rounding,
            drop_outside=drop_outside,
            too_small=too_small,
            what=what,
        )
        counts.append(places)
    return tuple(counts)


def spread(
    ctx: Checker, sizes: Sequence[Dim], kernel: Sequence[Dim], window: Window, output_padding: PerAxis = 0
) -> Shape:
    """The transpose of `slide`: the sizes that windows cover where there are `sizes` of them."""
    count = len(sizes)
    strides = spell_out(window, "strides", window.strides, count)
    dilations = spell_out(window, "dilations", window.dilations, count)
    extras = spell_out(window, "output_padding", output_padding, count)
    begins, ends = explicit_pads(window, count)
    covered = []
    for axis, what in enumerate(spatial_names(count)):
        size, stride = sizes[axis], strides[axis]
        if window.padding == "same":
            ctx.require(size >= 1, f"the {what} must leave an output", expected="at least 1", found=size)
            covered.append(size * stride)
        else:
            covered.append(
                transposed_window_size(
                    ctx, size, kernel[axis], stride, begins[axis], ends[axis], dilations[axis], extras[axis], what=what
                )
            )
    return tuple(covered)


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
    rounding: Rounding = "floor",
    drop_outside: bool = False,
    too_small: TooSmall = "error",
) -> Shape:
    """`window_count` for each spatial axis. With `same`, the pads are whatever gives `ceil(size/stride)`."""
    count = len(sizes)
    ctx.require(
        len(kernel) == count, "the kernel needs a size for each spatial axis", expected=count, found=len(kernel)
    )
    strides = per_axis(strides, count, "strides")
    if same:
        return slide(ctx, sizes, kernel, Window(strides, "same"), too_small="empty")
    begins = per_axis(pads_begin, count, "pads_begin", 0)
    ends = per_axis(pads_end, count, "pads_end", 0)
    window = Window(strides, begins, per_axis(dilations, count, "dilations"), padding_end=ends)
    return slide(ctx, sizes, kernel, window, rounding=rounding, drop_outside=drop_outside, too_small=too_small)


def check_groups(ctx: Checker, channels: Dim, per_group: Dim | None, outputs: Dim, groups: Dim) -> None:
    """Require groups to divide both channel counts. `per_group` is what the weights expect, where there are any."""
    if per_group is not None:
        ctx.merge(per_group * groups, channels, "the input channels must match the weights")
    elif groups != 1:
        ctx.exact_div(channels, groups, "input channels")
    if groups != 1:
        ctx.exact_div(outputs, groups, "output channels")
