"""The values that shape subgraphs compute, against OpenVINO's own constant folding."""

import numpy as np
import pytest

import shapeinfer
from shapeinfer import dims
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
    *[
        (name, 4, {"keep_dims": False}, [constant([3.0, -4.0, 12.0]), constant([0])])
        for name in ("ReduceL1", "ReduceL2")
    ],
    ("ReduceMean", 1, {"keep_dims": True}, [_REALS, constant([0])]),
    ("MatMul", 1, {"transpose_a": True, "transpose_b": False}, [_MATRIX, _MATRIX]),
    ("MatMul", 1, {"transpose_a": False, "transpose_b": True}, [constant([1, 0, 2]), _MATRIX]),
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


@pytest.mark.parametrize("step", [0.7, 0.1, 0.3, 0.5, 1.5])
def test_a_float_range_is_exact_only_where_the_cpu_and_reshape_agree(ov, core, tmp_path, step):
    from openvino import opset13 as op

    x = op.parameter([-1], np.float32, name="x")
    stop = op.convert(op.squeeze(op.shape_of(x), [0]), "f32")
    source = ov.Model([op.range(np.float32(0), stop, np.float32(step), "f32", name="it")], [x])
    ov.save_model(source, tmp_path / "m.xml", compress_to_fp16=False)
    model, compiled = shapeinfer.load(tmp_path / "m.xml"), core.compile_model(source, "CPU")
    (formula,) = model.infer()["it"].shape
    for size in range(1, 30):
        reshaped = source.clone()
        reshaped.reshape([size])
        lengths = {reshaped.output(0).shape[0], len(compiled([np.zeros(size, "float32")])[0])}
        result = model.infer((size,))
        (length,) = result["it"].shape
        if len(lengths) == 1:
            assert {length} == lengths
        else:
            info = result.symbols[str(length)]
            assert (info.cause, info.min, info.max) == ("rounding", min(lengths), max(lengths))
        assert dims.is_vague(formula) or {dims.evaluate(formula, {"x_0": size})} == lengths


@pytest.mark.parametrize("mode", ["max", "min"])
def test_top_k_has_its_value(core, one_layer_ir, mode):
    files = one_layer_ir("TopK", 11, {"axis": 0, "mode": mode, "sort": "value"}, [_A, constant(3)], outputs=2)
    expected = core.compile_model(core.read_model(*files), "CPU")()[0]
    assert list(shapeinfer.load(*files).infer()["it:0"].value) == expected.tolist()
