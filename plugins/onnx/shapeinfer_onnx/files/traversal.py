"""Everything that is nested in a model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import onnx


def bodies(node: onnx.NodeProto) -> Iterator[onnx.GraphProto]:
    for attribute in node.attribute:
        if attribute.HasField("g"):
            yield attribute.g
        yield from attribute.graphs


def nodes_in(nodes: Iterable[onnx.NodeProto]) -> Iterator[onnx.NodeProto]:
    """These nodes, and those in their bodies."""
    for node in nodes:
        yield node
        for body in bodies(node):
            yield from nodes_in(body.node)


def tensors_in(model: onnx.ModelProto) -> Iterator[onnx.TensorProto]:
    """The initializers and tensor attributes, wherever they are."""
    graphs = [model.graph, *[g for info in model.training_info for g in (info.initialization, info.algorithm)]]
    nodes = [node for own in [g.node for g in graphs] + [f.node for f in model.functions] for node in nodes_in(own)]
    graphs += [body for node in nodes for body in bodies(node)]
    attributes = [a for node in nodes for a in node.attribute] + [a for f in model.functions for a in f.attribute_proto]
    sparse = [tensor for graph in graphs for tensor in graph.sparse_initializer]
    for graph in graphs:
        yield from graph.initializer
    for attribute in attributes:
        yield from (attribute.t, *attribute.tensors)
        sparse += [attribute.sparse_tensor, *attribute.sparse_tensors]
    for tensor in sparse:
        yield from (tensor.values, tensor.indices)
