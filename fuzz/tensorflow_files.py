"""TensorFlow's GraphDefs. Each is also read as text, or as the graph of a SavedModel."""

from __future__ import annotations

import lzma
from collections.abc import Iterator
from random import Random
from typing import Any

from google.protobuf.message import DecodeError
from tensorboard.compat.proto import graph_pb2, meta_graph_pb2

from fuzz import values
from fuzz.checks import choices_for, exercise_model
from fuzz.target import ROOT, Target
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.files.nodes import CLASSES

_OPERATIONS = [rule.name for rule in tensorflow.rules]


def _seeds() -> Iterator[bytes]:
    for path in sorted((ROOT / "plugins/tensorflow/tests/recorded/tensorflow").glob("*_v?.pb.xz")):
        yield lzma.decompress(path.read_bytes())


def _integer(rng: Random, bits: int = 64) -> int:
    return max(-(2 ** (bits - 1)), min(values.integer(rng), 2 ** (bits - 1) - 1))


def _mutate_attribute(rng: Random, attribute: Any, functions: list[str]) -> None:
    match attribute.WhichOneof("value"):
        case "tensor" if rng.random() < 0.7:
            attribute.tensor.tensor_content = b""
            attribute.tensor.int_val[:] = [_integer(rng, 32) for _ in range(rng.randrange(4))]
        case "tensor":
            attribute.tensor.tensor_shape.dim.add(size=_integer(rng))
        case "shape":
            attribute.shape.dim.add(size=_integer(rng))
        case "func":
            attribute.func.name = rng.choice(functions)
        case "list":
            attribute.list.i.append(_integer(rng))
        case "type":
            attribute.type = rng.randrange(24)
        case "b":
            attribute.b = not attribute.b
        case _:
            attribute.i = _integer(rng)


def _mutate(rng: Random, data: bytes) -> bytes:
    graph = graph_pb2.GraphDef.FromString(data)
    functions = [function.signature.name for function in graph.library.function]
    nodes = rng.choice([graph.node, graph.node, *[function.node_def for function in graph.library.function]])
    node, other, roll = rng.choice(nodes), rng.choice(nodes), rng.random()
    if roll < 0.2:
        node.op = rng.choice(rng.choice([_OPERATIONS, [*CLASSES, *functions]]))
    elif roll < 0.45:
        node.input[rng.randrange(len(node.input))] = rng.choice([*other.input, other.name, f"^{other.name}"])
    elif roll < 0.5:
        node.input.append(f"{other.name}:{rng.randrange(3)}")
    elif roll < 0.55:
        del node.input[-1]
    elif roll < 0.6:
        del node.attr[rng.choice(sorted(node.attr))]
    else:
        _mutate_attribute(rng, node.attr[rng.choice(sorted(node.attr))], functions)
    return bytes(graph.SerializeToString())


def _as_saved_model(graph: Any, rng: Random) -> bytes:
    meta_graph = meta_graph_pb2.MetaGraphDef(graph_def=graph)
    signature = meta_graph.signature_def["serving_default"]
    signature.inputs["x"].name = f"{rng.choice([graph.node[0], rng.choice(graph.node)]).name}:0"
    for key in ("y", rng.choice(["z", "x", ""])):
        signature.outputs[key].name = f"{rng.choice(graph.node).name}:{rng.choice([0, 0, 0, 1])}"
    return f"saved_model_schema_version: 1 meta_graphs {{ {meta_graph} }}".encode()


def _run(data: bytes) -> None:
    rng = choices_for(data)
    roll = rng.random()
    try:
        graph = graph_pb2.GraphDef.FromString(data)
    except DecodeError:
        graph = None
    if graph is not None and graph.node and roll < 0.1:
        data = _as_saved_model(graph, rng) if roll < 0.07 else values.text(rng, str(graph)).encode(errors="replace")
    exercise_model(data)


TARGET = Target(_seeds, _mutate, _run, raw_share=0.1)
