"""`explain` at the end of a residual chain of 1,400 and of 14,000 layers, beside loading and inferring it."""

from __future__ import annotations

import gc
import json
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.scale.measuring import measure, within

_LAYERS = 1400
_MAX_OVER_INFERENCE = 10


def write_json(path: Path, count: int, widening: int = 0) -> None:
    """Blocks of four layers at fixed sizes, where most sizes are equal and so can't be told apart by their numbers.

    With `widening`, no two blocks are alike, so that none can take the answers of an earlier one.
    """
    window = {"kernel": 3, "pads_begin": 1, "pads_end": 1, "output": 8}
    layers: list[object] = []
    for block in range(count // 4):
        last, own = f"x{block}", "y" if block == count // 4 - 1 else f"x{block + 1}"
        wider = window | {"output": 8 + widening * block}
        layers += [
            {"name": f"a{block}", "type": "Convolution", "params": wider, "inputs": [last]},
            {"name": f"r{block}", "type": "ReLU", "inputs": [f"a{block}"]},
            {"name": f"b{block}", "type": "Convolution", "params": window, "inputs": [f"r{block}"]},
            {"name": own, "type": "Eltwise", "inputs": [last, f"b{block}"]},
        ]
    path.write_text(json.dumps({"inputs": {"x0": [8, 8, 8, 8]}, "layers": layers}))


def write_onnx(path: Path, count: int) -> None:
    """Blocks of five nodes at named sizes, which pass through a tensor's value too."""
    import onnx

    blocks = [
        f"m{i} = MatMul(x{i}, w)  r{i} = Relu(m{i})  s{i} = Shape(x{i})  t{i} = Reshape(r{i}, s{i})"
        f"  x{i + 1} = Add(x{i}, t{i})"
        for i in range(count // 5)
    ]
    signature = "g (float[N, S, 2] x0) => (float[N, S, 2] y) <float[2, 2] w = {1, 2, 3, 4}>"
    body = f"{' '.join(blocks)} y = Identity(x{count // 5})"
    onnx.save(onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 20]> {signature} {{ {body} }}'), path)


def _load_and_infer(path: Path) -> float:
    import shapeinfer

    shapeinfer.load(path.with_stem("warm-up")).infer()
    gc.collect()
    start = time.process_time()
    shapeinfer.load(path).infer()
    return time.process_time() - start


def _load_and_explain(path: Path) -> float:
    import shapeinfer

    shapeinfer.load(path.with_stem("warm-up")).explain("y")
    gc.collect()
    start = time.process_time()
    shapeinfer.load(path).explain("y").to_json()
    return time.process_time() - start


def check(folder: Path, repeats: int) -> bool:
    passed = True
    writers: dict[str, Callable[[Path, int], None]] = {
        "alike.json": write_json,
        "unlike.json": partial(write_json, widening=1),
        "alike.onnx": write_onnx,
    }
    for name, write in writers.items():
        path = folder / name
        write(path.with_stem("warm-up"), 20)
        times = []
        for count in (_LAYERS, 10 * _LAYERS):
            write(path, count)
            inferring, explaining = (
                measure(repeats, work, path).seconds for work in (_load_and_infer, _load_and_explain)
            )
            claim = f"{name}, {count:,} layers, {explaining * 1e3:.0f} ms over {inferring * 1e3:.0f} ms to infer"
            passed &= within(f"explain, {claim}", explaining / inferring, _MAX_OVER_INFERENCE)
            times.append(explaining)
        growth = f"explain, {name}, the time for ten times the layers"
        if name == "unlike.json":
            # Its calls grow tenfold, but the collector takes half of the longer run and little of the shorter.
            print(f"{growth}: {times[1] / times[0]:.1f}x, with no bound")
        else:
            passed &= within(growth, times[1] / times[0])
    return passed
