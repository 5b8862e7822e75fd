"""Putting a branch's nodes in the place of its If, and a function's in the place of its call."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeAlias

import onnx
import onnx.inliner

from shapeinfer import CannotReshapeError
from shapeinfer_onnx.files.graph_editor import GraphEditor, defined_in
from shapeinfer_onnx.files.traversal import bodies, nodes_in

_Function: TypeAlias = tuple[str, str, str]  # its domain, name and overload


def inline(editor: GraphEditor, layer: str, body: onnx.GraphProto) -> None:
    """The body's tensors and nodes keep their names, unless the model has them elsewhere too."""
    node = editor.nodes[layer]
    names = editor.names
    for other in bodies(node):
        if other is not body:
            names.tensors.subtract(defined_in(other))
            names.nodes.subtract(inner.name for inner in other.node)

    renamed = {name: names.unused(name) for name in sorted(defined_in(body)) if names.tensors[name] > 1}
    computed = {name for inner in body.node for name in inner.output}
    copied = []
    for value, output in zip(body.output, node.output, strict=False):
        if output and value.name in computed:
            renamed[value.name] = output
            computed.remove(value.name)
        elif output:  # a constant, a tensor from outside, or one that the branch gives twice
            copied.append((value.name, output))
    _rename(body, renamed)

    for inner in body.node:
        if inner.name and names.nodes[inner.name] > 1:
            inner.name = names.unused(inner.name)
    for tensor in body.initializer:
        editor.add_tensor(tensor)
    editor.graph.sparse_initializer.extend(body.sparse_initializer)
    copies = [onnx.helper.make_node("Identity", [renamed.get(name, name)], [output]) for name, output in copied]
    editor.insert_before(layer, *body.node, *copies)
    editor.remove(layer)


def called_body(editor: GraphEditor, layer: str) -> onnx.GraphProto:
    """The function that a node calls, as a graph that reads the node's inputs and has its attributes filled in."""
    node, model = editor.nodes[layer], editor.model
    functions = [function for function in model.functions if _identity(function) == _called_by(node)]
    if not functions:
        raise CannotReshapeError("it is neither an If nor the call of a function, so it can't be inlined", layer=layer)
    imported = {opset.domain for opset in model.opset_import}
    model.opset_import.extend(opset for opset in functions[0].opset_import if opset.domain not in imported)

    graph = onnx.GraphProto(node=[node], output=[onnx.ValueInfoProto(name=name) for name in node.output])
    given = {attribute.name for attribute in node.attribute}  # onnx's inliner doesn't look at the defaults
    graph.node[0].attribute.extend(default for default in functions[0].attribute_proto if default.name not in given)
    opsets = {opset.domain: opset for opset in (*model.opset_import, *functions[0].opset_import)}
    call = onnx.ModelProto(ir_version=model.ir_version, graph=graph, functions=functions, opset_import=opsets.values())
    body = onnx.inliner.inline_local_functions(call).graph
    editor.names.tensors.update(defined_in(body))
    editor.names.nodes.update(inner.name for inner in body.node)
    return body


def called_functions(model: onnx.ModelProto) -> set[_Function]:
    """The functions that the main graph calls, itself or through others."""
    functions = {_identity(function): function for function in model.functions}
    called: set[_Function] = set()
    pending = [model.graph.node] if functions else []
    while pending:
        found = {_called_by(node) for node in nodes_in(pending.pop())} & functions.keys()
        pending += [functions[identity].node for identity in found - called]
        called |= found
    return called


def drop_functions(model: onnx.ModelProto, dropped: set[_Function]) -> None:
    for index in reversed(range(len(model.functions))):
        if _identity(model.functions[index]) in dropped:
            del model.functions[index]


def _identity(function: onnx.FunctionProto) -> _Function:
    return function.domain, function.name, function.overload


def _called_by(node: onnx.NodeProto) -> _Function:
    return node.domain, node.op_type, node.overload


def _rename(graph: onnx.GraphProto, renamed: Mapping[str, str]) -> None:
    values: list[onnx.TensorProto | onnx.ValueInfoProto] = [*graph.initializer, *graph.output, *graph.value_info]
    values += [sparse.values for sparse in graph.sparse_initializer]
    for named in values:
        if named.name in renamed:
            named.name = renamed[named.name]
    for node in graph.node:
        for names in (node.input, node.output):
            for index, name in enumerate(names):
                if name in renamed:
                    names[index] = renamed[name]
        for body in bodies(node):
            own = defined_in(body)
            _rename(body, {old: new for old, new in renamed.items() if old not in own})
