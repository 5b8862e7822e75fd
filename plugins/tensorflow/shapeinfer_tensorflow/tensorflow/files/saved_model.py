"""Reading one signature of a SavedModel. Its variables' shapes are in the graph, so no other file is opened."""

from __future__ import annotations

from typing import Any

from shapeinfer import Registry, UnreadableModelError
from shapeinfer.errors import quote
from shapeinfer.graph import Graph, GraphBuilder, Source
from shapeinfer_tensorflow.tensorflow.files.attributes import shape_of
from shapeinfer_tensorflow.tensorflow.files.functions import port_of, read_nodes
from shapeinfer_tensorflow.tensorflow.files.layers import Translator, input_spec
from shapeinfer_tensorflow.tensorflow.files.nodes import Node, NodeClass, by_name, needed_by, tensor_name
from shapeinfer_tensorflow.tensorflow.files.serialization import parse_saved_model
from shapeinfer_tensorflow.tensorflow.files.signatures import no_signature

_DEFAULT_SIGNATURE = "serving_default"
_INTERNAL = "__saved_model_"  # begins the names of the signatures that set a model up
_SPARSE_PARTS = ("indices", "values", "dense_shape")


def read(source: Source, registry: Registry) -> Graph:
    graph_def, signature = _chosen(parse_saved_model(source), source.signature)
    nodes = by_name(read_nodes(graph_def.node))
    builder = GraphBuilder(registry, exact_names=True)
    fed: dict[str, str] = {}
    for key, (tensor, spec) in _tensors(signature.inputs).items():
        name, number = port_of(tensor)
        if fed.setdefault(name, key) != key:
            raise UnreadableModelError(f"the inputs {quote(fed[name])} and {quote(key)} feed one node", found=name)
        nodes[name] = Node(name, "_Arg", [])
        builder.add_input(key, spec, tensor=tensor_name((name, number)), type="Placeholder")
        builder.add_alias(key, tensor_name((name, number)))
    outputs = {key: port_of(tensor) for key, (tensor, _) in _tensors(signature.outputs).items()}
    if not outputs:
        raise UnreadableModelError("the signature has no outputs")
    nodes = needed_by(nodes, [name for name, _ in outputs.values()])
    for key in fed.values():
        if key in nodes and nodes[key].node_class in (NodeClass.PLACEHOLDER, NodeClass.DEFAULT):
            raise UnreadableModelError(f"the input {quote(key)} has the name of a node that it doesn't feed", found=key)
    Translator(graph_def, registry).add_nodes(builder, nodes)
    for key, port in outputs.items():
        if key != tensor_name(port):
            builder.add_layer(key, "Identity", {}, [tensor_name(port)], [key], domain="tensorflow")
        builder.add_output(key)
    return builder.build()


def metadata_of(source: Source) -> dict[str, str | list[str]]:
    meta_graphs = parse_saved_model(source).meta_graphs
    names = {name for each in meta_graphs for name in each.signature_def if not name.startswith(_INTERNAL)}
    version = meta_graphs[0].meta_info_def.tensorflow_version
    return {"producer": f"TensorFlow {version}".strip(), "signatures": sorted(names)}


def _chosen(saved_model: Any, wanted: str | None) -> tuple[Any, Any]:
    """A signature with its graph: the one that is wanted, or else the default one, or else the only one."""
    signatures: dict[str, tuple[Any, Any]] = {}
    # A file may have a graph for training too.
    for meta_graph in sorted(saved_model.meta_graphs, key=lambda each: "serve" not in each.meta_info_def.tags):
        for name in sorted(meta_graph.signature_def):
            if not name.startswith(_INTERNAL):
                signatures.setdefault(name, (meta_graph.graph_def, meta_graph.signature_def[name]))
    if not signatures:
        raise UnreadableModelError("the SavedModel has no signature: save it with tf.saved_model.save(signatures=...)")
    if wanted is None and len(signatures) == 1:
        return next(iter(signatures.values()))
    if (found := signatures.get(wanted or _DEFAULT_SIGNATURE)) is not None:
        return found
    raise no_signature(wanted, list(signatures))


def _tensors(infos: Any) -> dict[str, tuple[str, dict[str, Any]]]:
    """A signature's inputs or outputs, by key: each one's tensor, and how it is declared."""
    tensors: dict[str, tuple[str, dict[str, Any]]] = {}
    for key in sorted(infos):
        info = infos[key]
        if info.HasField("coo_sparse"):
            names = [getattr(info.coo_sparse, f"{part}_tensor_name") for part in _SPARSE_PARTS]
            tensors |= {
                f"{key}/{part}": (name, {"shape": None}) for part, name in zip(_SPARSE_PARTS, names, strict=True)
            }
        elif info.HasField("composite_tensor"):
            tensors |= _tensors({f"{key}/{n}": part for n, part in enumerate(info.composite_tensor.components)})
        else:
            shape = shape_of(info.tensor_shape) if info.HasField("tensor_shape") else None
            tensors[key] = info.name, input_spec(shape, info.dtype)
    return tensors
