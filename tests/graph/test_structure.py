from itertools import permutations

import pytest

from shapeinfer import UnreadableModelError

X = {"x": [1, 3, 8, 8]}


def test_layers_come_in_any_order(network):
    rows = [
        ("a", "Pooling", ["x"], {"kernel": 2, "strides": 2}),
        ("b", "ReLU", ["a"]),
        ("c", "Concat", ["a", "b"]),
        ("d", "Concat", ["c", "a"]),
    ]
    for order in permutations(rows):
        result = network(X, *order).infer()
        assert {name: tensor.shape for name, tensor in result.outputs.items()} == {"d:0": (1, 9, 4, 4)}
        assert [layer.name for layer in result.layers] == ["x", "a", "b", "c", "d"]


def test_a_cycle_names_its_layers_and_no_others(network):
    with pytest.raises(UnreadableModelError, match=r"cycle: '(a|b)' -> '(a|b)' -> '\1'$"):
        network(X, ("after", "ReLU", ["b"]), ("a", "Concat", ["x", "b"]), ("b", "ReLU", ["a"]))
    with pytest.raises(UnreadableModelError, match="cycle: 'a' -> 'a'"):
        network(X, ("a", "ReLU", ["a"]))


def test_a_dangling_edge_suggests_a_name(network):
    with pytest.raises(UnreadableModelError, match="'b' reads 'conv1', which nothing produces; did you mean 'conv_1'"):
        network(X, ("conv_1", "ReLU", ["x"]), ("b", "ReLU", ["conv1"]))


def test_an_output_that_a_layer_lacks_is_an_error(network):
    (problem,) = network(X, ("a", "ReLU", ["x"]), ("b", "ReLU", ["a:1"])).infer().problems
    assert (problem.severity, problem.layer) == ("error", "a")


def test_depth_needs_no_recursion(network):
    depth = 50_000
    rows = [(f"l{index}", "ReLU", [f"l{index - 1}" if index else "x"]) for index in reversed(range(depth))]
    assert network(X, *rows).infer()[f"l{depth - 1}"].shape == (1, 3, 8, 8)


def test_a_long_cycle_has_a_short_message(network):
    with pytest.raises(UnreadableModelError, match="cycle") as caught:
        network(X, *[(f"l{index}", "ReLU", [f"l{(index + 1) % 5000}"]) for index in range(5000)])
    assert len(caught.value.message) < 200
