"""The values that shape subgraphs compute, against OpenVINO's own constant folding."""

import pytest

import shapeinfer
from shapeinfer.dialect import constant

_A, _B = constant([7, -7, 6, 0, -3]), constant([2, 2, -4, 5, -3])
_REALS = constant([2.5, -2.5, 0.4, 3.5, -1.75])
_FLAGS = constant([1, 0, 1, 0], "bool"), constant([1, 1, 0, 0], "bool")
_MATRIX = {"shape": [2, 3], "dtype": "int64", "value": [1, 2, 3, 4, 5, 6]}
_OPEN = {f"{name}_mask": [0] for name in ("begin", "end", "new_axis", "shrink_axis", "ellipsis")}
_BINARY = "Add Subtract Multiply Divide Mod FloorMod Maximum Minimum Equal NotEqual Less LessEqual Greater GreaterEqual"

CASES = [
    *[(name, 1, {}, [_A, _B]) for name in _BINARY.split()],
    *[(name, 1, {}, [_REALS, constant([2.0])]) for name in ("Divide", "FloorMod", "Power")],
    *[(name, 1, {}, [x]) for name in ("Abs", "Negative", "Sign", "Floor", "Ceiling", "Relu") for x in (_A, _REALS)],
    *[(name, 1, {}, _FLAGS) for name in ("LogicalAnd", "LogicalOr", "LogicalXor")],
    *[(name, 13, {}, _FLAGS) for name in ("BitwiseAnd", "BitwiseOr", "BitwiseXor")],
    ("BitwiseNot", 13, {}, _FLAGS[:1]),
    *[(name, 13, {}, [_A, _B]) for name in ("BitwiseAnd", "BitwiseOr", "BitwiseXor")],
    ("BitwiseNot", 13, {}, [_A]),
    *[(name, 15, {}, [_A, constant([1, 2, 0, 5, 3])]) for name in ("BitwiseLeftShift", "BitwiseRightShift")],
    *[(f"Reduce{name}", 1, {"keep_dims": False}, [_MATRIX, constant([1])]) for name in ("Max", "Min", "Prod", "Sum")],
    *[("Round", 5, {"mode": mode}, [_REALS]) for mode in ("half_to_even", "half_away_from_zero")],
    *[("Clamp", 1, {"min": -2.5, "max": high}, [x]) for x in (_A, _REALS) for high in (3.25, 3.4e38)],
    ("Divide", 1, {"m_pythondiv": False}, [_A, _B]),
    ("Convert", 1, {"destination_type": "i32"}, [_REALS]),
    ("Select", 1, {}, [_FLAGS[0], constant([1, 2, 3, 4]), constant([9])]),
    ("Range", 4, {"output_type": "i64"}, [constant(-2.5), constant(7.5), constant(2.5)]),
    ("Gather", 8, {"batch_dims": 0}, [_A, constant([-1, 2]), constant(0)]),
    ("ScatterUpdate", 3, {}, [_A, constant([3, 1]), constant([8, 9]), constant(0)]),
    ("ScatterElementsUpdate", 12, {"reduction": "none"}, [_A, constant([-1]), constant([8]), constant(0)]),
    ("ScatterNDUpdate", 15, {"reduction": "none"}, [_A, constant([2]) | {"shape": [1, 1]}, constant([8])]),
    ("Slice", 8, {}, [_A, constant([-1]), constant([-9]), constant([-2])]),
    ("StridedSlice", 1, _OPEN | {"end_mask": [1]}, [_A, constant([2]), constant([0]), constant([1])]),
    ("Pad", 12, {"pad_mode": "constant"}, [_A, constant([-1]), constant([2]), constant(9)]),
    ("Reverse", 1, {"mode": "index"}, [_MATRIX, constant([1])]),
    *[
        ("CumSum", 3, {"exclusive": exclusive, "reverse": reverse}, [_A, constant(0)])
        for exclusive in (False, True)
        for reverse in (False, True)
    ],
    ("Tile", 1, {}, [_MATRIX, constant([2])]),
    ("Transpose", 1, {}, [_MATRIX, constant([])]),
    ("Broadcast", 3, {"mode": "explicit"}, [constant([4, 5]), constant([2, 3]), constant([0])]),
    ("VariadicSplit", 1, {}, [_A, constant(0), constant([-1, 2])]),
]


@pytest.mark.parametrize(("type", "version", "params", "inputs"), CASES, ids=[case[0] for case in CASES])
def test_value(ov, core, one_layer_ir, type, version, params, inputs):
    files = one_layer_ir(type, version, params, inputs)
    model, manager = core.read_model(*files), ov.passes.Manager()
    manager.register_pass(ov.passes.ConstantFolding())
    manager.run_passes(model)
    node = model.get_results()[0].input_value(0).get_node()
    folded = node.data if node.get_type_name() == "Constant" else core.compile_model(model, "CPU")()[0]
    ours = shapeinfer.load(*files).infer()["it"]
    assert (ours.shape, ours.dtype) == (folded.shape, folded.dtype.name)
    assert list(ours.value) == folded.ravel().tolist()
