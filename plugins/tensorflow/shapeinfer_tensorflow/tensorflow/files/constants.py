"""A Const's tensor. Only those that sizes may be computed from get their value."""

from __future__ import annotations

import struct
from math import prod
from typing import Any

from shapeinfer import Tensor, dtypes
from shapeinfer.graph import Stored
from shapeinfer_tensorflow.tensorflow.files.element_types import dtype_of, is_opaque

# Up to this many elements are read at once, so that equal constants are equal inputs, which the walk remembers.
_MAX_READ_AT_ONCE = 16
# More integers are read when a rule asks. This stays far below the size at which weights are left out of the file.
_MAX_INTEGERS = 4096

_LISTS = {
    "bool": "bool_val",
    "float32": "float_val",
    "float64": "double_val",
    "int64": "int64_val",
    "uint32": "uint32_val",
    "uint64": "uint64_val",
    **dict.fromkeys(("float16", "bfloat16"), "half_val"),
    **dict.fromkeys(("int8", "int16", "int32", "uint8", "uint16"), "int_val"),
}


def tensor_of(proto: Any) -> Tensor:
    if is_opaque(proto.dtype):
        return Tensor(None)
    dtype = dtype_of(proto.dtype)
    shape = tuple([dim.size for dim in proto.tensor_shape.dim])
    if dtype not in _LISTS or min(shape, default=0) < 0 or max(shape, default=0) > _MAX_INTEGERS:
        return Tensor(shape, dtype)
    count = prod(shape)
    if count <= _MAX_READ_AT_ONCE:
        return Tensor(shape, dtype, _elements(proto, dtype, count))
    if count <= _MAX_INTEGERS and not dtypes.is_float(dtype):
        return Tensor(shape, dtype, Stored(lambda: _elements(proto, dtype, count)))
    return Tensor(shape, dtype)


def _elements(proto: Any, dtype: str, count: int) -> tuple[int | float, ...] | None:
    """The bytes of all elements, or a list whose last entry repeats. Without either, they are zeros."""
    if content := proto.tensor_content:
        elements = dtypes.decode(content, dtype)
        return elements if elements is not None and len(elements) == count else None
    listed = getattr(proto, _LISTS[dtype])[:count]
    if not listed:
        return (0.0 if dtypes.is_float(dtype) else 0,) * count
    if dtype == "bool":
        listed = list(map(int, listed))
    elif dtype in ("float16", "bfloat16"):  # each entry holds an element's bits
        listed = dtypes.decode(struct.pack(f"<{len(listed)}H", *[bits & 0xFFFF for bits in listed]), dtype)
    return (*listed, *[listed[-1]] * (count - len(listed)))
