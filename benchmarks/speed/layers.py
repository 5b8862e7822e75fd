"""Single layers, prepared and one-shot."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import onnx
import openvino.opset13 as ov

import shapeinfer
from benchmarks.speed.measuring import Row, Run, best_of, mean_row

CALLS = 50_000
ONE_SHOTS = 5_000
_CONVOLUTION = {"kernel": [7, 7], "strides": [2, 2], "pads_begin": [3, 3], "output": 64}
# The same convolution in the dialects that take its weights as an input.
_CONVOLUTIONS_WITH_WEIGHTS: list[tuple[str, str, dict[str, Any]]] = [
    ("onnx", "Conv", {"strides": [2, 2], "pads": [3, 3, 3, 3]}),
    ("openvino", "Convolution", {"strides": [2, 2], "pads_begin": [3, 3], "pads_end": [3, 3]}),
    ("xla", "convolution", {"window_strides": [2, 2], "padding": [[3, 3], [3, 3]]}),
]
_serial = itertools.count()

Inputs = Callable[[int, int, int], tuple[Any, ...]]  # a call's inputs, from a batch, a height and a width


def _sizes(count: int) -> Iterator[tuple[int, int, int]]:
    """A batch, a height and a width that never repeat."""
    return ((1 + n % 64, 32 + n // 64 % 512, 32 + n // 32768) for n in itertools.islice(_serial, count))


def _ours(type: str, params: dict[str, Any], inputs: Inputs, domain: str = "ie") -> Run:
    layer = shapeinfer.layer(type, params, domain=domain)  # a new one: compiling itself is on the clock
    calls = [inputs(*sizes) for sizes in _sizes(CALLS)]

    def run() -> None:
        for call in calls:
            layer.shapes(*call)

    return run


def _openvino(node: Any) -> Run:
    # Its inputs stay as they are, and its shapes aren't read: both would cost it more than the inference.
    def run() -> None:
        for _ in range(CALLS):
            node.validate_and_infer_types()

    return run


def prepared(repeats: int) -> list[Row]:
    x = ov.parameter([1, 3, 224, 224], np.float32)
    weights, bound = ov.parameter([64, 3, 7, 7], np.float32), ov.parameter([1, 3, 1, 1], np.float32)
    convolution = ov.convolution(x, weights, [2, 2], [3, 3], [3, 3], [1, 1])
    cases: list[tuple[str, dict[str, Any], Inputs, Any]] = [
        ("Convolution", _CONVOLUTION, lambda n, h, w: ((n, 3, h, w),), convolution),
        ("Reshape", {"dim": [0, 3, -1]}, lambda n, h, w: ((n, 3, h, w),), ov.reshape(x, np.array([0, 3, -1]), True)),
        (
            "FakeQuantize",
            {"levels": 256},
            lambda n, h, w: ((n, 3, h, w), *[(1, 3, 1, 1)] * 4),
            ov.fake_quantize(x, bound, bound, bound, bound, 256),
        ),
    ]
    rows = []
    for type, params, inputs, node in cases:
        ours, peer = best_of(repeats, partial(_ours, type, params, inputs), partial(_openvino, node))
        rows.append(Row(f"`layer.shapes`: {type}", ours / CALLS, "OpenVINO", peer / CALLS))
    rows.append(mean_row("**`layer.shapes`, geometric mean**", rows, 1.5))
    for domain, type, params in _CONVOLUTIONS_WITH_WEIGHTS:
        prepare = partial(_ours, type, params, lambda n, h, w: ((n, 3, h, w), (64, 3, 7, 7)), domain)
        ours, peer = best_of(repeats, prepare, partial(_openvino, convolution))
        rows.append(Row(f"**`layer.shapes`: {domain} {type}**", ours / CALLS, "OpenVINO", peer / CALLS, 1.5))
    return rows


def one_shot(repeats: int) -> list[Row]:
    """Neither the sizes nor the parameters ever repeat."""

    def ours() -> Run:
        calls = [([(n, 3, h, w)], _CONVOLUTION | {"output": 1 + next(_serial)}) for n, h, w in _sizes(ONE_SHOTS)]
        return lambda: [shapeinfer.infer("Convolution", inputs, params).shapes for inputs, params in calls]

    def peer() -> Run:
        schema = onnx.defs.get_schema("Conv")
        node = onnx.helper.make_node("Conv", ["x", "w"], ["y"], strides=[2, 2], pads=[3, 3, 3, 3])
        tensor = partial(onnx.helper.make_tensor_type_proto, onnx.TensorProto.FLOAT)
        calls = [
            {"x": tensor([n, 3, h, w]), "w": tensor([1 + next(_serial), 3, 7, 7])} for n, h, w in _sizes(ONE_SHOTS)
        ]
        return lambda: [onnx.shape_inference.infer_node_outputs(schema, node, types)["y"] is None for types in calls]

    our_time, their_time = (total / ONE_SHOTS for total in best_of(repeats, ours, peer))
    return [Row("**One-shot `infer`: Convolution**", our_time, "onnx", their_time, 2)]
