import pytest

from shapeinfer import InvalidInputsError, ShapeInferError, TooLargeError


@pytest.fixture(scope="module")
def decoder(network):
    inputs = {"ids": ["batch", "seq:1..64"], "cache": ["batch", "past"], "mask": ["batch", "past + seq"]}
    return network(inputs, ("keys", "Concat", ["cache", "ids"], {"axis": 1}), ("y", "Add", ["keys", "mask"]))


def test_a_size_is_set_in_every_input_and_formula(decoder):
    result = decoder.infer(sizes={"batch": 2, "seq": 3, "past": 20})
    assert [tensor.shape for tensor in result.inputs.values()] == [(2, 3), (2, 20), (2, 23)]
    assert (result["y"].shape, result.symbols) == ((2, 23), {})


def test_other_names_stay_with_their_ranges_and_0_is_allowed(decoder):
    result = decoder.infer(sizes={"past": 0})
    assert result["y"].to_json()["shape"] == ["batch", "seq"]
    assert {name: info.max for name, info in result.symbols.items()} == {"batch": None, "seq": 64}
    assert list(decoder.compile(sizes={"past": 0}).symbols) == ["seq", "batch"]


def test_sizes_apply_after_inputs(network):
    model = network({"x": [1, 3, 8, 8]}, ("y", "ReLU", ["x"]))
    assert model.infer(("N", 3, "H", None), sizes={"N": 4, "H": 5, "x_3": 6})["y"].shape == (4, 3, 5, 6)
    with pytest.raises(InvalidInputsError, match="its inputs have no named sizes"):
        model.infer(sizes={"N": 4})


def test_a_name_may_be_spelt_as_in_the_file(network):
    model = network({"x": ["batch size:1..", "n:1.."]}, ("y", "ReLU", ["x"]))
    for name in ("batch size", "batch_size"):
        assert model.infer(sizes={name: 3, "n": 2})["y"].shape == (3, 2)
    assert model.infer(sizes={"n": 2}).symbols["batch_size"].original == "batch size"
    with pytest.raises(InvalidInputsError, match="given twice"):
        model.infer(sizes={"batch size": 1, "batch_size": 1})


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ({"bacth": 1}, "its sizes are seq, batch, past; did you mean 'batch'"),
        ({"seq": 65}, "seq: expected from 1 to 64, as the inputs declare, found 65"),
        *(({"past": size}, "past: expected a whole number of at least 0") for size in (-1, 2.5, "3", True, None, [1])),
        ([1, 2], "expected a size for each name"),
        ("batch=1", "expected a size for each name"),
    ],
    ids=str,
)
def test_sizes_that_are_refused(decoder, sizes, message):
    with pytest.raises(InvalidInputsError, match=message) as caught:
        decoder.infer(sizes=sizes)
    assert caught.value.field.startswith("sizes")


def test_a_huge_number_is_refused(decoder):
    with pytest.raises(TooLargeError):
        decoder.infer(sizes={"past": 10**5000})


@pytest.mark.parametrize(("formula", "message"), [("8//S", "divides by 0"), ("S - 1", "negative")])
def test_a_formula_without_a_size_at_these_numbers(network, formula, message):
    with pytest.raises(ShapeInferError, match=message) as caught:
        network({"x": ["S", formula]}, ("y", "ReLU", ["x"])).infer(sizes={"S": 0})
    assert caught.value.field == "inputs.x"
