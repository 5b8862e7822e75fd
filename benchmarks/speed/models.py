"""Whole models: from a file's bytes to its shapes, a symbolic pass alone, and a compiled program at a new size."""

from __future__ import annotations

import itertools
import lzma
from collections.abc import Callable
from functools import partial
from pathlib import Path

import onnx
import onnx_ir
import openvino
from onnx_shape_inference import infer_symbolic_shapes

import shapeinfer
from benchmarks.speed.measuring import Row, Run, best_of, mean_row

MODELS = ("bert", "resnet50", "gpt2_kv", "vit", "llama_kv", "wav2vec2")
LOADED_MODELS = (*MODELS, "swin", "deeplabv3", "mobilenet_v3")
_serial = itertools.count()


def with_new_names(path: Path) -> onnx.ModelProto:
    """The model with symbols that no earlier run has seen, so that no remembered expression helps."""
    model, suffix = onnx.load(path, load_external_data=False), f"_{next(_serial)}"
    for value in model.graph.input:
        for dim in value.type.tensor_type.shape.dim:
            if dim.dim_param.isidentifier():
                dim.dim_param += suffix
    for value in model.graph.output:
        value.type.tensor_type.ClearField("shape")
    return model


def _our_shapes(path: Path) -> Run:
    data = with_new_names(path).SerializeToString()

    def run() -> object:
        result = shapeinfer.load(data).infer()
        result.raise_for_errors()
        return result.to_json()

    return run


def _onnx_shapes(path: Path) -> Run:
    """onnx takes the bytes as they are, so that it parses them only once on the way in."""
    data = with_new_names(path).SerializeToString()

    def run() -> object:
        graph = onnx.shape_inference.infer_shapes(data, data_prop=True).graph
        tensors: dict[str, object] = {tensor.name: (tensor.dims[:], tensor.data_type) for tensor in graph.initializer}
        for value in itertools.chain(graph.input, graph.value_info, graph.output):
            type = value.type.tensor_type
            # Without this test, a tensor of unknown rank would read as a scalar.
            shape = [dim.dim_param or dim.dim_value for dim in type.shape.dim] if type.HasField("shape") else None
            tensors[value.name] = shape, type.elem_type
        return tensors

    return run


def from_bytes(cases: Path, repeats: int) -> list[Row]:
    """The whole job: reading the file, inferring, and giving every tensor's shape and dtype as plain data."""
    rows = []
    for name in LOADED_MODELS:
        path = cases / "onnx" / f"{name}.onnx"
        ours, peer = best_of(repeats, partial(_our_shapes, path), partial(_onnx_shapes, path))
        rows.append(Row(f"From bytes to every shape: {name}", ours, "onnx (C++)", peer, 3.5))
    return [*rows, mean_row("**From bytes to every shape, geometric mean**", rows, 1.75)]


def _ours(path: Path) -> Run:
    model = shapeinfer.load(with_new_names(path).SerializeToString())

    def run() -> object:
        result = model.infer()
        result.raise_for_errors()
        return result.outputs, result.conditions

    return run


def _onnx(path: Path) -> Run:
    return partial(onnx.shape_inference.infer_shapes, with_new_names(path), data_prop=True)


def _onnx_shape_inference(path: Path) -> Run:
    return partial(infer_symbolic_shapes, onnx_ir.from_proto(with_new_names(path)), warn_on_missing=False)


def symbolic(cases: Path, repeats: int) -> list[Row]:
    native, python = [], []
    for name in MODELS:
        path = cases / "onnx" / f"{name}.onnx"
        ours, cpp = best_of(repeats, partial(_ours, path), partial(_onnx, path))
        (slow,) = best_of(min(repeats, 3), partial(_onnx_shape_inference, path))
        native.append(Row(f"Symbolic `model.infer`: {name}", ours, "onnx (C++)", cpp))
        python.append(Row(name, ours, "onnx-shape-inference", slow))
    title = "**Symbolic `model.infer`, geometric mean**"
    return [*native, mean_row(title, native, 3), mean_row(title, python, 1 / 15)]


_SIZES: dict[str, Callable[[int], tuple[int, ...]]] = {
    "unet": lambda n: (1 + n // 1024, 3, 16 * (2 + n % 32), 16 * (2 + n // 32 % 32)),
    "bert": lambda n: (1 + n // 500, 2 + n % 500),
}
_CALLS, _RESHAPES = 20_000, 40


def _shapes(name: str, count: int) -> list[tuple[int, ...]]:
    return [_SIZES[name](n) for n in itertools.islice(_serial, count)]


def _program(cases: Path, name: str) -> Run:
    model = shapeinfer.load(cases / "onnx" / f"{name}.onnx")
    declared, program = model.infer(), model.compile()
    dims, output = next(iter(declared.inputs.values())).shape or (), next(iter(declared.outputs))
    calls = [
        {str(d): n for d, n in zip(dims, shape, strict=True) if not isinstance(d, int)}
        for shape in _shapes(name, _CALLS)
    ]
    return lambda: [program(sizes)[output].shape is None for sizes in calls]


def _reshape(cases: Path, name: str) -> Run:
    xml, weights = (
        lzma.decompress((cases / "ir-modern" / f"{name}.{kind}.xz").read_bytes()) for kind in ("xml", "bin")
    )
    model = openvino.Core().read_model(xml, weights)
    calls = [
        dict.fromkeys(range(len(model.inputs)), openvino.PartialShape(shape)) for shape in _shapes(name, _RESHAPES)
    ]
    return lambda: [(model.reshape(shapes), model.output(0).get_partial_shape()) for shapes in calls]


def compiled(cases: Path, repeats: int) -> list[Row]:
    times = {name: best_of(repeats, partial(_program, cases, name), partial(_reshape, cases, name)) for name in _SIZES}
    return [
        Row(f"**A program at a new size: {name}**", ours / _CALLS, "OpenVINO `reshape`", peer / _RESHAPES, 1 / 100)
        for name, (ours, peer) in times.items()
    ]
