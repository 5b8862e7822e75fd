"""Each edit in old and new opsets: the rewritten model must give in onnxruntime what NumPy gives."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import shapeinfer
from shapeinfer import CannotReshapeError
from shapeinfer.dims import eq, evaluate, if_else, parse, symbol
from shapeinfer.edits import AxisSize, Grid, Listed, Rearranged, Repeated, SetOperand, SetShape, SetTarget
from shapeinfer.graph import Blob, Source
from shapeinfer_onnx.files import FORMAT

from .engine import floats, proto, run

N, M = symbol("N"), symbol("M")
ROW, COLUMN = symbol("#0", 0), symbol("#1", 0)
SIZES = {"N": AxisSize("x", 0), "M": AxisSize("x", 1)}
VERSIONS = [(9, 3), (11, 6), (13, 7), (18, 10)]  # an opset, and an IR version of its time


def rewritten(model, *edits):
    data = model.SerializeToString()
    new = onnx.ModelProto.FromString(FORMAT.rewrite(Source(Blob(data)), edits, shapeinfer.load(data).infer()).read())
    onnx.checker.check_model(new)
    return new


def passing_on(constant, opset=18, ir=10):
    """A model whose layer `y` gives its operand `c`. It has `x` for the sizes."""
    model = proto("g (float[N, M] x) => () { y = Identity(c) }", opset=opset, ir=ir)
    tensor = numpy_helper.from_array(constant, "c")
    model.graph.initializer.append(tensor)
    model.graph.output.append(onnx.helper.make_tensor_value_info("y", tensor.data_type, [None] * constant.ndim))
    if ir < 4:
        model.graph.input.append(onnx.helper.make_tensor_value_info("c", tensor.data_type, constant.shape))
    return model


def with_operand(constant, value, *version):
    return rewritten(passing_on(constant, *version), SetOperand("y", 0, value, SIZES))


def assert_gives(model, sizes, expected):
    np.testing.assert_array_equal(run(model, {"x": sizes})["y"], expected, strict=True)


@pytest.mark.parametrize(("opset", "ir"), [(10, 5), *VERSIONS[1:]])
def test_formulas_have_the_arithmetic_of_python(opset, ir):
    texts = [
        "N", "7", "2*N*M - 3*M + 1", "-N", "(N + 1)//2", "(N - 5)//3", "(N - 9)//M", "(N - 9) % M", "N % 4",
        "min(N, M, 4)", "max(N - 3, M)", "N if M >= 3 else 9", "1 if N == 2 or M <= 1 else M",
        "5 if N != 3 and M >= 2 else N",
    ]  # fmt: skip
    model = with_operand(np.zeros(1, "int64"), Listed(tuple(map(parse, texts))), opset, ir)
    for n, m in [(1, 1), (2, 5), (3, 2), (7, 3), (12, 7)]:
        assert_gives(model, (n, m), np.array([evaluate(parse(text), {"N": n, "M": m}) for text in texts]))


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (Listed((N * M,), shape=()), np.array(6)),
        (Listed((1, N, M, 4), "int32", (2, 2)), np.array([[1, 2], [3, 4]], "int32")),
        (Listed((0.5, M), "float32"), np.array([0.5, 3], "float32")),
        (Grid((2, 3), 3 * ROW + COLUMN), np.arange(6).reshape(2, 3)),
        (Grid((N, 4), COLUMN + M, "int32"), np.array([[3, 4, 5, 6]] * 2, "int32")),
    ],
)
def test_listed_values_and_grids(version, value, expected):
    model = with_operand(np.zeros_like(expected), value, *version)
    assert_gives(model, (2, 3), expected)
    assert "c" not in {each.name for each in (*model.graph.initializer, *model.graph.input)}


@pytest.mark.parametrize("version", VERSIONS[1:])
def test_a_causal_mask(version):
    mask = Grid((M, M), if_else(COLUMN <= ROW, 0, 1), "float32", (0.0, -np.inf))
    model = with_operand(floats(2, 2), mask, *version)
    assert_gives(model, (1, 4), np.triu(np.full((4, 4), -np.inf, "float32"), 1))


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize(("shape", "operator"), [((1, 4), "Expand"), ((2, 4), "Tile")])
def test_a_constant_is_repeated(version, shape, operator):
    model = with_operand(floats(*shape), Repeated("c", (N, 1)), *version)
    assert_gives(model, (3, 1), np.tile(floats(*shape), (3, 1)))
    assert model.graph.node[-2].op_type == operator


@pytest.mark.parametrize("version", VERSIONS)
def test_repeating_adds_leading_axes(version):
    model = passing_on(floats(2), *version)
    model.graph.output[0].type.tensor_type.shape.dim.add()
    model = rewritten(model, SetOperand("y", 0, Repeated("c", (N, M)), SIZES))
    assert_gives(model, (3, 2), np.tile(floats(2), (3, 2)))


def test_each_sample_gets_its_own_index():
    offset = Grid((N, 2), if_else(eq(COLUMN, 0), ROW, 0))
    model = with_operand(np.array([[-1, -2]]), Repeated("c", (N, 1), offset, modulo=(1, M)))
    assert_gives(model, (3, 5), np.array([[0, 3], [1, 3], [2, 3]]))


@pytest.mark.parametrize("width", [3, 70_000])  # the long one is left in the file while the model is edited
def test_a_part_is_repeated_only_where_the_constant_consists_of_it(width):
    value = Repeated("c", (N, 1), part=(1, width))
    row = floats(1, width)
    assert_gives(with_operand(np.tile(row, (2, 1)), value), (3, 1), np.tile(row, (3, 1)))
    with pytest.raises(CannotReshapeError, match="layer 'y': its constant 'c' differs from sample to sample"):
        with_operand(floats(2, width), value)


@pytest.mark.parametrize("version", VERSIONS)
def test_a_part_of_a_computed_tensor(version):
    model = with_operand(floats(1, 1), Repeated("x", (2, 1), part=(1, 2)), *version)
    assert_gives(model, (3, 4), np.tile(floats(3, 4)[:1, :2], (2, 1)))


@pytest.mark.parametrize("version", VERSIONS)
def test_rearranging(version):
    model = with_operand(floats(1, 1), Rearranged("x", (0, 2, -1), (1, 0, 2), (2 * N, -1)), *version)
    assert_gives(model, (3, 8), floats(3, 8).reshape(3, 2, 4).transpose(1, 0, 2).reshape(6, 4))


@pytest.mark.parametrize("node", ["Reshape <allowzero = 1> (x, target)", "Flatten <axis = 2> (x)", "Squeeze (x, axes)"])
def test_a_new_target_copies_with_0(node):
    text = f"""g (float[2, 6, 1] x) => (float[2, 6] y, int64[2] kept)
        <int64[2] target = {{2, 6}}, int64[1] axes = {{2}}> {{ y = {node}  kept = Identity(target) }}"""
    model = rewritten(proto(text), SetShape("x", (N, 6, 1)), SetTarget("y", (0, -1)))
    outputs = run(model, {"x": (5, 6, 1)})
    np.testing.assert_array_equal(outputs["y"], floats(5, 6), strict=True)
    assert outputs["kept"].tolist() == [2, 6]


def test_an_opset_whose_targets_are_attributes_is_refused():
    model = proto("g (float[1, 2, 3] x) => (float[1, 6] y) { y = Flatten(x) }", opset=4, ir=3)
    with pytest.raises(CannotReshapeError, match="from opset 5 on"):
        rewritten(model, SetTarget("y", (0, 6)))


def test_an_opset_without_the_operator_is_refused():
    with pytest.raises(CannotReshapeError, match="takes a Range of opset 11, and the model has opset 9"):
        with_operand(np.zeros(1, "int64"), Grid((N,), ROW), 9, 4)


def test_a_size_is_read_once_and_new_names_are_free():
    text = """g (float[N, M] x) => (float[?, ?] b) <int64[2] t = {1, -1}>
        { "shapeinfer/Shape_1" = Reshape(x, t)  b = Reshape("shapeinfer/Shape_1", t) }"""
    edits = [SetTarget("b", (N, -1), SIZES), SetTarget("shapeinfer/Shape_1", (-1, N), SIZES)]
    model = rewritten(proto(text), *edits)
    assert [node.op_type for node in model.graph.node] == ["Shape", "Concat", "Reshape", "Concat", "Reshape"]
    assert run(model, {"x": (2, 3)})["b"].shape == (2, 3)
