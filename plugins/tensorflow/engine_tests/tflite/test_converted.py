"""Models as TensorFlow's converter writes them, beside LiteRT at several sizes."""

import pytest

from tflite_cases import check_runs
from tflite_converted import MODELS, runs_of_model


@pytest.mark.parametrize("name", MODELS)
def test_a_converted_model_agrees_with_litert(name):
    data = MODELS[name]()
    runs = runs_of_model(data)
    assert any(truth for _, truth in runs)
    check_runs(data, runs)
