"""The largest size within a budget. Expected values are worked out by hand, or found by trying every size."""

import pytest

from shapeinfer import ShapeInferError
from shapeinfer.analysis.cost.quantities import quantity

FC = ("fc", "FullyConnected", {"out-size": 6}, "x")


def rows(size="N"):
    return {"x": {"shape": [size, 10], "dtype": "float32"}}


@pytest.mark.parametrize(
    ("budget", "largest"),
    [
        ({"max_macs": 600}, 10),
        ({"max_macs": 599}, 9),
        ({"max_bytes": 264 + 64 * 7}, 7),  # 66 parameters, and 16 floats for each row
        ({"max_bytes": 263 + 64 * 7}, 6),
        ({"max_bytes": "8GiB"}, (8 * 2**30 - 264) // 64),
        ({"max_bytes": "8GiB", "max_macs": "6k"}, 100),
    ],
)
def test_the_budget_is_met_exactly(network, budget, largest):
    cost = network(rows(), FC).cost(largest="N", **budget)
    assert (cost.largest, cost.at_largest["macs"]) == (largest, 60 * largest)


def test_it_keeps_to_the_valid_sizes(unet):
    fixed = {"N": 1, "width": 8}
    costs = {height: unet.cost(sizes=fixed | {"height": height}) for height in range(1, 40)}
    for budget in (300, 1000, 2345, 4000):
        fitting = [height for height, cost in costs.items() if cost.complete and cost.macs <= budget]
        assert max(fitting, default=0) < 36
        assert unet.cost(sizes=fixed, largest="height", max_macs=budget).largest == max(fitting, default=None)


def test_a_cost_may_fall_as_the_size_grows(network):
    model = network({"x": {"shape": ["1 + N % 10", 10], "dtype": "float32"}, "y": ["N:1..95"]}, FC)
    assert model.cost(largest="N", max_macs=180).largest == 92


def test_the_declared_range_may_end_it(network):
    assert network(rows("N:1..8"), FC).cost(largest="N", max_macs="1G").largest == 8


def test_a_size_that_must_grow_with_it_does(network):
    floats = {"dtype": "float32"}
    model = network(
        {
            "x": {"shape": [1, "seq"], **floats},
            "old": {"shape": [1, 5], **floats},
            "mask": {"shape": [1, "total"], **floats},
        },
        ("keys", "Concat", {}, "old", "x"),
        ("masked", "Eltwise", {}, "keys", "mask"),
    )
    # At the peak, three tensors have 4*(seq + 5) bytes each.
    assert model.cost(largest="seq", max_bytes=1200).at_largest["sizes"] == {"seq": 95, "total": 100}


@pytest.mark.parametrize(
    ("layer", "budget", "reason"),
    [
        (FC, 59, "no valid N is within the budget"),
        (("act", "ReLU", {}, "x"), 100, "neither the budget nor the model sets it an end"),
        (("odd", "Mystery", {}, "x"), 100, "macs is incomplete"),
    ],
)
def test_no_answer_is_an_error(network, layer, budget, reason):
    cost = network(rows(), layer).cost(largest="N", max_macs=budget)
    assert cost.to_json()["largest"] is None
    assert (cost.problems[-1].severity, cost.problems[-1].code) == ("error", "no_largest_size")
    assert cost.problems[-1].message.endswith(reason)


@pytest.mark.parametrize(
    ("arguments", "field", "words"),
    [
        ({"largest": "N", "max_macs": 5}, "sizes", "depends on height and width"),
        ({"largest": "n", "max_macs": 5}, "largest", "its sizes are N, height, width"),
        ({"largest": "N", "max_macs": 5, "sizes": {"N": 1}}, "largest", "among the sizes that are set"),
        ({"largest": ["N"], "max_macs": 5}, "largest", "expected the name of a size"),
        ({"largest": "N"}, "largest", "needs a budget"),
        ({"max_bytes": 5}, "largest", "needs the name of a size"),
        ({"depth": -1}, "depth", "at least 0"),
    ],
)
def test_a_wrong_request_says_what_to_do(unet, arguments, field, words):
    with pytest.raises(ShapeInferError, match=words) as raised:
        unet.cost(**arguments)
    assert raised.value.field == field


@pytest.mark.parametrize(
    ("given", "field", "expected"),
    [
        ("8GiB", "max_bytes", 8 << 30),
        ("1.5 kB", "max_bytes", 1500),
        ("512Mi", "max_bytes", 512 << 20),
        ("1_000", "max_bytes", 1000),
        ("4.1G", "max_macs", 4_100_000_000),
        ("4e9", "max_macs", 4_000_000_000),
        ("2 TMACs", "max_macs", 2 * 10**12),
        (4e9, "max_macs", 4_000_000_000),
    ],
)
def test_quantities(given, field, expected):
    assert quantity(given, field) == expected


@pytest.mark.parametrize("given", ["", "lots", "-1", "8GiB", "1,5G", "1e999", "9" * 99, -1, True, float("nan"), [1]])
def test_what_is_no_count(given):
    with pytest.raises(ShapeInferError, match="expected a count"):
        quantity(given, "max_macs")
