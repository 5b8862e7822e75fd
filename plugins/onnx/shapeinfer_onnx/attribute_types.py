"""Attributes that several families of operators have: tensors, long lists and an axis."""

from __future__ import annotations

from collections.abc import Mapping
from math import prod
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from pydantic import BeforeValidator, PlainValidator, WithJsonSchema

from shapeinfer import Params, Tensor, get_limits
from shapeinfer.params import Int, split_list
from shapeinfer_onnx.element_types import TYPE_SCHEMA, optional_element_type


def _tensor(given: Any) -> Tensor:
    """A file's tensor as it is; else an array, `{"shape", "dtype", "value"}`, a number or a flat list."""
    if isinstance(given, Tensor):
        return given
    if hasattr(given, "tolist") and hasattr(given, "dtype"):
        given = {"shape": given.shape, "dtype": str(given.dtype), "value": given.reshape(-1).tolist()}
    parts = given if isinstance(given, Mapping) else {"value": given}
    value, shape, dtype = parts.get("value"), parts.get("shape"), parts.get("dtype")
    if parts.keys() - {"shape", "dtype", "value"} or (value is None and shape is None):
        raise ValueError("expected a number, a list of numbers, or a tensor with the keys shape, dtype and value")
    if value is None:
        return Tensor(_shape(shape), optional_element_type(dtype))

    is_list = isinstance(value, list | tuple)
    elements = tuple(value) if is_list else (value,)
    if not all(map(_is_number, elements)):
        raise ValueError("expected a flat list of numbers as the tensor's value")
    if shape is None:
        shape = (len(elements),) if is_list else ()
    shape = _shape(shape)
    if len(elements) != prod(shape):
        raise ValueError(f"expected {prod(shape)} elements for the shape {list(shape)}")
    if dtype is None and elements:
        dtype = _dtype_of(elements)
    numbers = tuple(int(element) if isinstance(element, bool) else element for element in elements)
    return Tensor(shape, optional_element_type(dtype), numbers)


def _shape(given: Any) -> tuple[int, ...]:
    if not isinstance(given, list | tuple) or not all(type(size) is int and 0 <= size < 1 << 63 for size in given):
        raise ValueError("expected a list of sizes as the tensor's shape")
    get_limits().check("max_rank", len(given), "a tensor's rank")
    return tuple(given)


def _is_number(element: Any) -> bool:
    return isinstance(element, float) or (isinstance(element, int) and element.bit_length() <= 64)


def _dtype_of(elements: tuple[float, ...]) -> str:
    types = set(map(type, elements))
    if float in types:
        return "float32"
    return "bool" if types == {bool} else "int64"


_NUMBERS = {"type": "array", "items": {"type": "number"}}
_TENSOR_PARTS = {"shape": {"type": "array", "items": {"type": "integer"}}, "dtype": TYPE_SCHEMA, "value": _NUMBERS}
_TENSOR_SCHEMA = {"anyOf": [{"type": "object", "properties": _TENSOR_PARTS}, _NUMBERS, {"type": "number"}]}
if TYPE_CHECKING:
    TensorAttribute: TypeAlias = Tensor
else:
    # Pydantic would take a Tensor apart as a named tuple.
    TensorAttribute = Annotated[Any, PlainValidator(_tensor), WithJsonSchema(_TENSOR_SCHEMA)]


# A list of which only the length matters. It may hold millions of weights, so they aren't checked one by one.
Items: TypeAlias = Annotated[tuple[Any, ...], BeforeValidator(split_list)]


class FirstAxisParams(Params):
    axis: Int = 0


class LastAxisParams(Params):
    axis: Int = -1


def vector(entries: tuple[int, ...]) -> Tensor:
    """An attribute as the input that later opsets take in its place."""
    return Tensor((len(entries),), "int64", entries)
