"""The attributes of a sliding window, which convolutions and pools share."""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple, TypeAlias

from pydantic import BeforeValidator

from shapeinfer import Params
from shapeinfer.dims import Dim
from shapeinfer.params import CountsPerAxis, Int, split_list
from shapeinfer.shapes import per_axis, spatial_names


def _lone_or_list(given: object) -> object:
    return given if isinstance(given, int) else split_list(given)


def _uppercase(given: object) -> object:
    return given.strip().upper() if isinstance(given, str) else given


Pads: TypeAlias = Annotated[Int | tuple[Int, ...], BeforeValidator(_lone_or_list)]


class Axis(NamedTuple):
    """A window along one spatial axis. The first six fields are in the order that `window_count` takes them."""

    size: Dim
    kernel: Dim
    stride: int
    pad_begin: int
    pad_end: int
    dilation: int
    name: str


class WindowParams(Params):
    strides: CountsPerAxis | None = None
    dilations: CountsPerAxis | None = None
    pads: Pads | None = None

    def axes(self, sizes: Sequence[Dim], kernel: Sequence[Dim], *, padded: bool = True) -> list[Axis]:
        """The window along each spatial axis. Without `padded`, the pads are left out."""
        count = len(sizes)
        pads = per_axis((padded and self.pads) or None, 2 * count, "pads", 0)
        strides = per_axis(self.strides or None, count, "strides")
        dilations = per_axis(self.dilations or None, count, "dilations")
        columns = sizes, kernel, strides, pads[:count], pads[count:], dilations, spatial_names(count)
        return [Axis(*row) for row in zip(*columns, strict=True)]


class AutoPadParams(WindowParams):
    auto_pad: Annotated[Literal["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"], BeforeValidator(_uppercase)] = "NOTSET"

    @property
    def same(self) -> bool:
        return self.auto_pad.startswith("SAME")

    def axes(self, sizes: Sequence[Dim], kernel: Sequence[Dim], *, padded: bool = True) -> list[Axis]:
        return super().axes(sizes, kernel, padded=padded and self.auto_pad == "NOTSET")
