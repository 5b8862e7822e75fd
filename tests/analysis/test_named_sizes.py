"""Advice speaks of sizes by the names that the user knows."""

import pytest

POOL = ("y", "Pooling", {"kernel": 4, "strides": 1, "rounding_type": "floor"}, "both")
JOIN = ("both", "Concat", {"axis": 1}, "a", "b")


def texts(result):
    return [suggestion.text for suggestion in result.suggestions]


def test_a_name_that_the_request_gave_and_set(unet):
    result = unet.infer(("N", 3, "rows", "2*half"), sizes={"N": 1, "rows": 9, "half": 3})
    assert texts(result) == ["rows 9 doesn't fit; 8 and 12 do", "half 3 doesn't fit; 2 and 4 do"]
    assert result.suggestions[0].inputs == {"x": (1, 3, 8, 4)}


def test_a_declared_range_bounds_the_suggestions(unet):
    assert texts(unet.infer((1, 3, "H:1..10", 8), sizes={"H": 10})) == ["H 10 doesn't fit; 8 does"]


def test_an_empty_cache_stays_empty(network):
    model = network({"a": [1, "past + seq"], "b": [1, "total"]}, ("sum", "Add", {}, "a", "b"))
    result = model.infer(sizes={"past": 0, "seq": 5, "total": 4})
    assert texts(result) == ["seq 5 doesn't fit; 4 does", "total 4 doesn't fit; 5 does"]


def test_an_axis_without_a_name_goes_by_its_input(network):
    model = network({"ids": [1, 8], "mask": [1, 8]}, ("sum", "Concat", {"axis": 0}, "ids", "mask"))
    assert texts(model.infer({"ids": (1, 9)})) == ["ids.shape[1] = 9 doesn't fit; 8 does"]


def test_so_does_one_in_a_pin(network):
    (pin,) = network({"ids": [1, 8]}, ("y", "Reshape", {"dim": [1, 8]}, "ids")).explain("y", (2, 8)).pins
    assert "which forces ids.shape[0] == 1;" in pin.text


def test_a_short_range_of_sizes_is_suggested_by_both_ends(network):
    model = network({"a": [1, "S//16"], "b": [1, 14]}, ("sum", "Concat", {"axis": 0}, "a", "b"))
    assert texts(model.infer(sizes={"S": 256})) == ["S 256 doesn't fit; 224 and 239 do"]


@pytest.mark.parametrize(("spelling", "name"), [("S", "S"), ("seq len:1..", "seq_len")])
def test_a_name_left_open_in_other_inputs_gets_a_hint(network, spelling, name):
    model = network({"a": ["N", 1, spelling, 8], "b": ["N", 1, spelling, 8]}, JOIN, POOL)
    given = {"a": (2, 1, 6, 8)}
    hint = f"N and {name} are still open in other inputs; --size N=2,{name}=6 sets them in all"
    for answer in (model.infer(given), model.compile(given).sizes(), model.explain("y", given)):
        assert answer.hints == answer.to_json()["hints"] == [hint]
    assert model.infer(given).problems == []
    assert model.infer(given, sizes={"N": 2, name: 6}).hints == []


def test_no_hint_where_the_request_names_the_size_itself(network):
    model = network({"a": ["N", 1, "S", 8], "b": ["N", 1, "S", 8]}, JOIN, POOL)
    assert "hints" not in model.infer().to_json()
    assert model.infer({"a": ("N", 1, 6, 8), "b": ("S", 1, 6, 8)}).hints == []
