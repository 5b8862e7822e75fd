"""The types of attributes that several families of operations have."""

from __future__ import annotations

from typing import Annotated, TypeAlias, TypeVar

from pydantic import AfterValidator, BeforeValidator, WithJsonSchema

from shapeinfer import Params
from shapeinfer.params import Dtype, Int, lowercase

_T = TypeVar("_T")
Word: TypeAlias = Annotated[_T, BeforeValidator(lowercase)]


def _index_type(dtype: str) -> str:
    if dtype not in ("int32", "int64"):
        raise ValueError("expected i32 or i64")
    return dtype


_INDEX_SCHEMA = WithJsonSchema({"type": "string", "examples": ["int32", "int64"]})
IndexType: TypeAlias = Annotated[Dtype, AfterValidator(_index_type), _INDEX_SCHEMA]


class Indexed(Params):
    """For the operations that only let the type of their indices be chosen."""

    output_type: IndexType = "int64"


class Axis(Params):
    axis: Int
