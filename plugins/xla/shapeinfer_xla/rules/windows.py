"""The padding and dilation that convolution and reduce_window share."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from shapeinfer import Context, InvalidParamsError, Params
from shapeinfer.dims import Dim
from shapeinfer.params import CountsPerAxis, Int, split_list
from shapeinfer.shapes import Shape, dilated, per_axis, same_padding, window_count


def _padding(value: Any) -> Any:
    """A word in any letter case, pairs, or the pairs' numbers in a row as a command line gives them."""
    if isinstance(value, str) and value.strip()[:1].isalpha():
        return value.strip().upper()
    items = split_list(value)
    if not isinstance(items, list | tuple) or any(isinstance(item, list | tuple) for item in items):
        return items
    return items[0] if len(items) == 1 else [items[i : i + 2] for i in range(0, len(items), 2)]


class WindowParams(Params):
    window_strides: CountsPerAxis = 1
    padding: Annotated[
        Literal["VALID", "SAME", "SAME_LOWER"] | Int | tuple[tuple[Int, Int], ...], BeforeValidator(_padding)
    ] = 0

    slips = {"strides": "window_strides", "stride": "window_strides", "pads": "padding"}


def window_sizes(
    ctx: Context,
    params: WindowParams,
    sizes: Sequence[Dim],
    window: Sequence[Dim],
    base_dilations: Sequence[int],
    window_dilations: Sequence[int],
) -> Shape:
    """The output size along each windowed axis. A window that doesn't fit gives 0, not an error."""
    strides = per_axis(params.window_strides, len(sizes), "window_strides")
    if isinstance(params.padding, tuple) and len(params.padding) != len(sizes):
        message = f"padding needs a pair for each axis: expected {len(sizes)}, found {len(params.padding)}"
        raise InvalidParamsError(message, expected=len(sizes), found=len(params.padding), field="params.padding")
    counts = []
    for axis, (size, kernel, stride, dilation) in enumerate(zip(sizes, window, strides, window_dilations, strict=True)):
        # Only the sum of the two pads matters to the shape.
        match params.padding:
            case "VALID":
                pads: Dim = 0
            case str():
                pads = same_padding(ctx, size, kernel, stride, dilation)
            case int(each):
                pads = 2 * each
            case pairs:
                pads = sum(pairs[axis])
        base = dilated(ctx, size, base_dilations[axis])
        counts.append(window_count(ctx, base, kernel, stride, pads, 0, dilation, too_small="empty"))
    return tuple(counts)
