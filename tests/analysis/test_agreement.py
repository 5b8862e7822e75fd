"""Cases where a symbolic pass knows less than a concrete one, and a program must notice."""

import pytest

import shapeinfer


def node(name, type, *inputs, **params):
    return {"name": name, "type": type, "domain": "onnx", "inputs": list(inputs), "params": params}


def graph(inputs, *layers):
    pytest.importorskip("shapeinfer_onnx")
    return shapeinfer.load({"inputs": inputs, "layers": list(layers)})


def ints(*value):
    return {"value": list(value), "dtype": "int64"}


def scalar(value):
    return {"value": value, "dtype": "int64"}


POSITIONS = (node("s", "Shape", "x"), node("n", "Squeeze", "s"), node("r", "Range", "zero", "n", "one"))
TABLE = {"x": ["N"], "table": [10, 4], "zero": scalar(0), "one": scalar(1)}


@pytest.mark.parametrize(
    ("extra", "indices", "largest", "stated"),
    [
        ({"two": scalar(2)}, node("i", "Mul", "r", "two"), 5, 5),
        ({"start": ints(1), "stop": ints(1 << 62)}, node("i", "Slice", "r", "start", "stop"), 10, 10),
    ],
)
def test_indices_that_are_computed_from_a_range(extra, indices, largest, stated):
    program = graph(TABLE | extra, *POSITIONS, indices, node("y", "Gather", "table", "i")).compile()
    assert program({"N": largest}).ok
    with pytest.raises(shapeinfer.ShapeInferError, match="indices must lie"):
        program({"N": largest + 1})
    sizes = program.sizes()
    assert (sizes.sizes["N"].max, sizes.complete) == (stated, True)


def test_indices_from_data_hide_nothing():
    model = graph({"ids": ["N"], "table": [10, 4]}, node("i", "Abs", "ids"), node("y", "Gather", "table", "i"))
    assert model.compile().sizes().complete


def test_each_symbolic_index_is_checked():
    model = graph({"x": ["N", "M"], "table": [10, 4]}, node("s", "Shape", "x"), node("y", "Gather", "table", "s"))
    assert [condition.expr for condition in model.infer().conditions] == ["N <= 9", "M <= 9"]


def test_a_target_that_may_be_minus_one():
    program = graph({"x": ["N", 4], "target": ints("M - 2", 4)}, node("y", "Reshape", "x", "target")).compile()
    assert program({"N": 3, "M": 1})["y"].shape == program({"N": 3, "M": 5})["y"].shape == (3, 4)
    with pytest.raises(shapeinfer.ShapeInferError, match="element count"):
        program({"N": 3, "M": 9})


def test_a_value_that_never_fits_int32_wraps():
    layers = node("a", "Cast", "v", to=6), node("b", "Cast", "a", to=7), node("y", "ConstantOfShape", "b")
    assert graph({"v": ints("N + 4294967296")}, *layers).compile()({"N": 7})["y"].shape == (7,)


def test_a_missing_output_of_a_repeated_layer_is_an_error():
    layers = node("a", "TopK", "x", "k"), node("b", "TopK", "x", "k"), node("y", "Relu", "b:2")
    answer = graph({"x": [1, 4], "k": ints(2)}, *layers).infer().to_json()
    assert [(problem["layer"], problem["code"]) for problem in answer["problems"]] == [("b", "invalid_inputs")]
