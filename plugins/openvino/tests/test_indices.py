"""Indices out of range, which OpenVINO's CPU refuses when it runs a model."""

import pytest

import shapeinfer

AXIS = {"value": 0}


@pytest.mark.parametrize(
    ("type", "inputs", "shape", "params", "least", "most"),
    [
        ("GatherElements", [[4], "indices"], [2], {"axis": 0}, -4, 3),
        ("GatherND", [[4], "indices"], [2, 1], {}, -4, 3),
        ("ScatterUpdate", [[4], "indices", [2], AXIS], [2], {}, 0, 3),
        ("ScatterElementsUpdate", [[4], "indices", [2], AXIS], [2], {}, -4, 3),
        ("ScatterNDUpdate", [[4], "indices", [2]], [2, 1], {}, -4, 3),
        ("EmbeddingBagPacked", [[4, 2], "indices"], [1, 2], {}, 0, 3),
        ("ReverseSequence", [[2, 4], "indices"], [2], {"batch_axis": 0, "seq_axis": 1}, 0, 4),
    ],
)
def test_the_range_of_indices(type, inputs, shape, params, least, most):
    def infer(index):
        indices = {"shape": shape, "dtype": "int32", "value": [index, index]}
        given = [indices if spec == "indices" else spec for spec in inputs]
        return shapeinfer.infer(type, given, params, domain="openvino")

    assert infer(least).shapes == infer(most).shapes
    for index in (least - 1, most + 1):
        with pytest.raises(shapeinfer.ShapeMismatchError):
            infer(index)
