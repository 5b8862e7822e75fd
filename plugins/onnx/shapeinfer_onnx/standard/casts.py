"""Conversions to another dtype."""

from shapeinfer import Context, Params, Tensor, dtypes, ops
from shapeinfer.dialect import example, typed
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.element_types import ElementType


class CastParams(Params):
    ignored = ("saturate", "round_mode")

    to: ElementType


@onnx.rule("Cast", since=6, kind="elementwise", example=example([2, 3], to="int64"))
def cast(ctx: Context, params: CastParams, x: Tensor) -> Tensor:
    """Convert each element to another dtype."""
    return ops.cast(ctx, x, params.to)


@onnx.rule(
    "CastLike",
    since=15,
    kind="elementwise",
    example=example([2, 3], typed("float16")),
    ignored=["saturate", "round_mode"],
)
def cast_like(ctx: Context, params: Params, x: Tensor, target_type: Tensor) -> Tensor:
    """Convert each element to the dtype of another tensor."""
    return ops.cast(ctx, x, target_type.dtype)


@onnx.rule("BitCast", since=26, kind="elementwise", example=example([2, 3], to="int32"))
def bit_cast(ctx: Context, params: CastParams, x: Tensor) -> Tensor:
    """Read the bits of each element as another dtype of the same width."""
    own, other = dtypes.bits(x.dtype), dtypes.bits(params.to)
    ctx.require(own is None or own == other, "both dtypes must have as many bits", expected=own, found=other)
    return x.with_dtype(params.to)
