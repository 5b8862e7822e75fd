"""The dtype that XLA gives a product of two dtypes."""

from shapeinfer import InvalidInputsError, Tensor

# From the lowest precision to the highest. Floats go by their range first, and then by their digits.
_BY_PRECISION = (
    "bool", "uint2", "int2", "uint4", "int4", "uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64",
    "float4_e2m1fn", "float6_e2m3fn", "float6_e3m2fn", "float8_e4m3fnuz", "float8_e4m3fn", "float8_e5m2fnuz",
    "float8_e5m2", "float16", "float8_e8m0fnu", "bfloat16", "float32", "float64", "complex64", "complex128",
)  # fmt: skip
_EQUALLY_PRECISE = {"float8_e5m2", "float8_e5m2fnuz"}


def higher_precision(lhs: Tensor, rhs: Tensor) -> str | None:
    """One of the two dtypes, or None where either isn't known.

    Unlike `ops.promoted_dtype`, XLA never takes a third dtype that holds both: uint8 with int8 gives int8.
    """
    if lhs.dtype is None or rhs.dtype is None:
        return None
    if lhs.dtype == rhs.dtype:
        return lhs.dtype
    pair = {lhs.dtype, rhs.dtype}
    if pair == _EQUALLY_PRECISE or not pair.issubset(_BY_PRECISION):
        message = f"{lhs.dtype} and {rhs.dtype} have no common dtype"
        raise InvalidInputsError(message, expected=lhs.dtype, found=rhs.dtype)
    return max(pair, key=_BY_PRECISION.index)
