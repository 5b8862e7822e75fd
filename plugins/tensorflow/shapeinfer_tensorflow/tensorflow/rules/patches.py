"""From an image to the elements of its windows."""

from __future__ import annotations

from typing import Literal

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import Counts
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes
from shapeinfer_tensorflow.tensorflow.rules.windows import TOO_SMALL, spatial


class PatchParams(Attributes):
    ksizes: Counts
    strides: Counts
    rates: Counts | None = None
    padding: Literal["SAME", "VALID"]


def _patches(ctx: Context, params: PatchParams, x: Tensor, layout: str) -> Tensor:
    rates = 1 if params.rates is None else spatial("rates", params.rates, layout)
    padding: Literal["same", "valid"] = "same" if params.padding == "SAME" else "valid"
    window = ops.Window(spatial("strides", params.strides, layout), padding, rates)
    kernel = spatial("ksizes", params.ksizes, layout)
    return ops.extract_patches(ctx, x, kernel, window, too_small=TOO_SMALL, layout=layout)


@tensorflow.rule(
    "ExtractImagePatches",
    kind="window",
    example=example([1, 32, 32, 3], ksizes=[1, 4, 4, 1], strides=[1, 4, 4, 1], rates=[1, 1, 1, 1], padding="VALID"),
)
def image_patches(ctx: Context, params: PatchParams, images: Tensor) -> Tensor:
    """Stack the elements of each window of an image along the channels."""
    return _patches(ctx, params, images, "NHWC")


@tensorflow.rule(
    "ExtractVolumePatches",
    kind="window",
    example=example([1, 8, 8, 8, 3], ksizes=[1, 2, 2, 2, 1], strides=[1, 2, 2, 2, 1], padding="VALID"),
)
def volume_patches(ctx: Context, params: PatchParams, volumes: Tensor) -> Tensor:
    """Stack the elements of each window of a volume along the channels."""
    return _patches(ctx, params, volumes, "NDHWC")
