"""Each operator of TensorFlow Lite beside LiteRT, at sizes that work and sizes that fail."""

import pytest

from tflite_cases import CASES, check_runs, file_of_case
from tflite_engine import runs_of_case


@pytest.mark.parametrize("name", CASES)
def test_an_operator_agrees_with_litert(name):
    runs = runs_of_case(name)
    assert any(truth for _, truth in runs)
    check_runs(file_of_case(name), runs)
