"""Reading .tflite files. The expected shapes are worked out by hand."""

import struct
from pathlib import Path

import pytest

import shapeinfer
from shapeinfer import InvalidRequestError, ShapeInferError, TooLargeError, UnreadableModelError
from tflite_files import Op, Subgraph, T, const, file_of, weights

RECORDED = Path(__file__).parent / "recorded"
UNET = RECORDED / "unet_int8.tflite"


def dense(outputs=5):
    x, y = T(("N", 4), name="x"), T(("N", outputs), name="net/dense/MatMul;net/dense/BiasAdd")
    return Subgraph([x], [Op("FULLY_CONNECTED", [x, weights(outputs, 4), weights(outputs)], [y])], [y])


def calling(index):
    x, y = T(("N", 4)), T()
    options = ("StableHLOCompositeOptions", {"decomposition_subgraph_index": index})
    return Subgraph([x], [Op("STABLEHLO_COMPOSITE", [x], [y], options)], [y])


def infer(*subgraphs, inputs=None):
    return shapeinfer.load(file_of(*subgraphs)).infer(inputs)


def test_a_signatures_keys_name_the_inputs_and_outputs():
    result = shapeinfer.load(RECORDED / "signatures.tflite").infer({"x": [3, 4]})
    assert result["output_0"].shape == (6, 4)


def test_a_signature_can_be_chosen():
    path = RECORDED / "signatures.tflite"
    assert shapeinfer.load(path, signature="sum").infer({"x": [3, 4]})["output_0"].shape == (3,)
    with pytest.raises(InvalidRequestError, match=r"no signature 'serve'.*'double', 'sum'"):
        shapeinfer.load(path, signature="serve")


def test_flex_operators_carry_lists_through_loops():
    result = shapeinfer.load(RECORDED / "flex_recurrent.tflite").infer([3, 11, 3])
    assert not result.problems
    assert [result[name].shape for name in ("Identity", "Identity_1")] == [(3, 11, 8), (3, 2)]


def test_an_error_names_the_operator_as_litert_does():
    x, y = T(("N", 4)), T()
    (problem,) = infer(Subgraph([x], [Op("RESHAPE", [x, const([8])], [y])], [y]), inputs=[3, 4]).problems
    assert problem.message.endswith("at operator 0")


def test_a_fused_activation_counts_in_a_computed_size():
    x, shape, spare, y = T(("N",)), T((1,), "int32"), T((1,), "int32"), T(name="y")
    operators = [
        Op("SHAPE", [x], [shape]),
        Op("SUB", [shape, const([5])], [spare], ("SubOptions", {"fused_activation_function": 1})),
        Op("FILL", [spare, weights()], [y]),
    ]
    assert [infer(Subgraph([x], operators, [y]), inputs=[size])["y"].shape for size in (3, 8)] == [(0,), (3,)]


def offset_slice(begin, end, strides, **masks):
    x, y = T(("N", 3)), T(name="y")
    options = ("StridedSliceOptions", {"offset": True, **masks})
    inputs = [x] if begin.data is not None else [x, begin]
    return Subgraph(inputs, [Op("STRIDED_SLICE", [x, begin, const(end), const(strides)], [y], options)], [y])


@pytest.mark.parametrize(
    ("begin", "end", "strides", "masks", "shape"),
    [
        (const([-2, 0]), [2, 2], [1, 1], {}, (2, 2)),
        (const([2, 0]), [-3, 3], [-1, 2], {}, (3, 2)),
        (const([-1, 0]), [1, 2], [1, 1], {"shrink_axis_mask": 1}, (2,)),
        (T((2,), "int32"), [4, 2], [1, 1], {}, (4, 2)),
    ],
)
def test_a_slice_with_offset_has_its_sizes_wherever_it_begins(begin, end, strides, masks, shape):
    result = infer(offset_slice(begin, end, strides, **masks), inputs={"t0": [5, 3]})
    assert not result.problems
    assert result["y"].shape == shape


@pytest.mark.parametrize(("begin", "end", "step"), [(4, 2, 1), (-1, 2, 1), (1, -3, -1), (3, -2, 1)])
def test_a_slice_with_offset_must_lie_within_its_axis(begin, end, step):
    (problem,) = infer(offset_slice(const([begin, 0]), [end, 1], [step, 1]), inputs=[5, 3]).problems
    assert problem.severity == "error"


def test_an_empty_tensor_cannot_be_unpacked():
    x, parts = T(("N", 2)), [T(), T()]
    unpack = Op("UNPACK", [x], parts, ("UnpackOptions", {"axis": 1, "num": 2}))
    (problem,) = infer(Subgraph([x], [unpack], parts), inputs=[0, 2]).problems
    assert "can't be empty" in problem.message


@pytest.mark.parametrize("ids", [[0, 2, 2], [1, 1, 2]])
def test_a_segment_cannot_be_left_out(ids):
    x, y = T((3, 4)), T()
    (problem,) = infer(Subgraph([x], [Op("SEGMENT_SUM", [x, const(ids)], [y])], [y])).problems
    assert "without a gap" in problem.message


def test_a_loops_condition_may_be_a_vector_of_one_element():
    first, flag, last = const([0]), T((1,), "bool"), T((1,), "int32", name="last")
    count, following = T((1,), "int32"), T((1,), "int32")
    options = ("WhileOptions", {"cond_subgraph_index": 1, "body_subgraph_index": 2})
    main = Subgraph([], [Op("WHILE", [first], [last], options)], [last])
    test = Subgraph([count], [Op("LESS", [count, const([3])], [flag])], [flag])
    body = Subgraph([count], [Op("ADD", [count, const([1])], [following])], [following])
    assert infer(main, test, body)["last"].value == (3,)


def test_a_variable_has_its_stated_shape_until_it_is_assigned():
    x, handle, before, after = T(("N", 4)), T((), "resource"), T((1, 4), name="before"), T(("N", 4), name="after")
    operators = [
        Op("VAR_HANDLE", [], [handle]),
        Op("READ_VARIABLE", [handle], [before]),
        Op("ASSIGN_VARIABLE", [handle, x], []),
        Op("READ_VARIABLE", [handle], [after]),
    ]
    result = infer(Subgraph([x], operators, [before, after]), inputs=[3, 4])
    assert (result["before"].shape, result["after"].shape) == ((1, 4), (3, 4))


@pytest.mark.parametrize("type", ["Acme", "Relu", "FlexAcme"])
def test_a_custom_operator_is_an_unknown_type_with_the_files_shape(type):
    x, y = T((2, 4)), T((2, 9), name="y")
    result = infer(Subgraph([x], [Op(type, [x], [y])], [y]))
    assert [problem.code for problem in result.problems] == ["unknown_type"]
    assert result["y"].shape == (2, 9)


def test_tensors_without_a_name_of_their_own_get_their_index():
    x, y, z = T((2,), name="x"), T(name="x"), T(name="")
    result = infer(Subgraph([x], [Op("TILE", [x, const([2])], [y]), Op("ABS", [y], [z])], [z]))
    assert [result[name].shape for name in ("x", "x#2", "tensor#3")] == [(2,), (4,), (4,)]


def test_the_cost_of_a_dense_layer():
    cost = shapeinfer.load(file_of(dense())).cost([3, 4])
    assert (cost.parameters, cost.macs) == (4 * 5 + 5, 3 * 4 * 5)


def test_a_file_that_is_cut_short_is_refused():
    data = UNET.read_bytes()
    for length in range(8, len(data) - 64, 997):
        with pytest.raises(UnreadableModelError, match="damaged or cut short"):
            shapeinfer.load(data[:length])


@pytest.mark.parametrize("word", [-1, 0, 2**31 - 1])
def test_any_spoiled_word_gives_an_answer_or_a_coded_error(word):
    data = file_of(dense())
    codes = set()
    for offset in range(8, len(data), 4):
        try:
            result = shapeinfer.load(data[:offset] + struct.pack("<i", word) + data[offset + 4 :]).infer()
            codes |= {problem.code for problem in result.problems}
        except ShapeInferError as error:
            codes.add(error.code)
    assert UnreadableModelError.code in codes
    assert "plugin_error" not in codes


def test_a_subgraph_cannot_call_itself():
    with pytest.raises(UnreadableModelError, match="subgraph 0 calls itself"):
        infer(calling(1), calling(0))


def test_nesting_is_limited():
    assert infer(*map(calling, range(1, 33)), dense(), inputs=[3, 4])["t1"].shape == (3, 5)
    with pytest.raises(TooLargeError, match="MAX_NESTING"):
        infer(*map(calling, range(1, 34)), dense())
