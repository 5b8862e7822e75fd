"""ONNX's own operator cases, with their output shapes cleared and their small inputs made constants."""

import warnings

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import shapeinfer
from shapeinfer.dims import evaluate, names_in
from shapeinfer_onnx.element_types import DTYPES

MOST_CONSTANT_ELEMENTS = 64


def as_array(data):
    if isinstance(data, onnx.TensorProto):
        return numpy_helper.to_array(data)
    return np.asarray(data) if isinstance(data, np.ndarray | np.generic) else None


def prepared(model, inputs):
    """The model without declared results, and with constants for its small inputs."""
    model = onnx.ModelProto.FromString(model.SerializeToString())
    graph = model.graph
    for declared, data in zip(list(graph.input), inputs, strict=False):
        array = as_array(data)
        if array is not None and declared.type.HasField("tensor_type") and array.size <= MOST_CONSTANT_ELEMENTS:
            tensor = graph.initializer.add()
            tensor.CopyFrom(data if isinstance(data, onnx.TensorProto) else numpy_helper.from_array(array))
            tensor.name = declared.name
            graph.input.remove(declared)
    for output in graph.output:
        output.ClearField("type")
    del graph.value_info[:]
    return model.SerializeToString()


def judge_size(dim, size, result):
    if isinstance(dim, int):
        return "exact" if dim == size else "wrong"
    symbol = result.symbols.get(str(dim))
    if symbol is not None:
        return "vague" if symbol.min <= size <= (size if symbol.max is None else symbol.max) else "wrong"
    return "vague" if names_in(dim) or evaluate(dim, {}) == size else "wrong"


def judge_tensor(found, expected, result):
    array = as_array(expected)
    if array is None:  # a sequence or an optional
        yield "exact" if found.dtype in ("sequence", "optional") else "vague" if found.shape is None else "wrong"
        return
    if found.dtype == "optional":
        return
    dtype = "string" if array.dtype.kind in "OUS" else DTYPES[helper.np_dtype_to_tensor_dtype(array.dtype)]
    yield "vague" if found.dtype is None else "exact" if found.dtype == dtype else "wrong"
    if found.shape is None or len(found.shape) != array.ndim:
        yield "vague" if found.shape is None else "wrong"
        return
    yield from (judge_size(dim, size, result) for dim, size in zip(found.shape, array.shape, strict=True))
    # Whole numbers that we fold may become sizes further on.
    if found.value is not None and array.dtype.kind in "iub":
        pairs = zip(found.value, array.reshape(-1).tolist(), strict=False)
        yield from ("wrong" for ours, theirs in pairs if isinstance(ours, int | float) and ours != theirs)


def judge(model, inputs, outputs):
    """The worst verdict on a case's outputs, and what we answered."""
    try:
        result = shapeinfer.load(prepared(model, inputs)).infer()
    except shapeinfer.ShapeInferError as error:
        return "refused", str(error)
    if errors := [problem.message for problem in result.problems if problem.severity == "error"]:
        return "refused", errors
    found = [result[output.name] for output in model.graph.output]
    verdicts = {v for pair in zip(found, outputs, strict=True) for v in judge_tensor(*pair, result)}
    worst = next((verdict for verdict in ("wrong", "vague") if verdict in verdicts), "exact")
    return worst, [tensor.to_json(value=worst == "wrong") for tensor in found]


@pytest.fixture(scope="module")
def verdicts():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # some cases overflow on purpose
        from onnx.backend.test.case.node import collect_testcases

        cases = collect_testcases(None)
    by_verdict = {"exact": {}, "vague": {}, "wrong": {}, "refused": {}}
    for case in cases:
        verdict, answer = judge(case.model, *case.data_sets[0])
        by_verdict[verdict][case.name] = answer
    return by_verdict


def test_none_is_wrong(verdicts):
    assert verdicts["wrong"] == {}


def test_none_is_refused(verdicts):
    assert verdicts["refused"] == {}


def test_nearly_all_are_exact(verdicts):
    total = sum(map(len, verdicts.values()))
    assert total > 1500
    assert len(verdicts["exact"]) >= 0.98 * total, sorted(verdicts["vague"])
