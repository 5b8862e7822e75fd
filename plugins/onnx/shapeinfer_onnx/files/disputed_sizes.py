"""Sizes that are right, and that onnx's own inference would refuse as numbers.

It differs from what runs on some pooling sizes, and it checks branches that can't be taken. Both onnx's full check and
onnxruntime's loader go by it. It takes any size as text, such as the dim_param "6".
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TypeAlias

import onnx

from shapeinfer import ModelResult
from shapeinfer_onnx.files.declarations import declare
from shapeinfer_onnx.files.serialization import ONNX_ERRORS
from shapeinfer_onnx.files.traversal import bodies

Place: TypeAlias = tuple[str, int]  # a tensor and an axis

_MAX_SHARED_BYTES = 1024


def disputed_sizes(
    original: Callable[[], onnx.ModelProto], result: ModelResult, at_zero: ModelResult
) -> set[Place] | None:
    """The sizes to write as text. None where onnx accepts all as numbers, or nothing satisfies it."""
    model = original()
    declare(model, result, at_zero, branches=True)
    if _inferred_by_onnx(model) is not None:
        return None
    # First the inputs keep their numbers, then only those that they had.
    for keeps_inputs in (True, False):
        model = original()
        fixed_before = _numbers(model.graph)
        declare(model, result, at_zero, branches=False)
        ours = _numbers(model.graph)
        inputs = {value.name for value in model.graph.input}
        kept = {p for p in ours if p[0] in inputs and (keeps_inputs or fixed_before.get(p) == ours[p])}
        write_as_text(model.graph, ours.keys() - kept)
        if (graph := _inferred_by_onnx(model)) is not None:
            theirs = _numbers(graph)
            return {place for place, size in ours.items() if theirs.get(place) != size}
    return None


def write_as_text(graph: onnx.GraphProto, places: set[Place]) -> None:
    for place, dim in _fixed_dims(graph) if places else ():
        if place in places:
            dim.dim_param = str(dim.dim_value)


def _numbers(graph: onnx.GraphProto) -> dict[Place, int]:
    return {place: dim.dim_value for place, dim in _fixed_dims(graph)}


def _fixed_dims(graph: onnx.GraphProto) -> list[tuple[Place, onnx.TensorShapeProto.Dimension]]:
    values = (*graph.input, *graph.value_info, *graph.output)
    places = [((v.name, axis), dim) for v in values for axis, dim in enumerate(v.type.tensor_type.shape.dim)]
    return [(place, dim) for place, dim in places if dim.HasField("dim_value")]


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
    own = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "Constant" and node.output and node.attribute and node.attribute[0].HasField("t"):
            own[node.output[0]] = node.attribute[0].t
    for name in {name for node in graph.node for name in node.input if name in outer} - defined - own.keys():
        if isinstance(name, str) and outer[name].ByteSize() <= _MAX_SHARED_BYTES:
            graph.initializer.append(outer[name])
            graph.initializer[-1].name = name
    visible = {name: tensor for name, tensor in outer.items() if name not in defined} | own if inner else {}
    for body in inner:
        _share_constants(body, visible)
