"""How loading and inferring grow with a model: 13,000 layers with 20,000 edges, and ten times that.

    python benchmarks/scale.py [--layers 13000] [--nodes 1000] [--repeats 3]

The formats are a GraphDef, whose memory is held to the same bound as its time, a JSON graph and an IR.
Then how `reshape` grows: it frees the batch and the length of ONNX transformers of 1,000 and of 10,000 nodes.

Each run has a process of its own, so that its peak memory is its own. Times are CPU times, the best of the repeats.
The peer is Python's own parser, which only parses the same file; for `reshape` it is ONNX's own shape inference.
The exit status is 1 where ten times the layers take more than 15 times as long, or 1 GB.
"""

from __future__ import annotations

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

MAX_RATIO = 15
MAX_MEGABYTES = 1000
TRANSFORMER_BLOCK = """
    n# = LayerNormalization(x#, ones#)  t# = Reshape(n#, steps#)
    q# = MatMul(t#, wq#)  qh# = Reshape(q#, split#)  qt# = Transpose<perm=[1, 0, 2]>(qh#)
    k# = MatMul(t#, wk#)  kh# = Reshape(k#, split#)  kt# = Transpose<perm=[1, 2, 0]>(kh#)
    v# = MatMul(t#, wv#)  vh# = Reshape(v#, split#)  vt# = Transpose<perm=[1, 0, 2]>(vh#)
    s# = MatMul(qt#, kt#)  p# = Softmax(s#)  a# = MatMul(p#, vt#)  at# = Transpose<perm=[1, 0, 2]>(a#)
    ar# = Reshape(at#, rows#)  o# = Gemm(ar#, wo#)  ot# = Reshape(o#, tokens#)  r# = Add(x#, ot#)
    m# = LayerNormalization(r#, ones#)  f# = MatMul(m#, w#)  b# = Add(f#, ones#)  g# = Gelu(b#)  h# = MatMul(g#, w#)
    NEXT = Add(r#, h#)
"""


class Row(NamedTuple):
    type: str
    params: dict[str, str]
    inputs: list[int]
    channels: int


def rows(count: int) -> Iterator[Row]:
    """Blocks of 13 layers with 20 edges, after an input. Their widths vary, so that not all are the same."""
    yield Row("Input", {}, [], 3)
    for first in range(0, count - 12, 13):
        width = 8 + first // 13 % 500
        window = {"kernel": "3,3", "strides": "1,1", "pads_begin": "1,1", "pads_end": "1,1", "output": str(width)}
        for step in range(13):
            last = first + step
            if step in (0, 1, 4):
                yield Row("Convolution", window, [last], width)
            elif step in (2, 7, 10):
                yield Row("ReLU", {}, [last], width)
            else:
                yield Row("Eltwise", {"operation": "sum"}, [last, last - 2], width)


def write_json(path: Path, count: int) -> None:
    layers = [
        {"name": f"l{id}", "type": row.type, "params": row.params, "inputs": [f"l{each}" for each in row.inputs]}
        for id, row in enumerate(rows(count))
    ]
    path.write_text(json.dumps({"inputs": {"l0": [1, 3, 56, 56]}, "layers": layers[1:]}))


def write_ir(path: Path, count: int) -> None:
    """With the Model Optimizer's indentation, which is much of what a parser has to get through."""
    network = list(rows(count))

    def port(id: int, channels: int) -> str:
        dims = "".join(f"\t\t\t\t\t<dim>{size}</dim>\n" for size in (1, channels, 56, 56))
        return f'\t\t\t\t<port id="{id}">\n{dims}\t\t\t\t</port>\n'

    with path.open("w") as file:
        file.write('<?xml version="1.0" ?>\n<net name="scale" version="6">\n\t<layers>\n')
        for id, row in enumerate(network):
            data = "".join(f' {name}="{value}"' for name, value in row.params.items())
            inputs = "".join(port(index, network[each].channels) for index, each in enumerate(row.inputs))
            file.write(
                f'\t\t<layer id="{id}" name="l{id}" precision="FP32" type="{row.type}">\n\t\t\t<data{data}/>\n'
                f"\t\t\t<input>\n{inputs}\t\t\t</input>\n"
                f"\t\t\t<output>\n{port(3, row.channels)}\t\t\t</output>\n\t\t</layer>\n"
            )
        file.write("\t</layers>\n\t<edges>\n")
        for id, row in enumerate(network):
            for index, each in enumerate(row.inputs):
                file.write(f'\t\t<edge from-layer="{each}" from-port="3" to-layer="{id}" to-port="{index}"/>\n')
        file.write("\t</edges>\n</net>\n")


def write_transformer(path: Path, count: int) -> None:
    """Blocks of 25 nodes, as exported and optimized at a batch of 1 and 11 tokens. Their heads vary."""
    import numpy as np
    import onnx

    lines, constants = [], []
    for block in range(count // 25):
        heads, size = 1 + block % 4, 2 + block // 4 % 16
        lines.append(TRANSFORMER_BLOCK.replace("#", str(block)).replace("NEXT", f"x{block + 1}"))
        arrays = {name: np.ones((8, heads * size), "float32") for name in ("wq", "wk", "wv")}
        arrays |= {"wo": np.ones((heads * size, 8), "float32"), "w": np.ones((8, 8), "float32")}
        arrays |= {"ones": np.ones(8, "float32"), "split": np.array([11, heads, size])}
        arrays |= {"steps": np.array([11, 1, 8]), "rows": np.array([11, heads * size]), "tokens": np.array([1, 11, 8])}
        constants += [onnx.numpy_helper.from_array(array, f"{name}{block}") for name, array in arrays.items()]
    signature = f"g (float[1, 11, 8] x0) => (float[1, 11, 8] x{count // 25})"
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 20]> {signature} {{ {" ".join(lines)} }}')
    model.graph.initializer.extend(constants)
    onnx.save(model, path)


def run_reshape(who: str, path: Path) -> float:
    import onnx

    import shapeinfer

    def free(file: Path) -> bytes:
        return shapeinfer.load(file).reshape(["N", "S", 8]).to_bytes()

    free(path.with_stem("warm-up"))
    start = time.process_time()
    if who == "peer":
        onnx.shape_inference.infer_shapes(onnx.load(path), data_prop=True)
    else:
        free(path)
    return time.process_time() - start


def run_inference(who: str, path: Path) -> float:
    import shapeinfer

    registry = shapeinfer.default_registry() if path.suffix == ".pb" else shapeinfer.builtin_registry()
    # Parameter models are built on first use, which would flatter the ratio.
    shapeinfer.load(path.with_stem("warm-up"), registry=registry).infer()
    start = time.process_time()
    if who == "peer":
        kept = json.loads(path.read_bytes()) if path.suffix == ".json" else ElementTree.parse(path)
    else:
        kept = result = shapeinfer.load(path, registry=registry).infer()
        assert not result.problems, result.problems[:3]
    seconds = time.process_time() - start
    del kept
    return seconds


def run(who: str, path: Path) -> None:
    """One measurement, in a child process: prints seconds and peak megabytes."""
    seconds = run_reshape(who, path) if path.suffix == ".onnx" else run_inference(who, path)
    unit = 1 if sys.platform == "darwin" else 1024
    print(seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6)


def measure(who: str, path: Path, repeats: int) -> tuple[float, float]:
    command = [sys.executable, __file__, "--run", who, str(path)]
    runs = [subprocess.check_output(command, text=True).split() for _ in range(repeats)]
    return min(float(seconds) for seconds, _ in runs), max(float(megabytes) for _, megabytes in runs)


def graph_def_is_linear(path: Path, nodes: int, repeats: int) -> bool:
    """Memory counts from the peak for a tiny graph, which is that of Python and the libraries."""
    from benchmarks import graph_defs

    def write(file: Path, count: int) -> None:
        with file.open("wb") as opened:
            opened.writelines(graph_defs.pieces(count))

    print("GraphDef   nodes    edges  file MB  seconds  peak MB")
    write(path.with_stem("warm-up"), graph_defs.BLOCK_NODES)
    _, at_rest = measure("ours", path.with_stem("warm-up"), 1)
    costs = []
    for count in (nodes, nodes * 10):
        write(path, count)
        seconds, megabytes = measure("ours", path, repeats)
        edges = count // graph_defs.BLOCK_NODES * graph_defs.BLOCK_EDGES
        print(f"{count:16,}{edges:9,}{path.stat().st_size / 1e6:9.1f}{seconds:9.2f}{megabytes:9.0f}")
        costs.append((seconds, megabytes - at_rest))
    longer, larger = (many / few for few, many in zip(*costs, strict=True))
    print(f"GraphDef: ten times the nodes take {longer:.1f} times as long, and {larger:.1f} times the memory")
    return max(longer, larger) <= MAX_RATIO and megabytes < MAX_MEGABYTES


def reshape_is_linear(path: Path, nodes: int, repeats: int) -> bool:
    print("reshape    nodes  seconds  peak MB | ONNX's inference alone: seconds")
    write_transformer(path.with_stem("warm-up"), 25)
    times = []
    for count in (nodes, nodes * 10):
        write_transformer(path, count)
        seconds, megabytes = measure("ours", path, repeats)
        peer_seconds, _ = measure("peer", path, repeats)
        print(f"{count:16,}{seconds:9.2f}{megabytes:9.0f} |{peer_seconds:32.2f}")
        times.append(seconds)
    print(f"reshape: ten times the nodes take {times[1] / times[0]:.1f} times as long")
    return times[1] <= MAX_RATIO * times[0] and megabytes < MAX_MEGABYTES


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--layers", type=int, default=13_000)
    parser.add_argument("--nodes", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--run", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.run:
        run(arguments.run[0], Path(arguments.run[1]))
        return 0
    with tempfile.TemporaryDirectory() as folder:
        # This comes first, since on Linux a child's peak memory starts at its parent's.
        passed = graph_def_is_linear(Path(folder, "model.pb"), arguments.layers, arguments.repeats)
        print("format    layers    edges  file MB  seconds  peak MB | parser alone: seconds  peak MB")
        for suffix, write in ((".json", write_json), (".xml", write_ir)):
            path, times = Path(folder, f"model{suffix}"), []
            write(path.with_stem("warm-up"), 13)
            for count in (arguments.layers, arguments.layers * 10):
                write(path, count)
                seconds, megabytes = measure("ours", path, arguments.repeats)
                peer_seconds, peer_megabytes = measure("peer", path, arguments.repeats)
                edges = sum(len(row.inputs) for row in rows(count))
                print(
                    f"{suffix:7}{count:9,}{edges:9,}{path.stat().st_size / 1e6:9.1f}{seconds:9.2f}{megabytes:9.0f} |"
                    f"{peer_seconds:22.2f}{peer_megabytes:9.0f}"
                )
                times.append(seconds)
                passed &= megabytes < MAX_MEGABYTES
            print(f"{suffix}: ten times the layers take {times[1] / times[0]:.1f} times as long")
            passed &= times[1] <= MAX_RATIO * times[0]
        passed &= reshape_is_linear(Path(folder, "model.onnx"), arguments.nodes, arguments.repeats)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
