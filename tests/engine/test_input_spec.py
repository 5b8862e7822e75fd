import pytest

import shapeinfer


def test_floats_without_a_dtype_divide_as_floats():
    (quotient,) = shapeinfer.infer("Eltwise", [{"value": [7.0]}, {"value": [2.0]}], {"operation": "div"}).outputs
    assert quotient.value == (3.5,)


@pytest.mark.parametrize("element", [300, -1, 1.5])
def test_a_value_must_fit_its_dtype(element):
    with pytest.raises(shapeinfer.ShapeInferError, match="from 0 to 255"):
        shapeinfer.infer("Copy", [{"value": [element], "dtype": "uint8"}])


def test_crosses_after_a_lower_case_name():
    assert shapeinfer.infer("Copy", ["batchx3x224x224"]).to_json()["outputs"][0]["shape"] == ["batch", 3, 224, 224]
