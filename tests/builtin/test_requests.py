"""Formulas, messages and spellings, as a user meets them. A tuple is a constant vector."""

import pytest

from shapeinfer import InvalidInputsError, InvalidParamsError, ShapeMismatchError

IMAGE = [1, 4, 8, 8]


def test_a_convolution_gives_its_formula_and_its_condition(infer):
    result = infer("Convolution", [["N", 3, "H", 224]], {"kernel": [7, 7], "strides": [2, 2], "output": 64})
    assert result.to_json() == {
        "outputs": [{"shape": ["N", 64, "(H - 5)//2", 109], "dtype": None}],
        "symbols": {"N": {"min": 1, "max": None}, "H": {"min": 1, "max": None}},
        "conditions": [{"expr": "H >= 7", "layer": None, "reason": "the kernel must fit the padded height"}],
        "problems": [],
    }


def test_five_halving_convolutions_give_one_division(shapes):
    shape = [1, 4, "H"]
    for _ in range(5):
        (shape,) = shapes("Convolution", [shape], {"kernel": 3, "strides": 2, "pads_begin": 1, "output": 4})
    assert shape == [1, 4, "(H + 31)//32"]


def test_concat_names_the_axis_that_differs(infer):
    with pytest.raises(ShapeMismatchError) as caught:
        infer("Concat", [[1, 8, 28, 28], [1, 8, 27, 28]])
    assert str(caught.value) == "Concat: input 1 has height 27, but input 0 has 28"


@pytest.mark.parametrize(
    ("type", "params", "meant"),
    [
        ("Convolution", {"kernel": 3, "output": 4, "stides": 2}, "strides"),
        ("Convolution", {"kernel": 3, "output": 4, "stride": 2}, "strides"),
        ("Convolution", {"kernel": 3, "output": 4, "padding": 1}, "pads_begin"),
        ("Convolution", {"kernel": 3, "output": 4, "dilation": 2}, "dilations"),
        ("Convolution", {"kernel": 3, "output": 4, "groups": 2}, "group"),
        ("Convolution", {"kernel_size": 3, "output": 4}, "kernel"),
        ("Pooling", {"kernel": 2, "stride": 2}, "strides"),
        ("Pooling", {"kernel": 2, "pad": 1}, "pads_begin"),
        ("Pooling", {"kernel_size": 2, "strides": 2}, "stride"),
        ("FullyConnected", {"out_features": 2}, "out-size"),
        ("Reshape", {"shape": [1, -1]}, "dim"),
    ],
)
def test_a_slip_that_would_change_the_shape_is_an_error(infer, type, params, meant):
    with pytest.raises(InvalidParamsError, match=f"did you mean '{meant}'"):
        infer(type, [IMAGE], params)


@pytest.mark.parametrize(
    "params",
    [
        {"kernel": 2, "strides": 2},
        {"kernel": "2,2", "strides": "2,2", "kernel-x": "2", "stride-x": 2, "stride": "1,1,2,2"},
        {"kernel-x": "2", "kernel-y": "2", "stride-x": "2", "stride-y": "2", "stride": "1,1,2,2"},
        {"kernel_size": 2, "stride": 2},
        {"kernel_size": 2, "kernel_h": 2, "kernel_w": 2, "stride": 2, "stride_h": 0},
    ],
)
def test_the_spellings_of_a_window_agree(infer, params):
    result = infer("Pooling", [IMAGE], params)
    assert (result.shapes, list(result.problems)) == (((1, 4, 4, 4),), [])


def test_a_strange_auto_pad_means_explicit_pads_and_is_reported(infer):
    result = infer("Convolution", [IMAGE], {"kernel": 3, "output": 4, "auto_pad": "same"})
    assert result.shapes == ((1, 4, 6, 6),)
    assert "same_upper" in result.problems[0].message


def test_offsets_of_another_size_are_reported(infer):
    result = infer("DeformableConvolution", [IMAGE, [1, 18, 8, 8]], {"kernel": 3, "output": 4})
    assert result.shapes == ((1, 4, 6, 6),)
    assert "should be [1, 18, 6, 6]" in result.problems[0].message


@pytest.mark.parametrize(
    ("type", "inputs", "params", "expected"),
    [
        # In floats, 50*1.1 is just over 55, 100*0.29 just under 29, and 2.1/0.3 just over 7.
        ("Resample", [[1, 1, 50, "W"]], {"factor": 1.1}, [1, 1, 55, "(11*W + 9)//10"]),
        ("Interp", [[1, 1, 100, 200]], {"factor": "0.29"}, [1, 1, 29, 58]),
        ("Interp", [[1, 1, 9, "W"]], {"factor": 1 / 3}, [1, 1, 3, "W//3"]),
        ("Range", [(0,), (2.1,), (0.3,)], {}, [7]),
        ("Range", [(0,), {"value": [0.3], "dtype": "float32"}, {"value": [0.1], "dtype": "float32"}], {}, [3]),
    ],
)
def test_real_factors_are_exact(shapes, type, inputs, params, expected):
    assert shapes(type, inputs, params) == [expected]


@pytest.mark.parametrize(
    ("type", "inputs", "params"),
    [
        ("DetectionOutput", [[1, 8]] * 4, {"keep_top_k": 5}),
        ("LSTMSequence", [[2, 7, 5], [2, 8]], {"hidden_size": 8}),
        ("GRUSequence", [[2, 7, 5], None, [2]], {"hidden_size": 8}),
    ],
)
def test_inputs_that_belong_together_must_come_together(infer, type, inputs, params):
    with pytest.raises(InvalidInputsError, match="wrong number of inputs"):
        infer(type, inputs, params)


def test_split_needs_a_size_for_each_output(infer):
    with pytest.raises(InvalidParamsError, match="expected 1, found 2"):
        infer("Split", [IMAGE], {"out_sizes": [1, 3]}, num_outputs=1)
