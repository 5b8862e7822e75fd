"""Pooling, over `[N, C, spatial...]`."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import AliasChoices, BeforeValidator, Field, model_validator

from shapeinfer import shapes
from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.windows import (
    CAFFE,
    LISTS,
    SAME,
    XY,
    Window,
    WindowParams,
    window_positions,
    windowed_shape,
)
from shapeinfer.dialect import example
from shapeinfer.dims import Dim
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.params import Count, Size, lowercase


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


@ie.rule("Pooling", kind="window", example=example([1, 64, 112, 112], kernel=[3, 3], strides=[2, 2]))
def pooling(ctx: Context, params: PoolingParams, data: Tensor) -> Tensor:
    """The maximum or average of each window; sizes round up unless `rounding_type` is floor."""

    def pooled_size(ctx: Context, _: WindowParams, size: Dim, window: Window, what: str) -> Dim:
        if params.auto_pad in SAME or params.auto_pad == "valid":
            return window_positions(ctx, params, size, window, what)
        return shapes.window_count(ctx, size, *window, rounding=params.rounding_type, drop_outside=True, what=what)

    return data.with_shape(windowed_shape(ctx, params, data, pooled_size))
