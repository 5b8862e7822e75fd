"""What holds for all built-in types."""

import lzma

import pytest
from defusedxml import ElementTree

from harness import SHARED, needs_shared
from shapeinfer import builtin_registry
from shapeinfer.engine.validation import names_of
from shapeinfer.testing import check_bad_input, check_rule

REGISTRY = builtin_registry()
RULES = [rule for rule in REGISTRY.rules("ie") if rule.name != "TensorIterator"]

each_rule = pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)


def test_types_are_found_under_any_spelling():
    assert all(REGISTRY.find(rule.name.upper()) is rule for rule in RULES)
    assert REGISTRY.find("scatterupdate").name == "Scatter"


@each_rule
def test_is_described(rule):
    assert rule.summary.endswith(".")
    assert rule.kind != "other"
    assert rule.inputs
    assert rule.params.model_json_schema()["type"] == "object"


@each_rule
def test_example_works_and_its_formulas_hold(rule):
    assert not check_rule(rule, registry=REGISTRY).problems


@each_rule
def test_bad_input_is_refused_cleanly(rule):
    check_bad_input(rule, tries=150, registry=REGISTRY)


@each_rule
def test_an_unknown_rank_keeps_the_dtype_and_the_number_of_outputs(infer, rule):
    def dtypes(keep_shapes):
        tensors = [x if isinstance(x, dict) else {"shape": x} for x in rule.example["inputs"]]
        inputs = [{**(x if keep_shapes else {"shape": None}), "dtype": "float32"} for x in tensors]
        return [output.dtype for output in infer(rule.name, inputs, rule.example["params"]).outputs]

    assert dtypes(False) == dtypes(True)


@pytest.mark.parametrize(
    "name", ["Unique", "NonMaxSuppression", "DetectionOutput", "SparseSegmentSum", "SparseFillEmptyRows"]
)
def test_an_upper_bound_is_called_one(name):
    assert "upper bound" in REGISTRY.find(name).summary


@needs_shared("ir-legacy")
def test_every_attribute_of_published_models_is_known():
    seen = set()
    for path in SHARED.glob("cases/ir-legacy/*.xml.xz"):
        for layer in ElementTree.fromstring(lzma.decompress(path.read_bytes())).iterfind(".//layers/layer"):
            data = [child for child in layer if child.tag.endswith("data")]
            seen |= {(layer.get("type"), name) for child in data for name in child.attrib}
    known = {type: names_of(REGISTRY.find(type).params) for type, _ in seen}
    assert ("Convolution", "kernel") in seen
    assert [(type, name) for type, name in seen if name not in {*known[type].fields, *known[type].ignored}] == []
