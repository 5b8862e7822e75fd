"""From an image to its windows, and back."""

from __future__ import annotations

from typing import Literal

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example
from shapeinfer.params import CountsPerAxis
from shapeinfer_openvino.dialect import openvino
from shapeinfer_openvino.rules.attributes import Word
from shapeinfer_openvino.rules.windows import WindowParams, window_of

_PATCH_NAMES = {"kernel_size": "sizes", "dilations": "rates"}


class Col2ImParams(WindowParams):
    dilations: CountsPerAxis = 1


class PatchesParams(Params):
    sizes: CountsPerAxis
    strides: CountsPerAxis = 1
    rates: CountsPerAxis = 1
    auto_pad: Word[Literal["valid", "same_upper", "same_lower"]] = "valid"


@openvino.rule(
    "ExtractImagePatches",
    since=3,
    kind="window",
    example=example([1, 6, 20, 24], sizes=[3, 3], strides=[5, 5], rates=[1, 2], auto_pad="valid"),
)
def extract_image_patches(ctx: Context, params: PatchesParams, x: Tensor) -> Tensor:
    """Stack the elements of each window along the channels."""
    padding: Literal["valid", "same"] = "valid" if params.auto_pad == "valid" else "same"
    window = ops.Window(params.strides, padding, params.rates, names=_PATCH_NAMES)
    return ops.extract_patches(ctx, x, params.sizes, window, too_small="empty", layout="NCHW")


@openvino.rule(
    "Col2Im",
    since=15,
    kind="window",
    example=example(
        [2, 12, 9],
        constant([4, 4]),
        constant([2, 2]),
        strides=[1, 1],
        dilations=[1, 1],
        pads_begin=[0, 0],
        pads_end=[0, 0],
    ),
)
def col2im(ctx: Context, params: Col2ImParams, columns: Tensor, output_size: Tensor, kernel_size: Tensor) -> Tensor:
    """Put the elements of windows back into an image."""
    return ops.col2im(ctx, columns, output_size, kernel_size, window_of(params, params.dilations), layout="NCHW")
