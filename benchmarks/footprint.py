"""python -m benchmarks.footprint [--cases FOLDER]

Prints a Markdown table: the bytes that `cost` counts for a model, beside the memory that onnxruntime takes to run it.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy
import onnx

import shapeinfer

SIZES = {
    "resnet50": {"batch": 16, "height": 224, "width": 224},
    "bert": {"batch": 16, "seq": 512},
    "llama_kv": {"batch": 4, "seq": 512, "past": 512, "total": 1024},
}
# The peak of the resident memory, less what the process had before it made the session and the inputs.
_RUN = """
import json, sys, numpy, onnxruntime
def kibibytes(field):
    return next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith(field))
before = kibibytes("VmRSS")
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(sys.argv[1], options, providers=["CPUExecutionProvider"])
session.run(None, {name: numpy.ones(**tensor) for name, tensor in json.loads(sys.argv[2]).items()})
print(1024 * (kibibytes("VmHWM") - before))
"""


def _with_weights(path: Path, folder: Path) -> Path:
    """The cases come without their weights. Each gets bytes of its own, so that the runtime can share none."""
    model = onnx.load(path, load_external_data=False)
    random = numpy.random.default_rng(0)
    for weight in model.graph.initializer:
        if weight.data_location == onnx.TensorProto.EXTERNAL:
            values = random.normal(0, 0.01, weight.dims).astype(onnx.helper.tensor_dtype_to_np_dtype(weight.data_type))
            weight.CopyFrom(onnx.numpy_helper.from_array(values, weight.name))
    onnx.save(model, folder / path.name)
    return folder / path.name


def _row(path: Path, sizes: dict[str, int]) -> str:
    cost = shapeinfer.load(path).cost(sizes=sizes)
    counted = int(cost.parameter_bytes + cost.peak_activation_bytes)
    inputs = json.dumps(cost.to_json()["inputs"])
    measured = int(subprocess.check_output([sys.executable, "-c", _RUN, path, inputs]))
    at = ", ".join(f"{name}={size}" for name, size in sizes.items())
    return (
        f"| {path.stem} | {at} | {counted / 2**20:.0f} MiB | {measured / 2**20:.0f} MiB | {measured / counted:.1f}x |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--cases", type=Path, default=Path("../shared/cases"), help="holds the sets of models")
    cases = parser.parse_args().cases
    print("| Model | Sizes | Counted | onnxruntime | Ratio |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for name, sizes in SIZES.items():
            print(_row(_with_weights(cases / "onnx" / f"{name}.onnx", Path(folder)), sizes), flush=True)


if __name__ == "__main__":
    main()
