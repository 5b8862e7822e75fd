"""ONNX's element types, and the attributes that name one."""

from __future__ import annotations

from typing import Annotated, Any, TypeAlias

from pydantic import PlainValidator, WithJsonSchema

from shapeinfer import ShapeInferError, dtypes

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
    name = _our_name(given)
    if name is None or name not in DTYPE_NUMBERS:
        raise ValueError(f"expected an ONNX element type: a number from 1 to {max(DTYPES)}, or a name like 'float32'")
    return name


def _our_name(given: Any) -> str | None:
    """Our name for the dtype that a number, a number in text or a name stands for."""
    if isinstance(given, int) and not isinstance(given, bool):
        return DTYPES.get(given)
    if not isinstance(given, str):
        return None
    if given.strip().isdecimal() and len(given) < 10:
        return DTYPES.get(int(given))
    try:
        return _ONNX_SPELLINGS.get(given.lower()) or dtypes.normalize(given)
    except ShapeInferError:
        return None


def optional_element_type(given: Any) -> str | None:
    is_undefined = given in (0, "0") and given is not False
    return None if given is None or is_undefined else _element_type(given)


def _type_or_other_number(given: Any) -> str | None:
    return DTYPES.get(given) if type(given) is int else optional_element_type(given)


TYPE_SCHEMA = {
    "anyOf": [{"type": "integer"}, {"type": "string"}],
    "description": "An element type, by its ONNX number (1) or its name ('float32')",
    "examples": list(DTYPE_NUMBERS),
}

# An element type by its ONNX number or any name; the field holds our name.
ElementType: TypeAlias = Annotated[str, PlainValidator(_element_type), WithJsonSchema(TYPE_SCHEMA)]
# The same, where 0 (UNDEFINED) means "not set" and gives None.
OptionalElementType: TypeAlias = Annotated[
    str | None, PlainValidator(optional_element_type), WithJsonSchema(TYPE_SCHEMA)
]
# The type of optional outputs. A node without them runs with any number, so one that is no type gives None.
StashType: TypeAlias = Annotated[str | None, PlainValidator(_type_or_other_number), WithJsonSchema(TYPE_SCHEMA)]
