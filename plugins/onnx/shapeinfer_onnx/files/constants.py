"""A file's tensors as ours. Only those that can decide a shape get a value."""

from __future__ import annotations

from functools import partial
from math import prod
from pathlib import Path

import onnx

from shapeinfer import Element, Tensor, UnreadableModelError, dtypes, get_limits
from shapeinfer.graph import Stored
from shapeinfer_onnx.element_types import DTYPES
from shapeinfer_onnx.files import external_data

# Scales, regions and bounds are this short. Longer float tensors are weights; without values, equal layers
# have equal inputs and are inferred once.
_MAX_FLOATS = 32
_FIELDS = {
    "float32": "float_data", "float64": "double_data", "int64": "int64_data",
    "uint32": "uint64_data", "uint64": "uint64_data",
    **dict.fromkeys(("bool", "int8", "int16", "int32", "uint8", "uint16", "float16", "bfloat16"), "int32_data"),
}  # fmt: skip
_QUANTIZED = frozenset(("int8", "uint8"))
_EXTERNAL = onnx.TensorProto.EXTERNAL


def constant(proto: onnx.TensorProto, folder: Path | None) -> Tensor:
    """`folder` is where external data may be read from."""
    shape = _shape(proto.dims[:])
    dtype = DTYPES.get(proto.data_type)
    count = prod(shape)
    if dtype is None or dtype not in _FIELDS:
        return Tensor(shape, dtype)
    limits = get_limits()
    is_weight = dtypes.is_float(dtype) or dtype in _QUANTIZED
    # A Split's sizes are the longest list that a rule reads.
    if count > (_MAX_FLOATS if is_weight else max(limits.max_tensors_per_layer, limits.max_value_size)):
        return Tensor(shape, dtype)
    if proto.data_location == _EXTERNAL and count:
        if folder is None:
            return Tensor(shape, dtype)
        return Tensor(
            shape, dtype, Stored(partial(_external_value, folder, external_data.entries_of(proto), dtype, count))
        )
    if count > limits.max_value_size:
        data = proto.SerializeToString()  # a copy, so that the parsed model can be freed
        return Tensor(shape, dtype, Stored(lambda: _value(onnx.TensorProto.FromString(data), dtype, count)))
    return Tensor(shape, dtype, _value(proto, dtype, count))


def _shape(dims: list[int]) -> tuple[int, ...]:
    if len(dims) > 4:
        get_limits().check("max_rank", len(dims), "a constant's rank")
    if dims and min(dims) < 0:
        raise UnreadableModelError(f"a constant's sizes must be 0 or more: found {dims}", found=dims)
    return tuple(dims)


def _value(proto: onnx.TensorProto, dtype: str, count: int) -> tuple[Element, ...] | None:
    """None where the elements don't fit the shape, as in a model whose weights were stripped."""
    if raw := proto.raw_data:
        return dtypes.decode(raw, dtype) if len(raw) * 8 == count * (dtypes.bits(dtype) or 0) else None
    numbers = getattr(proto, _FIELDS[dtype])
    if len(numbers) != count:
        return None
    if dtype in ("float16", "bfloat16"):
        return dtypes.decode(b"".join((bits & 0xFFFF).to_bytes(2, "little") for bits in numbers), dtype)
    return tuple(int(number != 0) for number in numbers) if dtype == "bool" else tuple(numbers)


def _external_value(folder: Path, entries: dict[str, str], dtype: str, count: int) -> tuple[Element, ...] | None:
    data = external_data.read_bytes(folder, entries, count * (dtypes.bits(dtype) or 0) // 8)
    return None if data is None else dtypes.decode(data, dtype)


def sparse_constant(proto: onnx.SparseTensorProto, folder: Path | None) -> Tensor:
    """The dense tensor that a sparse one stands for."""
    shape = _shape(proto.dims[:])
    values = constant(proto.values, folder)
    dense = Tensor(shape, values.dtype)
    is_float = dtypes.is_float(values.dtype)
    if prod(shape) > (_MAX_FLOATS if is_float else get_limits().max_value_size):
        return dense
    indices = constant(proto.indices, folder)
    elements, positions = values.value, indices.value
    # An element's place is one flat index, or one index for each axis.
    sizes = shape if indices.rank == 2 else (prod(shape),)
    if elements is None or positions is None or len(positions) != len(elements) * len(sizes):
        return dense
    value: list[Element] = [0.0 if is_float else 0] * prod(shape)
    for number, element in enumerate(elements):
        offset = 0
        for size, index in zip(sizes, positions[number * len(sizes) :], strict=False):
            if not (isinstance(index, int) and 0 <= index < size):
                return dense
            offset = offset * size + index
        value[offset] = element
    return Tensor(shape, values.dtype, tuple(value))


def constant_node(name: str, value: object) -> Tensor | None:
    """What a Constant node with this one attribute gives. None where the attribute is not one of its own."""
    if isinstance(value, Tensor):
        return value if name in ("value", "sparse_value") else None
    dtype, kind = _LISTED.get(name.removesuffix("s"), (None, object))
    elements = value if isinstance(value, tuple) else (value,)
    if dtype is None or name.endswith("s") != isinstance(value, tuple) or not all(type(e) is kind for e in elements):
        return None
    return Tensor((len(elements),) if name.endswith("s") else (), dtype, None if kind is str else elements)


_LISTED = {"value_int": ("int64", int), "value_float": ("float32", float), "value_string": ("string", str)}
