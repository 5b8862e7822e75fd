"""The memory that an ONNX file of many small weights takes to load and to annotate, beside onnx itself."""

from __future__ import annotations

import time
from pathlib import Path

from benchmarks.scale.measuring import measure, within

LAYERS = 5000
MAX_GROWTH = 1.2  # between the peaks for loading, where each weight is ten times as large
MAX_TIMES_THE_FILE = 1.3  # the peak for annotating, with Python and the libraries in it


def _write(path: Path, layers: int, width: int) -> float:
    """Weights of `4*width` bytes: floats and integers, in initializers and in Constant nodes."""
    import numpy as np
    import onnx
    from onnx import TensorProto, helper, numpy_helper

    ends = [helper.make_tensor_value_info(f"x{index}", TensorProto.FLOAT, ["N", width]) for index in (0, layers)]
    model = helper.make_model(helper.make_graph([], "weights", ends[:1], ends[1:]))
    graph = model.graph
    for index in range(layers):
        name, is_integer = f"w{index}", index % 4 == 1
        weight = numpy_helper.from_array(np.full((1, width), index, "int32" if is_integer else "float32"), name)
        if index % 4 == 2:
            graph.node.append(helper.make_node("Constant", [], [name], value=weight))
        else:
            graph.initializer.append(weight)
        if is_integer:
            graph.node.append(helper.make_node("Cast", [name], [f"f{index}"], to=TensorProto.FLOAT))
            name = f"f{index}"
        graph.node.append(helper.make_node("Mul", [f"x{index}", name], [f"x{index + 1}"]))
    onnx.save(model, path)
    return 0.0


def _ours(path: Path, annotated: Path | None) -> float:
    import shapeinfer

    start = time.process_time()
    model = shapeinfer.load(path)
    result = model.infer()
    result.raise_for_errors()
    if annotated:
        model.save(annotated, result)
    return time.process_time() - start


def _onnx(path: Path, annotated: Path) -> float:
    """From file to file is the way of onnx that takes the least memory, also where only the shapes are wanted."""
    import onnx

    start = time.process_time()
    onnx.shape_inference.infer_shapes_path(path, annotated)
    return time.process_time() - start


def check(folder: Path, repeats: int) -> bool:
    print(f"{LAYERS:,} weights   file MB  seconds  peak MB")
    path, annotated = folder / "model.onnx", folder / "annotated.onnx"
    loading_peaks = []
    for width in (5000, 50_000):
        measure(1, _write, path, LAYERS, width)  # in a process that gives its memory back
        size = path.stat().st_size / 1e6
        loading, annotating = measure(repeats, _ours, path, None), measure(1, _ours, path, annotated)
        peer = measure(1, _onnx, path, annotated)
        for work, cost in (("load and infer", loading), ("annotate", annotating), ("onnx annotates", peer)):
            print(f"{work:15}{size:8.0f}{cost.seconds:9.2f}{cost.megabytes:9.0f}")
        loading_peaks.append(loading.megabytes)
    # Either size may be the worse one: rules look at the values of the shorter integer weights.
    is_flat = within("Loading, the higher peak over the lower", max(loading_peaks) / min(loading_peaks), MAX_GROWTH)
    return (
        within("Annotating, the memory over the larger file", annotating.megabytes / size, MAX_TIMES_THE_FILE)
        and is_flat
    )
