"""The three spellings of a sliding window, and their one meaning."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Annotated, ClassVar, NamedTuple

from pydantic import BeforeValidator, Field

from shapeinfer import shapes
from shapeinfer.builtin.rules.parameters import LayerParams
from shapeinfer.dims import Dim, ceil_div
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import InvalidParamsError, quote
from shapeinfer.params import Count, CountsPerAxis, Size, SizesPerAxis, lowercase
from shapeinfer.shapes import Shape, per_axis


class Window(NamedTuple):
    """A window along one axis."""

    kernel: int
    stride: int
    pad_begin: int
    pad_end: int
    dilation: int = 1


# Each spelling's names, by what they set. The first spelling whose kernel is given is the one that counts.
_Spelling = dict[str, tuple[str, ...]]
LISTS: _Spelling = {
    "kernel": ("kernel",),
    "stride": ("strides",),
    "pad": ("pads_begin", "pads_end"),
    "dilation": ("dilations",),
}
XY: _Spelling = {
    role: (*names, *[name.replace("-", "_") for name in names])
    for role, names in {
        "kernel": ("kernel-x", "kernel-y"),
        "stride": ("stride-x", "stride-y"),
        "pad": ("pad-x", "pad-y", "pad-r", "pad-b"),
        "dilation": ("dilation-x", "dilation-y"),
    }.items()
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
        return next((s for s in cls._spellings if any(name in given for name in s["kernel"])), None)

    @classmethod
    def misplaced(cls, given: Collection[str]) -> Mapping[str, str]:
        """Names of another spelling than the kernel's, where nothing else sets what they would."""
        chosen = cls._spelling_of(given) or {}
        return {
            name: own[0]
            for role, own in chosen.items()
            if not any(name in given for name in own)
            for spelling in (LISTS, XY, CAFFE)
            for name in spelling.get(role, ())
            if name in given
        }

    @classmethod
    def needless(cls, given: Collection[str]) -> Collection[str]:
        chosen = cls._spelling_of(given)
        if chosen is None:
            raise ValueError("parameter 'kernel' is required")
        if chosen is XY and len({name.replace("_", "-") for name in given if name in XY["kernel"]}) < 2:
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


SAME = ("same_upper", "same_lower")
_AUTO_PADS = (*SAME, "valid", "explicit", "notset")


def window_positions(ctx: Context, params: WindowParams, size: Dim, window: Window, what: str) -> Dim:
    """How many times a window fits along one axis."""
    if params.auto_pad in SAME:
        # Unlike ONNX's, this `same_lower` rounds down, and IR files record that.
        upper = params.auto_pad == "same_upper"
        least = 1 if upper else window.stride
        ctx.require(size >= least, f"the {what} must leave an output", expected=f"at least {least}", found=size)
        return ceil_div(size, window.stride) if upper else size // window.stride
    kernel, stride, pad_begin, pad_end, dilation = window
    return shapes.window_count(ctx, size, kernel, stride, pad_begin, pad_end, dilation, what=what)


AxisRule = Callable[[Context, WindowParams, Dim, Window, str], Dim]


def windowed_shape(ctx: Context, params: WindowParams, data: Tensor, new_size: AxisRule) -> Shape | None:
    """The input's shape with new spatial sizes."""
    if params.auto_pad not in _AUTO_PADS:
        message = f"auto_pad {quote(params.auto_pad)} is not valid, same_upper or same_lower, so the pads count"
        ctx.warn("unknown_param", message)
    if data.shape is not None:
        dims = ctx.dims(data, min_rank=3)
    elif count := params.spatial_rank:
        dims = ctx.dims(data, count + 2)
    else:
        return None
    rank = len(dims)
    if params.kernel is None and rank != 4:
        message = f"a window of height and width needs an input of rank 4, found {list(dims)}; use 'kernel'"
        raise InvalidParamsError(message, expected="rank 4", found=rank, field="params")
    windows = params.windows(rank - 2)
    if params.auto_pad == "valid":
        windows = [window._replace(pad_begin=0, pad_end=0) for window in windows]
    sizes = list(dims)
    for axis, what in enumerate(shapes.spatial_names(rank - 2), 2):
        sizes[axis] = new_size(ctx, params, sizes[axis], windows[axis - 2], what)
    return tuple(sizes)
