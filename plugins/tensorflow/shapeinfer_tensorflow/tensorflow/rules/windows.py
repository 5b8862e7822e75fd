"""The attributes that convolutions, pools and patches share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final, Literal

from shapeinfer import ops
from shapeinfer.params import Counts, Sizes, invalid_param
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes

# A VALID window gives `(size - window + stride)/stride`, rounded towards 0. That may be 0, but no less.
TOO_SMALL: Final = "empty_if_close"


class WindowParams(Attributes):
    """Each list has an entry for every axis of the image, the batch and the channels too."""

    strides: Counts
    padding: Literal["SAME", "VALID", "EXPLICIT"]
    explicit_paddings: Sizes = ()
    dilations: Counts | None = None
    data_format: Literal["NHWC", "NCHW"] = "NHWC"


class VolumeParams(WindowParams):
    data_format: Literal["NDHWC", "NCDHW"] = "NDHWC"  # type: ignore[assignment]


def spatial(name: str, entries: Sequence[int], layout: str, *, elsewhere: int = 1) -> tuple[int, ...]:
    """An attribute's entries for the spatial axes. Those for the batch and the channels must be `elsewhere`."""
    if len(entries) != len(layout):
        raise invalid_param(name, f"an entry for each axis of {layout}", entries)
    by_axis = dict(zip(layout, entries, strict=True))
    if by_axis.pop("N") != elsewhere or by_axis.pop("C") != elsewhere:
        raise invalid_param(name, f"{elsewhere} for the batch and the channels of {layout}", entries)
    return tuple(by_axis.values())


def window_of(params: WindowParams) -> ops.Window:
    layout = params.data_format
    strides = spatial("strides", params.strides, layout)
    dilations = 1 if params.dilations is None else spatial("dilations", params.dilations, layout)
    pads = params.explicit_paddings
    if params.padding != "EXPLICIT":
        if pads:
            raise invalid_param("explicit_paddings", "none, unless the padding is EXPLICIT", pads)
        return ops.Window(strides, "same" if params.padding == "SAME" else "valid", dilations)
    before = spatial("explicit_paddings", pads[::2], layout, elsewhere=0)
    after = spatial("explicit_paddings", pads[1::2], layout, elsewhere=0)
    return ops.Window(strides, before, dilations, padding_end=after)
