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


def _holders(model: onnx.ModelProto) -> tuple[list[onnx.GraphProto], list[onnx.AttributeProto]]:
    """Every graph and every attribute."""
    graphs = [model.graph, *[g for info in model.training_info for g in (info.initialization, info.algorithm)]]
    nodes = [node for own in [g.node for g in graphs] + [f.node for f in model.functions] for node in nodes_in(own)]
    graphs += [body for node in nodes for body in bodies(node)]
    attributes = [a for node in nodes for a in node.attribute] + [a for f in model.functions for a in f.attribute_proto]
    return graphs, attributes


def sparse_tensors_in(model: onnx.ModelProto) -> list[onnx.SparseTensorProto]:
    graphs, attributes = _holders(model)
    found = [tensor for graph in graphs for tensor in graph.sparse_initializer]
    found += [attribute.sparse_tensor for attribute in attributes if attribute.HasField("sparse_tensor")]
    return found + [tensor for attribute in attributes for tensor in attribute.sparse_tensors]


def tensors_in(model: onnx.ModelProto) -> Iterator[onnx.TensorProto]:
    """The initializers and tensor attributes, wherever they are."""
    graphs, attributes = _holders(model)
    for graph in graphs:
        yield from graph.initializer
    for attribute in attributes:
        yield from (attribute.t, *attribute.tensors)
    for tensor in sparse_tensors_in(model):
        yield from (tensor.values, tensor.indices)
