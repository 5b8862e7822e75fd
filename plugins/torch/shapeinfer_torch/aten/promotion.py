"""PyTorch's dtypes: which one a result has, and which ones an operator takes.

A Python number is a Tensor of rank 0 with a value and no dtype.
"""

from __future__ import annotations

from collections.abc import Collection

from shapeinfer import (
    Element,
    InvalidInputsError,
    Tensor,
    dtypes,
    ops,
)
from shapeinfer.dims import Dim

BOOL = ("bool",)
INTEGER = ("integer",)
FLOAT = ("float",)
COMPLEX = ("complex",)
REAL = BOOL + INTEGER + FLOAT
ANY = REAL + COMPLEX

PART_DTYPES = {"complex64": "float32", "complex128": "float64"}
COMPLEX_DTYPES = {"float32": "complex64", "float64": "complex128"}

# The `detail` of a number that is a float. Its value can't always tell: that may be unknown, or a formula.
_FLOAT_NUMBER = "float"


def number(element: Element | Tensor) -> Tensor:
    """A Python number, or a formula for one. One that a program has computed is a Tensor already."""
    return element if isinstance(element, Tensor) else Tensor((), None, (element,))


def float_number(element: Element) -> Tensor:
    """A Python float, even where its value is a whole number or isn't known."""
    return Tensor((), None, (element,), _FLOAT_NUMBER)


def is_number(x: Tensor) -> bool:
    return x.dtype is None and x.shape == () and x.value is not None


def category(dtype: str | None) -> str | None:
    """Which of bool, integer, float and complex a dtype is."""
    if dtypes.is_integer(dtype):
        return "integer"
    if dtypes.is_float(dtype):
        return "float"
    return "complex" if dtype in PART_DTYPES else dtype


def require_category(dtype: str | None, allowed: Collection[str], what: str = "the input") -> None:
    """Refuse a dtype that an operator has no kernel for. One that isn't known passes."""
    if dtype is not None and category(dtype) not in allowed:
        expected = " or ".join(allowed)
        message = f"{what} has the wrong dtype: expected {expected}, found {dtype}"
        raise InvalidInputsError(message, expected=expected, found=dtype)


def result_dtype(*operands: Tensor | None) -> str | None:
    """`torch.result_type`: tensors with axes come first, then those of rank 0, then numbers."""
    return ops.promoted_dtype(*[_promoted_as(x) for x in operands if x is not None], scalars_yield=True)


def _promoted_as(x: Tensor) -> Tensor | float:
    """A tensor itself, and for a number any Python number of its type."""
    if not is_number(x):
        return x
    element = ops.first_element(x)
    if x.detail == _FLOAT_NUMBER or not isinstance(element, Dim):
        return 0.0
    return element if isinstance(element, bool) else 0


def floating(dtype: str | None) -> str | None:
    """The dtype of a result with fractions: bool and integers give the default float."""
    return "float32" if category(dtype) in BOOL + INTEGER else dtype


def real_part(dtype: str | None) -> str | None:
    """The dtype of a complex number's parts. Any other dtype stays."""
    return PART_DTYPES.get(dtype or "", dtype)
