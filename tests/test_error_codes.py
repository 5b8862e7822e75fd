"""A program may catch an error's class, so a fault keeps its code although dialects share the operation."""

import pytest

import shapeinfer
from shapeinfer.dialect import constant

IMAGE = [1, 6, 8, 8]
ONE = constant([1])
TWO = constant([1, 1])
WINDOW = {"strides": [1, 1], "dilations": [1, 1], "pads_begin": [0, 0], "pads_end": [0, 0]}
HIDDEN = {"hidden_size": 8}
DEFORMABLE = [IMAGE, [1, 18, 6, 6], [8, 6, 3, 3]]

CASES = [
    # ONNX: a list with the wrong number of entries
    ("onnx/Pad", [IMAGE, TWO], {}, "invalid_params"),
    ("onnx/CenterCropPad", [IMAGE, TWO], {}, "invalid_params"),
    ("onnx/Resize", [IMAGE, None, constant([2.0, 2.0])], {}, "invalid_params"),
    ("onnx/Resize", [IMAGE, None, None, TWO], {}, "invalid_params"),
    ("onnx/Upsample", [IMAGE, constant([2.0, 2.0])], {}, "invalid_params"),
    ("onnx/Slice", [IMAGE, ONE, TWO], {}, "invalid_params"),
    ("onnx/Slice", [IMAGE, ONE, ONE, TWO], {}, "invalid_params"),
    ("onnx/Col2Im", [[1, 12, 20], constant([5, 6]), ONE], {}, "invalid_params"),
    # An input of the wrong rank
    ("onnx/RNN", [[7, 2, 5], [8, 5], [1, 8, 8]], HIDDEN, "shape_mismatch"),
    ("onnx/ReverseSequence", [[7, 2, 4], [2, 2]], {}, "shape_mismatch"),
    ("ie/ReverseSequence", [[2, 7, 4], [2, 2]], {}, "invalid_inputs"),
    ("openvino/ReverseSequence", [[2, 7, 4], [2, 2]], {}, "invalid_inputs"),
    ("openvino/RNNCell", [[2, 5], [2, 8], [8], [8, 8], [8]], HIDDEN, "invalid_inputs"),
    ("openvino/RNNCell", [[2, 5], [2, 8], [8, 5], [8], [8]], HIDDEN, "invalid_inputs"),
    ("openvino/RNNSequence", [[2, 7, 5], [2, 1, 8], [2], [1, 8, 5], [1, 8, 8], [8]], HIDDEN, "invalid_inputs"),
    ("openvino/BatchNormInference", [IMAGE, [6], [], [6], [6]], {}, "invalid_inputs"),
    ("openvino/GroupNormalization", [IMAGE, [], [6]], {"num_groups": 3}, "invalid_inputs"),
    ("openvino/DeformableConvolution", [*DEFORMABLE, [5]], WINDOW, "invalid_inputs"),
    ("openvino/Convolution", [[1, 6], [8, 6, 3, 3]], WINDOW, "shape_mismatch"),
]


@pytest.mark.parametrize(("name", "inputs", "params", "code"), CASES)
def test_a_single_fault_has_its_dialects_code(name, inputs, params, code):
    domain, type = name.split("/")
    with pytest.raises(shapeinfer.ShapeInferError) as caught:
        shapeinfer.infer(type, inputs, params, domain=domain)
    assert caught.value.code == code
