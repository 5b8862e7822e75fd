"""Sequences and optionals, against onnxruntime."""

import pytest

import shapeinfer

from .engine import assert_agrees, load, written
from .test_control import BY_DATA, SIZES, branches, model

LENGTHS = [(n, 2) for n in (1, 2, 3, 4, 5, 9)]


@pytest.mark.parametrize("position", ["zero", "one", "two", "last", "m"])
def test_an_element_of_uneven_chunks(position):
    assert_agrees(model("y", f"s = SplitToSequence(x, two) y = SequenceAt(s, {position})"), *LENGTHS)


def test_uneven_chunks_dont_stack():
    nodes = "s = SplitToSequence(x, two) y = ConcatFromSequence<axis=-1, new_axis=1>(s)"
    assert_agrees(model("y", nodes), *LENGTHS)


def test_chunks_of_a_symbolic_size():
    nodes = "s = SplitToSequence(x, m) y = ConcatFromSequence<axis=0>(s) z = SequenceAt(s, last)"
    assert_agrees(model("y z", nodes), *SIZES)


def test_a_split_of_1_without_keepdims_drops_the_axis():
    assert_agrees(model("y", "s = SplitToSequence<keepdims=0>(x, one) y = SequenceAt(s, zero)"), *SIZES)


def test_a_list_of_sizes_must_add_up():
    nodes = "k = Constant<value_ints=[1, 2]>() s = SplitToSequence(x, k) y = SequenceAt(s, one)"
    assert_agrees(model("y", nodes), *LENGTHS)


@pytest.mark.parametrize("position", ["zero", "two", "last", "n"])
def test_insert_and_erase(position):
    nodes = f"""s = SplitToSequence(x) more = SequenceInsert(s, x, {position}) y = SequenceAt(more, one)
        less = SequenceErase(more, one) z = ConcatFromSequence<axis=0>(less)"""
    assert_agrees(model("y z", nodes), *LENGTHS)


def test_a_length_is_a_size():
    nodes = """s = SplitToSequence(x, two) t = SequenceErase(s) k = SequenceLength(t)
        r = Range(zero, k, one) y = Cast<to=1>(r)"""
    assert_agrees(model("y", nodes), *LENGTHS)


def test_values_pass_through_a_sequence():
    nodes = """parts = SplitToSequence<keepdims=0>(dims) k = SequenceAt(parts, zero) more = SequenceInsert(parts, k)
        s = ConcatFromSequence<axis=0, new_axis=1>(more) y = ConstantOfShape(s)"""
    assert_agrees(model("y", nodes), *SIZES)


def test_branches_give_sequences():
    chosen = branches("test", "a = SequenceConstruct(x, x)", "b = SplitToSequence(x)")
    assert_agrees(model("y", f"test = Greater(n, m) s = {chosen} y = ConcatFromSequence<axis=0>(s)"), *SIZES)
    text = model("y", f"{BY_DATA} s = {chosen} y = ConcatFromSequence<axis=0>(s)")
    assert written(assert_agrees(text, *SIZES, vague=["y"])["y"])[1] == "M"


def test_sequence_map():
    body = "b (float[] part, float[] whole) => (float[] out) { out = Concat<axis=0>(part, whole) }"
    nodes = f"s = SplitToSequence(x, two) t = SequenceMap<body = {body}>(s, x) y = ConcatFromSequence<axis=0>(t)"
    assert_agrees(model("y", nodes), *LENGTHS)


def test_sizes_that_data_decides_differ_between_mapped_elements():
    body = "b (float[] row) => (int64[] out) { out = NonZero(row) }"
    nodes = f"s = SplitToSequence(x) t = SequenceMap<body = {body}>(s) y = SequenceAt(t, zero) z = SequenceAt(t, last)"
    result = load(model("y z", nodes)).infer()
    assert result["y"].shape[0] == 2
    assert result["y"].shape[1] != result["z"].shape[1]


def test_a_sequence_as_a_models_input():
    model = load(
        "g (seq(float[N,3]) s) => (y, z) <int64 i = {0}> { y = ConcatFromSequence<axis=0>(s) z = SequenceAt(s, i) }"
    )
    declared = model.infer()
    assert declared["y"].shape[1] == declared["z"].shape[1] == 3
    assert declared["y"].shape[0] != declared["z"].shape[0]
    assert declared["y"].dtype == "float32"
    assert written(model.infer({"s": {"items": [[2, 3], ["K", 3]]}})["y"]) == ["K + 2", 3]


def test_a_sequence_in_an_answer():
    answer = shapeinfer.infer("SplitToSequence", [[5, "W"], {"value": 3}], domain="onnx").to_json()["outputs"][0]
    assert (answer["dtype"], answer["length"], answer["element"]["shape"]) == ("sequence", 2, [None, "W"])
    assert [item["shape"] for item in answer["items"]] == [[3, "W"], [2, "W"]]


def test_a_long_sequence_takes_no_room():
    answer = shapeinfer.infer("SplitToSequence", [[2**40, 3]], domain="onnx").to_json()["outputs"][0]
    assert answer["length"] == 2**40


def test_a_tensor_is_no_sequence():
    with pytest.raises(shapeinfer.InvalidInputsError, match="must be a sequence"):
        shapeinfer.infer("SequenceLength", [[2, 3]], domain="onnx")


def test_an_optional_decides_a_branch():
    chosen = branches("test", "a = OptionalGetElement(o)", "b = Concat<axis=0>(x, x)")
    for wrap in ("Optional(x)", "Optional<type = float[2,2]>()"):
        assert_agrees(model("y", f"o = {wrap} test = OptionalHasElement(o) y = {chosen}"), *SIZES)


def test_an_optional_input():
    model = load("g (optional(float[N,3]) o) => (y) { y = OptionalGetElement(o) }")
    assert model.infer()["y"].to_json() == {"shape": ["N", 3], "dtype": "float32"}
    assert model.infer({"o": (2, 3)})["y"].to_json() == {"shape": [2, 3], "dtype": "float32"}
    assert not model.infer({"o": {"dtype": "optional", "items": []}}).ok


def test_a_program_agrees_on_sequences():
    loaded = load(model("y", "s = SplitToSequence(x, two) y = SequenceAt(s, last)"))
    assert loaded.compile()({"N": 5, "M": 3})["s"].to_json() == loaded.infer({"x": (5, 3)})["s"].to_json()
