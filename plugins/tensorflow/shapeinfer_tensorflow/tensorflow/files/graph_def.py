"""Reading a GraphDef. It names no outputs, so all its nodes count, but for those that save and restore it."""

from __future__ import annotations

from collections import defaultdict

from shapeinfer import Registry, UnreadableModelError
from shapeinfer.graph import Graph, GraphBuilder, Source
from shapeinfer_tensorflow.tensorflow.files.functions import read_nodes
from shapeinfer_tensorflow.tensorflow.files.layers import Translator
from shapeinfer_tensorflow.tensorflow.files.nodes import NodeClass, Nodes, by_name, needed_by
from shapeinfer_tensorflow.tensorflow.files.serialization import parse_graph_def


def read(source: Source, registry: Registry) -> Graph:
    graph_def = parse_graph_def(source)
    if not graph_def.node:
        raise UnreadableModelError("the GraphDef has no nodes")
    builder = GraphBuilder(registry, exact_names=True)
    nodes = _for_inference(by_name(read_nodes(graph_def.node)))
    for tensor in Translator(graph_def, registry).add_nodes(builder, nodes):
        builder.add_output(tensor)
    return builder.build()


def metadata_of(source: Source) -> dict[str, str]:
    version = parse_graph_def(source).versions.producer
    return {"version": str(version)} if version else {}


def _for_inference(nodes: Nodes) -> Nodes:
    """Without checkpoints, without assertions that nothing waits for, and without all that serves only those."""
    special = [node for node in nodes.values() if node.node_class in (NodeClass.CHECKPOINT, NodeClass.ASSERT)]
    if not special:
        return nodes
    readers = defaultdict(list)
    for node in nodes.values():
        for name in node.needs():
            readers[name].append(node.name)
    pending = [node.name for node in special if node.node_class is NodeClass.CHECKPOINT or node.name not in readers]
    unused = set(pending)
    while pending:
        following = set(readers.get(pending.pop(), ())) - unused
        unused |= following
        pending += following
    # A node that a checkpoint reads, and nothing else does, is no end of the graph.
    ends = [name for name, node in nodes.items() if name not in readers or node.node_class is NodeClass.VARIABLE]
    return needed_by(nodes, [name for name in ends if name not in unused])
