"""Requests about models: every route, and every kind of file."""

from __future__ import annotations

import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnx

from benchmarks.soak import files
from benchmarks.soak.case import Case, at, encode, upload
from benchmarks.soak.files import Convolution

IR = (Path(__file__).parents[2] / "examples" / "tiny-legacy.xml").read_bytes()


def json_model(rng: random.Random, number: int) -> Case:
    name, size = f"samples{number}", rng.randint(1000, 99_999)
    pools = rng.randint(1, 5)
    halving = {"type": "Convolution", "params": {"kernel": 2, "strides": 2, "output": 4}}
    kinds: list[dict[str, Any]] = [*[halving] * pools, *[{"type": "ReLU"}] * 20]
    layers = [kind | {"name": f"t{index + 1}", "inputs": [f"t{index}"]} for index, kind in enumerate(kinds)]

    def is_right(answer: Any) -> bool:
        (output,) = answer["outputs"].values()
        return [at(dim, {name: size}) for dim in output["shape"]] == [1, 4, size >> pools, 64 >> pools]

    graph = {"inputs": {"t0": [1, 3, name, 64]}, "layers": layers}
    return Case("/v1/models/infer?tensors=", encode(graph), 200, is_right)


def legacy_ir(rng: random.Random, number: int) -> Case:
    quarter = rng.randint(1, 999)
    inputs, expected = [number + 1, 3, 4 * quarter, 64], [number + 1, 8, quarter, 16]
    return upload("infer", lambda answer: answer["tensors"]["pool:0"]["shape"] == expected, model=IR, inputs=inputs)


def broken_model(rng: random.Random, number: int) -> Case:
    body = IR[: rng.randint(400, len(IR) - 20)]
    return Case("/v1/models/infer", body, 422, lambda answer: answer["code"] == "unreadable_model", "text/xml")


def _convolution(rng: random.Random) -> Convolution:
    return Convolution(filters=rng.randint(1, 64), kernel=rng.randint(2, 7))


def _output_shape(answer: Any) -> Any:
    (output,) = answer["outputs"].values()
    return output["shape"]


def _in_format(write: Callable[[Convolution], bytes], *, channels_last: bool) -> Callable[[random.Random, int], Case]:
    def make(rng: random.Random, number: int) -> Case:
        layer, height = _convolution(rng), 7 + number
        inputs = [1, 3, height, 32]
        expected = [1, layer.filters, layer.output(height), layer.output(32)]
        if channels_last:
            inputs, expected = ([shape[axis] for axis in (0, 2, 3, 1)] for shape in (inputs, expected))
        return upload("infer", lambda answer: _output_shape(answer) == expected, model=write(layer), inputs=inputs)

    return make


pt2 = _in_format(files.pt2, channels_last=False)
keras = _in_format(files.keras, channels_last=True)
graph_def = _in_format(files.graph_def, channels_last=True)
saved_model = _in_format(files.saved_model, channels_last=True)
tflite = _in_format(files.tflite_file, channels_last=True)


def sizes_by_name(rng: random.Random, number: int) -> Case:
    layer, name, height = _convolution(rng), f"H{number}", rng.randint(7, 9999)
    expected = [2, layer.filters, layer.output(height), layer.output(32)]
    model, sizes = files.onnx_file(layer, ["N", 3, name, 32]), {"N": 2, name: height}
    return upload("infer", lambda answer: _output_shape(answer) == expected, model=model, sizes=sizes)


def valid_sizes(rng: random.Random, number: int) -> Case:
    layer, name = _convolution(rng), f"H{number}"
    model = files.onnx_file(layer, [1, 3, name, 32])
    return upload("sizes", lambda answer: answer["sizes"][name]["min"] == layer.kernel, model=model)


def explain(rng: random.Random, number: int) -> Case:
    def is_right(answer: Any) -> bool:
        origin = answer["dims"][2]["steps"][0]
        return (origin["tensor"], origin["axis"]) == ("x", 2)

    return upload("explain", is_right, model=files.onnx_file(_convolution(rng), [1, 3, 7 + number, 32]), tensor=b"y")


def cost(rng: random.Random, number: int) -> Case:
    layer, name, height = _convolution(rng), f"H{number}", rng.randint(7, 9999)
    parameters = layer.filters * 3 * layer.kernel**2
    macs = parameters * layer.output(height) * layer.output(32)

    def is_right(answer: Any) -> bool:
        return (answer["parameters"], at(answer["macs"], {name: height})) == (parameters, macs)

    return upload("cost", is_right, model=files.onnx_file(layer, [1, 3, name, 32]))


def diff(rng: random.Random, number: int) -> Case:
    layer, more = _convolution(rng), rng.choice([0, 1])
    old = files.onnx_file(layer, [f"old{number}", 3, 32, 32])
    new = files.onnx_file(layer._replace(filters=layer.filters + more), [f"new{number}", 3, 32, 32])
    return upload("diff", lambda answer: answer["compatible"] is (more == 0), old=old, new=new)


def _declared(model: onnx.ModelProto) -> list[int]:
    return [dim.dim_value for dim in model.graph.output[0].type.tensor_type.shape.dim]


def annotate(rng: random.Random, number: int) -> Case:
    layer = _convolution(rng)
    model = files.onnx_file(layer, [1, 3, 7 + number, 32])
    expected = [1, layer.filters, layer.output(7 + number), layer.output(32)]
    return upload("annotate", lambda file: _declared(onnx.load_from_string(file)) == expected, model=model)


def reshape(rng: random.Random, number: int) -> Case:
    """The model's Reshape has a batch of 1 written into it. ONNX's own inference tells what the new file gives."""
    layer, batch = _convolution(rng), 2 + number

    def is_right(file: bytes) -> bool:
        model = onnx.load_from_string(file)
        model.graph.output[0].type.tensor_type.ClearField("shape")
        inferred = onnx.shape_inference.infer_shapes(model, data_prop=True)
        return _declared(inferred) == [batch, layer.filters * layer.output(32) ** 2]

    model = files.onnx_file(layer, [1, 3, 32, 32], flattened=True)
    return upload("reshape", is_right, model=model, inputs=[batch, 3, 32, 32])
