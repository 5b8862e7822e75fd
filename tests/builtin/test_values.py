"""The values of small tensors, which later layers read as shapes. A tuple is a constant vector."""

import math

import pytest


def typed(dtype, *value):
    return {"value": list(value), "dtype": dtype}


MATRIX = {"shape": [2, 3], "value": [1, 2, 3, 4, 5, 6]}
SIGNED = typed("float32", 3, -4)

# fmt: off
FOLDED = [
    ("Const", [(1, 2)], {}, [1, 2]),
    ("Copy", [(1, 2)], {}, [1, 2]),
    ("Shape", [["N", 3]], {}, ["N", 3]),
    ("Add", [("H", 2), (1,)], {}, ["H + 1", 3]),
    ("Mul", [("H", 2), (2,), (3,)], {}, ["6*H", 12]),
    ("Div", [typed("int32", 7, "H"), (2,)], {}, [3, "H//2"]),
    ("Div", [typed("float32", 7), (2,)], {}, [3.5]),
    ("Mul", [typed("int32", 7), typed("float32", 0.5)], {}, [3.5]),
    ("Mul", [typed("int32", 7, "H"), (0.5,)], {}, [3, "H//2"]),
    ("Eltwise", [(5,), (2,)], {}, [7]),
    ("Eltwise", [(5,), (2,)], {"operation": "sub"}, [3]),
    ("Eltwise", [(5,), (2,)], {"operation": "mul", "coeff": ""}, [10]),
    ("Eltwise", [(6,), (2,)], {"operation": "div"}, [3]),
    ("Eltwise", [(5,), (2,)], {"operation": "pow"}, [25]),
    ("Eltwise", [(5,), (2,)], {"operation": "Max"}, [5]),
    ("Eltwise", [(5, 1), (2,)], {"operation": "less"}, [0, 1]),
    ("Eltwise", [("H",), (2,)], {"coeff": "2.0,-1.0"}, ["2*H - 2"]),
    ("Power", [(3, "H")], {"scale": 2, "shift": 1}, [7, "2*H + 1"]),
    ("Power", [(3,)], {"scale": 2, "shift": 1, "power": "2.0"}, [49]),
    ("Power", [typed("float32", 4)], {"power": -1}, [0.25]),
    ("Power", [typed("int32", 8)], {"scale": 0.5}, [4]),
    ("Convert", [typed("float32", 2.75, -2.75)], {"precision": "I32"}, [2, -2]),
    ("Floor", [typed("float32", 2.75)], {}, [2]),
    ("Select", [(1, 0), (5,), (7,)], {}, [5, 7]),
    ("Tile", [MATRIX], {"axis": 1, "tiles": 2}, [1, 2, 3, 1, 2, 3, 4, 5, 6, 4, 5, 6]),
    ("Reshape", [MATRIX, (3, -1)], {}, [1, 2, 3, 4, 5, 6]),
    ("Flatten", [MATRIX], {}, [1, 2, 3, 4, 5, 6]),
    ("Squeeze", [("H",), (0,)], {}, ["H"]),
    ("Unsqueeze", [("H",), (0,)], {}, ["H"]),
    ("Permute", [MATRIX], {"order": "1,0"}, [1, 4, 2, 5, 3, 6]),
    ("Gather", [("N", 3, "H"), (2, 0)], {}, ["H", "N"]),
    ("Split", [MATRIX], {"out_sizes": "1,2"}, [2, 3, 5, 6]),
    ("Concat", [("N",), (-1, 2)], {"axis": 0}, ["N", -1, 2]),
    ("Crop", [("N", 3, "H", "W")], {"axis": 0, "offset": 2, "dim": 2}, ["H", "W"]),
    ("StridedSlice", [("N", 3, "H"), (0,), (0,), (-2,)], {"begin_mask": 0, "end_mask": 0}, ["H", "N"]),
    ("StridedSlice", [MATRIX, (-1,), (0,)], {"shrink_axis_mask": 1}, [4, 5, 6]),
    ("Fill", [(3,), (7,)], {}, [7, 7, 7]),
    ("Range", [(1,), (6,), (2,)], {}, [1, 3, 5]),
    ("Range", [(0,), (1,), (0.25,)], {}, [0, 0.25, 0.5, 0.75]),
    ("Broadcast", [(1, 2), (2, 2)], {}, [1, 2, 1, 2]),
    ("OneHot", [(0, 2)], {"depth": 3}, [1, 0, 0, 0, 0, 1]),
    ("OneHot", [(0, 2)], {"depth": 3, "axis": 0, "on_value": 5, "off_value": -1}, [5, -1, -1, -1, -1, 5]),
    ("ReduceAnd", [(2, 0), (0,)], {}, [0]),
    ("ReduceAnd", [(2,), (0,)], {}, [1]),
    ("ReduceOr", [(2, 0), (0,)], {}, [1]),
    ("ReduceL1", [SIGNED, (0,)], {}, [7]),
    ("ReduceL2", [SIGNED, (0,)], {}, [5]),
    ("ReduceSumSquare", [SIGNED, (0,)], {}, [25]),
    ("ReduceLogSum", [typed("float32", 3, 5), (0,)], {}, [math.log(8)]),
    ("ReduceLogSumExp", [typed("float32", 0, 0), (0,)], {}, [math.log(2)]),
    ("ReduceMax", [MATRIX, (1,)], {}, [3, 6]),
    ("ReduceMin", [MATRIX, (0,)], {}, [1, 2, 3]),
    ("ReduceMean", [MATRIX, (0,)], {}, [2.5, 3.5, 4.5]),
    ("ReduceProd", [("H", 3), (0,)], {}, ["3*H"]),
    ("ReduceSum", [MATRIX, (0, 1)], {"keep_dims": False}, [21]),
]
NOT_FOLDED = [
    ("ReLU", [(-1, 2)], {}),
    ("Activation", [(-1, 2)], {"type": "tanh"}),
    ("Memory", [(1, 2)], {}),
    ("Quantize", [(1, 2), (0,), (1,), (0,), (1,)], {"levels": 2}),
    ("ShuffleChannels", [(1, 2, 3, 4)], {"axis": 0, "group": 2}),
    ("Convert", [(1, 2)], {"precision": "UNSPECIFIED"}),
    ("Eltwise", [(5,), (2,)], {"operation": "squared_diff"}),
    ("Eltwise", [(5,), (2,)], {"operation": 7}),
    ("Eltwise", [(5,), (2,)], {"coeff": "#"}),
    ("Eltwise", [(5,), (2,)], {"coeff": "2"}),
    ("Eltwise", [(5,), (2,)], {"coeff": "2,2", "operation": "mul"}),
    ("Power", [(3,)], {"scale": "1.0f"}),
    ("Power", [typed("int32", 7)], {"scale": 0.5}),
    ("Power", [typed("float32", 0)], {"power": -1}),
    ("Div", [(5,), (0,)], {}),
    ("Gather", [(1, 2), (5,)], {}),
    ("OneHot", [(0,)], {"depth": 3, "on_value": "#"}),
    ("ReduceLogSum", [SIGNED, (0,)], {}),
]
# fmt: on


@pytest.mark.parametrize(("type", "inputs", "params", "expected"), FOLDED)
def test_folds(infer, type, inputs, params, expected):
    assert infer(type, inputs, params).outputs[-1].to_json(value=True)["value"] == pytest.approx(expected)


@pytest.mark.parametrize(("type", "inputs", "params"), NOT_FOLDED)
def test_gives_the_shape_alone_where_the_value_is_in_doubt(infer, type, inputs, params):
    output = infer(type, inputs, params).outputs[0].to_json(value=True)
    assert output["shape"]
    assert "value" not in output


@pytest.mark.parametrize(
    ("type", "inputs", "params", "expected"),
    [
        ("Reshape", [[2, 3, 4], [2]], {}, ["_1", "_2"]),
        ("Squeeze", [[5, 1, 3, 1], [1]], {}, [5, "_1", "_2"]),
        ("Squeeze", [[5, 1, 3], [1]], {}, [5, 3]),
        ("Squeeze", [[1, 1, 3], [2]], {}, None),
        ("Unsqueeze", [[2, 3], [1]], {}, ["_1", "_2", "_3"]),
        ("ReduceSum", [[2, 3], [1]], {"keep_dims": True}, ["_1", "_2"]),
        ("ReduceSum", [[2, 3], [1]], {"keep_dims": False}, ["_1"]),
        ("TopK", [[2, 9], [1]], {}, [2, "_1"]),
        ("Broadcast", [[1], [2]], {}, ["_1", "_2"]),
        ("Fill", [[2], [1]], {}, ["_1", "_2"]),
        ("Range", [(0,), [1], (1,)], {}, ["_1"]),
        ("Interp", [[1, 3, 8, 8], [4]], {}, ["_1", "_2", "_3", "_4"]),
        ("Resample", [[1, 3, 8], [1, 3, 16]], {}, ["_1", "_2", "_3"]),
        ("StridedSlice", [[4, 5], [1], (3,)], {}, ["_1", 5]),
        ("SparseToDense", [[5, 2], [2], [5]], {}, ["_1", "_2"]),
        ("ExperimentalSparseWeightedSum", [[5, 2], [5], [2], [9, 4], []], {}, ["_1", 4]),
    ],
)
def test_a_missing_value_gives_new_names_and_a_warning(infer, type, inputs, params, expected):
    answer = infer(type, inputs, params).to_json()
    assert answer["outputs"][0]["shape"] == expected
    assert [problem["code"] for problem in answer["problems"]] == ["missing_value"]
    assert all(symbol["cause"] == "missing_value" for symbol in answer["symbols"].values())


def test_a_bound_that_the_masks_leave_open_is_not_missed(infer):
    result = infer("StridedSlice", [[4, 5], [1], (3,)], {"begin_mask": [0]})
    assert (result.shapes, list(result.problems)) == (((3, 5),), [])


@pytest.mark.parametrize(
    ("type", "inputs", "params", "expected"),
    [
        ("Convolution", [[1, 3, 8, 8]], {"kernel": 3, "output": 4}, ["float16"]),
        ("Shape", [[2]], {}, ["int32"]),
        ("Shape", [[2]], {"precision": "FP32"}, ["float32"]),
        ("Convert", [[2]], {"precision": "U8"}, ["uint8"]),
        ("Convert", [[2]], {}, [None]),
        ("TopK", [[2, 9], (3,)], {}, ["float16", "int32"]),
        ("NonMaxSuppression", [[1, 6, 4], [1, 2, 6]], {}, ["int32"]),
        ("Select", [[2], typed("int64", 1), [2]], {}, ["int64"]),
        ("Fill", [[1], typed("int64", 1)], {}, ["int64"]),
    ],
)
def test_dtypes(infer, type, inputs, params, expected):
    result = infer(type, [{"shape": inputs[0], "dtype": "float16"}, *inputs[1:]], params)
    assert [output.dtype for output in result.outputs] == expected
