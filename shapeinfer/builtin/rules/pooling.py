"""Pooling, over `[N, C, spatial...]`."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import AliasChoices, BeforeValidator, Field, model_validator

from shapeinfer import ops
from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.windows import AUTOMATIC_PADS, CAFFE, LISTS, XY, WindowParams, sliding_window
from shapeinfer.dialect import example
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

    def stated_window(self) -> tuple[int | tuple[int, ...], ops.Window]:
        if self.kernel is not None or self.kernel_x:
            return super().stated_window()
        kernel = (self.kernel_h or self.kernel_size, self.kernel_w or self.kernel_size)
        strides = (self.stride_h or self.stride, self.stride_w or self.stride)
        return kernel, ops.Window(strides, (self.pad_h or self.pad, self.pad_w or self.pad))


@ie.rule("Pooling", kind="window", example=example([1, 64, 112, 112], kernel=[3, 3], strides=[2, 2]))
def pooling(ctx: Context, params: PoolingParams, data: Tensor) -> Tensor:
    """The maximum or average of each window; sizes round up unless `rounding_type` is floor."""
    kernel, window = sliding_window(ctx, params, data)
    if params.auto_pad in AUTOMATIC_PADS:
        return ops.pool(ctx, data, kernel, window)
    return ops.pool(ctx, data, kernel, window, rounding=params.rounding_type, drop_outside=True)
