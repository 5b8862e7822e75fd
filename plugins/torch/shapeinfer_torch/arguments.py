"""The types of an operator's arguments that are no tensors, under the names of PyTorch's schemas.

In a request they are plain numbers. In a program, earlier nodes may compute them from sizes, and then a rule finds
formulas in these fields.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, TypeAlias

from pydantic import Field

from shapeinfer import Element, Tensor
from shapeinfer.dims import Dim
from shapeinfer.params import Int, Ints

# Marks a Scalar whose type decides a dtype. A formula doesn't tell a float from an int, so a computed one is a Tensor.
KEEPS_TYPE = object()

if TYPE_CHECKING:
    SymInt: TypeAlias = Dim
    SymInts: TypeAlias = tuple[Dim, ...]
    Scalar: TypeAlias = Element
    TypedScalar: TypeAlias = Element | Tensor
else:
    SymInt = Int
    SymInts = Ints
    Scalar = Annotated[bool | int | float, Field(union_mode="smart")]
    TypedScalar = Annotated[Scalar, KEEPS_TYPE]
