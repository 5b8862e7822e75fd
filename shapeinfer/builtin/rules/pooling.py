"""Pooling, over `[N, C, spatial...]`."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import AliasChoices, BeforeValidator, Field, model_validator

from shapeinfer import ops
from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.surprises import surely_equal, uses_default, warn_of_default, warn_of_overridden
from shapeinfer.builtin.rules.windows import (
    AUTOMATIC_PADS,
    CAFFE,
    LISTS,
    XY,
    WindowParams,
    sliding_window,
    warn_of_unused_pads,
)
from shapeinfer.dialect import example
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.params import Count, Size, lowercase
from shapeinfer.shapes import Shape, per_axis

_STRIDES = ("strides", "stride_x", "stride_y", "stride", "stride_h", "stride_w")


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
    _spellings = (LISTS, XY, CAFFE)

    @model_validator(mode="after")
    def _require_caffe_kernel(self) -> PoolingParams:
        if self.kernel is None and not (self.kernel_x or self.kernel_size or (self.kernel_h and self.kernel_w)):
            raise ValueError("expected 'kernel_size', or both 'kernel_h' and 'kernel_w', to be at least 1")
        return self

    def stated_window(self) -> tuple[int | tuple[int, ...], ops.Window]:
        if self.kernel is not None or self.kernel_x:
            return super().stated_window()
        kernel = (self.kernel_h or self.kernel_size, self.kernel_w or self.kernel_size)
        strides = (self.stride_h or self.stride, self.stride_w or self.stride)
        return kernel, ops.Window(strides, (self.pad_h or self.pad, self.pad_w or self.pad))


@ie.rule(
    "Pooling", kind="window", example=example([1, 64, 112, 112], kernel=[3, 3], strides=[2, 2], rounding_type="ceil")
)
def pooling(ctx: Context, params: PoolingParams, data: Tensor) -> Tensor:
    """The maximum or average of each window; sizes round up unless `rounding_type` is floor."""
    kernel, window = sliding_window(ctx, params, data)
    if params.auto_pad in AUTOMATIC_PADS:
        output = ops.pool(ctx, data, kernel, window)
    else:
        output = ops.pool(ctx, data, kernel, window, rounding=params.rounding_type, drop_outside=True)
    if ctx.from_file or data.shape is None or output.shape is None:
        return output

    warn_of_unused_pads(ctx, params, data, output)
    if params.kernel is None:
        _warn_of_unused_shared_values(ctx, params)
    if uses_default(ctx, params, *_STRIDES):
        _warn_of_default_stride(ctx, params, kernel, output.shape[2:])
    elif uses_default(ctx, params, "rounding_type") and params.auto_pad not in AUTOMATIC_PADS:
        rounded_down = ops.pool(ctx, data, kernel, window, drop_outside=True).shape or ()
        if not surely_equal(ctx, output.shape, rounded_down):
            pytorch = f"PyTorch rounds down, to {list(rounded_down)}"
            warn_of_default(ctx, "rounding_type", "Pooling rounds up", pytorch)
    return output


def _warn_of_default_stride(ctx: Context, params: PoolingParams, kernel: int | tuple[int, ...], sizes: Shape) -> None:
    """The stride makes no difference along an axis with a kernel of 1, or with only one window."""
    if params.kernel is not None:
        name = "strides"
    elif params.kernel_x:
        name = "stride-x"
    else:
        name = "stride"
    for taps, size in zip(per_axis(kernel, len(sizes), "kernel"), sizes, strict=True):
        if taps > 1 and not ctx.decide(size <= 1):
            warn_of_default(ctx, name, "Pooling moves by 1", "PyTorch moves by the kernel's size")
            return


def _warn_of_unused_shared_values(ctx: Context, params: PoolingParams) -> None:
    """In Caffe's spelling, values for both the height and the width leave the one for all axes without effect."""
    settings = {
        "kernel_size": (params.kernel_size, params.kernel_h, params.kernel_w),
        "stride": (params.stride, params.stride_h, params.stride_w),
        "pad": (params.pad, params.pad_h, params.pad_w),
    }
    for name, (shared, height, width) in settings.items():
        is_stated = shared and name in params.model_fields_set
        if is_stated and height and width and shared not in (height, width):
            warn_of_overridden(ctx, name, "the values for the height and the width")
