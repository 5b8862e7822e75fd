"""A subgraph's tensors. Only the constants that sizes may be computed from get their value."""

from __future__ import annotations

from dataclasses import dataclass
from math import prod
from typing import Any

import tflite

from shapeinfer import Tensor, dtypes, get_limits
from shapeinfer.graph import Stored
from shapeinfer_tensorflow.tflite.files.flatbuffer import Flatbuffer, damaged, names_of

# Up to this many elements are decoded at once, so that equal constants are equal inputs, which the walk remembers.
_MAX_DECODED_AT_ONCE = 16
# More integers, such as positions, are decoded when a rule asks. Anything larger is never read.
_MAX_INTEGERS = 4096
_INDEX_DTYPES = ("bool", "int32", "int64")

_TYPE_NAMES = names_of(tflite.TensorType)
# The last four are newer than the schema's package.
_DTYPES = {number: name.lower() for number, name in _TYPE_NAMES.items() if name not in ("RESOURCE", "VARIANT")} | {
    19: "int2",
    20: "uint4",
    21: "float8_e4m3fn",
    22: "float8_e5m2",
}


@dataclass(frozen=True)
class FileTensor:
    """A tensor as the file describes it. A handle and a variant have no `dtype`."""

    name: str
    dtype: str | None
    shape: tuple[int, ...]
    signature: tuple[int, ...]  # the shape, with -1 for each size that varies
    table: Any

    @property
    def stated_shape(self) -> tuple[int, ...] | None:
        """The signature, where it can be believed. Converters write an unknown shape as an empty one."""
        return self.signature if self.signature and self.dtype else None


def tensors_of(file: Flatbuffer, subgraph: Any) -> list[FileTensor]:
    """A subgraph's tensors, each under a name of its own. One without a name, or with a used one, gets its index."""
    tensors = []
    taken = {""}
    limits = get_limits()
    for index, table in enumerate(file.tables(subgraph, "Tensors")):
        name = file.text(table, "Name")
        while name in taken:
            name = f"{name or 'tensor'}#{index}"
        taken.add(name)
        shape = tuple(file.numbers(table, "Shape"))
        signature = tuple(file.numbers(table, "ShapeSignature")) or shape
        limits.check("max_rank", max(len(shape), len(signature)), "a tensor's rank")
        tensors.append(FileTensor(name, _DTYPES.get(table.Type()), shape, signature, table))
    return tensors


class Constants:
    """The values in a file's buffers, which all its subgraphs share."""

    def __init__(self, file: Flatbuffer) -> None:
        self._file = file
        # Making each region also finds a file that is cut short within its weights.
        buffers = file.tables(file.model, "Buffers")
        self._regions = [file.region(buffer, "Data", buffer.Offset(), buffer.Size()) for buffer in buffers]
        self._copies: dict[int, bytes] = {}

    def of(self, tensor: FileTensor) -> Tensor:
        """A tensor that is no input, and that no operator computes."""
        shape, dtype = tensor.shape, tensor.dtype
        if dtype is None:
            return Tensor(None)
        index = tensor.table.Buffer()
        if index and index >= len(self._regions):
            raise damaged(f"a tensor is in buffer {index}, but there are {len(self._regions)}")
        count = prod(shape)
        if count == 0:
            return Tensor(shape, dtype, ())
        if not _may_hold_sizes(tensor, count):
            return Tensor(shape, dtype)
        size = len(self._regions[index]) if index else 0
        if size == 0:
            return Tensor(shape, dtype, Stored(lambda: None, fault="the file holds no data for it"))
        needed = count * (dtypes.bits(dtype) or 0) // 8
        if size < needed:
            raise damaged(f"a constant of shape {list(shape)} needs {needed} bytes, but its buffer has {size}")
        if len(self._copies.get(index, b"")) < needed:
            self._copies[index] = self._file.copy(self._regions[index][:needed])
        data = self._copies[index]
        if count <= _MAX_DECODED_AT_ONCE:
            return Tensor(shape, dtype, dtypes.decode(data[:needed], dtype))
        return Tensor(shape, dtype, Stored(lambda: dtypes.decode(data[:needed], dtype)))


def _may_hold_sizes(tensor: FileTensor, count: int) -> bool:
    most = _MAX_INTEGERS if tensor.dtype in _INDEX_DTYPES else _MAX_DECODED_AT_ONCE
    table = tensor.table
    if not 0 < count <= most or (dtypes.bits(tensor.dtype) or 0) < 8 or table.IsVariable() or table.Sparsity():
        return False
    quantization = table.Quantization()
    return quantization is None or not quantization.ScaleLength()
