"""The types that a file declares for its inputs and values, read and written."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import onnx

from shapeinfer import Tensor, get_limits
from shapeinfer.dims import Dim, Expr
from shapeinfer.ops import OptionalInfo, Run, SequenceInfo
from shapeinfer_onnx.element_types import DTYPE_NUMBERS, DTYPES
from shapeinfer_onnx.files.serialization import name_of

_CONTAINERS = {"sequence_type": "sequence", "optional_type": "optional", "map_type": "map"}
# A name such as "0" or "1..8" leaves the size as open as any other, though a request would mean more by it.
_READS_AS_SIZE = re.compile(r"(?!-1$)-?[0-9.]+|[0-9]*\s*\.\.\s*[0-9]*")


def tensor_part(proto: onnx.TypeProto) -> Any:
    return proto.sparse_tensor_type if proto.HasField("sparse_tensor_type") else proto.tensor_type


def sizes_of(proto: onnx.TypeProto) -> tuple[tuple[int | None, ...] | None, str | None]:
    """The fixed sizes, with None for the others, and the dtype."""
    part = tensor_part(proto)
    if not part.HasField("shape"):
        return None, DTYPES.get(part.elem_type) or _CONTAINERS.get(proto.WhichOneof("value") or "")
    dims = part.shape.dim
    get_limits().check("max_rank", len(dims), "a tensor's rank")
    sizes = [size if (size := dim.dim_value) > 0 or (size == 0 and dim.HasField("dim_value")) else None for dim in dims]
    return tuple(sizes), DTYPES.get(part.elem_type)


def input_spec(proto: onnx.TypeProto) -> dict[str, Any]:
    """An input as a request would give it."""
    if proto.optional_type.elem_type.HasField("tensor_type"):
        return input_spec(proto.optional_type.elem_type) | {"dtype": "optional"}
    sizes, dtype = sizes_of(proto)
    pairs = zip(sizes or (), tensor_part(proto).shape.dim, strict=False)
    shape = [_name(name_of(dim.dim_param).strip()) if size is None else size for size, dim in pairs]
    return {"shape": None if sizes is None else shape, "dtype": dtype}


def _name(text: str) -> str | None:
    return f"{text}:1.." if _READS_AS_SIZE.fullmatch(text) else text or None


def pattern_of(proto: onnx.TypeProto) -> Run:
    """Any number of values of a type. What isn't a fixed size may differ from one to the next."""
    return Run(None, *sizes_of(proto), detail=detail_of(proto))


def detail_of(proto: onnx.TypeProto) -> SequenceInfo | OptionalInfo | None:
    """What a type says of the contents of a sequence or an optional."""
    if proto.HasField("sequence_type"):
        return SequenceInfo((pattern_of(proto.sequence_type.elem_type),))
    if proto.HasField("optional_type"):
        return OptionalInfo(None, pattern_of(proto.optional_type.elem_type))
    return None


def type_proto(tensor: Tensor, spell: Callable[[Dim], str] = str) -> onnx.TypeProto | None:
    """The type of a value of ours, or None where not even its dtype is known."""
    return _written(Run.of(tensor), spell)


def _written(value: Run, spell: Callable[[Dim], str]) -> onnx.TypeProto | None:
    if value.dtype in ("sequence", "optional"):
        container = Tensor(None, value.dtype, None, value.detail)
        is_sequence = value.dtype == "sequence"
        inner = _written(
            SequenceInfo.of(container).common() if is_sequence else OptionalInfo.of(container).element, spell
        )
        make = onnx.helper.make_sequence_type_proto if is_sequence else onnx.helper.make_optional_type_proto
        return None if inner is None else make(inner)
    if value.dtype not in DTYPE_NUMBERS:
        return None
    sizes = [spell(d) if isinstance(d, Expr) else d if d is None or d < 1 << 63 else None for d in value.shape or ()]
    return onnx.helper.make_tensor_type_proto(DTYPE_NUMBERS[value.dtype], None if value.shape is None else sizes)
