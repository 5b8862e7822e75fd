"""Whatever we advise must work when it is followed."""

import pytest

import shapeinfer


def test_a_freeing_target_keeps_the_shape(network):
    (pin,) = network({"x": [4, "N"]}, ("y", "Reshape", {"dim": [1, 8]}, "x")).explain("y").pins
    assert shapeinfer.infer("Reshape", [[4, 2]], {"dim": pin.freeing_target}).shapes == ((1, 8),)


def test_no_zero_is_advised_where_it_copies_nothing():
    pytest.importorskip("shapeinfer_onnx")
    layer = {"name": "y", "type": "Reshape", "domain": "onnx", "params": {"allowzero": 1}, "inputs": ["x", "to"]}
    model = shapeinfer.load({"inputs": {"x": ["N", "H", 2], "to": {"value": [1, 24]}}, "layers": [layer]})
    # Only `[0, -1]` would keep the batch apart.
    assert model.explain("y").pins[0].freeing_target is None


def test_nearest_sizes_where_one_of_two_inputs_is_given(network):
    model = network(
        {"a": [1, 1, "S", 8], "b": [1, 1, "S", 8]},
        ("both", "Concat", {}, "a", "b"),
        ("y", "Pooling", {"kernel": 4}, "both"),
    )
    (nearest,) = model.infer({"a": (1, 1, 2, 8)}).suggestions
    assert (nearest.text, nearest.inputs) == ("S 2 doesn't fit; 4 does", {"a": (1, 1, 4, 8), "b": (1, 1, 4, 8)})


def test_no_rule_is_stated_where_no_size_works(unet):
    assert str(unet.compile({"x": (1, 3, 6, "W")}).sizes()).startswith("No size works")


def test_one_name_selects_one_tensor(unet):
    assert list(unet.infer().select("skip1")) == ["skip1:0"]
