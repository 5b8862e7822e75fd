"""The three spellings of a sliding window, and their one meaning."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import Annotated, Any, ClassVar, cast

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError

from shapeinfer.builtin.rules.parameters import LayerParams
from shapeinfer.builtin.rules.surprises import surely_differ
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import InvalidParamsError, quote
from shapeinfer.ops import Window
from shapeinfer.params import Count, CountsPerAxis, Size, Sizes, SizesPerAxis, lowercase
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
# The spatial axis that a name is for, by its ending. A name with none of these is for all axes.
_AXIS_BY_ENDING = {"-y": -2, "-b": -2, "-h": -2, "-x": -1, "-r": -1, "-w": -1}
_PADS_AT_END = ("pads-end", "pad-r", "pad-b")


class WindowParams(LayerParams):
    kernel: CountsPerAxis | None = None
    strides: CountsPerAxis = 1
    pads_begin: SizesPerAxis = 0
    pads_end: SizesPerAxis | None = Field(None, description="by default as pads_begin")
    auto_pad: Annotated[str, BeforeValidator(lowercase)] = Field(
        "explicit",
        description="explicit, valid, same_upper or same_lower",
        examples=["explicit", "valid", "same_upper", "same_lower"],  # no Literal, since files hold other words too
    )
    kernel_x: Count | None = Field(None, alias="kernel-x")
    kernel_y: Count | None = Field(None, alias="kernel-y")
    stride_x: Size = Field(1, alias="stride-x")
    stride_y: Size = Field(1, alias="stride-y")
    pad_x: Size = Field(0, alias="pad-x")
    pad_y: Size = Field(0, alias="pad-y")
    pad_r: Size | None = Field(None, alias="pad-r", description="by default as pad-x")
    pad_b: Size | None = Field(None, alias="pad-b", description="by default as pad-y")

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
            raise InvalidParamsError("parameter 'kernel' is required", field="params.kernel")
        if chosen is XY and len({name.replace("_", "-") for name in given if name in XY["kernel"]}) < 2:
            raise InvalidParamsError("parameters 'kernel-x' and 'kernel-y' are required together")
        needless: set[str] = set()
        for spelling in cls._spellings:
            if spelling is not chosen:
                needless.update(*spelling.values())
        return needless

    def check_request(self, given: Mapping[str, Any]) -> Iterable[str]:
        """Names of another spelling than the kernel's, whose values disagree with those that count."""
        chosen = self._spelling_of(given) or {}
        warnings = []
        for role, own_names in chosen.items():
            winners = [name for name in own_names if name in given]
            if not winners:
                continue  # the others are `misplaced`
            for name in self._dropped_names(role, chosen):
                if name in given and not self._agrees(role, name, given[name]):
                    warnings.append(f"parameter {name!r} is ignored: it disagrees with {winners[0]!r}")
        return warnings

    @classmethod
    def _dropped_names(cls, role: str, chosen: _Spelling) -> list[str]:
        """The names that the type accepts for a role, but for those of the chosen spelling."""
        names: list[str] = []
        for spelling in cls._spellings:
            if spelling is not chosen:
                names += spelling.get(role, ())
        if role == "stride" and CAFFE not in cls._spellings:
            names.append("stride")  # files of version 2 have it on convolutions too
        return names

    def _agrees(self, role: str, name: str, value: Any) -> bool:
        """Whether a dropped parameter says what the window does."""
        try:
            written = _sizes_adapter().validate_python(value)
        except ValidationError:
            return False
        name = name.replace("_", "-")
        if name.endswith(("-h", "-w")) and written == (0,):
            return True  # Caffe's way to leave it unset
        if role in ("stride", "dilation"):
            written = tuple([entry or 1 for entry in written])
        actual = self._stated(role, at_end=name in _PADS_AT_END)
        axis = _AXIS_BY_ENDING.get(name[-2:])
        if axis is not None and len(actual) > 1:
            actual = (actual[axis],)
        if name == "stride" and len(written) == 4:
            written = written[2:]  # files of version 2 list the batch and the channels too
        if len(written) == 1 or len(actual) == 1:
            return set(written) == set(actual)
        return written == actual

    def entries(self, role: str, count: int, *, at_end: bool = False) -> tuple[int, ...]:
        """A setting for each of `count` axes, once the rule has accepted the window."""
        stated = self._stated(role, at_end=at_end)
        return stated * count if len(stated) == 1 else stated

    def _stated(self, role: str, *, at_end: bool) -> tuple[int, ...]:
        """A setting of the window: an entry for each axis, or one for all."""
        kernel, window = self.stated_window()
        settings = {"kernel": kernel, "stride": window.strides, "dilation": window.dilations, "pad": window.padding}
        if at_end and window.padding_end is not None:
            settings["pad"] = window.padding_end
        setting = settings[role]
        return (setting,) if isinstance(setting, int) else cast("tuple[int, ...]", setting)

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


@cache  # making it is slow, and few requests need it
def _sizes_adapter() -> TypeAdapter[tuple[int, ...]]:
    return TypeAdapter(Sizes)


def sliding_window(
    ctx: Context, params: WindowParams, data: Tensor, *, transposed: bool = False
) -> tuple[int | tuple[int, ...], Window]:
    """The kernel's size and the window that a layer slides over `data`."""
    if params.auto_pad not in _AUTO_PAD_WORDS:
        choices = "expected 'explicit', 'valid', 'same_upper' or 'same_lower'"
        ctx.warn("unknown_param", f"auto_pad {quote(params.auto_pad)} is ignored, and the pads apply: {choices}")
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


def warn_of_unused_pads(
    ctx: Context, params: WindowParams, data: Tensor, output: Tensor, *, transposed: bool = False
) -> None:
    """Warn where a request has pads beside `auto_pad`, and they would give other sizes."""
    if params.auto_pad not in AUTOMATIC_PADS or ctx.from_file or data.shape is None or output.shape is None:
        return
    count = len(data.shape) - 2
    begins = params.entries("pad", count)
    ends = params.entries("pad", count, at_end=True)
    if not any(begins + ends):
        return
    kernels = params.entries("kernel", count)
    strides = params.entries("stride", count)
    dilations = params.entries("dilation", count)
    padded_sizes = []
    for axis, size in enumerate(data.shape[2:]):
        overhang = dilated(ctx, kernels[axis], dilations[axis]) - begins[axis] - ends[axis]
        if transposed:
            padded_sizes.append((size - 1) * strides[axis] + overhang)
        else:
            padded_sizes.append((size - overhang) // strides[axis] + 1)
    if params.auto_pad == "valid" or surely_differ(ctx, padded_sizes, output.shape[2:]):
        ctx.warn("unknown_param", f"the pads are ignored: they disagree with auto_pad {params.auto_pad!r}")
