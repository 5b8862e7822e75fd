"""A ModelProto that is in memory already."""

from __future__ import annotations

from collections.abc import Mapping
from math import prod
from typing import Any

import onnx
from google.protobuf.message import EncodeError

import shapeinfer
from shapeinfer import InvalidRequestError, TooLargeError, get_limits
from shapeinfer_onnx.files.serialization import PROTOBUF_LIMIT


def serialized(model: onnx.ModelProto) -> bytes:
    """With its weights, since the loaded model may be saved again."""
    try:
        return bytes(model.SerializeToString())
    except (EncodeError, ValueError):
        message = (
            "protobuf can't serialize this model, as happens past 2 GB: save it with external data and load its path, "
            "or use shapeinfer_onnx.infer_shapes, which sets large initializers aside"
        )
        raise TooLargeError(message, expected=f"at most {PROTOBUF_LIMIT}") from None


def with_shapes(model: onnx.ModelProto, inputs: Any, sizes: Mapping[str, int] | None) -> onnx.ModelProto:
    if not isinstance(model, onnx.ModelProto):
        message = f"expected an onnx.ModelProto, found {type(model).__name__}; shapeinfer.load takes a path or bytes"
        raise InvalidRequestError(message, expected="an onnx.ModelProto")
    # The weights are set aside and put back, since they may be more than protobuf can serialize.
    weights = [index for index, tensor in enumerate(model.graph.initializer) if _is_weight(tensor)]
    loaded = shapeinfer.load(_without_elements(model, weights))
    annotated = onnx.ModelProto.FromString(loaded.annotate(loaded.infer(inputs, sizes=sizes)))
    for index in weights:
        annotated.graph.initializer[index].CopyFrom(model.graph.initializer[index])
    return annotated


def _is_weight(tensor: onnx.TensorProto) -> bool:
    """Whether a tensor is longer than any whose value the reader looks at."""
    limits = get_limits()
    return bool(prod(tensor.dims) > max(limits.max_tensors_per_layer, limits.max_value_size))


def _without_elements(model: onnx.ModelProto, initializers: list[int]) -> onnx.ModelProto:
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    for index in initializers:
        tensor = copy.graph.initializer[index]
        for field in ("raw_data", "float_data", "double_data", "int32_data", "int64_data", "uint64_data"):
            tensor.ClearField(field)
    return copy
