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
    dtype, safe = _promoted(params, a, b)
    if not (safe or params.promote_unsafe):
        message = (
            f"{a.dtype} and {b.dtype} have no common dtype that loses nothing; set promote_unsafe to allow {dtype}"
        )
        raise InvalidInputsError(message, found=[a.dtype, b.dtype])
    return [ops.cast(ctx, a, dtype), ops.cast(ctx, b, dtype)]


def _promoted(params: Promotion, a: Tensor, b: Tensor) -> tuple[str | None, bool]:
    """The common dtype, and whether OpenVINO counts it as safe."""
    if a.dtype is None or b.dtype is None:
        return None, True
    if a.dtype == b.dtype or "bool" in (a.dtype, b.dtype):
        return b.dtype if a.dtype == "bool" else a.dtype, True
    if dtypes.is_float(a.dtype) != dtypes.is_float(b.dtype):
        real, whole = (a, b) if dtypes.is_float(a.dtype) else (b, a)
        return real.dtype, _bits(real) >= 2 * _bits(whole)
    if params.pytorch_scalar_promotion:
        if a.rank is None or b.rank is None:
            return None, True
        if (a.rank == 0) != (b.rank == 0):
            scalar, other = (a, b) if a.rank == 0 else (b, a)
            if _unsigned(scalar) == _unsigned(other):
                return other.dtype, _bits(other) >= _bits(scalar)
            return other.dtype, _unsigned(scalar) and 2 * _bits(other) >= _bits(scalar)
    if _unsigned(a) != _unsigned(b):
        unsigned, signed = (a, b) if _unsigned(a) else (b, a)
        if _bits(unsigned) > 32:
            return params.u64_integer_promotion_target, False
        return f"int{max(2 * _bits(unsigned), _bits(signed))}", 2 * _bits(unsigned) <= _bits(signed)
    if _bits(a) == _bits(b):
        return "float16" if _bits(a) == 8 else "float32", False
    return max(a, b, key=_bits).dtype, True


def _bits(x: Tensor) -> int:
    bits = dtypes.bits(x.dtype)
    if bits is None or bits not in (1, 4, 8, 16, 32, 64):
        raise InvalidInputsError(f"{x.dtype} can't be promoted", found=x.dtype)
    return bits


def _unsigned(x: Tensor) -> bool:
    return (x.dtype or "").startswith("uint")
