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


def dense_constants(graph: onnx.GraphProto) -> dict[str, onnx.TensorProto]:
    """The tensors of a graph's own initializers and Constant nodes, by the names that its nodes read."""
    constants = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "Constant" and node.output and node.attribute and node.attribute[0].HasField("t"):
            constants[node.output[0]] = node.attribute[0].t
    return constants


def _graphs_and_attributes(model: onnx.ModelProto) -> tuple[list[onnx.GraphProto], list[onnx.AttributeProto]]:
    """Everything that can hold a tensor."""
    graphs = [model.graph]
    for training in model.training_info:
        graphs += [training.initialization, training.algorithm]
    nodes: list[onnx.NodeProto] = []
    for graph in graphs:
        nodes += nodes_in(graph.node)
    for function in model.functions:
        nodes += nodes_in(function.node)
    graphs += [body for node in nodes for body in bodies(node)]
    attributes = [attribute for node in nodes for attribute in node.attribute]
    attributes += [default for function in model.functions for default in function.attribute_proto]
    return graphs, attributes


def sparse_tensors_in(model: onnx.ModelProto) -> list[onnx.SparseTensorProto]:
    graphs, attributes = _graphs_and_attributes(model)
    found = [tensor for graph in graphs for tensor in graph.sparse_initializer]
    found += [attribute.sparse_tensor for attribute in attributes if attribute.HasField("sparse_tensor")]
    return found + [tensor for attribute in attributes for tensor in attribute.sparse_tensors]


def tensors_in(model: onnx.ModelProto) -> Iterator[onnx.TensorProto]:
    """The initializers and tensor attributes, wherever they are."""
    graphs, attributes = _graphs_and_attributes(model)
    for graph in graphs:
        yield from graph.initializer
    for attribute in attributes:
        yield from (attribute.t, *attribute.tensors)
    for tensor in sparse_tensors_in(model):
        yield from (tensor.values, tensor.indices)
