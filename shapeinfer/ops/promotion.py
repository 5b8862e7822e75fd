"""The dtype of a result, from those of several inputs. Each function is one policy; omitted inputs are passed over."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum

from shapeinfer import dtypes
from shapeinfer.dims import Dim
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import InvalidInputsError


class _Category(IntEnum):
    BOOL = 0
    INTEGER = 1
    FLOAT = 2
    COMPLEX = 3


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


def promoted_dtype(*operands: Tensor | Dim | complex | None, scalars_yield: bool = False) -> str | None:
    """The dtype that operands of several dtypes are computed in, as in JAX, Keras and PyTorch.

    The highest category wins, of bool, integer, float and complex: int64 with float16 gives float16. Within it, the
    result is the narrowest dtype that holds each operand: uint8 with int8 gives int16, and bfloat16 with float16 gives
    float32. No integer holds both uint64 and a signed one, so they give float64.

    An operand may be a Python number or a dim. It counts only where its category is higher than that of every tensor,
    and then as int64, float32 or complex64. With `scalars_yield`, as in PyTorch, a tensor of rank 0 likewise counts
    only where its category is higher than that of every tensor with axes.

    The result is None where a dtype isn't known, or where it depends on a rank that isn't.
    """
    ordinary: list[str] = []
    scalars: list[str] = []
    numbers: list[str] = []
    lacks_rank = False
    for operand in operands:
        if operand is None:
            continue
        if not isinstance(operand, Tensor):
            numbers.append(_dtype_of_number(operand))
        elif operand.dtype is None:
            return None
        elif scalars_yield and operand.rank == 0:
            scalars.append(operand.dtype)
        else:
            ordinary.append(operand.dtype)
            lacks_rank |= operand.rank is None
    if scalars_yield and lacks_rank and _ranks_matter(ordinary + scalars, numbers):
        return None
    dtype = None
    for group in (ordinary, scalars, numbers):
        if group:
            dtype = _raised(dtype, _holding(group))
    return dtype


def _dtype_of_number(number: Dim | complex) -> str:
    if isinstance(number, bool):
        return "bool"
    if isinstance(number, float):
        return "float32"
    return "complex64" if isinstance(number, complex) else "int64"


def _category(dtype: str) -> _Category:
    if dtype == "bool":
        return _Category.BOOL
    if dtypes.is_integer(dtype):
        return _Category.INTEGER
    if dtypes.is_float(dtype):
        return _Category.FLOAT
    if dtype in ("complex64", "complex128"):
        return _Category.COMPLEX
    raise InvalidInputsError(f"{dtype} has no common dtype with another", expected="numbers", found=dtype)


def _ranks_matter(tensors: Sequence[str], numbers: Sequence[str]) -> bool:
    """Whether several of the tensors' dtypes compete for the result, so that it matters which of them yield."""
    if len({*tensors, *numbers}) == 1:
        return False
    # Floats compete for a complex result too, since they set its precision.
    lowest = min(max(map(_category, [*tensors, *numbers])), _Category.FLOAT)
    return len({dtype for dtype in tensors if _category(dtype) >= lowest}) > 1


def _raised(dtype: str | None, yielding: str) -> str:
    """A dtype beside that of operands which count only by their category."""
    if dtype is None or dtype == yielding:
        return yielding
    if _category(yielding) <= _category(dtype):
        return dtype
    if _category(dtype) == _Category.FLOAT:
        return _holding([dtype, "complex64"])
    return yielding


def _holding(names: Sequence[str]) -> str:
    """The narrowest dtype of the highest category that holds these."""
    distinct = set(names)
    if len(distinct) == 1:
        return names[0]
    category = max(map(_category, names))
    if category == _Category.COMPLEX:
        return "complex128" if distinct & {"float64", "complex128"} else "complex64"
    bits = {name: dtypes.bits(name) or 0 for name in distinct if _category(name) == category}
    most = max(bits.values())
    widest = [name for name in bits if bits[name] == most]
    if category == _Category.FLOAT:
        if len(widest) == 1:
            return widest[0]
        # Of two formats of one width, neither holds the other.
        return "float16" if most == 8 else "float32"
    unsigned = [name for name in bits if name.startswith("uint")]
    if len(unsigned) in (0, len(bits)):
        return widest[0]
    needed = max(most, *[bits[name] + 1 for name in unsigned])  # one more bit, for the sign
    for width in (2, 4, 8, 16, 32, 64):
        if width >= needed:
            return f"int{width}"
    return "float64"
