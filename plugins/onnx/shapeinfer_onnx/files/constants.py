"""A file's tensors as ours. Only those that can decide a shape get a value."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, partial
from math import prod

from shapeinfer import Element, Tensor, UnreadableModelError, dtypes, get_limits
from shapeinfer.formats import Skeleton
from shapeinfer.graph import Source, Stored
from shapeinfer_onnx.element_types import DTYPES
from shapeinfer_onnx.files import external_data
from shapeinfer_onnx.files.protos import protos
from shapeinfer_onnx.files.serialization import whole_tensor

# Scales, regions and bounds are this short. Longer float tensors are weights; without values, equal layers
# have equal inputs and are inferred once.
_MAX_FLOATS = 32
_REMEMBERED_VALUES = 8
_MAX_FETCHED_BYTES = 1 << 21  # enough for a model's tables of indices and sizes
_DATA_FIELDS = {
    "float32": "float_data", "float64": "double_data", "int64": "int64_data",
    "uint32": "uint64_data", "uint64": "uint64_data",
    **dict.fromkeys(("bool", "int8", "int16", "int32", "uint8", "uint16", "float16", "bfloat16"), "int32_data"),
}  # fmt: skip
_WEIGHT_DTYPES = frozenset(("float16", "bfloat16", "float32", "float64", "int8", "uint8"))
_EXTERNAL = protos.TensorProto.EXTERNAL
# A Constant node's attributes that hold one plain value, with its dtype and Python type. Each has a plural for a list.
_PLAIN_ATTRIBUTES = {"value_int": ("int64", int), "value_float": ("float32", float), "value_string": ("string", str)}


class LeftOut:
    """The way to the elements that a skeleton left in a model's file. Only the latest few values are remembered."""

    def __init__(self, skeleton: Skeleton) -> None:
        self.value = lru_cache(_REMEMBERED_VALUES)(partial(_whole_value, skeleton))
        self._skeleton = skeleton
        self._room = _MAX_FETCHED_BYTES

    def fetched(self, content: bytes) -> bytes:
        """A serialized tensor, with its elements while there is room. So most models need their file only to load."""
        whole = self._skeleton.filled(content, "tensor")
        self._room -= len(whole) - len(content)
        return whole.read() if self._room >= 0 else content


class _Reread(Stored):
    """A value that isn't kept. Rules look at integer weights, which would otherwise all end up in memory."""

    __slots__ = ("_reread",)

    def __init__(self, read: Callable[[], tuple[Element, ...] | None]) -> None:
        super().__init__(read)
        self._reread = read

    def get(self) -> tuple[Element, ...] | None:
        return self._reread()


def constant(proto: protos.TensorProto, source: Source | None, left_out: LeftOut | None) -> Tensor:
    """`source` is the model, beside which external data may be. `left_out` is for one parsed without its weights."""
    shape = _shape(proto.dims[:])
    dtype = DTYPES.get(proto.data_type)
    count = prod(shape)
    if dtype is None or dtype not in _DATA_FIELDS or (count > _MAX_FLOATS and dtype in _WEIGHT_DTYPES):
        return Tensor(shape, dtype)
    limits = get_limits()
    if count > max(limits.max_tensors_per_layer, limits.max_value_size) and dtype not in _WEIGHT_DTYPES:
        return Tensor(shape, dtype)  # a shorter one may be a Split's, with a size for each output
    if proto.data_location == _EXTERNAL and count:
        if source is None:
            return Tensor(shape, dtype)
        return Tensor(shape, dtype, external_data.stored_value(source, proto, dtype, count))
    if count > limits.max_value_size:
        data = proto.SerializeToString()  # a copy, so that the parsed model can be freed
        if left_out:
            return Tensor(shape, dtype, _Reread(partial(left_out.value, left_out.fetched(data), dtype, count)))
        return Tensor(shape, dtype, Stored(partial(_whole_value, None, data, dtype, count)))
    value = _value(proto, dtype, count)
    if value is None and left_out:
        value = left_out.value(proto.SerializeToString(), dtype, count)
    return Tensor(shape, dtype, value)


def _shape(dims: list[int]) -> tuple[int, ...]:
    if len(dims) > 4:  # most constants have fewer axes, and skipping the check saves time
        get_limits().check("max_rank", len(dims), "a constant's rank")
    if dims and min(dims) < 0:
        raise UnreadableModelError(f"a constant's sizes must be 0 or more: found {dims}", found=dims)
    return tuple(dims)


def _whole_value(skeleton: Skeleton | None, content: bytes, dtype: str, count: int) -> tuple[Element, ...] | None:
    return _value(whole_tensor(content, skeleton), dtype, count)


def _value(proto: protos.TensorProto, dtype: str, count: int) -> tuple[Element, ...] | None:
    """None where the elements don't fit the shape, as in a model whose weights were stripped."""
    if raw := proto.raw_data:
        return dtypes.decode(raw, dtype) if len(raw) * 8 == count * (dtypes.bits(dtype) or 0) else None
    numbers = getattr(proto, _DATA_FIELDS[dtype])
    if len(numbers) != count:
        return None
    if dtype in ("float16", "bfloat16"):  # stored as their bit patterns
        return dtypes.decode(b"".join((bits & 0xFFFF).to_bytes(2, "little") for bits in numbers), dtype)
    if dtype == "bool":
        return tuple(int(number != 0) for number in numbers)
    return tuple(numbers)


def sparse_constant(proto: protos.SparseTensorProto, source: Source | None, left_out: LeftOut | None) -> Tensor:
    """The dense tensor that a sparse one stands for."""
    shape = _shape(proto.dims[:])
    values = constant(proto.values, source, left_out)
    dense = Tensor(shape, values.dtype)
    is_float = dtypes.is_float(values.dtype)
    if prod(shape) > (_MAX_FLOATS if is_float else get_limits().max_value_size):
        return dense
    indices = constant(proto.indices, source, left_out)
    elements = values.value
    positions = indices.value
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
    singular = name.removesuffix("s")
    is_list = name != singular
    if singular not in _PLAIN_ATTRIBUTES or is_list != isinstance(value, tuple):
        return None
    dtype, python_type = _PLAIN_ATTRIBUTES[singular]
    elements = value if isinstance(value, tuple) else (value,)
    if not all(type(element) is python_type for element in elements):
        return None
    shape = (len(elements),) if is_list else ()
    return Tensor(shape, dtype, None if dtype == "string" else elements)
