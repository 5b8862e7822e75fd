"""TensorFlow's numbers for dtypes."""

from __future__ import annotations

from tensorboard.compat.proto import types_pb2

_REFERENCE = 100  # is added for a reference to a variable of that dtype

# A quantized dtype goes by the integers that hold it. A handle and a variant have no dtype of ours.
_DTYPES: dict[int, str] = {
    types_pb2.DT_BOOL: "bool",
    types_pb2.DT_STRING: "string",
    types_pb2.DT_HALF: "float16",
    types_pb2.DT_BFLOAT16: "bfloat16",
    types_pb2.DT_FLOAT: "float32",
    types_pb2.DT_DOUBLE: "float64",
    types_pb2.DT_COMPLEX64: "complex64",
    types_pb2.DT_COMPLEX128: "complex128",
    types_pb2.DT_INT8: "int8",
    types_pb2.DT_INT16: "int16",
    types_pb2.DT_INT32: "int32",
    types_pb2.DT_INT64: "int64",
    types_pb2.DT_UINT8: "uint8",
    types_pb2.DT_UINT16: "uint16",
    types_pb2.DT_UINT32: "uint32",
    types_pb2.DT_UINT64: "uint64",
    types_pb2.DT_QINT8: "int8",
    types_pb2.DT_QINT16: "int16",
    types_pb2.DT_QINT32: "int32",
    types_pb2.DT_QUINT8: "uint8",
    types_pb2.DT_QUINT16: "uint16",
    types_pb2.DT_FLOAT8_E4M3FN: "float8_e4m3fn",
    types_pb2.DT_FLOAT8_E5M2: "float8_e5m2",
    types_pb2.DT_INT4: "int4",
    types_pb2.DT_UINT4: "uint4",
}


def dtype_of(number: int) -> str | None:
    return _DTYPES.get(number % _REFERENCE)


def is_opaque(number: int) -> bool:
    """Whether a tensor is a handle or a variant, whose own shape says nothing of what it holds."""
    return number % _REFERENCE in (types_pb2.DT_RESOURCE, types_pb2.DT_VARIANT)
