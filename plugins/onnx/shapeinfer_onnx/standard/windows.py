"""The attributes of a sliding window, which convolutions and pools share."""

from typing import Annotated, Literal, TypeAlias

from pydantic import BeforeValidator, Field

from shapeinfer import Params, ops
from shapeinfer.params import CountsPerAxis, Int, invalid_param, split_list


def _lone_or_list(given: object) -> object:
    return given if isinstance(given, int) else split_list(given)


def _uppercase(given: object) -> object:
    return given.strip().upper() if isinstance(given, str) else given


PerAxis: TypeAlias = int | tuple[int, ...]
Pads: TypeAlias = Annotated[Int | tuple[Int, ...], BeforeValidator(_lone_or_list)]


_NAMES = {"kernel_size": "kernel_shape", "padding": "pads", "padding_end": "pads"}


def padded_window(strides: PerAxis | None, pads: PerAxis | None, dilations: PerAxis | None = None) -> ops.Window:
    """The window of these attributes. `pads` lists the pads before all axes, then those after them."""
    if not isinstance(pads, tuple) or not pads:
        return ops.Window(strides or 1, pads or 0, dilations or 1, names=_NAMES)
    count, odd = divmod(len(pads), 2)
    if odd:
        raise invalid_param("pads", "two entries for each spatial axis", list(pads))
    return ops.Window(strides or 1, pads[:count], dilations or 1, padding_end=pads[count:], names=_NAMES)


class WindowParams(Params):
    strides: CountsPerAxis | None = Field(None, description="by default 1")
    dilations: CountsPerAxis | None = Field(None, description="by default 1")
    pads: Pads | None = Field(None, description="by default 0")

    @property
    def window(self) -> ops.Window:
        return padded_window(self.strides, self.pads, self.dilations)


class AutoPadParams(WindowParams):
    auto_pad: Annotated[Literal["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"], BeforeValidator(_uppercase)] = "NOTSET"

    @property
    def same(self) -> bool:
        return self.auto_pad in ("SAME_UPPER", "SAME_LOWER")

    @property
    def window(self) -> ops.Window:
        if self.auto_pad == "NOTSET":
            return super().window
        return ops.Window(self.strides or 1, "same" if self.same else "valid", self.dilations or 1, names=_NAMES)
