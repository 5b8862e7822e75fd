"""Optional values, in which a branch hands its inner tensors to a gradient."""

from __future__ import annotations

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes


@tensorflow.rule("OptionalFromValue", kind="sequence", example=example([2, 3]), ignored=["Toutput_types"])
def optional_from_value(ctx: Context, params: Attributes, first: Tensor, *others: Tensor) -> Tensor:
    """An optional that holds the inputs."""
    return ops.optional(ops.Run(1, None, None) if others else ops.Run(1, first.shape, first.dtype))


@tensorflow.rule("OptionalNone", kind="sequence", example=example())
def optional_none(ctx: Context, params: Attributes) -> Tensor:
    """An optional that holds nothing."""
    return ops.optional(ops.Run(1, None, None), present=False)
