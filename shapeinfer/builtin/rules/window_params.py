"""The three spellings of a sliding window, and their one meaning."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, ClassVar, Literal, NamedTuple

from pydantic import AliasChoices, BeforeValidator, Field, model_validator

from shapeinfer.builtin.rules.common import LayerParams
from shapeinfer.params import Count, CountsPerAxis, Size, SizesPerAxis, lowercase
from shapeinfer.shapes import per_axis


class Window(NamedTuple):
    """A window along one axis."""

    kernel: int
    stride: int
    pad_begin: int
    pad_end: int
    dilation: int = 1


# Each spelling's names, by what they set. The first spelling whose kernel is given is the one that counts.
_Spelling = dict[str, tuple[str, ...]]
_LISTS: _Spelling = {
    "kernel": ("kernel",),
    "stride": ("strides",),
    "pad": ("pads_begin", "pads_end"),
    "dilation": ("dilations",),
}
_XY: _Spelling = {
    role: (*names, *[name.replace("-", "_") for name in names])
    for role, names in {
        "kernel": ("kernel-x", "kernel-y"),
        "stride": ("stride-x", "stride-y"),
        "pad": ("pad-x", "pad-y", "pad-r", "pad-b"),
        "dilation": ("dilation-x", "dilation-y"),
    }.items()
}
_CAFFE: _Spelling = {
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
    _spellings: ClassVar[tuple[_Spelling, ...]] = (_LISTS, _XY)

    @classmethod
    def _spelling_of(cls, given: Collection[str]) -> _Spelling | None:
        return next((s for s in cls._spellings if any(name in given for name in s["kernel"])), None)

    @classmethod
    def misplaced(cls, given: Collection[str]) -> Mapping[str, str]:
        """Names of another spelling than the kernel's, where nothing else sets what they would."""
        chosen = cls._spelling_of(given) or {}
        return {
            name: own[0]
            for role, own in chosen.items()
            if not any(name in given for name in own)
            for spelling in (_LISTS, _XY, _CAFFE)
            for name in spelling.get(role, ())
            if name in given
        }

    @classmethod
    def _needless(cls, given: Collection[str]) -> Collection[str]:
        chosen = cls._spelling_of(given)
        if chosen is None:
            raise ValueError("parameter 'kernel' is required")
        if chosen is _XY and len({name.replace("_", "-") for name in given if name in _XY["kernel"]}) < 2:
            raise ValueError("parameters 'kernel-x' and 'kernel-y' are required together")
        return {name for s in cls._spellings if s is not chosen for names in s.values() for name in names}

    @property
    def spatial_rank(self) -> int | None:
        """How many axes the window has. None where single numbers stand for every axis."""
        if self.kernel is None:
            return 2
        lists = (self.kernel, self.strides, self.pads_begin, self.pads_end)
        return next((len(entries) for entries in lists if isinstance(entries, tuple)), None)

    def windows(self, count: int) -> list[Window]:
        """The window along each of `count` spatial axes, outermost first."""
        if self.kernel is None:
            return [w._replace(dilation=d) for w, d in zip(self._height_and_width(), self._dilations(2), strict=True)]
        columns = (
            per_axis(self.kernel, count, "kernel"),
            per_axis(self.strides, count, "strides"),
            per_axis(self.pads_begin, count, "pads_begin"),
            per_axis(self.pads_begin if self.pads_end is None else self.pads_end, count, "pads_end"),
            self._dilations(count),
        )
        return list(map(Window, *columns))

    def _dilations(self, count: int) -> tuple[int, ...]:
        return (1,) * count

    def _height_and_width(self) -> list[Window]:
        assert self.kernel_y and self.kernel_x
        return [
            Window(self.kernel_y, self.stride_y or 1, self.pad_y, self.pad_y if self.pad_b is None else self.pad_b),
            Window(self.kernel_x, self.stride_x or 1, self.pad_x, self.pad_x if self.pad_r is None else self.pad_r),
        ]


class ConvolutionParams(WindowParams):
    output: Count = Field(description="the number of output channels")
    group: Count = 1
    dilations: SizesPerAxis = 1
    dilation_x: Size = Field(1, alias="dilation-x")
    dilation_y: Size = Field(1, alias="dilation-y")

    ignored = ("input", "mode", "pad_value")

    def _dilations(self, count: int) -> tuple[int, ...]:
        lists = self.kernel is not None
        dilations = per_axis(self.dilations, count, "dilations") if lists else (self.dilation_y, self.dilation_x)
        return tuple([dilation or 1 for dilation in dilations]) if 0 in dilations else dilations


class DeformableParams(ConvolutionParams):
    deformable_group: Count = 1


class PoolingParams(WindowParams):
    rounding_type: Annotated[Literal["ceil", "floor"], BeforeValidator(lowercase)] = Field(
        "ceil", validation_alias=AliasChoices("rounding_type", "rounding-type")
    )
    kernel_size: Size = 0
    kernel_h: Size = 0
    kernel_w: Size = 0
    stride: Count = 1
    stride_h: Size = 0
    stride_w: Size = 0
    pad: Size = 0
    pad_h: Size = 0
    pad_w: Size = 0

    ignored = ("pool-method", "exclude-pad", "pool_method", "exclude_pad", "pool")
    _spellings = (_LISTS, _XY, _CAFFE)

    @model_validator(mode="after")
    def _require_caffe_kernel(self) -> PoolingParams:
        if self.kernel is None and not (self.kernel_x or self.kernel_size or (self.kernel_h and self.kernel_w)):
            raise ValueError("expected 'kernel_size', or both 'kernel_h' and 'kernel_w', to be at least 1")
        return self

    def _height_and_width(self) -> list[Window]:
        if self.kernel_x:
            return super()._height_and_width()
        return [
            Window(kernel or self.kernel_size, stride or self.stride, pad or self.pad, pad or self.pad)
            for kernel, stride, pad in (
                (self.kernel_h, self.stride_h, self.pad_h),
                (self.kernel_w, self.stride_w, self.pad_w),
            )
        ]
