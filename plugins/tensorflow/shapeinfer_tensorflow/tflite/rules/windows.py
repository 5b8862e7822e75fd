"""The options that convolutions and pools share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from shapeinfer import Context, ops
from shapeinfer.dims import Dim
from shapeinfer.params import Count
from shapeinfer_tensorflow.tflite.rules.options import TypedOptions


class WindowOptions(TypedOptions):
    padding: Literal["SAME", "VALID"] = "SAME"
    stride_h: Count = 1
    stride_w: Count = 1

    def strides(self) -> tuple[int, ...]:
        return self.stride_h, self.stride_w

    def dilations(self) -> tuple[int, ...]:
        return 1, 1

    def window(self) -> ops.Window:
        return ops.Window(self.strides(), "same" if self.padding == "SAME" else "valid", self.dilations())


class ConvOptions(WindowOptions):
    dilation_h_factor: Count = 1
    dilation_w_factor: Count = 1

    def dilations(self) -> tuple[int, ...]:
        return self.dilation_h_factor, self.dilation_w_factor


class VolumeOptions(ConvOptions):
    stride_d: Count = 1
    dilation_d_factor: Count = 1

    def strides(self) -> tuple[int, ...]:
        return self.stride_d, *super().strides()

    def dilations(self) -> tuple[int, ...]:
        return self.dilation_d_factor, *super().dilations()


def require_filled(ctx: Context, sizes: Sequence[Dim]) -> None:
    for size in sizes:
        ctx.require(size >= 1, "the input can't be empty", found=size)
