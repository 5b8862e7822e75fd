"""The attributes of a sliding window, which convolutions, pooling and patches share."""

from __future__ import annotations

from typing import Any, Literal

from shapeinfer import Params, ops
from shapeinfer.params import CountsPerAxis, Ints
from shapeinfer_openvino.rules.attributes import Word

WINDOW_EXAMPLE: dict[str, Any] = {
    "strides": [2, 2],
    "dilations": [1, 1],
    "pads_begin": [1, 1],
    "pads_end": [1, 1],
    "auto_pad": "explicit",
}

_NAMES = {"kernel_size": "kernel", "padding": "pads_begin", "padding_end": "pads_end"}

AutoPad = Word[Literal["explicit", "notset", "valid", "same_upper", "same_lower"]]


class WindowParams(Params):
    strides: CountsPerAxis = 1
    pads_begin: Ints = ()
    pads_end: Ints = ()


def window_of(params: WindowParams, dilations: int | tuple[int, ...] = 1, auto_pad: str = "explicit") -> ops.Window:
    """The window of these attributes. The pads count only where `auto_pad` leaves them to the file."""
    if auto_pad in ("explicit", "notset"):
        begin, end = pads_per_axis(params.pads_begin), pads_per_axis(params.pads_end)
        return ops.Window(params.strides, begin, dilations, padding_end=end, names=_NAMES)
    return ops.Window(params.strides, "valid" if auto_pad == "valid" else "same", dilations, names=_NAMES)


def pads_per_axis(pads: tuple[int, ...]) -> int | tuple[int, ...]:
    """No entry is 0 for every axis, and a single entry holds for every axis."""
    if not pads:
        return 0
    return pads[0] if len(pads) == 1 else pads


def too_small(window: ops.Window) -> Literal["error", "empty"]:
    """With SAME pads, an empty input gives an empty output. With any others, the kernel must fit."""
    return "empty" if window.padding == "same" else "error"
