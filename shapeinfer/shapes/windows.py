"""Sliding windows along one axis: convolution, pooling and their transposes."""

from __future__ import annotations

from typing import Literal, TypeAlias

from shapeinfer.dims import Dim, Truth, ceil_div, eq, if_else
from shapeinfer.errors import ShapeMismatchError, suspecting
from shapeinfer.shapes.checker import Checker

Rounding: TypeAlias = Literal["floor", "ceil", "truncate"]
TooSmall: TypeAlias = Literal["error", "by_formula", "empty", "empty_if_close"]


def dilated(ctx: Checker, size: Dim, dilation: Dim) -> Dim:
    """The span of `size` elements that stand `dilation` apart."""
    return size if dilation == 1 else ctx.maximum((size - 1) * dilation + 1, 0)


def window_count(
    ctx: Checker,
    size: Dim,
    kernel: Dim,
    stride: Dim = 1,
    pad_begin: Dim = 0,
    pad_end: Dim = 0,
    dilation: Dim = 1,
    *,
    rounding: Rounding = "floor",
    drop_outside: bool = False,
    too_small: TooSmall = "error",
    what: str = "size",
) -> Dim:
    """How many places a window has along an axis called `what`. Pads may be negative.

    `drop_outside` drops a last window that would start past the data.
    `too_small` is the dialect's policy where the window exceeds the padded input:
    - "error": that is an error.
    - "by_formula": it is one only where the formula gives less than 1.
    - "empty": the result is empty.
    - "empty_if_close": the result is empty where the excess is less than two strides. More is an error.
    """
    span = kernel if dilation == 1 else dilated(ctx, kernel, dilation)
    # Numbers are added up before they meet `size`, since each step with a formula builds another.
    pads = pad_begin + pad_end
    just_fits = span - pads
    if too_small == "error" and (fits := size >= just_fits) is not True:
        _require_fit(ctx, fits, f"the kernel must fit the padded {what}", kernel, span, size + pads)
    if rounding == "floor" and type(stride) is int:
        count = (size + (stride - just_fits)) // stride
    else:
        count = _strides_within(ctx, size - just_fits, stride, rounding) + 1
    if drop_outside:
        count = _without_outside(ctx, count, ceil_div(size + pad_begin, stride))
    if too_small == "empty_if_close":
        least = span - 2 * stride + 1
        if (fits := size + pads >= least) is not True:
            _require_fit(ctx, fits, f"the kernel is too large for the padded {what}", kernel, least, size + pads)
        return ctx.maximum(count, 0)
    if too_small == "empty":
        return if_else(ctx.reduce(eq(span, 0) & eq(size + pads, 0)), 0, ctx.maximum(count, 0))
    # A window that fits has a place, unless it is dropped.
    if (too_small != "error" or drop_outside) and (fits := count >= 1) is not True:
        _require_fit(ctx, fits, f"the kernel must fit the padded {what}", kernel, span, size + pads)
    return count


def _strides_within(ctx: Checker, room: Dim, stride: Dim, rounding: Rounding) -> Dim:
    if rounding == "floor":
        return room // stride
    if rounding == "truncate":
        return if_else(ctx.reduce(room >= 0), room // stride, ceil_div(room, stride))
    return ceil_div(room, stride)


def _require_fit(ctx: Checker, fits: Truth, reason: str, kernel: Dim, least: Dim, padded: Dim) -> None:
    try:
        ctx.require(fits, reason, expected=f"at least {least}", found=padded)
    except ShapeMismatchError as error:
        raise suspecting(error, kernel) from None


def _without_outside(ctx: Checker, count: Dim, inside: Dim) -> Dim:
    """One window fewer where there are more than the `inside` that start within the data."""
    has_outside = ctx.reduce(count > inside)
    if isinstance(has_outside, bool):
        return count - 1 if has_outside else count
    if ctx.decide(count <= inside + 1):
        return ctx.minimum(count, inside)
    return if_else(has_outside, count - 1, count)


def same_padding(ctx: Checker, size: Dim, kernel: Dim, stride: Dim = 1, dilation: Dim = 1) -> Dim:
    """The total of both pads that gives `ceil(size/stride)` windows."""
    return ctx.maximum((ceil_div(size, stride) - 1) * stride + dilated(ctx, kernel, dilation) - size, 0)


def transposed_window_size(
    ctx: Checker,
    size: Dim,
    kernel: Dim,
    stride: Dim = 1,
    pad_begin: Dim = 0,
    pad_end: Dim = 0,
    dilation: Dim = 1,
    output_padding: Dim = 0,
    *,
    what: str = "size",
) -> Dim:
    """The size that a transposed convolution gives along an axis called `what`."""
    result = stride * (size - 1) + dilated(ctx, kernel, dilation) + output_padding - pad_begin - pad_end
    ctx.require(result >= 1, f"the pads must leave some of the output {what}", expected="at least 1", found=result)
    return result
