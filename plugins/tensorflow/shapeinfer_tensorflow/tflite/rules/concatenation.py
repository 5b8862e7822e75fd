"""Joining tensors along an axis, and splitting them."""

from __future__ import annotations

from pydantic import Field

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import Count, Int
from shapeinfer_tensorflow.dialects import tflite
from shapeinfer_tensorflow.tensorflow.rules import concatenation
from shapeinfer_tensorflow.tensorflow.rules.attributes import int32
from shapeinfer_tensorflow.tflite.rules.options import Options, as_scalar
from shapeinfer_tensorflow.tflite.rules.windows import require_filled

tflite.variant(concatenation.pack, "PACK", ignored=["values_count"])


@tflite.rule("UNPACK", kind="rearrange", example=concatenation.unpack.example)
def unpack(ctx: Context, params: concatenation.UnpackParams, value: Tensor) -> list[Tensor]:
    """The slices along an axis."""
    require_filled(ctx, value.shape or ())
    return concatenation.unpack(ctx, params, value)


class ConcatenationOptions(Options):
    axis: Int = 0


@tflite.rule("CONCATENATION", kind="rearrange", example=example([2, 3], [2, 5], axis=1))
def concatenate(ctx: Context, params: ConcatenationOptions, first: Tensor, *others: Tensor) -> Tensor:
    """Join tensors along an axis."""
    return ops.concat(ctx, (first, *others), params.axis)


class SplitOptions(concatenation.SplitParams):
    num_split: Count = Field(alias="num_splits")


@tflite.rule("SPLIT", kind="rearrange", example=example(int32(1), [2, 6], num_splits=3))
def split(ctx: Context, params: SplitOptions, axis: Tensor, x: Tensor) -> list[Tensor]:
    """Cut an axis into equal parts."""
    return concatenation.split(ctx, params, as_scalar(ctx, axis, "the axis"), x)


tflite.variant(
    concatenation.split_v,
    "SPLIT_V",
    params=SplitOptions,
    example=example([2, 6], int32([2, -1]), int32(1), num_splits=2),
)
