"""Carrying out the edits of `reshape`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import onnx

from shapeinfer import CannotReshapeError, ModelResult
from shapeinfer.edits import Edit, InBranch, Inline, Listed, Remove, SetConstant, SetOperand, SetShape, SetTarget
from shapeinfer.graph import Blob, Source
from shapeinfer_onnx.files.checking import require_valid
from shapeinfer_onnx.files.computations import Computations
from shapeinfer_onnx.files.declarations import declare_input, forget_computed_sizes
from shapeinfer_onnx.files.graph_editor import GraphEditor, Names, drop_unread_constants, unread_in
from shapeinfer_onnx.files.inlining import called_body, called_functions, drop_functions, inline
from shapeinfer_onnx.files.operators import domain_of, imports_of
from shapeinfer_onnx.files.serialization import Editable, name_of
from shapeinfer_onnx.files.stored_tensors import StoredTensors
from shapeinfer_onnx.standard.branches import IfParams

_TARGET_AS_INPUT = 5  # the opset of Reshape that no longer has its target as an attribute
_REGROUPING = ("Reshape", "Squeeze", "Unsqueeze", "Flatten", "Identity")


def rewrite(source: Source, edits: Sequence[Edit], result: ModelResult) -> Blob:
    """The model with the edits made, in the binary encoding. Its weights stay in the old file until they are read."""
    editable = Editable(source.data)
    model = editable.model
    unread_before = unread_in(model.graph)
    called_before = called_functions(model)
    _set_shapes(model.graph, edits)
    editor = GraphEditor(model, model.graph, result, Names(model.graph))
    _set_inputs(editor, StoredTensors(editable, source), edits)
    _fold(editor, edits)
    drop_unread_constants(model.graph, unread_before)
    drop_functions(model, called_before - called_functions(model))
    require_valid(model, result)
    return editable.serialized()


def _set_shapes(graph: onnx.GraphProto, edits: Sequence[Edit]) -> None:
    inputs = {name_of(value.name): value for value in graph.input}
    is_stale = any(isinstance(edit, SetTarget | SetOperand) for edit in edits)
    for edit in edits:
        if isinstance(edit, SetShape):
            is_stale |= declare_input(inputs[edit.input], edit.shape)
    if is_stale:
        forget_computed_sizes(graph)


def _fold(editor: GraphEditor, edits: Sequence[Edit]) -> None:
    """Make the edits that take nodes away, and finish the graph."""
    in_branches = defaultdict(list)
    for edit in edits:
        if isinstance(edit, SetConstant):
            editor.remove(editor.producers[edit.tensor])
            editor.add_constant(edit.tensor, edit.value)
        elif isinstance(edit, Remove):
            editor.remove(edit.layer)
        elif isinstance(edit, Inline):
            is_if = editor.nodes[edit.layer].op_type == "If"
            body = _branch(editor, edit.layer, edit.body) if is_if else called_body(editor, edit.layer)
            inline(editor, edit.layer, body)
        elif isinstance(edit, InBranch):
            in_branches[edit.layer, edit.body].append(edit.edit)
    for (layer, index), own in in_branches.items():
        result = editor.result.bodies(layer)[index]
        assert result is not None
        _fold(GraphEditor(editor.model, _branch(editor, layer, index), result, editor.names), own)
    editor.finish()


def _branch(editor: GraphEditor, layer: str, index: int) -> onnx.GraphProto:
    name = list(IfParams.model_fields)[index]
    return next(attribute.g for attribute in editor.nodes[layer].attribute if attribute.name == name)


def _set_inputs(editor: GraphEditor, stored: StoredTensors, edits: Sequence[Edit]) -> None:
    opset = next((each.version for each in imports_of(editor.model) if domain_of(name_of(each.domain)) == "onnx"), 0)
    computations = Computations(editor, stored, opset)
    places = {layer: place for place, layer in enumerate(editor.nodes)}
    own = [edit for edit in edits if isinstance(edit, SetTarget | SetOperand)]
    for edit in sorted(own, key=lambda edit: places[edit.layer]):
        node = editor.nodes[edit.layer]
        if isinstance(edit, SetOperand):
            node.input.extend([""] * (edit.index + 1 - len(node.input)))
            node.input[edit.index] = computations.value(edit.layer, edit.value, edit.sizes)
        else:
            _set_target(node, edit, computations, opset)


def _set_target(node: onnx.NodeProto, edit: SetTarget, computations: Computations, opset: int) -> None:
    if node.op_type not in _REGROUPING or domain_of(name_of(node.domain)) != "onnx":
        raise CannotReshapeError(f"a {name_of(node.op_type)} has no target to rewrite", layer=edit.layer)
    if opset < _TARGET_AS_INPUT:
        message = f"a target can be rewritten from opset {_TARGET_AS_INPUT} on, and the model has opset {opset}"
        raise CannotReshapeError(f"{message}: convert it with onnx.version_converter first", layer=edit.layer)
    node.op_type = "Reshape"
    del node.attribute[:]  # allowzero too, so that a 0 copies
    del node.input[1:]
    node.input.append(computations.value(edit.layer, Listed(edit.target), edit.sizes))
