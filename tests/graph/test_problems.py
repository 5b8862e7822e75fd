from pathlib import Path

import pytest

import shapeinfer
from shapeinfer import ShapeMismatchError, hookimpl, rule
from shapeinfer.dims import eq

TINY = (Path(__file__).parents[2] / "examples/tiny-legacy.xml").read_text()


def found(result):
    return [(problem.severity, problem.code, problem.layer) for problem in result.problems]


def legacy(old, new):
    return shapeinfer.load(TINY.replace(old, new).encode(), registry=shapeinfer.builtin_registry())


def test_each_independent_error_is_reported_once(network):
    result = network(
        {"x": [1, 3, 8, 8], "y": [1, 3, 9, 8]},
        ("join", "Concat", ["x", "y"]),
        ("after", "Pooling", ["join"], {"kernel": 99}),
        ("flat", "Reshape", ["x"], {"dim": [5, -1]}),
        ("both", "Eltwise", ["after", "flat"]),
        ("fine", "ReLU", ["y"]),
    ).infer()
    assert found(result) == [("error", "shape_mismatch", "join"), ("error", "shape_mismatch", "flat")]
    assert "[1, 3, 8, 8], [1, 3, 9, 8]" in result.problems[0].message
    assert [result[name].shape for name in ("after", "both", "fine")] == [None, None, (1, 3, 9, 8)]
    with pytest.raises(ShapeMismatchError, match="layer 'join'"):
        result.raise_for_errors()


def test_equal_layers_each_report_their_error(network):
    rows = [(name, "Reshape", ["x"], {"dim": [5]}) for name in "ab"]
    assert [problem.layer for problem in network({"x": [4]}, *rows).infer().problems] == ["a", "b"]


def test_inference_goes_on_past_an_unknown_type(network):
    result = network(
        {"x": [2, 6]},
        ("odd", "Oddity", ["x"]),
        ("fixed", "Reshape", ["odd"], {"dim": [3, 4]}),
        ("y", "ReLU", ["fixed"]),
    ).infer()
    assert found(result) == [("warning", "unknown_type", "odd")]
    assert (result.ok, result["odd"].shape, result["y"].shape) == (True, None, (3, 4))


def test_a_failed_layer_leaves_no_facts(network):
    @rule("Fussy")
    def fussy(ctx, params, x):
        ctx.require(eq(x.shape[0], 4), "it needs 4")
        ctx.fresh("data")
        ctx.require(False, "and then fails")

    class Plugin:
        @hookimpl
        def shapeinfer_rules(self):
            return [fussy]

    registry = shapeinfer.builtin_registry().with_plugins({"fussy": Plugin()})
    result = network(
        {"x": ["N"]}, ("a", "Fussy", ["x"]), ("b", "Reshape", ["x"], {"dim": [5]}), registry=registry
    ).infer()
    assert found(result) == [("error", "shape_mismatch", "a")]
    assert [(condition.expr, condition.layer) for condition in result.conditions] == [("N == 5", "b")]
    assert list(result.symbols) == ["N"]


def test_conditions_that_contradict_each_other_are_an_error(network):
    rows = [(name, "Reshape", ["x"], {"dim": [size]}) for name, size in (("a", 4), ("b", 5))]
    assert found(network({"x": ["N"]}, *rows).infer()) == [("error", "shape_mismatch", "b")]


def test_a_declared_shape_that_differs_is_a_warning_and_ours_wins():
    model = legacy('<port id="3"><dim>1</dim><dim>8', '<port id="3"><dim>1</dim><dim>9')
    assert found(model.infer()) == [("warning", "declared_differs", "conv")]
    assert model.infer()["conv"].shape == (1, 8, 32, 32)
    assert found(model.infer((2, 3, 64, 64))) == []


def test_each_of_two_equal_layers_is_compared_with_its_declared_second_output():
    model = shapeinfer.load(b"""<ir_version: 9, opset_import: ["": 18]>
        g (float[4,6] x) => (float[2,6] y) <float[9,9] b, float[9,9] d> {
            a, b = Split<num_outputs=2>(x)
            c, d = Split<num_outputs=2>(x)
            y = Add(a, c)
        }""")
    assert found(model.infer()) == [("warning", "declared_differs", "a"), ("warning", "declared_differs", "c")]


def test_a_declared_shape_is_used_only_while_no_input_changes():
    model = legacy('"Convolution"', '"Oddity"')
    for inputs in (None, (1, 3, 64, 64)):
        result = model.infer(inputs)
        assert (result["scores"].shape, found(result)) == ((1, 8, 16, 16), [("warning", "unknown_type", "conv")])
        assert "is used instead" in result.problems[0].message
    assert model.infer((1, 3, 32, 32))["conv"].shape is None
