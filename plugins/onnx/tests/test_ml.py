"""The operators of ai.onnx.ml, against real runs."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import shapeinfer
from harness import every_rule
from shapeinfer.testing import check_bad_input, check_rule

from .real_runs.single_node import Case, assert_fits_runs, f32, f64, i32, i64, run, text

DOMAIN = "ai.onnx.ml"
TABLE, SAMPLE = f32("B", 3), f32(3)
KERNEL = {"kernel_params": [1.0, 0.0, 3.0], "kernel_type": "RBF"}
STUMP = {
    "nodes_treeids": [0, 0, 0],
    "nodes_nodeids": [0, 1, 2],
    "nodes_featureids": [2, 0, 0],
    "nodes_modes": ["BRANCH_LEQ", "LEAF", "LEAF"],
    "nodes_values": [0.5, 0.0, 0.0],
    "nodes_truenodeids": [1, 0, 0],
    "nodes_falsenodeids": [2, 0, 0],
}
NEW_STUMP = {
    "tree_roots": [0],
    "nodes_featureids": [2],
    "nodes_modes": numpy_helper.from_array(np.uint8([0])),
    "nodes_splits": numpy_helper.from_array(np.float64([0.5])),
    "nodes_truenodeids": [0],
    "nodes_falsenodeids": [1],
    "nodes_trueleafs": [1],
    "nodes_falseleafs": [1],
    "leaf_targetids": [0, 1],
    "leaf_weights": numpy_helper.from_array(np.float64([1, 2])),
}


def ml(type, *inputs, **attributes):
    return Case(type, *inputs, domain=DOMAIN, **attributes)


def votes(prefix):
    return STUMP | {
        f"{prefix}_{k}": v
        for k, v in [("treeids", [0, 0]), ("nodeids", [1, 2]), ("ids", [0, 0]), ("weights", [0.2, 0.9])]
    }


def linear(x, models, **labels):
    return ml("LinearClassifier", x, coefficients=[0.5] * 3 * models, intercepts=[0.0] * models, outputs=2, **labels)


def support_vectors(x, classes, probabilities):
    pairs = [0.5] * (classes * (classes - 1) // 2)
    return ml(
        "SVMClassifier",
        x,
        classlabels_ints=list(range(classes)),
        vectors_per_class=[1] * classes,
        support_vectors=[0.5] * 3 * classes,
        coefficients=[0.5] * classes * (classes - 1),
        rho=pairs,
        outputs=2,
        **KERNEL,
        **({"prob_a": pairs, "prob_b": pairs} if probabilities else {}),
    )


CASES = [
    ml("ArrayFeatureExtractor", f32("B", "S", 4), np.int64([0, 3, 3])),
    ml("ArrayFeatureExtractor", text(4), i64("B", "S")),
    ml("ArrayFeatureExtractor", TABLE, i64()),
    ml("Binarizer", f32("B", "S", 2), threshold=0.5),
    ml("CategoryMapper", text("B", "S"), cats_strings=["a"], cats_int64s=[1], default_int64=0),
    ml("CategoryMapper", i64("B"), cats_strings=["a"], cats_int64s=[1], default_string="?"),
    ml("FeatureVectorizer", TABLE, f32("B", "S"), inputdimensions=[2, 4]),
    ml("FeatureVectorizer", i64("S"), i64(2), inputdimensions=[2, 4]),
    ml("FeatureVectorizer", f32("B", "S", 2), inputdimensions=[3]),
    ml("Imputer", TABLE, imputed_value_floats=[1.0, 2.0, 3.0], replaced_value_float=0.0),
    ml("Imputer", i64("S"), imputed_value_int64s=[1], replaced_value_int64=0),
    ml("LabelEncoder", text("B"), classes_strings=["a", "b"]),
    ml("LabelEncoder", i64("B"), classes_strings=["a", "b"]),
    ml("LabelEncoder", text("B", "S"), keys_strings=["a"], values_floats=[0.5], version=2),
    ml("LabelEncoder", TABLE, keys_floats=[1.0], values_strings=["a"], version=3),
    ml("LabelEncoder", i64("B"), keys_int64s=[1], values_int64s=[2], version=2),
    ml(
        "LabelEncoder",
        text("B"),
        keys_strings=["a"],
        values_tensor=numpy_helper.from_array(np.int16([1])),
        default_tensor=numpy_helper.from_array(np.int16([0])),
        version=4,
    ),
    ml("Normalizer", f64("B", "S"), norm="L2"),
    ml("Normalizer", i32("S"), norm="MAX"),
    ml("OneHotEncoder", i64("B", "S"), cats_int64s=[1, 2, 4]),
    ml("OneHotEncoder", text(), cats_strings=["a", "b"], zeros=1),
    ml("Scaler", i64("B", 3), offset=[0.0] * 3, scale=[2.0] * 3),
    ml("Scaler", f64("B", 3, "S"), offset=[0.0] * 3, scale=[2.0] * 3),
    ml("Scaler", f32("S"), offset=[0.0], scale=[2.0]),
    ml("TreeEnsembleClassifier", f64("B", 3), classlabels_strings=["a", "b"], outputs=2, **votes("class")),
    ml("TreeEnsembleClassifier", TABLE, classlabels_int64s=[1, 2, 3], outputs=2, version=3, **votes("class")),
    ml("TreeEnsembleRegressor", TABLE, n_targets=2, version=3, **votes("target")),
    ml("TreeEnsembleRegressor", f64("B", 3), n_targets=1, **votes("target")),
    ml("TreeEnsemble", f64("B", "S + 2"), n_targets=2, version=5, **NEW_STUMP),
    *[
        case
        for x in (TABLE, SAMPLE, f64("B", 3))
        for case in (
            linear(x, 4, classlabels_ints=[1, 2, 3, 4]),
            linear(x, 2, classlabels_strings=["a", "b"]),
            linear(x, 1, classlabels_strings=["a", "b"]),
            *[support_vectors(x, classes, probabilities) for classes in (2, 3, 4) for probabilities in (False, True)],
            ml(
                "SVMClassifier",
                x,
                classlabels_strings=[*"abcd"],
                coefficients=[0.5] * 12,
                rho=[0.0],
                outputs=2,
                **KERNEL,
            ),
        )
    ],
    *[
        case
        for x in (TABLE, SAMPLE)
        for case in (
            ml("LinearRegressor", x, coefficients=[0.5] * 6, intercepts=[0.0] * 2, targets=2),
            ml("LinearRegressor", x, coefficients=[0.5] * 3, targets=1),
            ml("SVMRegressor", x, coefficients=[0.5] * 3, rho=[0.0], n_supports=0, **KERNEL),
            ml("SVMRegressor", x, coefficients=[0.5] * 2, support_vectors=[0.5] * 6, rho=[0.0], n_supports=2, **KERNEL),
        )
    ],
]


@pytest.mark.parametrize("case", CASES, ids=repr)
def test_fits_real_runs(case):
    assert_fits_runs(case)


@pytest.mark.parametrize("rule", every_rule("ai.onnx.ml"), ids=lambda rule: rule.name)
def test_rule_is_consistent_and_refuses_cleanly(rule):
    assert not check_rule(rule, tries=25).problems
    check_bad_input(rule, tries=80)


def test_every_operator_has_a_rule_that_knows_its_attributes():
    registry = shapeinfer.default_registry()
    for schema in onnx.defs.get_all_schemas_with_history():
        if schema.domain == DOMAIN:
            rule = registry.find(schema.name, DOMAIN, schema.since_version)
            known = {name for base in rule.params.__mro__ for name in vars(base).get("ignored", ())}
            assert set(schema.attributes) <= {*known, *rule.params.model_fields, "classlabels_int64s"}, rule


@pytest.mark.parametrize(
    ("type", "keys", "attributes", "exact"),
    [
        ("DictVectorizer", {"b": 1.0}, {"string_vocabulary": ["a", "b", "c"]}, True),
        ("DictVectorizer", {4: 1.0}, {"int64_vocabulary": [4, 7]}, True),
        ("CastMap", {1: 1.0, 2: 2.0}, {"map_form": "SPARSE", "max_map": 5, "cast_to": "TO_INT64"}, True),
        ("CastMap", {1: 1.0, 2: 2.0}, {"map_form": "DENSE", "max_map": 5, "cast_to": "TO_FLOAT"}, False),
    ],
)
def test_a_map_becomes_one_sample(type, keys, attributes, exact):
    key_type = TensorProto.STRING if "b" in keys else TensorProto.INT64
    declared = helper.make_map_type_proto(key_type, helper.make_tensor_type_proto(TensorProto.FLOAT, []))
    node = helper.make_node(type, ["x"], ["y"], domain=DOMAIN, **attributes)
    graph = helper.make_graph([node], "map", [helper.make_value_info("x", declared)], [onnx.ValueInfoProto(name="y")])
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(DOMAIN, 1)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString()
    actual, ours = run(model, {"x": keys})["y"], shapeinfer.load(model).infer()["y"]
    assert ours.dtype in (actual.dtype.name, None)
    assert (ours.rank, ours.shape[0]) == (actual.ndim, actual.shape[0])
    assert ours.shape[1] == actual.shape[1] if exact else str(ours.shape[1]).startswith("_")


def test_zip_map_gives_a_sequence_with_a_map_for_each_sample():
    case = ml("ZipMap", f32("B", "S"), classlabels_strings=[*"abc"])
    assert len(run(case.model(shapes=False), case.feeds({"B": 4, "S": 3}))["out0"]) == 4
    result = shapeinfer.load(case.model(shapes=True)).infer()
    assert result["out0"].dtype == "sequence"
    assert str(result["out0"].detail.length) == "B"
    assert [condition.expr for condition in result.conditions] == ["S == 3"]


def test_the_number_of_features_is_a_condition():
    def conditions(type, **params):
        return [c.expr for c in shapeinfer.infer(type, [["N", "F"]], params, domain=DOMAIN).conditions]

    assert conditions("LinearRegressor", coefficients=[0.5] * 6, targets=2) == ["F == 3"]
    assert conditions("TreeEnsembleRegressor", n_targets=1, **STUMP) == ["F >= 3"]
