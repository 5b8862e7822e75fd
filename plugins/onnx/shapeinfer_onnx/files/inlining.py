"""Putting a branch's nodes in the place of its If."""

from __future__ import annotations

from collections.abc import Mapping

import onnx

from shapeinfer_onnx.files.graph_editor import GraphEditor, defined_in
from shapeinfer_onnx.files.traversal import bodies


def inline(editor: GraphEditor, layer: str, body: onnx.GraphProto) -> None:
    """The branch's tensors and nodes keep their names, unless the model has them elsewhere too."""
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


def _rename(graph: onnx.GraphProto, renamed: Mapping[str, str]) -> None:
    sparse_values = [sparse.values for sparse in graph.sparse_initializer]
    for named in (*graph.initializer, *sparse_values, *graph.output, *graph.value_info):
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
