import pytest

import shapeinfer


def shapes(result, name):
    return result[name].to_json()["shape"]


def test_a_shape_chain_stays_exact_with_symbols(network):
    model = network(
        {"x": ["N", 8, "H", "W"]},
        ("shape", "Shape", ["x"]),
        ("n", "Gather", ["shape", {"value": [0]}]),
        ("h", "Gather", ["shape", {"value": [2]}]),
        ("w", "Gather", ["shape", {"value": [3]}]),
        ("area", "Mul", ["h", "w"]),
        ("twice", "Add", ["area", "area"]),
        ("target", "Concat", ["n", {"value": [4]}, "twice"], {"axis": 0}),
        ("y", "Reshape", ["x", "target"]),
    )
    result = model.infer()
    assert (shapes(result, "y"), result.conditions, result.problems) == (["N", 4, "2*H*W"], [], [])
    assert model.infer((2, 8, 3, 5))["y"].shape == (2, 4, 30)


def test_a_value_does_not_leak_through_a_layer_that_changes_it(network):
    result = network(
        {"x": [2, 3]}, ("s", "Shape", ["x"]), ("t", "Sigmoid", ["s"]), ("y", "Reshape", ["x", "t"])
    ).infer()
    assert all(str(size).startswith("_") for size in shapes(result, "y"))


def test_a_request_can_supply_a_missing_value(network):
    model = network({"x": [2, 6], "target": [2]}, ("y", "Reshape", ["x", "target"]))
    assert [problem.code for problem in model.infer().problems] == ["missing_value"]
    assert model.infer({"target": {"value": [4, -1]}})["y"].shape == (4, 3)


def test_a_huge_constant_is_a_shape_without_a_value(network):
    result = network({}, ("y", "Fill", [{"value": [10**9, 10**9]}, {"value": 1}])).infer()
    assert (result["y"].shape, result["y"].value) == ((10**9, 10**9), None)


@pytest.mark.parametrize("order", [("whole", "real"), ("real", "whole")])
def test_seven_and_seven_point_zero_are_different_constants(order):
    operands = {"whole": [{"value": [7]}, {"value": [2]}], "real": [{"value": [7.0]}, {"value": [2.0]}]}
    layers = [{"name": name, "type": "Div", "inputs": operands[name]} for name in order]
    result = shapeinfer.load({"inputs": {}, "layers": layers}).infer()
    assert (result["whole"].value, result["real"].value) == ((3,), (3.5,))
