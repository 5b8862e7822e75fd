"""Requests that the engine gets wrong, and the right answers, worked by hand. A tuple is a constant vector."""

import pytest

from shapeinfer import InvalidInputsError, InvalidParamsError, ShapeMismatchError


def scalar(number):
    return {"shape": [], "value": [number]}


IMAGE = [1, 3, 8, 8]
FEATURES = [[1, 8, 5, 5], [1, 3, 300, 300]]
PROPOSAL = [[2, 18, 9, 9], [2, 36, 9, 9], [1, 3]]
CONV = {"kernel": [3, 3], "output": 4}

# fmt: off
ANSWERS = {
    "a flag as a word": ("PriorBox", FEATURES, {"min_size": 30, "aspect_ratio": 2, "flip": "True"}, [[1, 2, 300]]),
    "sizes past float32": ("Convolution", [[1, 1, 2**24 + 3, 3]], CONV, [[1, 4, 2**24 + 1, 1]]),
    "writing a state": ("Memory", [[1, 8]], {"index": 0}, []),
    "extra inputs": ("PReLU", [IMAGE, [3]], {}, [IMAGE]),
    "ScatterUpdate": ("ScatterUpdate", [[3, 3], [2, 3], [2, 3]], {}, [[3, 3]]),
    "1-D convolution": ("Convolution", [[1, 3, 10]], {"kernel": [3], "output": 4}, [[1, 4, 8]]),
    "valid deconvolution": ("Deconvolution", [IMAGE], {**CONV, "strides": 2, "auto_pad": "valid"}, [[1, 4, 17, 17]]),
    "weights as inputs": ("Deconvolution", [IMAGE, [3, 4, 3, 3], [4]], CONV, [[1, 4, 10, 10]]),
    "Caffe pads both ends": ("Pooling", [IMAGE], {"kernel_size": 3, "pad": 1}, [IMAGE]),
    "Caffe without kernel_size": ("Pooling", [IMAGE], {"kernel_h": 3, "kernel_w": 5}, [[1, 3, 6, 4]]),
    "fully connected rank 3": ("FullyConnected", [[2, 3, 4]], {"out-size": 7}, [[2, 7]]),
    "only A transposed": ("Gemm", [[4, 3], [4, 6]], {"transpose_a": True}, [[3, 6]]),
    "only B transposed": ("Gemm", [[3, 4], [6, 4]], {"transpose_b": True}, [[3, 6]]),
    "Gemm of unequal ranks": ("Gemm", [[5, 3, 4], [4, 6]], {}, [[5, 3, 6]]),
    "Gemm with a broadcast C": ("Gemm", [[3, 4], [4, 6], [2, 1, 6]], {}, [[2, 3, 6]]),
    "aligned on the right": ("Eltwise", [[2, 3, 4], [4]], {}, [[2, 3, 4]]),
    "a third operand": ("Eltwise", [[1, 4], [1, 4], [3, 1]], {}, [[3, 4]]),
    "Select broadcasts": ("Select", [[1], [2, 1], [3]], {}, [[2, 3]]),
    "an integer pattern": ("Reshape", [[2, 3, 4], {"value": [0, -1], "dtype": "int32"}], {}, [[2, 12]]),
    "end_axis from the end": ("Flatten", [[2, 3, 4, 5]], {"axis": 1, "end_axis": -2}, [[2, 12, 5]]),
    "end_axis 0": ("Flatten", [[2, 3, 4]], {"end_axis": 0}, [[2, 3, 4]]),
    "Flatten from the end": ("Flatten", [[2, 3, 4, 5]], {"axis": -2}, [[2, 3, 20]]),
    "every axis squeezed": ("Squeeze", [[1, 1, 1], (2, 0, 1)], {}, [[]]),
    "unsorted axes": ("Unsqueeze", [[2, 3], {"value": [2, 0], "dtype": "int32"}], {}, [[1, 2, 1, 3]]),
    "Unsqueeze from the end": ("Unsqueeze", [[2, 3], (-1,)], {}, [[2, 3, 1]]),
    "Concat from the end": ("Concat", [[2, 3], [2, 4]], {"axis": -1}, [[2, 7]]),
    "Split from the end": ("Split", [[2, 7]], {"axis": -1, "out_sizes": "3,4"}, [[2, 3], [2, 4]]),
    "Tile from the end": ("Tile", [[2, 3]], {"axis": -1, "tiles": 2}, [[2, 6]]),
    "widest reflection": ("Pad", [[3]], {"pads_begin": 2, "pads_end": 0, "pad_mode": "reflect"}, [[5]]),
    "a slice that ends first": ("StridedSlice", [[10], (5,), (2,)], {}, [[0]]),
    "the slice 0:0": ("StridedSlice", [[10], (0,), (0,)], {}, [[0]]),
    "masks after a new axis": (
        "StridedSlice", [[6, 7], (0, 2, 3), (0, 4, 5)], {"new_axis_mask": "1", "begin_mask": "1,0,1"}, [[1, 4, 2]]),
    "a trailing new axis": ("StridedSlice", [[6], (1, 0), (3, 0)], {"new_axis_mask": "0,1"}, [[2, 1]]),
    "an ellipsis of one axis": ("StridedSlice", [[6, 7], (0, 1), (0, 3)], {"ellipsis_mask": "1,0"}, [[6, 2]]),
    "a range rounds up": ("Range", [(0,), (5,), (2,)], {}, [[3]]),
    "an empty range": ("Range", [(5,), (0,), (1,)], {}, [[0]]),
    "Range of scalars": ("Range", [scalar(5), scalar(0), scalar(-2)], {}, [[3]]),
    "Fill with a scalar": ("Fill", [(2, 3), []], {}, [[2, 3]]),
    "a scalar axis": ("ReduceSum", [[2, 3], scalar(1)], {}, [[2, 1]]),
    "a scalar token": ("GatherTree", [[5, 2, 3], [5, 2, 3], [2], []], {}, [[5, 2, 3]]),
    "Expand expands": ("Expand", [[3, 1], (2, 3, 4)], {}, [[2, 3, 4]]),
    "OneHot from the end": ("OneHot", [[2, 3]], {"depth": 5, "axis": -2}, [[2, 5, 3]]),
    "a factor below 1": ("Resample", [[1, 3, 7, 8]], {"factor": 0.5}, [[1, 3, 4, 4]]),
    "shrinking": ("Interp", [[1, 3, 65, 65]], {"shrink_factor": 8}, [[1, 3, 9, 9]]),
    "shrinking by 1": ("Interp", [IMAGE], {"shrink_factor": 1}, [IMAGE]),
    "zooming with pads": ("Interp", [IMAGE], {"zoom_factor": 2, "pad_beg": 1, "pad_end": -2}, [[1, 3, 14, 14]]),
    "zoom and shrink": ("Interp", [IMAGE], {"zoom_factor": 3, "shrink_factor": 2}, [[1, 3, 11, 11]]),
    "repeated ratios": ("PriorBox", FEATURES, {"min_size": 30, "aspect_ratio": "1,2,0.5", "flip": 1}, [[1, 2, 300]]),
    # 2 ratios of 2 sizes, and (3 + 8) more for each ratio.
    "density": ("PriorBox", FEATURES, {"fixed_size": "32,64", "density": "2.0,3.0", "aspect_ratio": 2}, [[1, 2, 2600]]),
    "fixed ratios": (
        "PriorBox", FEATURES, {"fixed_size": 32, "density": 2, "fixed_ratio": "1,2,3"}, [[1, 2, 1000]]),
    "pooled sizes": (
        "PSROIPooling", [IMAGE, [10, 5]], {"output_dim": 2, "group_size": 3, "pooled_height": 4, "pooled_width": 5},
        [[10, 2, 4, 5]]),
    "no background": (
        "DetectionOutput", [[2, 40], [2, 20], [1, 2, 40]], {"keep_top_k": 5, "background_label_id": -1},
        [[1, 1, 10, 7]]),
    "an upper bound": ("NonMaxSuppression", [[2, 6, 4], [2, 3, 6], (1,)], {}, [[36, 3]]),
    "sequence lengths": ("GRUSequence", [[2, 7, 5], [2, 8], [2]], {"hidden_size": 8}, [[2, 7, 8], [2, 8]]),
    "a sequence without states": ("LSTMSequence", [[2, 7, 5]], {"hidden_size": 8}, [[2, 7, 8]]),
    "filling empty rows": ("SparseFillEmptyRows", [[5, 2], [5], (4, 6), []], {}, [[24, 2], [24], [4]]),
}
REFUSALS = {
    "bounds that don't broadcast": ("FakeQuantize", [IMAGE, [4, 1, 1], [1], [1], [1]], {"levels": 2}, "input_low"),
    "a kernel past the input": ("Convolution", [[1, 3, 3, 3]], {"kernel": 5, "output": 4}, "kernel must fit"),
    "a pool past the input": ("Pooling", [[1, 3, 3, 3]], {"kernel": 4, "strides": 2}, "kernel must fit"),
    "pads eat the output": ("Deconvolution", [[1, 3, 2, 2]], {**CONV, "pads_begin": 2}, "pads must leave"),
    "group and input": ("Convolution", [IMAGE], {**CONV, "group": 2}, "input channels must be a multiple of 2"),
    "group and output": ("Convolution", [IMAGE], {**CONV, "group": 3}, "output channels must be a multiple of 3"),
    "a list too long": ("Convolution", [IMAGE], {**CONV, "strides": [1, 1, 1]}, "expected 2, found 3"),
    "clashing batches": ("Gemm", [[2, 3, 4], [5, 4, 6]], {}, "don't broadcast"),
    "clashing sizes": ("Eltwise", [[2, 3], [2, 4]], {}, "don't broadcast"),
    "no permutation": ("Permute", [[2, 3]], {"order": "0,0"}, "permutation"),
    "no tiles": ("Tile", [[2, 3]], {"axis": 1}, "'tiles' is required"),
    "no axis to tile": ("Tile", [[2, 3]], {"tiles": 2}, "'axis' is required"),
    "reflecting a whole axis": ("Pad", [[3]], {"pads_begin": 3, "pads_end": 0, "pad_mode": "reflect"}, "at least 4"),
    "cropping too much": ("Crop", [[2, 3]], {"axis": 1, "crop_begin": 2, "crop_end": 2}, "must leave some"),
    "an uneven reorg": ("ReorgYolo", [[1, 4, 13, 26]], {"stride": 2}, "height must be a multiple of 2"),
    "stride 0": ("StridedSlice", [[10], (0,), (5,), (0,)], {}, "stride can't be 0"),
    "delta 0": ("Range", [(0.5,), (5,), (0,)], {}, "can't be 0"),
    "a target that doesn't fit": ("Broadcast", [[3], (2, 4)], {}, "must broadcast"),
    "the axis past the last": ("ReduceMax", [[2, 3], (2,)], {}, "out of range"),
    "too large a k": ("TopK", [[2, 3], (4,)], {}, "at most 3, found 4"),
    "too large a top_k": ("ArgMax", [[2, 3]], {"top_k": 4, "axis": 1}, "at most 3, found 4"),
    "top_k past the sample": ("ArgMax", [[2, 3, 2]], {"top_k": 7}, "at most 6, found 7"),
    "two directions": ("RNNSequence", [[2, 7, 5]], {"hidden_size": 8, "direction": "Bidirectional"}, "unsupported"),
}
# fmt: on


@pytest.mark.parametrize(("type", "inputs", "params", "expected"), ANSWERS.values(), ids=ANSWERS)
def test_answers(shapes, type, inputs, params, expected):
    assert shapes(type, inputs, params) == expected


@pytest.mark.parametrize(("type", "inputs", "params", "message"), REFUSALS.values(), ids=REFUSALS)
def test_refusals(infer, type, inputs, params, message):
    with pytest.raises((InvalidInputsError, InvalidParamsError, ShapeMismatchError), match=message):
        infer(type, inputs, params)


def test_proposal_gives_its_scores(shapes):
    assert shapes("Proposal", PROPOSAL, {"post_nms_topn": 10}, num_outputs=2) == [[20, 5], [20]]


def test_a_constant_input_that_cant_be_folded_still_gives_the_shape(infer):
    (output,) = infer("SoftMax", [(1, 2)]).outputs
    assert (output.shape, output.value) == ((2,), None)
