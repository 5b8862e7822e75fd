"""The dtypes of results, as Keras gives them on TensorFlow.

A Python number is a tensor of rank 0 with a value and no dtype. It is weak: `x + 1` has the dtype of `x`.
"""

from __future__ import annotations

from shapeinfer import InvalidInputsError, Tensor, dtypes, ops

_NARROWED = {"int64": "int32", "float64": "float32"}


def _number(tensor: Tensor) -> int | float | None:
    if tensor.dtype is not None or tensor.shape != () or not tensor.value:
        return None
    return 0.0 if isinstance(tensor.value[0], float) else 0


def promoted(*tensors: Tensor | None) -> str | None:
    """The dtype that operands are computed in. It has 64 bits only where one of them has."""
    given = [tensor for tensor in tensors if tensor is not None]
    operands = [tensor if (number := _number(tensor)) is None else number for tensor in given]
    dtype = ops.promoted_dtype(*operands)
    if dtype in _NARROWED and not any(tensor.dtype and tensor.dtype.endswith("64") for tensor in given):
        return _NARROWED[dtype]
    return dtype


def as_tensor(tensor: Tensor) -> Tensor:
    """A Python number as a tensor of 32 bits, for the operations in which it isn't weak."""
    return tensor if _number(tensor) is None else tensor._replace(dtype=promoted(tensor))


def promoted_as_tensors(*tensors: Tensor) -> str | None:
    return promoted(*map(as_tensor, tensors))


def floating(dtype: str | None) -> str | None:
    """The dtype of a function such as `exp` or `mean`."""
    if dtype in ("int64", "uint64"):
        return "float64"
    return "float32" if dtype == "bool" or dtypes.is_integer(dtype) else dtype


def counting(dtype: str | None) -> str | None:
    """The dtype of arithmetic that counts a bool as a number."""
    return "int32" if dtype == "bool" else dtype


def summing(dtype: str | None) -> str | None:
    """The dtype of a sum or a product of many elements."""
    if dtype in ("bool", "int8", "int16"):
        return "int32"
    return "uint32" if dtype in ("uint8", "uint16") else dtype


def only_float(dtype: str | None) -> str | None:
    if dtype is not None and not dtypes.is_float(dtype):
        raise InvalidInputsError(f"expected a float dtype, found {dtype}", expected="a float dtype", found=dtype)
    return dtype


def only_integer(dtype: str | None) -> str | None:
    if dtype is not None and not dtypes.is_integer(dtype):
        raise InvalidInputsError(f"expected an integer dtype, found {dtype}", expected="an integer dtype", found=dtype)
    return dtype


def only_number(dtype: str | None) -> str | None:
    if dtype in ("bool", "string"):
        raise InvalidInputsError(f"expected numbers, found {dtype}", expected="numbers", found=dtype)
    return dtype
