"""Reading and inferring a GraphDef, beside TensorFlow's import, which infers shapes too."""

from __future__ import annotations

import lzma
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import shapeinfer
from benchmarks import graph_defs
from benchmarks.speed.measuring import Row, best_of

_BOUND = 3
_GRAPHS = ("atrous_deeplab", "slices", "ssd_nms", "unet_frozen", "v1_rnn_loop", "v2_control_flow")


def rows(cases: Path, repeats: int) -> list[Row]:
    if find_spec("tensorflow") is None:
        print("tensorflow isn't installed, so the part `tensorflow` is skipped.", file=sys.stderr)
        return []
    tf = import_module("tensorflow")
    graphs = {"a GraphDef of 13,000 nodes": b"".join(graph_defs.pieces(13_000))}
    if (folder := cases / "tensorflow").is_dir():
        graphs |= {f"{name}.pb": lzma.decompress((folder / f"{name}.pb.xz").read_bytes()) for name in _GRAPHS}
    return [_graph(tf, name, data, repeats) for name, data in graphs.items()]


def _graph(tf: Any, name: str, data: bytes, repeats: int) -> Row:
    def ours() -> object:
        result = shapeinfer.load(data).infer()
        result.raise_for_errors()
        return result.tensors

    def theirs() -> object:
        with tf.Graph().as_default() as graph:
            tf.import_graph_def(tf.compat.v1.GraphDef.FromString(data), name="")
        return graph

    own, peer = best_of(repeats, lambda: ours, lambda: theirs)
    return Row(f"Load and infer {name}", own, "tf.import_graph_def", peer, _BOUND)
