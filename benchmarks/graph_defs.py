"""A GraphDef of any size, written without TensorFlow."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from tensorboard.compat.proto import graph_pb2, types_pb2

BLOCK_NODES = 13
BLOCK_EDGES = 20


def _node(graph: Any, name: str, operation: str, *inputs: str) -> Any:
    node = graph.node.add(name=name, op=operation, input=inputs)
    node.attr["T" if inputs else "dtype"].type = types_pb2.DT_FLOAT
    return node


def _set_shape(shape: Any, *sizes: int) -> None:
    for size in sizes:
        shape.dim.add(size=size)


def pieces(count: int) -> Iterator[bytes]:
    """An input of open sizes, and then blocks of 13 nodes with 20 edges. Joined, these are one GraphDef.

    The blocks' widths vary, so that not all are the same. Their weights are zeros, which take no room.
    """
    graph = graph_pb2.GraphDef()
    _set_shape(_node(graph, "x", "Placeholder").attr["shape"].shape, -1, -1, -1, 3)
    yield graph.SerializeToString()
    last, channels = "x", 3
    for block in range(count // BLOCK_NODES):
        graph, width = graph_pb2.GraphDef(), 8 + block % 500
        names = [f"block{block}/node{step}" for step in range(BLOCK_NODES)]
        weights = _node(graph, names[0], "Const").attr["value"].tensor
        weights.dtype = types_pb2.DT_FLOAT
        _set_shape(weights.tensor_shape, 3, 3, channels, width)
        convolution = _node(graph, names[1], "Conv2D", last, names[0])
        convolution.attr["strides"].list.i.extend([1, 1, 1, 1])
        convolution.attr["padding"].s = b"SAME"
        for step in range(2, BLOCK_NODES):
            if step in (2, 5, 8, 11):
                _node(graph, names[step], "Relu", names[step - 1])
            else:
                _node(graph, names[step], "AddV2" if step % 2 else "Mul", names[step - 1], names[step - 2])
        last, channels = names[-1], width
        yield graph.SerializeToString()
