"""Writing a result's shapes into a model's declarations, and opening those that may be stale."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import onnx

from shapeinfer import ModelResult, Tensor
from shapeinfer_onnx.files import value_types
from shapeinfer_onnx.files.empty_inputs import Emptiness
from shapeinfer_onnx.files.operators import domain_of
from shapeinfer_onnx.files.reader import layer_names
from shapeinfer_onnx.files.serialization import name_of
from shapeinfer_onnx.files.traversal import bodies, nodes_in
from shapeinfer_onnx.standard.branches import IfParams


def declare(model: onnx.ModelProto, result: ModelResult, at_zero: ModelResult, *, branches: bool) -> None:
    """Write a result's shapes into the main graph, and with `branches` into those of its If nodes too.

    `at_zero` is the result's `allowing_zero`.
    """
    resized, reranked = _declare_inputs(model.graph, result)
    is_stale = resized or any(problem.code == "declared_differs" for problem in result.problems)
    _forget_inner_sizes(model, result.tensors, keep_rank=not reranked)
    _declare_values(model.graph, result, at_zero, is_stale, branches)


def _declare_values(
    graph: onnx.GraphProto, result: ModelResult, at_zero: ModelResult, is_stale: bool, branches: bool
) -> None:
    old = {value.name: value for value in graph.value_info}
    outputs = {value.name for value in graph.output}
    names = [tensor.name for tensor in graph.initializer if tensor.name in old]
    names += [name for node in graph.node for name in node.output if name and isinstance(name, str)]
    inner = [old.get(name) or onnx.ValueInfoProto(name=name) for name in names if name not in outputs]
    types: dict[Tensor, onnx.TypeProto | None] = {}
    emptiness = Emptiness(at_zero)
    for value in (*inner, *graph.output):
        tensor = result.tensors.get(name_of(value.name), Tensor(None))._replace(content=None)
        tensor = emptiness.corrected(name_of(value.name), tensor)
        if tensor.dtype is None:
            tensor = tensor._replace(dtype=value_types.sizes_of(value.type)[1])
        if tensor not in types:
            types[tensor] = value_types.type_proto(tensor)
        if is_stale:
            # onnx's checker wants a shape on an output, though its sizes may be open.
            _forget_sizes(value.type, keep_rank=value.name in outputs)
        _update(value.type, types[tensor])
    del graph.value_info[:]
    graph.value_info.extend(value for value in inner if value.type.WhichOneof("value"))
    for node, name in zip(graph.node, layer_names(graph.node), strict=True) if branches else ():
        if node.op_type == "If" and domain_of(name_of(node.domain)) == "onnx":
            graphs = {attribute.name: attribute.g for attribute in node.attribute}
            for key, ran, other in zip(IfParams.model_fields, result.bodies(name), at_zero.bodies(name), strict=False):
                if ran is not None and ran.ok:
                    _declare_values(graphs[key], ran, other or ran, False, True)


def _declare_inputs(graph: onnx.GraphProto, result: ModelResult) -> tuple[bool, bool]:
    """Whether any input's sizes changed, and whether any one's rank did."""
    resized = reranked = False
    for value in graph.input:
        tensor = result.inputs.get(name_of(value.name))
        if tensor is None or not value.type.HasField("tensor_type"):
            continue
        sizes = value_types.sizes_of(value.type)[0]
        fixed = tuple(size if isinstance(size, int) else None for size in tensor.shape or ())
        resized |= sizes != (None if tensor.shape is None else fixed)
        reranked |= sizes is not None and tensor.rank != len(sizes)
        _update(value.type, value_types.type_proto(tensor))
    return resized, reranked


def _update(declared: onnx.TypeProto, ours: onnx.TypeProto | None) -> None:
    """Write what we know into a type, and keep its denotations."""
    kind = declared.WhichOneof("value")
    if ours is None:
        return
    if kind not in ("tensor_type", "sparse_tensor_type") or not ours.HasField("tensor_type"):
        if kind in (None, ours.WhichOneof("value")):
            declared.CopyFrom(ours)
        return
    part, own = value_types.tensor_part(declared), ours.tensor_type
    part.elem_type = own.elem_type
    if own.HasField("shape"):
        denotations = [dim.denotation for dim in part.shape.dim] if len(part.shape.dim) == len(own.shape.dim) else []
        part.shape.CopyFrom(own.shape)
        for dim, denotation in zip(part.shape.dim, denotations, strict=False):
            if denotation and isinstance(denotation, str):
                dim.denotation = denotation


def _forget_sizes(declared: onnx.TypeProto, *, keep_rank: bool, but: tuple[object, ...] = ()) -> None:
    """Leave a type's sizes open, but for those that equal the one at their place in `but`."""
    kind = declared.WhichOneof("value")
    if kind in ("sequence_type", "optional_type"):
        _forget_sizes(getattr(declared, kind).elem_type, keep_rank=keep_rank)
    elif kind in ("tensor_type", "sparse_tensor_type"):
        part = value_types.tensor_part(declared)
        for axis, dim in enumerate(part.shape.dim):
            if axis >= len(but) or not dim.HasField("dim_value") or dim.dim_value != but[axis]:
                dim.ClearField("value")
        if not keep_rank:
            part.ClearField("shape")


def _forget_inner_sizes(model: onnx.ModelProto, tensors: Mapping[str, Tensor], *, keep_rank: bool) -> None:
    """A body's sizes can differ with each call, so nothing shows whether those that it declares still hold."""
    for function in model.functions:
        for value in function.value_info:
            _forget_sizes(value.type, keep_rank=False)
    for nodes, known in [(model.graph.node, tensors), *[(function.node, {}) for function in model.functions]]:
        for node in nodes_in(nodes):
            for body in bodies(node):
                for value in body.value_info:
                    _forget_sizes(value.type, keep_rank=False)
                for value, confirmed in _ports(node, body, known):
                    _forget_sizes(value.type, keep_rank=keep_rank, but=confirmed)


def _ports(
    node: onnx.NodeProto, body: onnx.GraphProto, tensors: Mapping[str, Tensor]
) -> Iterator[tuple[onnx.ValueInfoProto, tuple[object, ...]]]:
    """A body's inputs and outputs, each with the sizes that are known to hold for it."""
    is_loop = node.op_type == "Loop"
    # onnxruntime shapes a Loop's counter and condition as declared, and after no iteration its stacked outputs too.
    for value in body.input[2 * is_loop :]:
        yield value, ()
    for index, value in enumerate(body.output[is_loop:]):
        is_stacked = is_loop and len(body.input) - 2 <= index < len(node.output)
        stacked = tensors.get(name_of(node.output[index])) if is_stacked else None
        yield value, (stacked.shape or ())[1:] if stacked else ()
