"""The dtype of a result, from those of several inputs. Each function is one policy; omitted inputs are passed over."""

from __future__ import annotations

from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import InvalidInputsError


def first_dtype(*tensors: Tensor | None) -> str | None:
    """The first dtype that is known, for inputs that are taken to share one."""
    for tensor in tensors:
        if tensor is not None and tensor.dtype is not None:
            return tensor.dtype
    return None


def same_dtype(*tensors: Tensor | None) -> str | None:
    """The dtype that the inputs share. Two that differ are an error."""
    dtype = first_dtype(*tensors)
    for tensor in tensors:
        if tensor is not None and tensor.dtype not in (None, dtype):
            message = f"the inputs must have one dtype: expected {dtype}, found {tensor.dtype}"
            raise InvalidInputsError(message, expected=dtype, found=tensor.dtype)
    return dtype
