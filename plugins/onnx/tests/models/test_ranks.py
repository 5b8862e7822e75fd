"""Tensors whose rank depends on the sizes, against onnxruntime."""

from itertools import product

import numpy as np
import onnx
import pytest

from .engine import admits, assert_agrees, assert_fits, load, proto, run, written

CONSTANTS = """<int64[1] first = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] last = {-1}, int64 twice = {2},
    int64[2] rows = {-1, 4}, int64[3] token = {0, 1, 4}, bool go = {1}, float[3] table = {1, 2, 3}>"""
SIZES = [(n, 4, length) for n, length in product((1, 2, 4), (1, 2, 5))]
NEEDS_A_MATRIX = "y = Gemm<transB=1>(thin, thin)"


def model(nodes, inputs="float[N,4,L] x"):
    return f"g ({inputs}) => (float[] y) {CONSTANTS} {{ {nodes} }}"


def branches(name, test, then, otherwise):
    """An If whose branches are the right sides of one node each."""
    then = f"then_branch = t () => ({name}_a) {{ {name}_a = {then} }}"
    otherwise = f"else_branch = e () => ({name}_b) {{ {name}_b = {otherwise} }}"
    return f"{name} = If({test}) <{then}, {otherwise}> "


def squeezed(name, source):
    """What PyTorch exports for `source.squeeze(-1)`."""
    test = f"{name}_size = Shape<start=-1>({source}) {name}_is_one = Equal({name}_size, one) "
    return test + branches(name, f"{name}_is_one", f"Squeeze({source}, last)", f"Identity({source})")


THIN = squeezed("thin", "x")


def test_a_layer_that_takes_one_rank_makes_a_size_rule():
    text = model(THIN + NEEDS_A_MATRIX)
    result = assert_agrees(text, *SIZES)
    (condition,) = result.conditions
    assert (condition.expr, condition.layer) == ("L == 1", "y")
    assert "rank" in condition.reason
    assert written(result["thin"]) == ["N", 4]
    sizes = load(text).compile().sizes()
    assert sizes.complete
    assert sizes.sizes["L"].text == "exactly 1"


@pytest.mark.parametrize(
    "nodes",
    [
        THIN + "y = Transpose<perm=[2,0,1]>(thin)",
        THIN + "y = Flatten(thin)",
        THIN + "y = Reshape(thin, rows)",
        THIN + "dims = Shape(thin) size = Gather(dims, last) y = ConstantOfShape(size)",
        THIN + "dims = Shape(thin) like = Expand(thin, dims) y = Flatten(like)",
        THIN + "sum = Add(thin, x) y = Flatten(sum)",
        THIN + "both = Concat<axis=0>(thin, x) y = Neg(both)",
        THIN + squeezed("thinner", "thin") + "y = Flatten(thinner)",
        "thin = Squeeze(x) y = Reshape(thin, rows)",
        "thin = Squeeze(x) " + NEEDS_A_MATRIX,
        "thin = Squeeze(x) y = Flatten(thin)",
    ],
)
def test_later_layers_are_exact(nodes):
    assert_agrees(model(nodes), *SIZES)
    assert load(model(nodes)).compile().sizes().complete


def test_cases_reach_into_branches_on_the_rank():
    rank = "dims = Shape(thin) rank = Size(dims) is_matrix = Equal(rank, twice) "
    steps = branches("steps", "is_matrix", "Unsqueeze(thin, first)", "Unsqueeze(thin, last)")
    text = model(THIN + rank + steps + "y = Transpose<perm=[1,0,2]>(steps)")
    assert [condition.expr for condition in assert_agrees(text, *SIZES).conditions] == ["L == 1"]
    assert load(text).compile().sizes().complete


def test_a_branch_that_fails_for_a_captured_case_leaves_the_answer_complete():
    test = "n = Shape<end=1>(x) many = Greater(n, two) "
    text = model(THIN + test + branches("y", "many", "Gemm<transB=1>(thin, thin)", "Flatten(thin)"))
    assert_agrees(text, *SIZES)
    assert load(text).compile().sizes().complete


def test_cases_pass_through_functions():
    header = '<domain: "local", opset_import: ["" : 18]>'
    functions = f"{header} Thin (p) => (q) {{ q = Squeeze(p) }} {header} Same (p) => (q) {{ q = Neg(p) }}"
    text = model("some = local.Thin(x) thin = local.Same(some) " + NEEDS_A_MATRIX) + functions
    assert_agrees(text, *SIZES)
    assert load(text).compile().sizes().complete


def test_what_every_case_needs_is_a_plain_condition():
    text = model(THIN + "y = Gather(thin, two)")
    assert [condition.expr for condition in load(text).infer().conditions] == ["N >= 3"]
    assert_agrees(text, *SIZES, vague=["y"])


def test_a_program_gives_the_rank_of_each_size():
    text = model("y = Squeeze(x)")
    program = load(text).compile()
    assert load(text).infer()["y"] == (None, "float32", None, None)
    for shape in SIZES:
        result = program({"N": shape[0], "L": shape[2]})
        assert result["y"].shape == result.outputs["y"].shape == run(proto(text), {"x": shape})["y"].shape


def test_an_annotated_model_still_runs_at_every_size():
    test = "n = Shape<end=1>(x) many = Greater(n, two) "
    source = load(model(THIN + test + branches("y", "many", "Neg(thin)", "Abs(thin)")))
    annotated = onnx.load_from_string(source.annotate(source.infer()))
    for shape in SIZES:
        assert run(annotated, {"x": shape})["y"].shape == (shape[:2] if shape[2] == 1 else shape)


@pytest.mark.parametrize(
    "nodes",
    [
        THIN + "list = SequenceConstruct(thin, x) y = ConcatFromSequence<axis=0>(list)",
        """y = Scan<num_scan_inputs=1, body = b (float[] state, float[] item) => (float[] next) {
            next = Squeeze(state) }>(x, table)""",
        THIN
        + "total = ReduceSum<keepdims=0>(x) by_data = Cast<to=9>(total) "
        + branches("either", "by_data", "Neg(thin)", "Neg(x)")
        + "y = Gemm<transB=1>(either, either)",
    ],
)
def test_where_cases_are_lost_no_size_is_promised(nodes):
    source = load(model(nodes))
    failing = [shape for shape in SIZES if not source.infer(shape).ok]
    admitted = [shape for shape in failing if admits(source.infer(), {"N": shape[0], "L": shape[2]})]
    assert failing
    assert not admitted or not source.compile().sizes().complete


@pytest.mark.parametrize(("ending", "complete"), [("Concat<axis=0>({thin})", False), ("Concat<axis=1>({flat})", True)])
def test_dozens_of_squeezes(ending, complete):
    numbers = range(40)
    inputs = ", ".join(f"float[N,4,L{i}] x{i}" for i in numbers)
    nodes = "".join(squeezed(f"thin{i}", f"x{i}") + f"flat{i} = Flatten(thin{i}) " for i in numbers)
    lists = {kind: ", ".join(f"{kind}{i}" for i in numbers) for kind in ("thin", "flat")}
    assert load(model(f"{nodes} y = {ending.format(**lists)}", inputs)).compile().sizes().complete == complete


def test_a_size_that_a_branchs_own_conditions_make_equal_is_exact():
    nodes = branches("y", "cached", "Reshape(x, token)", "Identity(x)")
    text = model(nodes, "float[B,S,4] x, bool[1] cached")
    result = load(text).infer()
    assert written(result["y"]) == ["B", "S", 4]
    assert result.conditions == []
    for length, cached in ((1, True), (1, False), (5, False)):
        truth = run(proto(text), {"x": (2, length, 4), "cached": np.array([cached])})["y"].shape
        assert_fits(result, "y", truth, {"B": 2, "S": length}, exact=True)
