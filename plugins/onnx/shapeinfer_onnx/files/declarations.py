"""Writing a result's shapes into a model's declarations, and clearing the declared sizes that may no longer hold."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import onnx

from shapeinfer import ModelResult, Tensor
from shapeinfer.dims import Dim
from shapeinfer_onnx.files import value_types
from shapeinfer_onnx.files.empty_inputs import EmptyInputs
from shapeinfer_onnx.files.operators import domain_of
from shapeinfer_onnx.files.reader import layer_names
from shapeinfer_onnx.files.serialization import name_of
from shapeinfer_onnx.files.traversal import bodies, nodes_in
from shapeinfer_onnx.standard.branches import IfParams

_TENSOR_KINDS = ("tensor_type", "sparse_tensor_type")


def declare(model: onnx.ModelProto, result: ModelResult, at_zero: ModelResult, *, branches: bool) -> None:
    """Write a result's shapes into the main graph, and with `branches` into those of its If nodes too.

    `at_zero` is the result's `allowing_zero`.
    """
    sizes_changed, rank_changed = _declare_inputs(model.graph, result)
    is_stale = sizes_changed or any(problem.code == "declared_differs" for problem in result.problems)
    _forget_inner_sizes(model, result.tensors, keep_rank=not rank_changed)
    _declare_values(model.graph, result, at_zero, is_stale=is_stale)
    if branches:
        _declare_branches(model.graph, result, at_zero)


def declare_input(value: onnx.ValueInfoProto, shape: tuple[Dim, ...]) -> bool:
    """Give an input this shape. Gives whether a size that it fixed has changed, which makes other shapes stale."""
    old_sizes, dtype = value_types.sizes_of(value.type)
    _update(value.type, value_types.type_proto(Tensor(shape, dtype)))
    return any(old not in (None, new) for old, new in zip(old_sizes or (), shape, strict=False))


def forget_computed_sizes(graph: onnx.GraphProto) -> None:
    """Leave open the sizes that a graph declares for its outputs and inner values."""
    for value in (*graph.value_info, *graph.output):
        _forget_sizes(value.type, keep_rank=True)


def _declare_values(graph: onnx.GraphProto, result: ModelResult, at_zero: ModelResult, *, is_stale: bool) -> None:
    """Where the old declarations are stale, none of their sizes is kept, even if we know no better one."""
    old = {value.name: value for value in graph.value_info}
    outputs = {value.name for value in graph.output}
    names = [tensor.name for tensor in graph.initializer if tensor.name in old]
    # A name that is no UTF-8 comes as bytes, and can't be written.
    names += [name for node in graph.node for name in node.output if name and isinstance(name, str)]
    inner = [old.get(name) or onnx.ValueInfoProto(name=name) for name in names if name not in outputs]
    types: dict[Tensor, onnx.TypeProto | None] = {}
    empty_inputs = EmptyInputs(at_zero)
    for value in (*inner, *graph.output):
        name = name_of(value.name)
        tensor = result.tensors.get(name, Tensor(None))._replace(content=None)
        tensor = empty_inputs.corrected(name, tensor)
        if tensor.dtype is None:
            _, declared_dtype = value_types.sizes_of(value.type)
            tensor = tensor._replace(dtype=declared_dtype)
        if tensor not in types:
            types[tensor] = value_types.type_proto(tensor)
        if is_stale:
            # onnx's checker wants a shape on an output, though its sizes may be open.
            _forget_sizes(value.type, keep_rank=value.name in outputs)
        _update(value.type, types[tensor])
    del graph.value_info[:]
    graph.value_info.extend(value for value in inner if value.type.WhichOneof("value"))


def _declare_branches(graph: onnx.GraphProto, result: ModelResult, at_zero: ModelResult) -> None:
    """Declare the values in each branch that was inferred without an error, at any depth."""
    for node, name in zip(graph.node, layer_names(graph.node), strict=True):
        if node.op_type != "If" or domain_of(name_of(node.domain)) != "onnx":
            continue
        graphs = {attribute.name: attribute.g for attribute in node.attribute}
        # A layer's bodies come in the order of its parameters.
        branches = zip(IfParams.model_fields, result.bodies(name), at_zero.bodies(name), strict=False)
        for key, branch, branch_at_zero in branches:
            if branch is not None and branch.ok:
                _declare_values(graphs[key], branch, branch_at_zero or branch, is_stale=False)
                _declare_branches(graphs[key], branch, branch_at_zero or branch)


def _declare_inputs(graph: onnx.GraphProto, result: ModelResult) -> tuple[bool, bool]:
    """Gives whether any input's sizes changed, and whether any one's rank did."""
    sizes_changed = rank_changed = False
    for value in graph.input:
        tensor = result.inputs.get(name_of(value.name))
        if tensor is None or not value.type.HasField("tensor_type"):
            continue
        old_sizes, _ = value_types.sizes_of(value.type)
        if old_sizes != _fixed_sizes(tensor):
            sizes_changed = True
        if old_sizes is not None and len(old_sizes) != tensor.rank:
            rank_changed = True
        _update(value.type, value_types.type_proto(tensor))
    return sizes_changed, rank_changed


def _fixed_sizes(tensor: Tensor) -> tuple[int | None, ...] | None:
    if tensor.shape is None:
        return None
    return tuple(size if isinstance(size, int) else None for size in tensor.shape)


def _update(declared: onnx.TypeProto, ours: onnx.TypeProto | None) -> None:
    """Write what we know into a type, and keep its denotations."""
    if ours is None:
        return
    kind = declared.WhichOneof("value")
    if kind not in _TENSOR_KINDS or not ours.HasField("tensor_type"):
        if kind in (None, ours.WhichOneof("value")):
            declared.CopyFrom(ours)
        return
    part = value_types.tensor_part(declared)
    part.elem_type = ours.tensor_type.elem_type
    if not ours.tensor_type.HasField("shape"):
        return
    denotations = [dim.denotation for dim in part.shape.dim]
    part.shape.CopyFrom(ours.tensor_type.shape)
    if len(denotations) == len(part.shape.dim):
        for dim, denotation in zip(part.shape.dim, denotations, strict=True):
            if denotation and isinstance(denotation, str):
                dim.denotation = denotation


def _forget_sizes(declared: onnx.TypeProto, *, keep_rank: bool, confirmed: tuple[object, ...] = ()) -> None:
    """Leave a type's sizes open, except those that equal the `confirmed` size of their axis."""
    kind = declared.WhichOneof("value")
    if kind in ("sequence_type", "optional_type"):
        _forget_sizes(getattr(declared, kind).elem_type, keep_rank=keep_rank)
    elif kind in _TENSOR_KINDS:
        part = value_types.tensor_part(declared)
        for axis, dim in enumerate(part.shape.dim):
            is_confirmed = axis < len(confirmed) and dim.HasField("dim_value") and dim.dim_value == confirmed[axis]
            if not is_confirmed:
                dim.ClearField("value")
        if not keep_rank:
            part.ClearField("shape")


def _forget_inner_sizes(model: onnx.ModelProto, tensors: Mapping[str, Tensor], *, keep_rank: bool) -> None:
    """A body's sizes can differ with each call, so nothing shows whether those that it declares still hold."""
    for function in model.functions:
        for value in function.value_info:
            _forget_sizes(value.type, keep_rank=False)
        _forget_sizes_in_bodies(function.node, {}, keep_rank=keep_rank)
    _forget_sizes_in_bodies(model.graph.node, tensors, keep_rank=keep_rank)


def _forget_sizes_in_bodies(nodes: Iterable[onnx.NodeProto], tensors: Mapping[str, Tensor], *, keep_rank: bool) -> None:
    for node in nodes_in(nodes):
        for body in bodies(node):
            for value in body.value_info:
                _forget_sizes(value.type, keep_rank=False)
            if node.op_type == "Loop":
                _forget_loop_ports(node, body, tensors, keep_rank=keep_rank)
            else:
                for value in (*body.input, *body.output):
                    _forget_sizes(value.type, keep_rank=keep_rank)


def _forget_loop_ports(
    loop: onnx.NodeProto, body: onnx.GraphProto, tensors: Mapping[str, Tensor], *, keep_rank: bool
) -> None:
    """onnxruntime shapes a Loop's counter and condition as declared, and after no iteration its stacked outputs too.

    So the first two are left alone, and the stacked outputs keep the sizes that the result confirms.
    """
    for value in body.input[2:]:
        _forget_sizes(value.type, keep_rank=keep_rank)
    carried_count = len(body.input) - 2
    for index, value in enumerate(body.output[1:]):
        confirmed: tuple[object, ...] = ()
        if carried_count <= index < len(loop.output):
            stacked = tensors.get(name_of(loop.output[index]))
            if stacked is not None and stacked.shape is not None:
                confirmed = stacked.shape[1:]
        _forget_sizes(value.type, keep_rank=keep_rank, confirmed=confirmed)
