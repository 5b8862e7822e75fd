"""Work that would grow without end but for its budget: loops in loops, and conditions that the solver can't settle.

Each is timed at one size and at ten times that, and beside the hardest case of its kind that is answered in full.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import shapeinfer
from benchmarks.scale.measuring import measure, within

_DEEPEST_IN_FULL = 8


def nested_loops(depth: int, nests: int) -> bytes:
    """An ONNX model of so many nests in a row. Each loop runs K times, and the innermost adds N rows."""
    from onnx import TensorProto, helper

    def value(name: str, dtype: int = TensorProto.FLOAT, shape: list[Any] | None = None) -> Any:
        return helper.make_tensor_value_info(name, dtype, shape)

    def loop(level: int, carried: str, output: str) -> Any:
        if level == 0:
            return helper.make_node("Concat", [carried, "x"], [output], axis=0)
        go_on = value(f"on{level}", TensorProto.BOOL, [])
        inputs = [value(f"i{level}", TensorProto.INT64, []), go_on, value(f"in{level}")]
        inner = loop(level - 1, f"in{level}", f"out{level}")
        body = helper.make_graph([inner], "body", inputs, [go_on, value(f"out{level}")])
        return helper.make_node("Loop", ["trips", "", carried], [output], body=body)

    nodes = [helper.make_node("Size", ["k"], ["trips"]), *[loop(depth, "x", f"y{nest}") for nest in range(nests)]]
    inputs = [value("x", shape=["N", 3]), value("k", shape=["K"])]
    graph = helper.make_graph(nodes, "nests", inputs, [value(f"y{nest}") for nest in range(nests)])
    return bytes(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]).SerializeToString())


def dividing(divisions: list[tuple[str, str | int]]) -> dict[str, Any]:
    """A graph that needs each of these divisions to be exact."""
    inputs: dict[str, Any] = {}
    layers = []
    for index, (size, divisor) in enumerate(divisions):
        inputs |= {f"x{index}": [size], f"to{index}": {"shape": [2], "dtype": "int64", "value": [-1, divisor]}}
        layers.append({"name": f"y{index}", "type": "Reshape", "domain": "onnx", "inputs": [f"x{index}", f"to{index}"]})
    return {"inputs": inputs, "layers": layers}


def _seconds(answer: Callable[[Any], object], warm_up: Any, model: Any) -> float:
    answer(warm_up)
    start = time.process_time()
    answer(model)
    return time.process_time() - start


def time_loops(depth: int, nests: int) -> float:
    return _seconds(lambda model: shapeinfer.load(model).infer(), nested_loops(1, 1), nested_loops(depth, nests))


def time_sizes(divisions: list[tuple[str, str | int]]) -> float:
    return _seconds(lambda model: shapeinfer.load(model).compile().sizes(), dividing([("W", 2)]), dividing(divisions))


def check(folder: Path, repeats: int) -> bool:
    def timed(label: str, work: Callable[..., float], *arguments: object) -> float:
        seconds = measure(repeats, work, *arguments).seconds
        print(f"{label:60}{seconds:8.3f} s")
        return seconds

    in_full = timed(f"loops nested {_DEEPEST_IN_FULL} deep, with formulas", time_loops, _DEEPEST_IN_FULL, 1)
    deep = timed("loops nested 20 deep", time_loops, 20, 1)
    many = timed("ten such nests", time_loops, 20, 10)
    passed = within(f"loops: 20 deep beside {_DEEPEST_IN_FULL} deep", deep / in_full, 1)
    passed &= within("loops: ten times the nests", many / deep)

    in_full = timed("sizes with H % 99991 == 0, solved", time_sizes, [("H", 99991)])
    hard = timed("sizes with H*H % (H + 6) == 0", time_sizes, [("H*H", "H + 6")])
    many = timed("ten such names", time_sizes, [(f"H{n}*H{n}", f"H{n} + 6") for n in range(10)])
    passed &= within("sizes: the unsolved beside the solved", hard / in_full, 1)
    return passed & within("sizes: ten times the conditions", many / hard)
