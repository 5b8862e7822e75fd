"""Models with baked-in sizes: the freed one must give in onnxruntime what the old one gave, or be declined."""

import numpy as np
import onnx
import pytest

from shapeinfer import CannotReshapeError

from .engine import assert_close, floats, load, proto, run


def static(shape, body, opset=18, **constants):
    """A model from `x` to `y`. A constant is a list of integers, the shape of random floats, or an array."""
    model = proto(f"g (float[{shape}] x) => (float[] y) {{ {body} }}", opset=opset)
    for name, given in constants.items():
        array = floats(*given) if isinstance(given, tuple) else np.asarray(given)
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    for node in model.graph.node:
        node.name = node.output[0]
    return model


def freed(model, shape):
    reshaped = load(model).reshape(shape)
    return onnx.ModelProto.FromString(reshaped.to_bytes()), reshaped


def assert_vmaps(model, samples=6):
    """Groups of samples of the file's own batch, one after another, give what all give at once."""
    batch, *sizes = [dim.dim_value for dim in model.graph.input[0].type.tensor_type.shape.dim]
    x = floats(samples, *sizes)
    expected = np.concatenate([run(model, {"x": group})["y"] for group in np.split(x, samples // batch)])
    for asked in ("N", samples):
        new, reshaped = freed(model, [asked, *sizes])
        assert_close(run(new, {"x": x})["y"], expected, atol=1e-5)
    return reshaped


def declined(model, shape):
    with pytest.raises(CannotReshapeError) as caught:
        load(model).reshape(shape)
    return caught.value.layer, caught.value.message


TOKEN = "y = Concat<axis=1>(token, x)"
MASK = "y = GatherND(x, at)"
LSTM = """t = Transpose<perm=[1, 0, 2]>(x)
    steps, last = LSTM<hidden_size=2>(t, w, r, "", "", state, state)
    y = Squeeze(last, first)"""
POOLED = """scores = ReduceMax<keepdims=0>(x, last) best = ArgMax<axis=1>(scores) from_end = Sub(best, length)
    at = Concat<axis=1>(sample, from_end) y = GatherND(x, at)"""
FLAT_LOOKUP = "flat = Reshape(x, rows) y = Gather(flat, at)"
WINDOWS = "windows = Reshape(x, split) masked = Add(windows, mask) y = Reshape(masked, back)"
EXPANDED_TO_ITSELF = f"n = Shape<end=1>(x) to = Concat<axis=0>(n, rest) token = Expand(zeros, to) {TOKEN}"
QUERIES = {"one": (1, 1, 4), "to": [2, 1, 4], "heads": [4, 2]}
READS_BATCH = "n = Shape<end=1>(x) count = Cast<to=1>(n) y = Div(x, count)"


@pytest.mark.parametrize(
    "model",
    [
        static("1,3,4", TOKEN, token=(1, 1, 4)),
        static("2,3,4", TOKEN, token=floats(1, 1, 4).repeat(2, 0)),
        static("2,3,4", f"token = Expand(one, to) {TOKEN}", one=(1, 1, 4), to=[2, 1, 4]),
        static("2,3,4", f"many = Expand(one, to) token = Neg(many) {TOKEN}", one=(1, 1, 4), to=[2, 1, 4]),
        static("1,5,3", LSTM, w=(1, 8, 3), r=(1, 8, 2), state=(1, 1, 2), first=[0]),
        static("2,5,3", LSTM, w=(1, 8, 3), r=(1, 8, 2), state=floats(1, 1, 2).repeat(2, 1), first=[0]),
        static("1,3", MASK, at=[[[0, 0], [0, 1], [0, 2]]]),
        static("1,3", MASK, at=[[[0, 2], [-1, 0], [0, 1]]]),
        static("2,3", MASK, at=[[[0, 0], [0, 2]], [[1, 0], [1, 2]]]),
        static("2,3", MASK, at=[[[0, 2], [0, 0], [0, 1]], [[1, 2], [1, 0], [1, 1]]]),
        static("1,4,3", POOLED, last=[2], length=[4], sample=[[0]]),
        static("1,4,3", FLAT_LOOKUP, rows=[4, 3], at=[[3, 0, 1]]),
        static("2,4,3", FLAT_LOOKUP, rows=[8, 3], at=[[1, 3], [5, 7]]),
        static("1,3", "y = ScatterND(x, at, new)", at=[[[0, 2], [0, 0]]], new=(1, 2)),
        static("1,2", "y = ScatterND(into, at, x)", at=[[[0, 2], [0, 0]]], into=(1, 3)),
        static("1,8,3", WINDOWS, split=[4, 2, 3], mask=(4, 2, 1), back=[1, 8, 3]),
        static("1,3,1", "row = Squeeze(x) doubled = Add(row, row) y = Unsqueeze(doubled, first)", first=[0]),
        static("1,2,3,4", 'y = Resize(x, "", "", to)', to=[1, 2, 6, 8]),
        static("2,1,3", "y = Expand(x, to)", to=[2, 4, 3]),
        static("1,4,3", 'y = Einsum<equation="bqd,bkd->bqk">(x, x)'),
        static("1,4,3", "y = Softmax<axis=1>(x)", opset=11),
        static("2,3", READS_BATCH),
        static("1,2,3", 'y = ConvTranspose<auto_pad="SAME_UPPER", strides=[2]>(x, w)', w=(2, 1, 3)),
        static("2,3,4", EXPANDED_TO_ITSELF, zeros=np.zeros((2, 1, 4), "float32"), rest=[1, 4]),
        static("2,3,4", f"a = Expand(one, to) b = Reshape(a, heads) token = Reshape(b, to) {TOKEN}", **QUERIES),
    ],
)
def test_each_sample_gets_what_the_old_model_gave_it(model):
    assert_vmaps(model)


def test_a_reshape_that_stood_for_a_transpose_becomes_one_again():
    body = "steps = Reshape(x, to) y0, last = GRU<hidden_size=2>(steps, w, r) y = Reshape(last, back)"
    reshaped = assert_vmaps(static("1,5,3", body, to=[5, 1, 3], w=(1, 6, 3), r=(1, 6, 2), back=[1, 2]))
    assert reshaped.result["steps"].shape == (5, 6, 3)


def test_targets_that_follow_the_batch_stay():
    body = f"n = Shape<end=1>(x) to = Concat<axis=0>(n, rest) token = Expand(one, to) {TOKEN}"
    assert len(assert_vmaps(static("1,3,4", body, one=(1, 1, 4), rest=[1, 4])).changes) == 1  # the input's shape


@pytest.mark.parametrize("batch", [1, 2])
@pytest.mark.parametrize(
    "body",
    [
        "y = Softmax<axis=0>(x)",
        "y = ReduceMean(x, first)",
        "y = ReduceSum(x)",
        "y = CumSum(x, zero)",
        "y = Gather(x, zero)",
        "y = Concat<axis=0>(x, x)",
        "t = Transpose(x) y = MatMul(x, t)",
        "t = Transpose(x) y = MatMul(t, x)",
    ],
)
def test_samples_that_would_mix_are_declined(batch, body):
    layer, reason = declined(static(f"{batch},4", body, first=[0], zero=0), ["N", 4])
    assert layer == "y"
    assert "samples would mix" in reason


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (static("2,3,4", TOKEN, token=(2, 1, 4)), "differs from sample to sample"),
        (static("2,3,4", f"token = Neg(both) {TOKEN}", both=(2, 1, 4)), "may differ between the 2 samples"),
        (static("2,3,4", MASK, at=[[1, 0], [0, 0]]), "one sample's data for another"),
        (static("2,3,4", "y = Reshape(x, to)", to=[3, 8]), "spreads the samples"),
        (static("1,3,4", "rows = Squeeze(x) y = Relu(rows)"), "the batch was squeezed out"),
        (static("1,3,4", "y = Conv(x, x)"), "for all samples"),
        (static("1,3,4", "y, scale, zero = DynamicQuantizeLinear(x)"), "doesn't say how it treats the batch"),
        (static("1,3,4", "y, at = MaxPool<kernel_shape=[2]>(x)"), "doesn't say how it treats the batch"),
    ],
)
def test_other_doubts_about_the_batch_are_declined(model, reason):
    layer, message = declined(model, ["N", 3, 4])
    assert layer == "y"
    assert reason in message


def test_a_declared_name_that_a_reshape_pins_is_freed():
    model = static("N,2,H,W", "flat = Reshape(x, to) y = MatMul(flat, w)", to=[1, 24], w=(24, 5))
    x = floats(4, 2, 3, 4)
    new, _ = freed(model, x.shape)
    np.testing.assert_allclose(run(new, {"x": x})["y"], x.reshape(4, 24) @ floats(24, 5), atol=1e-5)


def test_equal_sizes_are_told_apart_by_their_order():
    body = "tokens = Reshape(x, flat) scaled = Softmax(tokens) y = Reshape(scaled, back)"
    _, reshaped = freed(static("1,4,4,4", body, flat=[1, 4, 16], back=[1, 2, 2, 4, 4]), ["N", 4, "H", "W"])
    assert list(map(str, reshaped.result["y"].shape)) == ["N", "2", "2", "H", "W"]


def test_weights_tell_which_part_of_a_split_size_grows():
    model = static("1,16", "frames = Reshape(x, to) y = MatMul(frames, w)", to=[1, 4, 4], w=(4, 3))
    x = floats(2, 28)
    new, _ = freed(model, ["N", "T"])
    np.testing.assert_allclose(run(new, {"x": x})["y"], x.reshape(2, 7, 4) @ floats(4, 3), atol=1e-5)


def test_joined_levels_keep_their_last_factor():
    body = "flat = Reshape(x, rows) levels = Concat<axis=1>(flat, flat) y = Reshape(levels, boxes)"
    x = floats(2, 7, 8)
    new, _ = freed(static("1,3,8", body, rows=[1, 24], boxes=[1, 12, 4]), ["N", "S", 8])
    np.testing.assert_array_equal(run(new, {"x": x})["y"], np.concatenate([x, x], 1).reshape(2, -1, 4))


def test_a_resize_takes_the_size_of_the_tensor_that_it_is_added_to():
    body = 'small = MaxPool<kernel_shape=[2], strides=[2]>(x) large = Resize(small, "", "", to) y = Add(large, x)'
    new, reshaped = freed(static("1,2,8", body, to=[1, 2, 8]), ["N", 2, "T"])
    assert run(new, {"x": (3, 2, 11)})["y"].shape == (3, 2, 11)
    assert reshaped.problems == []


@pytest.mark.parametrize("asked", [["S", "N", 3], [9, 2, 3], [9, 1, 3]])
def test_the_sequence_may_come_first(asked):
    body = "steps = GRU<hidden_size=2>(x, w, r) y = Reshape(steps, to)"
    new, _ = freed(static("5,1,3", body, w=(1, 6, 3), r=(1, 6, 2), to=[5, 1, 2]), asked)
    batch = 1 if asked[1] == 1 else 2
    assert run(new, {"x": (9, batch, 3)})["y"].shape == (9, batch, 2)


TWO_OPTIONS = """small = MaxPool<kernel_shape=[2], strides=[2]>(x) even = Resize(small, "", double)
    again = MaxPool<kernel_shape=[2], strides=[2]>(even) y = Resize(again, "", "", to)"""

SUM = "sum = ReduceSum(x, axis)"
BOTH_WAYS = """rows = Reshape(x, flat) turned = Transpose<perm=[0, 2, 1]>(x) columns = Reshape(turned, flat)
    both = Add(columns, rows) y = Reshape(both, back)"""
LAST_STEP = "() => (float[1, 2] step) { step = Gather<axis=2>(x, last) }"
IN_BRANCHES = f"y = If(test) <then_branch = a {LAST_STEP}, else_branch = b {LAST_STEP}>"
BACKWARDS = {"start": [-1], "stop": [-17], "axis": [2], "step": [-1]}
STEPS = 'steps = Transpose<perm=[2, 0, 1]>(x) y = GRU<hidden_size=2>(steps, w, r, "", lengths)'


@pytest.mark.parametrize(
    ("body", "constants", "reason"),
    [
        ("flat = Flatten(x) y = Gemm<transB=1>(flat, w)", {"w": (5, 32)}, "constant 'w' [5, 32] fixes"),
        ("y = Add(x, positions)", {"positions": (1, 1, 16)}, "constant 'positions' [1, 1, 16] fixes"),
        ("t = Transpose<perm=[0, 2, 1]>(x) y = Conv(t, w)", {"w": (3, 16, 1)}, "its weights fix"),
        ("y = Reshape(x, to)", {"to": [1, 2, 4, 4]}, "splits T into 4 * 4"),
        ("y = AveragePool<kernel_shape=[16]>(x)", {}, "global pool"),
        ("y = Gather<axis=2>(x, last)", {"last": 15}, "position 15"),
        ("y = Slice(x, start, stop, axis)", {"start": [0], "stop": [8], "axis": [2]}, "position 8"),
        ("y, rest = Split<axis=2>(x, parts)", {"parts": [4, 12]}, "works only where T == 16"),
        ('y = Resize(x, "", "", to)', {"to": [1, 2, 32]}, "may be a constant"),
        (TWO_OPTIONS, {"double": np.float32([1, 1, 2]), "to": [1, 2, 16]}, "may be T or 2*(T//2)"),
        ("sum = ReduceSum(x, axis) y = Div(sum, count)", {"axis": [2], "count": np.float32(16)}, "may count"),
        (f"{SUM} row = Squeeze(sum, axis) y = Mul(row, part)", {"axis": [2], "part": np.float32(1 / 16)}, "may count"),
        (f"{SUM} y = Div(sum, unbiased)", {"axis": [2], "unbiased": np.float32(15)}, "may count"),
        ("mean = ReduceMean(x) y = Mul(mean, unbiased)", {"unbiased": np.float32(16 / 15)}, "may count"),
        ("parts = Div(x, count) y = ReduceSum(parts, axis)", {"axis": [2], "count": np.float32(16)}, "may count"),
        ("y, order = TopK(x, k)", {"k": [16]}, "the 16 in its input 'k'"),
        (STEPS, {"w": (1, 6, 2), "r": (1, 6, 2), "lengths": np.int32([16])}, "the 16 in its input 'lengths'"),
        ("row = Flatten(x) best = ArgMax<axis=1>(row) y = Mod(best, width)", {"width": 16}, "works on positions"),
        (IN_BRANCHES, {"test": True, "last": 15}, "needs T >= 16"),
        ("y, at = MaxPool<kernel_shape=[16]>(x)", {}, "needs T >= 16"),
        ("y = Slice(x, start, stop, axis, step)", BACKWARDS, "position -17"),
        ('y = Resize(x, "", "", to)', {"to": [1, 2, 16]}, "may be 16 or T"),
        ("y = ConvTranspose<strides=[2], output_shape=[32]>(x, w)", {"w": (2, 1, 3)}, "to 32"),
        ("y = Pad(x, pads)", {"pads": [0] * 6}, "computed from its size"),
        ("rows = Unsqueeze(x, axis) y = Expand(rows, to)", {"axis": [2], "to": [1, 2, 16, 16]}, "may be 16 or T"),
    ],
)
def test_a_length_that_the_graph_does_not_settle_is_declined(body, constants, reason):
    layer, message = declined(static("1,2,16", body, **constants), [1, 2, "T"])
    assert layer == "y"
    assert reason in message


def test_only_a_mask_that_hides_nothing_fits_any_length():
    body = 'scores = Einsum<equation="bqd,bkd->bqk">(x, x) y = Add(scores, mask)'
    x = floats(3, 9, 2)
    new, _ = freed(static("2,6,2", body, mask=np.zeros((2, 6, 6), "float32")), ["N", "S", 2])
    np.testing.assert_allclose(run(new, {"x": x})["y"], x @ x.transpose(0, 2, 1), atol=1e-5)
    causal = np.triu(np.full((1, 6, 6), -1e9, "float32"), 1)
    assert declined(static("1,6,2", body, mask=causal), ["N", "S", 2]) == (
        "y",
        "its constant 'mask' was made for the sizes of the file",
    )


@pytest.mark.parametrize(
    ("body", "constants"),
    [
        ("y = AveragePool<kernel_shape=[4], strides=[4]>(x)", {}),
        ("y = MaxPool<kernel_shape=[3], strides=[2], pads=[0, 1]>(x)", {}),
        ("y = Pad(x, pads)", {"pads": [0, 0, -2, 0, 0, -2]}),
        (f"{SUM} y = Expand(sum, to)", {"axis": [2], "to": [1, 2, 16]}),
        ('features = Relu(x) y = Resize(features, "", "", to)', {"to": [1, 2, 16]}),
        (IN_BRANCHES, {"test": True, "last": 3}),
    ],
)
def test_what_is_assumed_is_a_warning(body, constants):
    _, reshaped = freed(static("1,2,16", body, **constants), [1, 2, "T"])
    assert [(problem.code, problem.layer) for problem in reshaped.problems] == [("assumed_size", "y")]


@pytest.mark.parametrize(
    ("body", "constants"),
    [
        ("y, rest = Split<axis=1>(x, halves)", {"halves": [16, 16]}),
        ("mean = ReduceMean(x, axis) y = Add(mean, epsilon)", {"axis": [2], "epsilon": np.float32(1e-5)}),
    ],
)
def test_a_number_that_fits_a_length_by_chance_is_a_constant(body, constants):
    new, reshaped = freed(static("1,32,16", body, **constants), [1, 32, "T"])
    feeds = {"x": (1, 32, 5)}
    np.testing.assert_array_equal(run(new, feeds)["y"], run(static("1,32,5", body, **constants), feeds)["y"])
    assert reshaped.problems == []


def test_a_length_of_1_hides_what_was_made_for_it():
    _, reshaped = freed(static("1,1,4", "y = Add(x, position)", position=(1, 1, 4)), [1, "S", 4])
    assert "S is 1 in the file" in reshaped.problems[0].message
    assert "global pool" in declined(static("1,2,1", "y = AveragePool<kernel_shape=[1]>(x)"), [1, 2, "T"])[1]


def test_an_axis_that_is_both_rows_and_columns_is_not_split():
    layer, reason = declined(static("1,4,4", BOTH_WAYS, flat=[1, 16], back=[1, 4, 4]), [1, "H", "W"])
    assert layer == "y"
    assert "splits H*W into 4 * 4" in reason


def test_an_affine_grid_takes_the_height_and_the_width():
    def warp(*shape):
        body = "grid = AffineGrid(theta, to) y = GridSample(x, grid)"
        return static(",".join(map(str, shape)), body, opset=20, theta=(1, 2, 3), to=list(shape))

    new, _ = freed(warp(1, 3, 8, 8), [1, 3, "H", "W"])
    feeds = {"x": (1, 3, 5, 7)}
    assert_close(run(new, feeds)["y"], run(warp(1, 3, 5, 7), feeds)["y"], atol=1e-5)


def test_a_number_for_the_batch_reaches_a_state_that_is_an_input():
    model = static("1,5,3", LSTM, w=(1, 8, 3), r=(1, 8, 2), first=[0])
    model.graph.input.append(onnx.helper.make_tensor_value_info("state", onnx.TensorProto.FLOAT, [1, 1, 2]))
    x, state = floats(4, 5, 3), floats(1, 4, 2)
    expected = np.concatenate([run(model, {"x": x[[n]], "state": state[:, [n]]})["y"] for n in range(4)])
    new, _ = freed(model, {"x": x.shape, "state": state.shape})
    assert_close(run(new, {"x": x, "state": state})["y"], expected, atol=1e-5)


def test_a_target_whose_external_data_is_missing_is_named_as_the_cause():
    model = static("1,2,3", "y = Reshape(x, to)", to=[1, 6])
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], "gone.bin")
    model.graph.initializer[0].ClearField("raw_data")
    assert "external data is missing" in declined(model, ["N", 2, 3])[1]


def test_an_output_that_was_folded_into_a_constant_is_a_warning():
    _, reshaped = freed(static("1,4", "y = Neg(positions)", positions=(4,)), [1, "S"])
    assert [problem.message for problem in reshaped.problems] == [
        "output 'y' [4] depends on no input, so it stays as it is"
    ]


def test_pins_behind_a_class_token_are_named():
    body = "all = Concat<axis=1>(token, x) y = Reshape(all, to)"
    (pin,) = load(static("N,3,4", body, token=(1, 1, 4), to=[1, 4, 2, 2])).explain("y").pins
    assert (pin.layer, pin.condition, pin.freeing_target) == ("y", "N == 1", None)


def test_pins_follow_the_batch_through_a_merged_axis():
    body = "heads = Reshape(x, split) weights = Softmax(heads) y = Reshape(weights, back)"
    pins = load(static("N,4,8", body, split=[4, 8], back=[1, 32])).explain("y").pins
    assert {pin.layer: pin.freeing_target for pin in pins} == {"heads": (-1, 8), "y": (-1, 32)}
