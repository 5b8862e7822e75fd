"""Each fast path gives the answers and the errors of the plain one."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import shapeinfer
from shapeinfer.engine import compiled_shapes

REGISTRY = shapeinfer.default_registry()
RULES = [rule for newest in REGISTRY.rules() for rule in REGISTRY.versions(newest.name, newest.domain) if rule.quick]
ODD_SIZES = [0, 1, 1, 2, 3, 5, 8, 17, 64, -1, -2, True, 2.0, 2.5, "N", None, np.int64(4), 2**30 - 1, 2**30, 2**70]


def outcome(call):
    try:
        return call()
    except shapeinfer.ShapeInferError as error:
        return error.to_json()


def example_inputs(rule):
    """The example's inputs, with a bare shape for each that has no value. Only bare shapes vary in compiled code."""
    return [
        given["shape"] if isinstance(given, dict) and "shape" in given and "value" not in given else given
        for given in rule.example["inputs"]
    ]


def warmed(rule):
    example = rule.example
    layer = shapeinfer.Layer(
        rule, example.get("params", {}), REGISTRY, version=rule.since, num_outputs=example.get("num_outputs")
    )
    for _ in range(40):
        outcome(lambda: layer.shapes(*example_inputs(rule)))
    return layer


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: f"{rule.domain}/{rule.name}-{rule.since}")
def test_a_compiled_layer_is_the_plain_one(rule):
    layer, rng = warmed(rule), random.Random(0)
    sizes = sorted({size for given in example_inputs(rule) if isinstance(given, list) for size in given}, key=str)
    for _ in range(100):
        # Equal sizes change together, so that many of the requests are valid.
        choices = rng.choice([ODD_SIZES, range(1, 9)])
        new = {size: rng.choice(choices) for size in sizes if rng.random() < 0.3}
        inputs = [
            [new.get(size, size) if rng.random() < 0.9 else 1 for size in given] if isinstance(given, list) else given
            for given in example_inputs(rule)
        ]
        inputs = rng.choice([inputs] * 8 + [inputs[:-1], [*inputs, (1,)]])
        assert outcome(lambda: layer.shapes(*inputs)) == outcome(lambda: layer.infer(*inputs).shapes), inputs  # noqa: B023


@pytest.mark.parametrize(
    "type",
    [
        *["ie/Convolution", "ie/Pooling", "ie/Reshape", "ie/FakeQuantize", "ie/Concat", "ie/Eltwise"],
        *["onnx/Conv", "onnx/MaxPool", "onnx/MatMul", "openvino/Convolution", "xla/convolution", "xla/dot_general"],
    ],
)
def test_the_usual_types_answer_without_their_rule(type, monkeypatch):
    domain, name = type.split("/")
    rule = REGISTRY.find(name, domain)
    layer = warmed(rule)
    expected = layer.infer(*example_inputs(rule)).shapes
    monkeypatch.setattr(shapeinfer.Layer, "infer", None)
    assert layer.shapes(*example_inputs(rule)) == expected


def test_a_compiled_layer_notices_another_constant():
    reshape = shapeinfer.layer("Reshape")
    for _ in range(40):
        assert reshape.shapes((2, 3, 4), {"value": [0, -1]}) == ((2, 12),)
    assert reshape.shapes((2, 3, 4), {"value": [-1, 4]}) == ((6, 4),)


def test_generated_code_holds_no_text_from_the_request(monkeypatch):
    sources, define = [], compiled_shapes.define
    monkeypatch.setattr(compiled_shapes, "define", lambda *args: sources.append("\n".join(args[1])) or define(*args))
    reshape = shapeinfer.layer("Reshape")
    for _ in range(40):
        reshape.shapes((2, 3), {"dtype": "int32", "value": [-1]})
    assert sources
    assert not any(mark in source for source in sources for mark in ("'", '"', "int32"))


@given(st.lists(st.lists(st.integers(-2, 9) | st.just(10**45), max_size=5), min_size=1, max_size=3))
def test_lists_of_ints_are_read_as_any_other_spelling(shapes):
    plain = outcome(lambda: shapeinfer.infer("Eltwise", shapes).to_json())
    assert plain == outcome(lambda: shapeinfer.infer("Eltwise", [{"shape": shape} for shape in shapes]).to_json())


def test_parameters_tell_equal_values_of_other_types_apart():
    def shapes(tiles):
        return outcome(lambda: shapeinfer.infer("Tile", [[2]], {"axis": 0, "tiles": tiles}).shapes)

    for _ in range(3):
        assert shapes(1) == shapes(np.int64(1)) == ((2,),)
        assert shapes(True)["code"] == shapes(np.int64(1).view(np.float64))["code"] == "invalid_params"


@pytest.mark.parametrize("limit", [{"max_rank": 3}, {"max_digits": 2}, {"max_tensors_per_layer": 1}], ids=str)
def test_a_compiled_layer_keeps_to_limits_that_are_tightened_later(limit):
    layer = shapeinfer.layer("Concat")
    inputs = [(1, 2, 3, 4), (1, 500, 3, 4)]
    for _ in range(40):
        layer.shapes(*inputs)
    kept = layer.shapes
    with shapeinfer.Limits(**limit).in_force():
        for _ in range(40):
            outcome(lambda: layer.shapes((1, 2, 3, 4), (1, 5, 3, 4)))
        for shapes in (kept, layer.shapes):
            with pytest.raises(shapeinfer.TooLargeError):
                shapes(*inputs)
    assert layer.shapes(*inputs) == ((1, 502, 3, 4),)
