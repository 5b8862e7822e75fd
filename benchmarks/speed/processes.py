"""What takes a process of its own to measure: start-up, load time and peak memory."""

from __future__ import annotations

import json
import os
import resource
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable
from pathlib import Path

import onnx

from benchmarks.speed.measuring import Row, duration

_FIRST_ANSWER = "import shapeinfer; shapeinfer.infer('Convolution', [(1, 3, 9, 9)], {'kernel': 3, 'output': 8}).shapes"
_LOAD_AND_INFER = """
import json, sys, time, onnx, shapeinfer
shapeinfer.default_registry().rules("onnx")
start = time.process_time()
model = shapeinfer.load(sys.argv[1])
loaded = time.process_time()
model.infer().to_json()
inferred = time.process_time()
peak = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(json.dumps([loaded - start, inferred - loaded, peak / 1024]))
"""
_MOST_SECONDS = 5  # to load and infer any one model
_MOST_MEGABYTES_FOR_WEIGHTS = 2  # that 1 GiB of external weights may add to the peak

_COMMAND = Path(sysconfig.get_path("scripts"), "shapeinfer")
_UNET = Path(__file__).parents[2] / "api/shapeinfer_api/web/examples/unet.onnx"
_OUR_LIBRARIES = "import pluggy, pydantic, typer\nclass Model(pydantic.BaseModel):\n    size: int"
_ONNX_INFERS = "import sys, onnx; onnx.shape_inference.infer_shapes(onnx.load(sys.argv[1]), data_prop=True)"
# One BLAS thread, or NumPy's idle ones would count as CPU time. Every process starts from bytecode.
_VARIABLES = {"OPENBLAS_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": ""}


def _import_time(code: str) -> float:
    timed = f"import time; start = time.process_time(); {code}; print(time.process_time() - start)"
    return float(subprocess.check_output([sys.executable, "-c", timed], env=os.environ | _VARIABLES))


def _process_time(*command: str | Path) -> float:
    """The CPU time of a whole process, with its start and its exit."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.check_output(command, env=os.environ | _VARIABLES)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime - before.ru_utime) + (after.ru_stime - before.ru_stime)


def _least(repeats: int, ours: Callable[[], float], peer: Callable[[], float]) -> tuple[float, float]:
    """The least time of each. They take turns."""
    own_times, peer_times = zip(*[(ours(), peer()) for _ in range(2 * repeats)], strict=True)
    return min(own_times), min(peer_times)


def start_up(repeats: int) -> list[Row]:
    first_answer, importing = _least(repeats, lambda: _import_time(_FIRST_ANSWER), lambda: _import_time("import onnx"))
    layer, libraries = _least(
        repeats,
        lambda: _process_time(_COMMAND, "layer", "ReLU", "1,3"),
        lambda: _process_time(sys.executable, "-c", _OUR_LIBRARIES),
    )
    sizes, inferring = _least(
        repeats,
        lambda: _process_time(_COMMAND, "sizes", _UNET),
        lambda: _process_time(sys.executable, "-c", _ONNX_INFERS, _UNET),
    )
    return [
        Row("**Import and a first answer, all plugins installed**", first_answer, "`import onnx`", importing, 1),
        Row("`shapeinfer layer ReLU 1,3`", layer, "Importing pydantic, pluggy and Typer", libraries, 2),
        Row("`shapeinfer sizes unet.onnx`", sizes, "Importing onnx and inferring it", inferring, 1.25),
    ]


def _cost(path: Path) -> tuple[float, float, float]:
    load, infer, megabytes = json.loads(subprocess.check_output([sys.executable, "-c", _LOAD_AND_INFER, path]))
    return load, infer, megabytes


def _with_external_weights(folder: Path, side: int) -> Path:
    """A product with a square float32 matrix that lies in a file of its own."""
    with (folder / f"{side}.data").open("wb") as data:
        data.truncate(4 * side * side)
    weights = onnx.TensorProto(name="w", dims=[side, side], data_type=onnx.TensorProto.FLOAT, data_location="EXTERNAL")
    weights.external_data.add(key="location", value=f"{side}.data")
    x, y = (onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["N", side]) for name in "xy")
    graph = onnx.helper.make_graph([onnx.helper.make_node("MatMul", ["x", "w"], ["y"])], "g", [x], [y], [weights])
    path = folder / f"{side}.onnx"
    path.write_bytes(onnx.helper.make_model(graph).SerializeToString())
    return path


def costs(cases: Path) -> tuple[list[str], bool]:
    """Lines on every ONNX case from a cold process, and whether they are within bounds."""
    found = {path.stem: _cost(path) for path in sorted((cases / "onnx").glob("*.onnx"))}
    seconds = {name: load + infer for name, (load, infer, _) in found.items()}
    by_time = sorted(seconds, key=lambda name: seconds[name], reverse=True)
    lines = ["| Model | Load | Infer and make the JSON answer | Peak memory |", "| --- | --- | --- | --- |"]
    for name, label in ((by_time[0], "slowest"), (by_time[1], "next"), (by_time[len(by_time) // 2], "median")):
        load, infer, megabytes = found[name]
        lines.append(
            f"| {name} ({label} of {len(found)}) | {duration(load)} | {duration(infer)} | {megabytes:.0f} MB |"
        )
    with tempfile.TemporaryDirectory() as folder:
        small, large = (_cost(_with_external_weights(Path(folder), side))[2] for side in (32, 16384))
    lines += ["", f"Peak memory with 1 GiB of external weights: {large:.0f} MB; with 4 KiB: {small:.0f} MB."]
    return lines, seconds[by_time[0]] <= _MOST_SECONDS and large < small + _MOST_MEGABYTES_FOR_WEIGHTS
