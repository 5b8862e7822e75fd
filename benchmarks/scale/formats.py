"""Loading and inferring a GraphDef, a JSON graph and an IR, beside Python's own parsers."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from benchmarks.scale.measuring import MAX_MEGABYTES, measure, within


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


def _load_and_infer(path: Path) -> float:
    import shapeinfer

    registry = shapeinfer.default_registry() if path.suffix == ".pb" else shapeinfer.builtin_registry()
    # Parameter models are built on first use, which would flatter the ratio.
    shapeinfer.load(path.with_stem("warm-up"), registry=registry).infer()
    start = time.process_time()
    result = shapeinfer.load(path, registry=registry).infer()
    assert not result.problems, result.problems[:3]
    return time.process_time() - start


def _parse(path: Path) -> float:
    start = time.process_time()
    parsed = json.loads(path.read_bytes()) if path.suffix == ".json" else ElementTree.parse(path)
    seconds = time.process_time() - start
    del parsed
    return seconds


def _graph_def_is_linear(path: Path, nodes: int, repeats: int) -> bool:
    """Memory counts from the peak for a tiny graph, which is that of Python and the libraries."""
    from benchmarks import graph_defs

    def write(file: Path, count: int) -> None:
        with file.open("wb") as opened:
            opened.writelines(graph_defs.pieces(count))

    print("GraphDef   nodes    edges  file MB  seconds  peak MB")
    write(path.with_stem("warm-up"), graph_defs.BLOCK_NODES)
    _, at_rest = measure(1, _load_and_infer, path.with_stem("warm-up"))
    costs = []
    for count in (nodes, nodes * 10):
        write(path, count)
        seconds, megabytes = measure(repeats, _load_and_infer, path)
        edges = count // graph_defs.BLOCK_NODES * graph_defs.BLOCK_EDGES
        print(f"{count:16,}{edges:9,}{path.stat().st_size / 1e6:9.1f}{seconds:9.2f}{megabytes:9.0f}")
        costs.append((seconds, megabytes - at_rest))
    longer, larger = (many / few for few, many in zip(*costs, strict=True))
    passed = within("GraphDef, the time for ten times the nodes", longer)
    passed &= within("GraphDef, the memory for ten times the nodes", larger)
    return passed and megabytes < MAX_MEGABYTES


def _text_is_linear(path: Path, write: Callable[[Path, int], None], layers: int, repeats: int) -> bool:
    print("format    layers    edges  file MB  seconds  peak MB | parser alone: seconds  peak MB")
    write(path.with_stem("warm-up"), 13)
    times = []
    for count in (layers, layers * 10):
        write(path, count)
        seconds, megabytes = measure(repeats, _load_and_infer, path)
        peer = measure(repeats, _parse, path)
        edges = sum(len(row.inputs) for row in rows(count))
        print(
            f"{path.suffix:7}{count:9,}{edges:9,}{path.stat().st_size / 1e6:9.1f}{seconds:9.2f}{megabytes:9.0f} |"
            f"{peer.seconds:22.2f}{peer.megabytes:9.0f}"
        )
        times.append(seconds)
    is_linear = within(f"{path.suffix}, the time for ten times the layers", times[1] / times[0])
    return is_linear and megabytes < MAX_MEGABYTES


def check(folder: Path, layers: int, repeats: int) -> bool:
    passed = _graph_def_is_linear(folder / "model.pb", layers, repeats)
    passed &= _text_is_linear(folder / "model.json", write_json, layers, repeats)
    passed &= _text_is_linear(folder / "model.xml", write_ir, layers, repeats)
    return passed
