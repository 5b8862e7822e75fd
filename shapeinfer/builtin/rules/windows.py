"""The three spellings of a sliding window, and their one meaning."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Annotated, ClassVar, cast

from pydantic import BeforeValidator, Field

from shapeinfer.builtin.rules.parameters import LayerParams
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import InvalidParamsError, quote
from shapeinfer.ops import Window
from shapeinfer.params import Count, CountsPerAxis, Size, SizesPerAxis, lowercase
from shapeinfer.shapes import dilated, per_axis

AUTOMATIC_PADS = ("same_upper", "same_lower", "valid")
_AUTO_PAD_WORDS = ("explicit", "notset", *AUTOMATIC_PADS)
_NAMES = {"kernel_size": "kernel", "padding": "pads_begin", "padding_end": "pads_end"}

# Each spelling's names, by what they set. The first spelling whose kernel is given is the one that counts.
_Spelling = dict[str, tuple[str, ...]]
LISTS: _Spelling = {
    "kernel": ("kernel",),
    "stride": ("strides",),
    "pad": ("pads_begin", "pads_end"),
    "dilation": ("dilations",),
}
XY: _Spelling = {
    "kernel": ("kernel-x", "kernel-y", "kernel_x", "kernel_y"),
    "stride": ("stride-x", "stride-y", "stride_x", "stride_y"),
    "pad": ("pad-x", "pad-y", "pad-r", "pad-b", "pad_x", "pad_y", "pad_r", "pad_b"),
    "dilation": ("dilation-x", "dilation-y", "dilation_x", "dilation_y"),
}
CAFFE: _Spelling = {
    "kernel": ("kernel_size", "kernel_h", "kernel_w"),
    "stride": ("stride", "stride_h", "stride_w"),
    "pad": ("pad", "pad_h", "pad_w"),
}


class WindowParams(LayerParams):
    kernel: CountsPerAxis | None = None
    strides: CountsPerAxis = 1
    pads_begin: SizesPerAxis = 0
    pads_end: SizesPerAxis | None = None
    auto_pad: Annotated[str, BeforeValidator(lowercase)] = Field(
        "explicit", description="explicit, valid, same_upper or same_lower"
    )
    kernel_x: Count | None = Field(None, alias="kernel-x")
    kernel_y: Count | None = Field(None, alias="kernel-y")
    stride_x: Size = Field(1, alias="stride-x")
    stride_y: Size = Field(1, alias="stride-y")
    pad_x: Size = Field(0, alias="pad-x")
    pad_y: Size = Field(0, alias="pad-y")
    pad_r: Size | None = Field(None, alias="pad-r")
    pad_b: Size | None = Field(None, alias="pad-b")

    ignored: ClassVar[Iterable[str]] = ("stride",)
    _spellings: ClassVar[tuple[_Spelling, ...]] = (LISTS, XY)

    @classmethod
    def _spelling_of(cls, given: Collection[str]) -> _Spelling | None:
        for spelling in cls._spellings:
            if any(name in given for name in spelling["kernel"]):
                return spelling
        return None

    @classmethod
    def misplaced(cls, given: Collection[str]) -> Mapping[str, str]:
        """Names of another spelling than the kernel's, where nothing else sets what they would."""
        chosen = cls._spelling_of(given) or {}
        found: dict[str, str] = {}
        for role, own_names in chosen.items():
            if any(name in given for name in own_names):
                continue
            for spelling in (LISTS, XY, CAFFE):
                found |= {name: own_names[0] for name in spelling.get(role, ()) if name in given}
        return found

    @classmethod
    def needless(cls, given: Collection[str]) -> Collection[str]:
        chosen = cls._spelling_of(given)
        if chosen is None:
            raise ValueError("parameter 'kernel' is required")
        if chosen is XY and len({name.replace("_", "-") for name in given if name in XY["kernel"]}) < 2:
            raise ValueError("parameters 'kernel-x' and 'kernel-y' are required together")
        needless: set[str] = set()
        for spelling in cls._spellings:
            if spelling is not chosen:
                needless.update(*spelling.values())
        return needless

    @property
    def spatial_rank(self) -> int | None:
        """How many axes the window has. None where single numbers stand for every axis."""
        if self.kernel is None:
            return 2
        for entries in (self.kernel, self.strides, self.pads_begin, self.pads_end, self.stated_dilations()):
            if isinstance(entries, tuple):
                return len(entries)
        return None

    def stated_window(self) -> tuple[int | tuple[int, ...], Window]:
        """The kernel's size and the window, before `auto_pad` has its say."""
        if self.kernel is not None:
            return self.kernel, Window(
                self.strides, self.pads_begin, self.stated_dilations(), self.pads_end, names=_NAMES
            )
        assert self.kernel_y and self.kernel_x
        strides = (self.stride_y or 1, self.stride_x or 1)
        pad_bottom = self.pad_y if self.pad_b is None else self.pad_b
        pad_right = self.pad_x if self.pad_r is None else self.pad_r
        window = Window(strides, (self.pad_y, self.pad_x), self.stated_dilations(), (pad_bottom, pad_right))
        return (self.kernel_y, self.kernel_x), window

    def stated_dilations(self) -> int | tuple[int, ...]:
        return 1


def sliding_window(
    ctx: Context, params: WindowParams, data: Tensor, *, transposed: bool = False
) -> tuple[int | tuple[int, ...], Window]:
    """The kernel's size and the window that a layer slides over `data`."""
    if params.auto_pad not in _AUTO_PAD_WORDS:
        message = f"auto_pad {quote(params.auto_pad)} is not valid, same_upper or same_lower, so the pads count"
        ctx.warn("unknown_param", message)
    ctx.require_rank(data, min_rank=3)
    if params.kernel is None and data.shape is not None and len(data.shape) != 4:
        message = f"a window of height and width needs an input of rank 4, found {list(data.shape)}; use 'kernel'"
        raise InvalidParamsError(message, expected="rank 4", found=data.rank, field="params")
    kernel, window = params.stated_window()
    if params.auto_pad not in AUTOMATIC_PADS:
        return kernel, window

    count = params.spatial_rank if data.rank is None else data.rank - 2
    if count is None:
        return kernel, window  # no rank is known to spell the window out for
    kernel = per_axis(kernel, count, "kernel")
    # The pads have no effect, but must be well formed.
    per_axis(params.pads_begin, count, "pads_begin")
    per_axis(params.pads_end, count, "pads_end")
    if params.auto_pad == "valid":
        return kernel, window._replace(padding="valid")
    if params.auto_pad == "same_upper" or transposed:
        return kernel, window._replace(padding="same")
    # Unlike ONNX's, this `same_lower` gives `size//stride`, and IR files record that. These pads give the same.
    strides = per_axis(cast("Sequence[int]", window.strides), count, "strides")
    dilations = per_axis(params.stated_dilations(), count, "dilations")
    pads = [dilated(ctx, kernel[axis], dilations[axis]) - strides[axis] for axis in range(count)]
    return kernel, window._replace(padding=pads, padding_end=0)
