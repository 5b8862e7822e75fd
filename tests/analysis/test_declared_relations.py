"""`sizes` points out a declared relation that narrows the sizes, and no other."""

import pytest

import shapeinfer
from harness import shared_cases

KEYS = ("keys", "Concat", {}, "cache", "x")
MASKED = ("masked", "Eltwise", {}, "keys", "mask")
SUM = ("sum", "Eltwise", {}, "a", "b")


def warnings(model, inputs=None):
    return [p.message for p in model.compile(inputs).sizes().problems if p.code == "declared_relation"]


def multiple_of(count, tensor):
    return (f"{tensor}_in_{count}", "Reshape", {"dim": [count, -1]}, tensor)


@pytest.mark.parametrize("declared", ["past + 1", "past + 7", "2*past", "seq", "past"])
def test_a_mask_that_is_declared_too_narrowly(network, declared):
    model = network({"x": [1, "seq"], "cache": [1, "past"], "mask": [1, declared]}, KEYS, MASKED)
    (message,) = warnings(model)
    assert f"axis 1 of input 'mask' as {declared}," in message
    assert "--input mask=1,mask_1 " in message
    lifted = {"mask": (1, "mask_1")}
    assert warnings(model, lifted) == []
    assert model.compile(lifted)({"seq": 3, "past": 5, "mask_1": 8})["masked"].shape == (1, 8)


def test_a_relation_with_which_no_size_works(network):
    model = network({"a": [1, 2, "N"], "b": [1, 2, "N + 1"]}, ("both", "Concat", {}, "a", "b"))
    assert not model.infer().ok
    assert len(warnings(model)) == 1


def test_two_inputs_with_one_formula_are_lifted_together(network):
    inputs = {"x": [1, "seq"], "cache": [1, "past"], "mask": [1, "past + 1"], "bias": [1, "past + 1"]}
    (message,) = warnings(network(inputs, KEYS, MASKED, ("biased", "Eltwise", {}, "masked", "bias")))
    assert "--input mask=1,mask_1 --input bias=1,mask_1 " in message


def test_one_name_for_sizes_that_no_layer_relates(network):
    model = network({"a": ["N"], "b": ["N"]}, multiple_of(3, "a"), multiple_of(4, "b"))
    assert model.compile().sizes().sizes["N"].text == "a multiple of 12"
    assert len(warnings(model)) == 1


@pytest.mark.parametrize("declared", ["past + seq", "total"])
def test_a_mask_that_is_declared_as_the_layers_need_it(network, declared):
    inputs = {"x": [1, "seq"], "cache": [1, "past"], "mask": [1, declared]}
    assert warnings(network(inputs, KEYS, MASKED, multiple_of(4, "masked"))) == []


@pytest.mark.parametrize(
    "layers",
    [
        [SUM, multiple_of(4, "sum")],
        [multiple_of(4, "a"), SUM],
        [("four", "Reshape", {"dim": [4]}, "a"), ("sum", "Eltwise", {}, "four", "b")],
        [("one", "Reshape", {"dim": [1]}, "a"), SUM],
    ],
)
def test_one_name_for_sizes_that_must_be_equal_or_broadcast(network, layers):
    assert warnings(network({"a": ["N"], "b": ["N"]}, *layers)) == []


def test_a_relation_of_the_request_is_not_the_file_s(network):
    model = network({"x": [1, "seq"], "cache": [1, "past"], "mask": [1, "total"]}, KEYS, MASKED)
    assert warnings(model, {"mask": (1, "past + 1")}) == []


@pytest.mark.parametrize("path", [*shared_cases("onnx/*.onnx"), *shared_cases("dynamo/*.onnx")])
def test_real_models_get_no_warning(path):
    assert warnings(shapeinfer.load(path)) == []
