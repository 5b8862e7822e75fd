"""Unusual values of attributes, and attributes of other opsets, against onnxruntime."""

from collections import defaultdict

import numpy as np
import onnx
import pytest

import shapeinfer
from shapeinfer_onnx.files.attribute_versions import ATTRIBUTE_VERSIONS

from .models.engine import load, proto
from .real_runs.single_node import Case, assert_same_verdict, f32, i32, run, standard, u8

X = f32("B", "S", 4)
POOL = {"kernel_shape": [2], "strides": [2]}
QUANTIZED = np.float32(1), np.uint8(0)
GROUPED = f32(1, 1, 32), f32(1, 1, 16), f32(1, 1, 16), *[f32(1, 2, 3, 8)] * 2, np.int32([3]), np.int32(4)

# For each flag, a node whose answer it decides.
FLAGS = {
    "ReduceMean keepdims": lambda flag: standard("ReduceMean", X, axes=[1], keepdims=flag, version=17),
    "ReduceSum keepdims": lambda flag: standard("ReduceSum", X, np.int64([1]), keepdims=flag),
    "ArgMin keepdims": lambda flag: standard("ArgMin", X, keepdims=flag),
    "noop_with_empty_axes": lambda flag: standard("ReduceMax", X, noop_with_empty_axes=flag),
    "MaxPool ceil_mode": lambda flag: standard("MaxPool", f32(1, 1, "S"), ceil_mode=flag, **POOL),
    "AveragePool ceil_mode": lambda flag: standard("AveragePool", f32(1, 1, "S"), ceil_mode=flag, **POOL),
    "NhwcMaxPool ceil_mode": lambda flag: Case("NhwcMaxPool", u8(1, "S", 1), ceil_mode=flag, **POOL),
    "allowzero": lambda flag: standard("Reshape", f32(2, 0), np.int64([0, 0]), allowzero=flag),
    "spatial": lambda flag: standard("BatchNormalization", f32(2, 3, 4), *[f32(3)] * 4, spatial=flag, version=7),
    "fmod": lambda flag: standard("Mod", i32(3), i32(3), fmod=flag),
    "exclusive": lambda flag: standard("CumSum", X, np.int64(0), exclusive=flag),
    "reverse": lambda flag: standard("CumSum", X, np.int64(0), reverse=flag),
    "transA": lambda flag: standard("Gemm", f32(3, 4), f32(3, 3), transA=flag),
    "transB": lambda flag: standard("Gemm", f32(3, 3), f32(4, 3), transB=flag),
    "transBatchA": lambda flag: Case("FusedMatMul", f32(2, 3, 3), f32(3, 3, 4), transBatchA=flag),
    "onesided": lambda flag: standard("DFT", f32(2, 8, 1), onesided=flag),
    "inverse": lambda flag: standard("DFT", f32(2, 8, 1), onesided=1, inverse=flag),
    "positive": lambda flag: Case("MurmurHash3", i32(3), positive=flag),
    "channels_last": lambda flag: Case("QLinearGlobalAveragePool", u8(1, 2, 3, 4), *QUANTIZED * 2, channels_last=flag),
    "sliding_window_cache": lambda flag: Case(
        "GroupQueryAttention", *GROUPED, num_heads=4, kv_num_heads=2, local_window_size=3, sliding_window_cache=flag,
        outputs=3,
    ),
    "do_rotary": lambda flag: Case("GroupQueryAttention", *GROUPED, num_heads=4, kv_num_heads=2, do_rotary=flag),
    "is_packed_batching": lambda flag: Case(
        "RotaryEmbedding", f32(1, 5, 8), np.zeros((1, 5), "int64"), f32(2, 4), f32(2, 4), is_packed_batching=flag
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", FLAGS)
def test_a_flag_is_read_as_its_kernel_reads_it(name):
    ran = [assert_same_verdict(FLAGS[name](flag)) for flag in (0, 1, 2, -1)]
    assert any(ran)


@pytest.mark.parametrize(("given", "shape"), [("1", (1, 1)), (True, (1, 1)), ("true", (1, 1)), ("2", ()), (False, ())])
def test_a_request_may_spell_a_flag_in_other_ways(given, shape):
    assert shapeinfer.infer("ReduceSum", [[2, 3]], {"keepdims": given}, domain="onnx").shapes == (shape,)


def tree(*feature_ids):
    return Case(
        "TreeEnsembleRegressor", f32("B", "P"), domain="ai.onnx.ml", version=3, n_targets=1, nodes_treeids=[0, 0, 0],
        nodes_nodeids=[0, 1, 2], nodes_featureids=feature_ids, nodes_modes=["BRANCH_LEQ", "LEAF", "LEAF"],
        nodes_values=[0.5, 0.0, 0.0], nodes_truenodeids=[1, 0, 0], nodes_falsenodeids=[2, 0, 0], target_treeids=[0, 0],
        target_nodeids=[1, 2], target_ids=[0, 0], target_weights=[1.0, 2.0],
    )  # fmt: skip


HEADS = [f32("B", 2, "S", 8)] * 3
LINEAR = {"coefficients": [0.5] * 3, "rho": [0.0], "kernel_params": [1.0, 0.0, 3.0]}


@pytest.mark.parametrize(
    "case",
    [
        *[standard("LayerNormalization", X, f32(4), stash_type=number) for number in (0, -1, 99)],
        standard("RMSNormalization", X, f32(4), stash_type=0, version=23),
        standard("Attention", *HEADS, q_num_heads=-1, kv_num_heads=0, version=23),
        standard("Split", X, axis=2, num_outputs=-1, outputs=2),
        standard("SoftmaxCrossEntropyLoss", f32("B", 3), i32("B"), reduction="NONE", version=13),
        Case("SVMRegressor", f32("B", 3), domain="ai.onnx.ml", n_supports=-1, **LINEAR),
        Case("UnfoldTensor", X, size=0),
        tree(2, 7, 7),
    ],
    ids=repr,
)
def test_what_decides_nothing_may_hold_anything(case):
    assert assert_same_verdict(case)


@pytest.mark.parametrize("case", [tree(3, 0, 0), standard("Attention", *HEADS, q_num_heads=4, version=23)], ids=repr)
def test_what_the_kernel_reads_must_fit(case):
    assert not assert_same_verdict(case)


def test_a_dense_map_needs_no_size():
    model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["ai.onnx.ml": 1]>
        g (map(int64, float) x) => (float[] y) { y = ai.onnx.ml.CastMap<max_map=0>(x) }""")
    assert run(model.SerializeToString(), {"x": {1: 2.0}})["y"].shape == (1, 1)
    assert load(model).infer().ok


@pytest.mark.parametrize(
    "case",
    [
        standard("ReduceMean", X, axes=[2], version=18),
        standard("ReduceSum", X, axes=[2], version=13),
        standard("ReduceMax", X, noop_with_empty_axes=1, version=17),
        standard("Squeeze", f32(1, 1, 3), axes=[0], version=13),
        standard("Split", f32(4), split=[1, 3], outputs=2, version=13),
        standard("DFT", f32(2, 8, 8, 1), axis=1, onesided=1, version=20),
        standard("MaxPool", f32(1, 1, 5), ceil_mode=1, version=9, **POOL),
        standard("Shape", X, start=1, version=13),
        standard("Clip", X, None, np.float32(3), min=1.0, version=11),
    ],
    ids=repr,
)
def test_an_attribute_of_another_opset_is_an_error(case):
    assert not assert_same_verdict(case)
    (problem,) = shapeinfer.load(case.model(shapes=True)).infer().problems
    assert problem.code == "invalid_params"
    assert f"at opset {case.opsets[0].version}" in problem.message


def test_one_that_changes_nothing_is_no_error():
    case = standard("AveragePool", f32(1, 1, 5), ceil_mode=0, dilations=[1], version=9, **POOL)
    assert shapeinfer.load(case.model(shapes=True)).infer()["out0"].shape == (1, 1, 2)


def test_a_branch_is_checked_too():
    model = load("""g (float[2,3] x) => (float[] y) <bool yes = {1}> { y = If(yes) <
        then_branch = a () => (float[] t) { t = ReduceMin<axes=[0]>(x) },
        else_branch = b () => (float[] e) { e = Relu(x) }> }""")
    assert not model.infer().ok


def test_the_versions_of_attributes_are_those_of_the_schemas():
    history = defaultdict(dict)
    for schema in onnx.defs.get_all_schemas_with_history():
        # A Constant's value is read in any spelling.
        if not schema.domain and schema.name != "Constant":
            history[schema.name][schema.since_version] = set(schema.attributes)
    for name, by_opset in history.items():
        listed = ATTRIBUTE_VERSIONS.get(name, {})
        rules = shapeinfer.default_registry().versions(name, "onnx")
        fields = {field for rule in rules for field in rule.params.model_fields}
        for attribute in (fields | set(listed)) & set.union(*by_opset.values()):
            for opset, attributes in by_opset.items():
                expected = attribute not in listed or listed[attribute].include(opset)
                assert (attribute in attributes) == expected, (name, attribute, opset)


@pytest.mark.parametrize("ir_version", [1, 2])
def test_a_file_from_before_imports_is_at_opset_1(ir_version):
    model = proto("g (float[2,5,3] x) => (float[] y) { y = ReduceMean<axes=[2]>(x) }", ir=ir_version)
    del model.opset_import[:]
    assert load(model).infer()["y"].shape == (2, 5, 1)
