"""Adding to the ends of axes."""

from __future__ import annotations

from typing import Literal

from shapeinfer import Context, Params, Tensor, shapes
from shapeinfer.dialect import example
from shapeinfer_tensorflow.dialects import tflite
from shapeinfer_tensorflow.tensorflow.rules import padding
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes, int32, int32_pairs
from shapeinfer_tensorflow.tflite.rules.options import as_scalar
from shapeinfer_tensorflow.tflite.rules.windows import require_filled

_PADDINGS = int32_pairs((0, 0), (1, 2))


@tflite.rule("PADV2", kind="rearrange", example=example([2, 3], _PADDINGS, []))
def pad(ctx: Context, params: Attributes, x: Tensor, paddings: Tensor, value: Tensor | None = None) -> Tensor:
    """Pad each axis with a constant, by default 0."""
    return padding.pad(ctx, params, x, paddings, value and as_scalar(ctx, value, "the value"))


tflite.variant(pad, "PAD", example=example([2, 3], _PADDINGS))


class MirrorPadOptions(padding.MirrorPadParams):
    mode: Literal["REFLECT", "SYMMETRIC"] = "REFLECT"


tflite.variant(padding.mirror_pad, "MIRROR_PAD", params=MirrorPadOptions)


@tflite.rule("DILATE", kind="rearrange", example=example([2, 3], int32([1, 2]), []))
def dilate(ctx: Context, params: Params, x: Tensor, dilations: Tensor, value: Tensor) -> Tensor:
    """Spread the elements apart, with a value between them."""
    dims = ctx.dims(x)
    require_filled(ctx, dims)
    steps = ctx.sizes(dilations, "the dilations", len(dims))
    for step in steps:
        ctx.require(step >= 1, "a dilation must be at least 1", found=step)
    return x.with_shape([shapes.dilated(ctx, size, step) for size, step in zip(dims, steps, strict=True)])
