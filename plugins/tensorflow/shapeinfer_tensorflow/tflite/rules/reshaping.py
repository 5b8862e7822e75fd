"""Operators that keep the elements in their order, and those that tell a shape."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.dims import Dim
from shapeinfer.params import Ints
from shapeinfer_tensorflow.dialects import tflite
from shapeinfer_tensorflow.tensorflow.rules import reshaping
from shapeinfer_tensorflow.tensorflow.rules.attributes import int32
from shapeinfer_tensorflow.tflite.rules.options import Options

tflite.variant(reshaping.squeeze, "SQUEEZE")
tflite.variant(reshaping.expand_dims, "EXPAND_DIMS")
tflite.variant(reshaping.shape_of, "SHAPE")
tflite.variant(reshaping.rank_of, "RANK")


class ReshapeOptions(Options):
    new_shape: Ints = ()


@tflite.rule("RESHAPE", kind="rearrange", example=example([2, 3, 4], int32([-1, 4])))
def reshape(ctx: Context, params: ReshapeOptions, x: Tensor, shape: Tensor | None = None) -> Tensor:
    """The same elements in another shape: the second input if that is a vector, or else `new_shape`."""
    target: Sequence[Dim | None] | None
    if shape is not None and shape.rank in (1, None):
        target = ctx.entries(shape, "the shape")
    else:
        target = () if params.new_shape == (0,) else params.new_shape  # old files write a scalar's shape as [0]
    return ops.reshape(ctx, x, target, zero_copies=False, skip_zeros=True)
