"""The attributes of a sliding window, which convolutions, pooling and patches share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

from shapeinfer import Context, Params, shapes
from shapeinfer.dims import Dim
from shapeinfer.params import CountsPerAxis, Ints
from shapeinfer.shapes import Shape, per_axis
from shapeinfer_openvino.rules.attributes import Word

WINDOW_EXAMPLE: dict[str, Any] = {
    "strides": [2, 2],
    "dilations": [1, 1],
    "pads_begin": [1, 1],
    "pads_end": [1, 1],
    "auto_pad": "explicit",
}


class Window(Params):
    strides: CountsPerAxis = 1
    dilations: CountsPerAxis = 1
    pads_begin: Ints = ()
    pads_end: Ints = ()
    auto_pad: Word[Literal["explicit", "notset", "valid", "same_upper", "same_lower"]] = "explicit"


def is_same(auto_pad: str) -> bool:
    return auto_pad in ("same_upper", "same_lower")


def explicit_pads(params: Window, count: int) -> list[tuple[int, ...]]:
    """The pads at both ends, which count only where `auto_pad` leaves them to the file."""
    explicit = params.auto_pad in ("explicit", "notset")
    given = {"pads_begin": params.pads_begin, "pads_end": params.pads_end}
    return [
        per_axis(None if not (explicit and pads) else pads[0] if len(pads) == 1 else pads, count, name, 0)
        for name, pads in given.items()
    ]


def window_counts(ctx: Context, params: Window, sizes: Shape, kernel: Sequence[Dim], **options: Any) -> Shape:
    begin, end = explicit_pads(params, len(sizes))
    same = is_same(params.auto_pad)
    return shapes.window_counts(ctx, sizes, kernel, params.strides, begin, end, params.dilations, same=same, **options)
