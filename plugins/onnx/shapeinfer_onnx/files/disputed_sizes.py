"""Sizes that are right, and that onnx's own inference would refuse as numbers.

That inference gets some pooling sizes wrong, and checks branches that can't be taken. onnx's full check and
onnxruntime's loader both rely on it. It accepts any size that is written as text, such as the dim_param "6".
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from math import prod
from typing import TypeAlias

import onnx

from shapeinfer import ModelResult, get_limits
from shapeinfer.graph import Blob
from shapeinfer_onnx.files.declarations import declare
from shapeinfer_onnx.files.onnx_errors import ONNX_ERRORS
from shapeinfer_onnx.files.serialization import parse_without_weights, whole_tensor
from shapeinfer_onnx.files.traversal import bodies, dense_constants, tensors_in

TensorAxis: TypeAlias = tuple[str, int]  # a tensor's name, and one of its axes

_MAX_SHARED_BYTES = 1024
_MAX_OTHER_ELEMENTS = 32  # scales, bounds and depths are this short


def disputed_sizes(data: Blob, result: ModelResult, at_zero: ModelResult) -> set[TensorAxis] | None:
    """The sizes to write as text. None where onnx accepts all as numbers, or nothing satisfies it."""
    model = _for_onnx(data)  # anew for each trial, which changes it
    declare(model, result, at_zero, branches=True)
    if _inferred_by_onnx(model) is not None:
        return None
    # Let onnx infer from the inputs' numbers alone, to see where it differs. If it refuses those too,
    # leave it only the numbers that the file had.
    for only_old_numbers in (False, True):
        model = _for_onnx(data)
        old = _numbers(model.graph)
        declare(model, result, at_zero, branches=False)
        ours = _numbers(model.graph)
        inputs = {value.name for value in model.graph.input}
        kept = {(name, axis) for name, axis in ours if name in inputs}
        if only_old_numbers:
            kept = {axis for axis in kept if old.get(axis) == ours[axis]}
        write_as_text(model.graph, ours.keys() - kept)
        if (graph := _inferred_by_onnx(model)) is not None:
            theirs = _numbers(graph)
            return {axis for axis, size in ours.items() if theirs.get(axis) != size}
    return None


def _for_onnx(data: Blob) -> onnx.ModelProto:
    """The model without its weights, but with the constants that onnx's inference may read, such as a Split's sizes."""
    model, skeleton = parse_without_weights(data)
    for tensor in tensors_in(model) if skeleton else ():
        is_list_of_sizes = tensor.data_type == onnx.TensorProto.INT64 and len(tensor.dims) == 1
        if prod(tensor.dims) <= (get_limits().max_tensors_per_layer if is_list_of_sizes else _MAX_OTHER_ELEMENTS):
            tensor.CopyFrom(whole_tensor(tensor.SerializeToString(), skeleton))
    return model


def write_as_text(graph: onnx.GraphProto, axes: set[TensorAxis]) -> None:
    for axis, dim in _fixed_dims(graph):
        if axis in axes:
            dim.dim_param = str(dim.dim_value)


def _numbers(graph: onnx.GraphProto) -> dict[TensorAxis, int]:
    return {axis: dim.dim_value for axis, dim in _fixed_dims(graph)}


def _fixed_dims(graph: onnx.GraphProto) -> Iterator[tuple[TensorAxis, onnx.TensorShapeProto.Dimension]]:
    for value in (*graph.input, *graph.value_info, *graph.output):
        for axis, dim in enumerate(value.type.tensor_type.shape.dim):
            if dim.HasField("dim_value"):
                yield (value.name, axis), dim


def _inferred_by_onnx(model: onnx.ModelProto) -> onnx.GraphProto | None:
    """None where it refuses the model."""
    _share_constants(model.graph, {})
    try:
        return onnx.shape_inference.infer_shapes(model, strict_mode=True).graph
    except ONNX_ERRORS:
        return None


def _share_constants(graph: onnx.GraphProto, outer: Mapping[str, onnx.TensorProto]) -> None:
    """Copy small constants into the bodies that read them: onnxruntime lets the inference see them there."""
    inner = [body for node in graph.node for body in bodies(node)]
    if not inner and not outer:
        return
    defined = {value.name for value in graph.input} | {name for node in graph.node for name in node.output}
    own = dense_constants(graph)
    read_from_outer = {name for node in graph.node for name in node.input if name in outer}
    for name in read_from_outer - defined - own.keys():
        if isinstance(name, str) and outer[name].ByteSize() <= _MAX_SHARED_BYTES:
            graph.initializer.append(outer[name])
            graph.initializer[-1].name = name
    if not inner:
        return
    visible = {name: tensor for name, tensor in outer.items() if name not in defined} | own
    for body in inner:
        _share_constants(body, visible)
