"""Each operator of TensorFlow Lite beside LiteRT, at sizes that work and sizes that fail."""

import pytest

import shapeinfer
from tflite_cases import CASES, check_runs, file_of_case
from tflite_engine import runs_of_case


@pytest.mark.parametrize("name", CASES)
def test_an_operator_agrees_with_litert(name):
    runs = runs_of_case(name)
    assert any(truth for _, truth in runs)
    check_runs(file_of_case(name), runs)


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("CONV_2D-2", [0, 3, 3, 4]),
        ("CONV_2D-0", [1, 0, 4, 4]),
        ("DEPTHWISE_CONV_2D-0", [1, 0, 4, 4]),
        ("CONV_3D-0", [1, 0, 4, 4, 2]),
        ("MAX_POOL_2D-0", [1, 0, 4, 4]),
        ("SOFTMAX-0", [4, 0]),
        ("SOFTMAX-0", [0, 4]),
        ("DILATE-0", [0, 4]),
        ("UNPACK-0", [0, 2]),
    ],
)
def test_an_empty_input_is_refused_where_litert_refuses_it(name, shape):
    ((_, truth),) = runs_of_case(name, [{"t0": shape}])
    assert bool(shapeinfer.load(file_of_case(name)).infer(shape).problems) == (truth is None)
