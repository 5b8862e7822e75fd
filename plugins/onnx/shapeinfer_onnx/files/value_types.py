"""The types that a file declares for its inputs and values, read and written."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from shapeinfer import Tensor, get_limits
from shapeinfer.dims import Dim, Expr
from shapeinfer.ops import OptionalInfo, Run, SequenceInfo
from shapeinfer_onnx.element_types import DTYPE_NUMBERS, DTYPES
from shapeinfer_onnx.files.protos import protos
from shapeinfer_onnx.files.serialization import name_of

_CONTAINERS = {"sequence_type": "sequence", "optional_type": "optional", "map_type": "map"}
# In a file, a dim_param such as "0" or "1..8" is a name like any other. In a request it would be a number or a range.
_READS_AS_SIZE = re.compile(r"(?!-1$)-?[0-9.]+|[0-9]*\s*\.\.\s*[0-9]*")


def tensor_part(proto: protos.TypeProto) -> Any:
    return proto.sparse_tensor_type if proto.HasField("sparse_tensor_type") else proto.tensor_type


def sizes_of(proto: protos.TypeProto) -> tuple[tuple[int | None, ...] | None, str | None]:
    """The fixed sizes, with None for the others, and the dtype."""
    part = tensor_part(proto)
    if not part.HasField("shape"):
        return None, DTYPES.get(part.elem_type) or _CONTAINERS.get(proto.WhichOneof("value") or "")
    dims = part.shape.dim
    get_limits().check("max_rank", len(dims), "a tensor's rank")
    return tuple([_fixed_size(dim) for dim in dims]), DTYPES.get(part.elem_type)


def _fixed_size(dim: protos.TensorShapeProto.Dimension) -> int | None:
    size = dim.dim_value  # also 0 where it isn't set
    if size > 0 or (size == 0 and dim.HasField("dim_value")):
        return size
    return None


def input_spec(proto: protos.TypeProto) -> dict[str, Any]:
    """An input as a request would give it."""
    if proto.optional_type.elem_type.HasField("tensor_type"):
        return input_spec(proto.optional_type.elem_type) | {"dtype": "optional"}
    sizes, dtype = sizes_of(proto)
    if sizes is None:
        return {"shape": None, "dtype": dtype}
    return {"shape": [_as_in_request(dim) for dim in tensor_part(proto).shape.dim], "dtype": dtype}


def _as_in_request(dim: protos.TensorShapeProto.Dimension) -> int | str | None:
    if (size := _fixed_size(dim)) is not None:
        return size
    name = name_of(dim.dim_param).strip()
    if _READS_AS_SIZE.fullmatch(name):
        return f"{name}:1.."  # with a range after it, it is read as a name
    return name or None


def pattern_of(proto: protos.TypeProto) -> Run:
    """Any number of values of a type. What isn't a fixed size may differ from one to the next."""
    sizes, dtype = sizes_of(proto)
    return Run(None, sizes, dtype, detail=detail_of(proto))


def detail_of(proto: protos.TypeProto) -> SequenceInfo | OptionalInfo | None:
    """What a type says of the contents of a sequence or an optional."""
    if proto.HasField("sequence_type"):
        return SequenceInfo((pattern_of(proto.sequence_type.elem_type),))
    if proto.HasField("optional_type"):
        return OptionalInfo(None, pattern_of(proto.optional_type.elem_type))
    return None


def type_proto(tensor: Tensor, write_dim: Callable[[Dim], str] = str) -> protos.TypeProto | None:
    """The type of a value of ours, or None where not even its dtype is known. `write_dim` gives a formula's text."""
    return _written(Run.of(tensor), write_dim)


def _written(value: Run, write_dim: Callable[[Dim], str]) -> protos.TypeProto | None:
    import onnx  # it is slow to import, and only writing needs it

    if value.dtype == "sequence":
        item = _written(SequenceInfo.of(Tensor(None, value.dtype, None, value.detail)).common(), write_dim)
        return None if item is None else onnx.helper.make_sequence_type_proto(item)
    if value.dtype == "optional":
        element = _written(OptionalInfo.of(Tensor(None, value.dtype, None, value.detail)).element, write_dim)
        return None if element is None else onnx.helper.make_optional_type_proto(element)
    if value.dtype not in DTYPE_NUMBERS:
        return None
    sizes = None if value.shape is None else [_written_size(size, write_dim) for size in value.shape]
    return onnx.helper.make_tensor_type_proto(DTYPE_NUMBERS[value.dtype], sizes)


def _written_size(size: Dim | None, write_dim: Callable[[Dim], str]) -> int | str | None:
    if isinstance(size, Expr):
        return write_dim(size)
    if size is None or size >= 1 << 63:  # a file holds an int64
        return None
    return size
