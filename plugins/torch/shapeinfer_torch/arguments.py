"""The types of an operator's arguments that are no tensors, under the names of PyTorch's schemas.

In a request they are plain numbers. In a program, earlier nodes may compute them from sizes, and then a rule finds
formulas in these fields.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, TypeAlias

from pydantic import Field

from shapeinfer import Element
from shapeinfer.dims import Dim
from shapeinfer.params import Int, Ints

if TYPE_CHECKING:
    SymInt: TypeAlias = Dim
    SymInts: TypeAlias = tuple[Dim, ...]
    Scalar: TypeAlias = Element
else:
    SymInt = Int
    SymInts = Ints
    Scalar = Annotated[bool | int | float, Field(union_mode="smart")]
