"""Operations that change the dtype."""

from __future__ import annotations

from shapeinfer import Context, InvalidInputsError, Params, Tensor, dtypes, ops
from shapeinfer.dialect import example, typed
from shapeinfer.params import Dtype, Flag
from shapeinfer_openvino.dialect import openvino


class Conversion(Params):
    destination_type: Dtype


class Promotion(Params):
    promote_unsafe: Flag = False
    pytorch_scalar_promotion: Flag = False
    u64_integer_promotion_target: Dtype = "float32"


@openvino.rule("Convert", since=1, kind="elementwise", example=example([2, 3], destination_type="f16"))
def convert(ctx: Context, params: Conversion, x: Tensor) -> Tensor:
    """The input in another dtype."""
    return ops.cast(ctx, x, params.destination_type)


@openvino.rule("ConvertLike", since=1, kind="elementwise", example=example([2, 3], typed("int32", 5)))
def convert_like(ctx: Context, params: Params, x: Tensor, like: Tensor) -> Tensor:
    """The input in the dtype of another tensor."""
    return ops.cast(ctx, x, like.dtype)


@openvino.rule(
    "ConvertPromoteTypes",
    since=14,
    kind="elementwise",
    example=example(typed("int8", 2, 3), typed("float16", 5), promote_unsafe=True),
    outputs=2,
)
def convert_promote_types(ctx: Context, params: Promotion, a: Tensor, b: Tensor) -> list[Tensor]:
    """Both inputs in a dtype that can hold either."""
    dtype = _common_dtype(params, a, b)
    if dtype is not None and not params.promote_unsafe and not _is_safe(params, a, b, dtype):
        message = (
            f"{a.dtype} and {b.dtype} have no common dtype that loses nothing; set promote_unsafe to allow {dtype}"
        )
        raise InvalidInputsError(message, found=[a.dtype, b.dtype])
    return [ops.cast(ctx, a, dtype), ops.cast(ctx, b, dtype)]


def _common_dtype(params: Promotion, a: Tensor, b: Tensor) -> str | None:
    dtype = ops.promoted_dtype(a, b, scalars_yield=params.pytorch_scalar_promotion)
    if dtype is None or a.dtype == b.dtype or "bool" in (a.dtype, b.dtype):
        return dtype
    for x in (a, b):
        if _bits(x) not in (1, 4, 8, 16, 32, 64):
            raise InvalidInputsError(f"{x.dtype} can't be promoted", found=x.dtype)
    # Integers give a float only where uint64 meets a signed one.
    if dtypes.is_integer(a.dtype) and dtypes.is_integer(b.dtype) and dtypes.is_float(dtype):
        return params.u64_integer_promotion_target
    return dtype


def _is_safe(params: Promotion, a: Tensor, b: Tensor, dtype: str) -> bool:
    """Whether OpenVINO holds that the promotion loses nothing, and needs no wider dtype than the inputs have."""
    if a.dtype == b.dtype or "bool" in (a.dtype, b.dtype):
        return True
    if dtype not in (a.dtype, b.dtype):
        return False
    kept, converted = (a, b) if dtype == a.dtype else (b, a)
    if dtypes.is_float(kept.dtype) != dtypes.is_float(converted.dtype):
        return _bits(kept) >= 2 * _bits(converted)
    if _unsigned(kept) == _unsigned(converted):
        return _bits(kept) >= _bits(converted)
    if _unsigned(kept):
        return False
    if params.pytorch_scalar_promotion and converted.rank == 0 and kept.rank != 0:
        return 2 * _bits(kept) >= _bits(converted)
    return _bits(kept) >= 2 * _bits(converted)


def _bits(x: Tensor) -> int:
    return dtypes.bits(x.dtype) or 0


def _unsigned(x: Tensor) -> bool:
    return (x.dtype or "").startswith("uint")
