"""Running seeded requests in real TensorFlow, on the CPU.

With SHAPEINFER_RECORD=1, some answers of each test go into plugins/tensorflow/tests/recorded/tensorflow, for the tests
that have no TensorFlow. TENSORFLOW_EFFORT multiplies the number of requests that each test makes.
"""

import inspect
import json
import os
import random

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_registry

import torch_cases
from harness import ROOT

EFFORT = int(os.environ.get("TENSORFLOW_EFFORT", "1"))
RECORDED = ROOT / "plugins" / "tensorflow" / "tests" / "recorded" / "tensorflow"
IS_RECORDING = bool(os.environ.get("SHAPEINFER_RECORD"))

_QUANTIZED = {"QuantizeV2": tf.quint8, "Dequantize": tf.quint8}
_NEED_INVERTIBLE = ("Cholesky", "MatrixInverse", "MatrixSolve", "MatrixTriangularSolve", "MatrixSquareRoot")
_READ_VARIABLES = ("ReadVariableOp", "ResourceGather", "ResourceGatherNd", "VariableShape", "VarIsInitializedOp")
_NEED_ONES = ("TruncateDiv", "ScaleAndTranslate")


def definition(type):
    return op_def_registry.get(type)


def compare(group, type, draw, tries):
    """Compare our answers with TensorFlow's, on requests that `draw(rng)` gives as `(params, inputs)`."""
    rng = random.Random(type)
    cases = []
    for _ in range(tries * EFFORT):
        params, inputs = draw(rng)
        request = {"domain": "tensorflow", "type": type, "params": params, "inputs": inputs}
        cases.append({"request": request, "expect": outcome(request)})
        torch_cases.check(request, cases[-1]["expect"])
    working = [case for case in cases if not case["expect"].get("error")]
    assert working, f"none of the requests for {type} is valid"
    if IS_RECORDING:
        failing = [case for case in cases if case["expect"].get("error")]
        record(group, type, working[: max(tries // 10, 1)] + failing[: max(tries // 20, 1)])


def outcome(request):
    type = request["type"]
    function = getattr(tf.raw_ops, type)
    params = {"axis" if name == "squeeze_dims" else name: value for name, value in request["params"].items()}
    if type == "QuantizeV2":
        params["T"] = _QUANTIZED[type]
    tensors = [made(type, given) for given in request["inputs"]]
    if type in _READ_VARIABLES:
        variable = tf.Variable(tensors[0])
        tensors[0] = variable.handle
    # The functions rename some inputs, but keep their order.
    named = dict(zip(inspect.signature(function).parameters, grouped(definition(type), tensors), strict=False))
    try:
        outputs = tf.nest.flatten(function(**named, **params))
    except (tf.errors.OpError, ValueError):
        return {"error": True}
    outputs = [output for output in outputs if output is not None]
    return {"shapes": [output.shape.as_list() for output in outputs], "dtypes": list(map(dtype_of, outputs))}


def dtype_of(tensor):
    return tensor.dtype.name.removeprefix("q")


def grouped(definition, tensors):
    """The inputs, with a list for each argument that takes several."""
    is_list = [bool(argument.number_attr or argument.type_list_attr) for argument in definition.input_arg]
    length = (len(tensors) - is_list.count(False)) // max(is_list.count(True), 1)
    remaining = iter(tensors)
    return [[next(remaining) for _ in range(length)] if several else next(remaining) for several in is_list]


def made(type, given):
    shape, dtype = given["shape"], given["dtype"]
    if "value" in given:
        return tf.constant(np.reshape(given["value"], shape), dtype)
    if dtype == "string":
        return tf.fill(shape, "1234")
    if type in _NEED_INVERTIBLE and len(shape) >= 2:
        return tf.eye(*shape[-2:], shape[:-2])
    if type == "Dequantize" and dtype == "uint8":
        return tf.bitcast(tf.zeros(shape, dtype), _QUANTIZED[type])
    return tf.ones(shape, dtype) if type in _NEED_ONES else tf.zeros(shape, dtype)


def record(group, type, cases):
    """Replace an operation's lines in its group's file."""
    path = RECORDED / f"{group}.jsonl"
    old = [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []
    kept = [case for case in old if case["request"]["type"] != type]
    ordered = sorted(kept + cases, key=lambda case: case["request"]["type"])
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(case, separators=(",", ":")) + "\n" for case in ordered))
