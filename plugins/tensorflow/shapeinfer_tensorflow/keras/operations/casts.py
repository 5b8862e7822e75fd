"""Functions that give a tensor of the input's shape in a stated dtype."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, shapes
from shapeinfer.dialect import example
from shapeinfer.params import Dtype
from shapeinfer_tensorflow.dialects import keras


class CastParams(Params):
    dtype: Dtype


class LikeParams(Params):
    ignored = ("sparse", "ragged")

    dtype: Dtype | None = None


@keras.rule("ops.cast", kind="elementwise", example=example([2, 3], dtype="int32"))
def cast(ctx: Context, params: CastParams, x: Tensor) -> Tensor:
    """The tensor in another dtype."""
    return x.with_dtype(params.dtype)


keras.variant(cast, "ops.saturate_cast")


@keras.rule("ops.zeros_like", kind="elementwise", example=example([2, 3]))
def like(ctx: Context, params: LikeParams, x: Tensor) -> Tensor:
    """A tensor of the input's shape, and of its dtype unless another is stated."""
    return x.with_dtype(params.dtype or x.dtype)


for _name in ("ones_like", "empty_like", "array", "convert_to_tensor"):
    keras.variant(like, f"ops.{_name}")


@keras.rule("ops.full_like", kind="elementwise", example=example([2, 3], []))
def full_like(ctx: Context, params: LikeParams, x: Tensor, fill_value: Tensor) -> Tensor:
    """A value, broadcast to the input's shape."""
    if x.shape is not None and fill_value.shape is not None:
        shapes.broadcast_to(ctx, fill_value.shape, x.shape, "fill_value")
    return like(ctx, params, x)
