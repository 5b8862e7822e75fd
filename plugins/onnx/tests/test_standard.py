"""What exporters write, what hangs on data, and where the standard and onnxruntime part; by hand arithmetic."""

import onnx.parser
import pytest

import shapeinfer
from shapeinfer import InvalidInputsError, InvalidParamsError, ShapeMismatchError, Tensor
from shapeinfer.dialect import constant, typed
from shapeinfer.dims import evaluate

LARGEST = 2**63 - 1


def infer(type, *inputs, version=None, outputs=None, **params):
    return shapeinfer.infer(type, inputs, params, domain="onnx", version=version, num_outputs=outputs)


def text(tensor):
    return None if tensor.shape is None else ", ".join(map(str, tensor.shape))


def conditions(result):
    return [condition.expr for condition in result.conditions]


def bounds(result, dim):
    return result.symbols[str(dim)].min, result.symbols[str(dim)].max


def graph(inputs, body):
    source = f'<ir_version: 10, opset_import: ["" : 18]> g ({inputs}) => (float[] y) {{ {body} }}'
    result = shapeinfer.load(onnx.parser.parse_model(source).SerializeToString()).infer()
    assert not result.problems
    return result


def ints(**values):
    """Constant nodes: a list gives a vector, and a number a scalar."""
    lines = [f"{name} = Constant<value_int{'s' * isinstance(v, list)} = {v}>()" for name, v in values.items()]
    return "\n".join(lines) + "\n"


def test_a_reshape_target_built_from_sizes():
    body = """s = Shape(x)  t = Gather(s, one)  u = Unsqueeze(t, first)  b = Slice(s, first, second)
              target = Concat<axis=0>(b, u, heads)  y = Reshape(x, target)"""
    result = graph("float[B,T,64] x", ints(one=1, first=[0], second=[1], heads=[4, -1]) + body)
    assert (text(result["y"]), conditions(result)) == ("B, T, 4, 16", [])


def test_expand_with_minus_ones_replaced_through_equal_and_where():
    body = """b = Shape<end=1>(x)  target = Concat<axis=0>(b, keep)  n = Shape(target)
              ones = ConstantOfShape<value=int64[1] {1}>(n)  minus = Mul(ones, negative)
              same = Equal(target, minus)  sizes = Where(same, ones, target)  y = Expand(token, sizes)"""
    assert text(graph("float[B,T] x, float[1,1,8] token", ints(keep=[-1, -1], negative=-1) + body)["y"]) == "B, 1, 8"


def test_pads_up_to_a_multiple_computed_through_reshape_and_transpose():
    body = """w = Shape<start=1>(x)  over = Mod(w, seven)  lack = Sub(seven, over)  extra = Mod(lack, seven)
              flat = Concat<axis=0>(zero, extra, zero, zero)  pairs = Reshape(flat, by_two)
              flipped = Slice(pairs, last, start, zero, last)  ends = Transpose(flipped)  row = Reshape(ends, last)
              pads = Cast<to=7>(row)  y = Pad(x, pads)"""
    names = ints(seven=[7], zero=[0], by_two=[-1, 2], last=[-1], start=[-LARGEST])
    height, width = graph("float[H,W] x", names + body)["y"].shape
    assert str(height) == "H"
    assert [evaluate(width, {"W": size}) for size in (1, 7, 8, 14, 15)] == [7, 7, 14, 14, 21]


def test_positions_after_a_cache_must_lie_in_their_table():
    body = """ps = Shape(cache)  p = Gather(ps, zero)  n = Size(ids)  total = Add(p, n)
              positions = Range(p, total, one)  row = Unsqueeze(positions, first)  y = Gather(table, row)"""
    result = graph("float[past,8] cache, int64[seq] ids, float[512,8] table", ints(zero=0, one=1, first=[0]) + body)
    assert (text(result["y"]), conditions(result)) == ("1, seq, 8", ["past + seq <= 512"])


def test_a_shape_edited_by_a_scatter_or_summed_up():
    sizes = {"value": ["N", 3, "H"], "dtype": "int64"}
    edited = infer("ScatterND", sizes, {"shape": [1, 1], "value": [-2]}, constant([8])).outputs[0]
    assert list(map(str, edited.value)) == ["N", "8", "H"]
    assert list(map(str, infer("CumSum", sizes, constant(0), exclusive=1).outputs[0].value)) == ["0", "N", "N + 3"]
    assert infer("ReduceProd", typed("int64", 0), keepdims=0).outputs[0].value == (1,)


def test_values_end_at_operators_that_change_them():
    for type in ("Exp", "Sigmoid", "Softmax", "ReduceLogSum", "LpNormalization"):
        assert infer(type, constant([1.0, 2.0])).outputs[0].value is None


def test_identity_keeps_a_sequence_as_it_is():
    sequence = Tensor(None, "sequence", detail=(Tensor((2, 3), "float32"),))
    assert shapeinfer.default_registry().find("Identity", "onnx")(None, None, sequence) is sequence


@pytest.mark.parametrize(
    ("type", "inputs", "params", "axis", "expected"),
    [
        ("NonZero", [[3, 4]], {}, 1, (0, 12)),
        ("Unique", [[3, 4]], {}, 0, (1, 12)),
        ("Unique", [[3, 4]], {"axis": 1}, 1, (1, 4)),
        ("Compress", [[9, 2], [5]], {"axis": 0}, 0, (0, 5)),
        ("TopK", [[2, 9], [1]], {}, 1, (0, 9)),
        ("Slice", [[2, 9], [1], [1], constant([1])], {}, 1, (0, 9)),
        ("NonMaxSuppression", [[2, 50, 4], [2, 3, 50], constant([10])], {}, 0, (6, 60)),
        ("NonMaxSuppression", [[2, 50, 4], [2, 3, 50], [1], [1], [1]], {}, 0, (0, 300)),
        ("StringSplit", [[4]], {"maxsplit": 2}, 1, (0, 3)),
        ("StringNormalizer", [[1, 4]], {"stopwords": ["a"]}, 1, (1, 4)),
        ("ReduceSum", [[2, 9], [1]], {"keepdims": 0}, 0, (2, 9)),
    ],
)
def test_sizes_that_hang_on_data_are_bounded(type, inputs, params, axis, expected):
    result = infer(type, *inputs, **params)
    assert bounds(result, result.outputs[0].shape[axis]) == expected


def test_a_pool_needs_one_window_by_the_standards_formula():
    result = infer("MaxPool", ["N", 3, "H"], kernel_shape=[3], strides=[2])
    assert (text(result.outputs[0]), conditions(result)) == ("N, 3, (H - 1)//2", ["H >= 3"])
    assert conditions(infer("MaxPool", ["N", 3, "H"], kernel_shape=[3], strides=[2], ceil_mode=1)) == ["H >= 2"]


def test_same_pads_with_a_dilation():
    window = {"kernel_shape": [3], "strides": [2], "dilations": [2], "auto_pad": "SAME_UPPER"}
    assert infer("Conv", [1, 1, 6], [1, 1, 3], **window).shapes == ((1, 1, 3),)
    assert infer("MaxPool", [1, 1, 6], **window).shapes == ((1, 1, 2),)
    disputed = infer("AveragePool", [1, 1, 6], **window)
    assert bounds(disputed, disputed.shapes[0][2]) == (2, 3)
    assert "onnxruntime" in disputed.problems[0].message


def test_concat_checks_only_parts_that_hold_elements():
    result = infer("Concat", ["A", "P:0.."], ["B", "S"], axis=1)
    assert text(result.outputs[0]) == "B, P + S"
    assert sorted(conditions(result)[0].split(" or ")) == ["A == B", "P == 0"]
    assert text(infer("Concat", [2, 3], {"shape": None}, axis=1).outputs[0]) == "2, _1 + 3"


def test_an_empty_cache_reshapes_beside_a_minus_one():
    result = infer("Reshape", ["B", "P:0..", 4, 16], {"value": ["B", "P", -1]}, allowzero=1)
    assert (text(result.outputs[0]), conditions(result)) == ("B, P, 64", [])


def test_the_opset_decides():
    assert infer("Gemm", [5], [5, 7], version=13).shapes == ((1, 7),)
    assert infer("Gemm", [5], [5, 7], version=29).shapes == ((7,),)
    assert infer("Max", [2, 1], [3], version=8).shapes == ((2, 3),)
    assert infer("Dropout", typed("float32", 2), version=7, outputs=2).outputs[1].dtype == "float32"
    assert infer("Dropout", typed("float32", 2), version=10, outputs=2).outputs[1].dtype == "bool"
    with pytest.raises(ShapeMismatchError):
        infer("Max", [2, 1], [3], version=7)
    with pytest.raises(InvalidInputsError):
        infer("ReduceMean", [2, 3], constant([1]), version=17)


@pytest.mark.parametrize("type", ["Relu", "Softmax", "Flatten", "Transpose", "GlobalMaxPool", "ReduceSum", "Squeeze"])
def test_an_unknown_rank_keeps_its_dtype(type):
    assert infer(type, {"shape": None, "dtype": "float16"}).outputs[0].dtype == "float16"


def test_the_weights_tell_a_convolutions_rank():
    assert text(infer("Conv", {"shape": None}, [8, 3, 1, 1]).outputs[0]) == "_1, 8, _3, _4"


def test_one_number_stands_for_every_spatial_axis():
    assert infer("MaxPool", [1, 3, 9, 7], kernel_shape=3, strides=2, pads=1).shapes == ((1, 3, 5, 4),)


@pytest.mark.parametrize("given", [7, "7", "int64", "INT64", "i64"])
def test_an_element_type_goes_by_number_or_name(given):
    assert infer("Cast", [2], to=given).outputs[0].dtype == "int64"


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (3, Tensor((), "int64", (3,))),
        ([0.5, 2], Tensor((2,), "float32", (0.5, 2))),
        ({"shape": [1, 2], "dtype": 6, "value": [4, 5]}, Tensor((1, 2), "int32", (4, 5))),
        ({"shape": [512, 8], "dtype": "f16"}, Tensor((512, 8), "float16")),
    ],
)
def test_a_tensor_attribute_goes_as_json(given, expected):
    assert infer("Constant", value=given).outputs[0] == expected


@pytest.mark.parametrize(
    ("type", "params"),
    [
        ("Cast", {"to": 0}),
        ("Cast", {"to": "sequence"}),
        ("Constant", {"value": {"shape": [3], "value": [1]}}),
        ("Constant", {"value": [[1], [2]]}),
        ("Constant", {"value": 1, "value_int": 1}),
        ("Constant", {}),
        ("Pack", {"bits": 3, "radix": 3}),
    ],
)
def test_bad_attributes_are_refused(type, params):
    with pytest.raises(InvalidParamsError):
        shapeinfer.layer(type, params, domain="onnx")
