"""Models of one node, run in onnxruntime at several sizes and compared with what is inferred."""

from collections import Counter
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

import shapeinfer
from shapeinfer.dims import evaluate, holds

from .comparison import compare
from .engine import REFUSALS

SIZES = ({"B": 2, "S": 5, "L": 7, "P": 3}, {"B": 1, "S": 1, "L": 1, "P": 1}, {"B": 3, "S": 12, "L": 4, "P": 6})


class Input(NamedTuple):
    """A model input. Its dims are numbers or formulas in the names of SIZES; each element is `fill`."""

    dtype: str
    dims: tuple
    fill: object = 1

    def array(self, sizes):
        def number(formula):
            return eval(formula, {}, sizes) if isinstance(formula, str) else formula

        fill = self.fill if self.dtype == "object" else number(self.fill)
        return np.full([number(dim) for dim in self.dims], fill, self.dtype)


def _maker(dtype):
    return lambda *dims, fill=1: Input(dtype, dims, fill)


f32, f64, u8, i8, i32, i64, flags = map(_maker, ("float32", "float64", "uint8", "int8", "int32", "int64", "bool"))


def text(*dims):
    return Input("object", dims, "a")


class Case:
    """A node whose inputs are `Input`s, constant arrays or None. `vague` outputs hang on the data."""

    def __init__(self, type, *inputs, outputs=1, vague=0, sizes=SIZES, domain="com.microsoft", version=1, **attributes):
        self.type, self.inputs, self.vague, self.sizes = type, list(inputs), vague, sizes
        names = ["" if given is None else f"in{index}" for index, given in enumerate(inputs)]
        results = [f"out{index}" for index in range(outputs)] if isinstance(outputs, int) else outputs
        self.node = helper.make_node(type, names, results, "node", domain=domain, **attributes)
        self.opsets = [helper.make_opsetid(*pair) for pair in ({"": 17} | {domain: version}).items()]

    def __repr__(self):
        return self.type

    def given(self, kind):
        return {
            name: given for name, given in zip(self.node.input, self.inputs, strict=True) if isinstance(given, kind)
        }

    def model(self, *, shapes):
        inputs = [
            helper.make_tensor_value_info(
                name, helper.np_dtype_to_tensor_dtype(np.dtype(given.dtype)), given.dims if shapes else None
            )
            for name, given in self.given(Input).items()
        ]
        constants = [numpy_helper.from_array(np.asarray(a), n) for n, a in self.given(np.ndarray | np.generic).items()]
        outputs = [onnx.ValueInfoProto(name=name) for name in self.node.output if name]
        if self.type.endswith("MultiHeadAttention") and len(outputs) == 4:
            # onnxruntime needs to be told the dtype of the scores.
            outputs[3] = helper.make_tensor_value_info(outputs[3].name, onnx.TensorProto.FLOAT, None)
        graph = helper.make_graph([self.node], "single", inputs, outputs, constants)
        return helper.make_model(graph, opset_imports=self.opsets, ir_version=10).SerializeToString()

    def feeds(self, sizes):
        return {name: given.array(sizes) for name, given in self.given(Input).items()}


def standard(type, *inputs, version=21, **attributes):
    return Case(type, *inputs, domain="", version=version, **attributes)


def run(model, feeds):
    """A model's outputs by name, without any optimization."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return dict(zip([output.name for output in session.get_outputs()], session.run(None, feeds), strict=True))


def assert_same_verdict(case, sizes=SIZES[0]):
    """Numbers and formulas fail just where onnxruntime does, and else give its shapes and dtypes. Say if it ran."""
    model = shapeinfer.load(case.model(shapes=True))
    feeds = case.feeds(sizes)
    concrete = model.infer({name: array.shape for name, array in feeds.items()})
    symbolic = model.infer()
    admitted = symbolic.ok and all(holds(condition.predicate, sizes) for condition in symbolic.conditions)
    try:
        arrays = run(case.model(shapes=False), feeds)
    except REFUSALS:
        assert not concrete.ok, sizes
        assert not admitted, sizes
        return False
    assert concrete.ok, concrete.problems
    assert admitted, (sizes, symbolic.conditions)
    for name, array in arrays.items():
        assert (concrete[name].shape, concrete[name].dtype) == (array.shape, array.dtype.name)
        assert tuple(evaluate(dim, sizes) for dim in symbolic[name].shape) == array.shape
    return True


def assert_fits_runs(case):
    """The node's formulas and its numbers are what runs, all but the vague ones exactly, and without a warning."""
    model = shapeinfer.load(case.model(shapes=True))
    symbolic = model.infer()
    for sizes in case.sizes:
        feeds = case.feeds(sizes)
        arrays = run(case.model(shapes=False), feeds)
        step = SimpleNamespace(node=SimpleNamespace(name="node", output=list(arrays)))
        concrete = model.infer({name: array.shape for name, array in feeds.items()})
        for result in (concrete, symbolic) if all(sizes.values()) else (concrete,):
            tally = Counter()
            assert compare(result, [step], arrays, sizes, tally) is None
            assert tally["vague"] <= case.vague, result
            assert not [problem for problem in result.problems if not (case.vague and problem.code == "missing_value")]
