"""What ONNX rules are declared with: element types, attribute types and short ways to write examples."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from math import prod
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, TypeVar, cast

from pydantic import PlainValidator, WithJsonSchema

from shapeinfer import Kind, Params, Rule, ShapeInferError, Tensor, dtypes, get_limits, rule

P = TypeVar("P", bound=Params)

# TensorProto.DataType, to our names.
DTYPES: dict[int, str] = {
    1: "float32", 2: "uint8", 3: "int8", 4: "uint16", 5: "int16", 6: "int32", 7: "int64", 8: "string", 9: "bool",
    10: "float16", 11: "float64", 12: "uint32", 13: "uint64", 14: "complex64", 15: "complex128", 16: "bfloat16",
    17: "float8_e4m3fn", 18: "float8_e4m3fnuz", 19: "float8_e5m2", 20: "float8_e5m2fnuz", 21: "uint4", 22: "int4",
    23: "float4_e2m1fn", 24: "float8_e8m0fnu", 25: "uint2", 26: "int2", 27: "float6_e2m3fn", 28: "float6_e3m2fn",
}  # fmt: skip
DTYPE_NUMBERS: dict[str, int] = {name: number for number, name in DTYPES.items()}
_ONNX_SPELLINGS = {"float6e2m3": "float6_e2m3fn", "float6e3m2": "float6_e3m2fn"}


def _element_type(given: Any) -> str:
    name = None
    if isinstance(given, str) and not (given.strip().isdecimal() and len(given) < 10):
        try:
            name = _ONNX_SPELLINGS.get(given.lower()) or dtypes.normalize(given)
        except ShapeInferError:
            name = None
    elif isinstance(given, int | str) and not isinstance(given, bool):
        name = DTYPES.get(int(given))
    if name is None or name not in DTYPE_NUMBERS:
        raise ValueError(f"expected an ONNX element type: a number from 1 to {max(DTYPES)}, or a name like 'float32'")
    return name


def _optional_element_type(given: Any) -> str | None:
    return None if given is None or (given in (0, "0") and given is not False) else _element_type(given)


def _tensor(given: Any) -> Tensor:
    """A file's tensor as it is; else `{"shape", "dtype", "value"}`, a number or a flat list."""
    if isinstance(given, Tensor):
        return given
    if hasattr(given, "tolist") and hasattr(given, "dtype"):
        given = {"shape": given.shape, "dtype": str(given.dtype), "value": given.reshape(-1).tolist()}
    parts = given if isinstance(given, Mapping) else {"value": given}
    value, shape, dtype = parts.get("value"), parts.get("shape"), parts.get("dtype")
    if parts.keys() - {"shape", "dtype", "value"} or (value is None and shape is None):
        raise ValueError("expected a number, a list of numbers, or a tensor with the keys shape, dtype and value")
    is_list = isinstance(value, list | tuple)
    elements = None if value is None else tuple(value) if is_list else (value,)
    if not all(isinstance(e, float) or (isinstance(e, int) and e.bit_length() <= 64) for e in elements or ()):
        raise ValueError("expected a flat list of numbers as the tensor's value")
    if shape is None:
        shape = (len(elements or ()),) if is_list else ()
    if not isinstance(shape, list | tuple) or not all(type(size) is int and 0 <= size < 1 << 63 for size in shape):
        raise ValueError("expected a list of sizes as the tensor's shape")
    get_limits().check("max_rank", len(shape), "a tensor's rank")
    if elements is not None and len(elements) != prod(shape):
        raise ValueError(f"expected {prod(shape)} elements for the shape {list(shape)}")
    if dtype is None and elements:
        kinds = set(map(type, elements))
        dtype = "float32" if float in kinds else "bool" if kinds == {bool} else "int64"
    elements = elements and tuple(int(e) if isinstance(e, bool) else e for e in elements)
    return Tensor(tuple(shape), _optional_element_type(dtype), elements)


_TYPE_SCHEMA = {
    "anyOf": [{"type": "integer"}, {"type": "string"}],
    "description": "An element type, by its ONNX number (1) or its name ('float32')",
}
_NUMBERS = {"type": "array", "items": {"type": "number"}}
_TENSOR_PARTS = {"shape": {"type": "array", "items": {"type": "integer"}}, "dtype": _TYPE_SCHEMA, "value": _NUMBERS}
_TENSOR_SCHEMA = {"anyOf": [{"type": "object", "properties": _TENSOR_PARTS}, _NUMBERS, {"type": "number"}]}

# An element type by its ONNX number or any name; the field holds our name.
ElementType: TypeAlias = Annotated[str, PlainValidator(_element_type), WithJsonSchema(_TYPE_SCHEMA)]
# The same, where 0 (UNDEFINED) means "not set" and gives None.
OptionalElementType: TypeAlias = Annotated[
    str | None, PlainValidator(_optional_element_type), WithJsonSchema(_TYPE_SCHEMA)
]
if TYPE_CHECKING:
    TensorAttribute: TypeAlias = Tensor
else:
    # Pydantic would take a Tensor apart as a named tuple.
    TensorAttribute = Annotated[Any, PlainValidator(_tensor), WithJsonSchema(_TENSOR_SCHEMA)]


@cache
def _ignoring(base: type[Params], names: tuple[str, ...]) -> type[Params]:
    return type(base.__name__, (base,), {"ignored": names, "__module__": base.__module__, "__doc__": base.__doc__})


def ignoring(*names: str, base: type[P] = Params) -> type[P]:  # type: ignore[assignment]
    """`base`, which also knows these attributes and doesn't need them. Equal calls share one class."""
    return cast(type[P], _ignoring(base, names)) if names else base


def floats(*shape: int | str) -> dict[str, Any]:
    """An example's float32 input."""
    return typed("float32", *shape)


def typed(dtype: str, *shape: int | str) -> dict[str, Any]:
    """An example's input of this dtype."""
    return {"shape": list(shape), "dtype": dtype}


def constant(value: float | Sequence[float], dtype: str | None = None) -> dict[str, Any]:
    """An example's scalar or vector with a value: int64 for integers and float32 for floats, unless given."""
    elements = list(value) if isinstance(value, Sequence) else [value]
    dtype = dtype or ("float32" if float in map(type, elements) else "int64")
    return {"shape": [len(elements)] if isinstance(value, Sequence) else [], "dtype": dtype, "value": elements}


def example(*inputs: Any, num_outputs: int | None = None, **params: Any) -> dict[str, Any]:
    """A rule's example, from its inputs and attributes. A plain list is the shape of a float32 input."""
    case = {"params": params, "inputs": [floats(*given) if isinstance(given, list) else given for given in inputs]}
    return case if num_outputs is None else case | {"num_outputs": num_outputs}


def operator(
    name: str, since: int, kind: Kind, case: Mapping[str, Any], *, domain: str = "onnx", **options: Any
) -> Callable[[Callable[..., Tensor | Sequence[Tensor]]], Rule]:
    """`shapeinfer.rule` for an operator as of opset `since`, with `case` as its example."""
    return rule(name, domain=domain, since=since, kind=kind, example=case, **options)
