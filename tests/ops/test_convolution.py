"""Convolutions, beside hand arithmetic."""

import pytest

from mac_counts import macs, macs_of_example
from shapeinfer import Context, InvalidInputsError, InvalidParamsError, ShapeMismatchError, Tensor, ops
from shapeinfer.dims import symbol
from shapeinfer.engine.state import state_of
from shapeinfer.ops import Window

N, H = symbol("N"), symbol("H")
UNKNOWN = Tensor(None)


def tensor(*shape):
    return Tensor(shape, "float32")


def conditions(ctx):
    return {str(condition.predicate) for condition in state_of(ctx).conditions}


@pytest.mark.parametrize(
    ("window", "sizes"),
    [
        (Window(), (8, 8)),
        (Window(2, 1), (5, 5)),
        (Window([1, 2], [0, 3]), (8, 7)),
        (Window(1, 1, padding_end=[0, 2]), (9, 11)),
        (Window(1, -1), (6, 6)),
        (Window(dilations=(3, 1)), (4, 8)),
        (Window(input_dilations=2), (17, 19)),
        (Window(3, "same", 2), (4, 4)),
        (Window(2, "valid"), (4, 4)),
    ],
)
def test_a_window_gives_the_spatial_sizes(window, sizes):
    y = ops.convolution(Context(), tensor(2, 3, 10, 12), tensor(8, 3, 3, 5), tensor(8), window)
    assert y == tensor(2, 8, *sizes)


@pytest.mark.parametrize(
    ("layout", "x", "kernel_layout", "weights", "y"),
    [
        ("NCHW", (2, 6, 10, 12), "OIHW", (8, 3, 3, 5), (2, 8, 8, 8)),
        ("NHWC", (2, 10, 13, 6), "HWIO", (3, 5, 3, 8), (2, 8, 9, 8)),
        ("N...C", (2, 10, 6), "O...I", (8, 4, 3), (2, 7, 8)),
        ("C...", (6, 10), "OI...", (8, 3, 4), (8, 7)),
        ("NC...", (2, 6, 10), "GOI...", (2, 4, 3, 4), (2, 8, 7)),
        ("NC...", (2, 6, 10), "...IGO", (4, 3, 2, 4), (2, 8, 7)),
    ],
)
def test_layouts_place_the_axes(layout, x, kernel_layout, weights, y):
    layouts = {"layout": layout, "kernel_layout": kernel_layout}
    assert ops.convolution(Context(), tensor(*x), tensor(*weights), None, Window(), groups=2, **layouts).shape == y


def test_a_layer_without_weights_states_its_filters():
    ctx = Context()
    y = ops.convolution(ctx, tensor(N, 6, H, 9), None, None, Window(2), groups=3, kernel_size=3, out_channels=12)
    assert y.shape == (N, 12, (H - 1) // 2, 4)
    assert conditions(ctx) == {"H >= 3"}
    assert macs(ctx) == N * 12 * ((H - 1) // 2) * 4 * 2 * 9


def test_a_depthwise_convolution_has_a_group_for_each_channel():
    ctx, layouts = Context(), {"layout": "NHWC", "kernel_layout": "IHWO"}
    y = ops.convolution(ctx, tensor(1, 8, 8, 4), tensor(1, 3, 3, 12), None, Window(), groups=None, **layouts)
    assert y.shape == (1, 6, 6, 12)
    assert macs(ctx) == 6 * 6 * 12 * 9
    with pytest.raises(ShapeMismatchError, match="output channels must be a multiple of 4"):
        ops.convolution(ctx, tensor(1, 8, 8, 4), tensor(1, 3, 3, 10), None, Window(), groups=None, **layouts)


def test_batch_groups_split_the_batch():
    assert ops.convolution(Context(), tensor(6, 3, 5), tensor(4, 3, 2), None, Window(), batch_groups=2).shape == (
        3,
        4,
        4,
    )


@pytest.mark.parametrize(
    ("x", "weights", "options", "message"),
    [
        ((1, 4, 8), (8, 3, 3), {}, "input channels must match the weights"),
        ((1, 6, 8), (7, 3, 3), {"groups": 2}, "output channels must be a multiple of 2"),
        ((5, 3, 8), (8, 3, 3), {"batch_groups": 2}, "batch must be a multiple of 2"),
        ((1, 3, 2), (8, 3, 3), {}, "kernel must fit the padded length"),
        ((1, 3, 8), (8, 3, 0), {}, "kernel can't be empty"),
        ((1, 3, 8), (8, 3, 3), {"kernel_size": 2}, "stated size must match the weights"),
    ],
)
def test_operands_that_dont_fit_are_refused(x, weights, options, message):
    with pytest.raises(ShapeMismatchError, match=message):
        ops.convolution(Context(), tensor(*x), tensor(*weights), None, Window(), **options)


def test_wrong_ranks_and_biases_are_refused():
    with pytest.raises(InvalidInputsError, match="the weights"):
        ops.convolution(Context(), tensor(1, 3, 8), tensor(8, 3, 3, 3), None, Window())
    with pytest.raises(ShapeMismatchError, match="the bias"):
        ops.convolution(Context(), tensor(1, 3, 8), tensor(8, 3, 3), tensor(7), Window())


def test_an_error_uses_the_dialects_name_of_a_setting():
    window = Window([1, 1], names={"strides": "stride"})
    with pytest.raises(InvalidParamsError, match="stride needs an entry for each axis") as caught:
        ops.convolution(Context(), tensor(1, 3, 8), tensor(8, 3, 3), None, window)
    assert caught.value.field == "params.stride"


@pytest.mark.parametrize("operation", [ops.convolution, ops.transposed_convolution])
def test_anything_may_tell_the_rank(operation):
    assert operation(Context(), UNKNOWN, tensor(3, 3, 2, 2), None, Window()).shape[1] == 3
    assert operation(Context(), tensor(2, 3, 8), UNKNOWN, None, Window()).shape[0] == 2
    assert operation(Context(), UNKNOWN, UNKNOWN, None, Window([1, 1, 1])).rank == 5
    assert operation(Context(), UNKNOWN, UNKNOWN, None, Window(), layout="NHWC").rank == 4
    ctx = Context()
    assert operation(ctx, UNKNOWN, Tensor(None, "float16"), None, Window()) == Tensor(None, "float16")
    assert macs(ctx) is None


@pytest.mark.parametrize(
    ("window", "options", "size"),
    [
        (Window(2), {}, 11),
        (Window(2, 1), {"output_padding": 1}, 10),
        (Window(2, 0, 2, padding_end=3), {}, 10),
        (Window(4, "same"), {}, 20),
        (Window(2), {"output_size": [12]}, 12),
        (Window(2, "same"), {"output_size": Tensor((1,), "int64", (9,))}, 9),
        (Window(2), {"output_size": [4], "output_check": "at_most"}, 4),
        (Window(2), {"output_size": [99], "output_check": "none"}, 99),
    ],
)
def test_a_transposed_convolution_enlarges(window, options, size):
    ctx = Context()
    y = ops.transposed_convolution(ctx, tensor(2, 6, 5), tensor(6, 4, 3), tensor(8), window, groups=2, **options)
    assert y == tensor(2, 8, size)
    assert macs(ctx) == 2 * 6 * 5 * 4 * 3


@pytest.mark.parametrize(("size", "check"), [(10, "exact"), (13, "exact"), (13, "at_most")])
def test_a_stated_output_must_suit_the_input(size, check):
    with pytest.raises(ShapeMismatchError, match="the input's length"):
        ops.transposed_convolution(
            Context(), tensor(2, 6, 5), tensor(6, 4, 3), None, Window(2), output_size=[size], output_check=check
        )


@pytest.mark.parametrize(
    ("weights", "options"),
    [
        (tensor(3, 3, 8, 6), {"kernel_layout": "HWOI"}),
        (tensor(2, 3, 4, 3, 3), {"kernel_layout": "GIO..."}),
        (None, {"kernel_size": 3, "out_channels": 8, "groups": 2}),
    ],
)
def test_a_transposed_convolution_with_the_channels_last(weights, options):
    y = ops.transposed_convolution(Context(), tensor(N, H, 5, 6), weights, None, Window(2), layout="NHWC", **options)
    assert y.shape == (N, 2 * H + 1, 11, 8)


def test_offsets_and_mask_have_channels_for_each_tap():
    def deformed(offsets, mask=None, **options):
        x, weights = tensor(1, 10, 12, 4), tensor(8, 4, 3, 3)
        options |= {"offset_groups": 2, "layout": "NHWC"}
        return ops.deformable_convolution(ctx, x, weights, None, Window(), offsets, mask, **options)

    ctx = Context()
    assert deformed(tensor(1, 8, 10, 36), tensor(1, 8, 10, 18)) == tensor(1, 8, 10, 8)
    assert macs(ctx) == 8 * 10 * 8 * 4 * 9
    with pytest.raises(ShapeMismatchError, match="the mask"):
        deformed(tensor(1, 8, 10, 36), tensor(1, 8, 10, 9))
    with pytest.raises(ShapeMismatchError, match="the offsets"):
        deformed(tensor(1, 9, 10, 36))
    with pytest.raises(ShapeMismatchError, match="the offsets"):
        deformed(tensor(1, 8, 10, 18), offsets_check="channels")
    assert deformed(tensor(1, 9, 10, 36), offsets_check="channels") == tensor(1, 8, 10, 8)
    assert [problem.code for problem in state_of(ctx).problems] == ["shape_mismatch"]


@pytest.mark.parametrize(
    ("type", "count"),
    [
        ("ie/Convolution", 64 * 109 * 109 * 3 * 7 * 7),
        ("ie/Deconvolution", 64 * 28 * 28 * 32 * 4 * 4),
        ("onnx/Conv", 64 * 112 * 112 * 3 * 7 * 7),
        ("onnx/QLinearConv", 8 * 30 * 30 * 3 * 3 * 3),
        ("onnx/CausalConvWithState", 2 * 8 * 20 * 4),
        ("com.microsoft/NhwcFusedConv", 8 * 30 * 30 * 3 * 3 * 3),
        ("openvino/GroupConvolution", 8 * 10 * 12 * 3 * 3 * 3),
        ("xla/convolution", 64 * 112 * 112 * 3 * 7 * 7),
    ],
)
def test_every_dialect_counts_its_convolutions(type, count):
    assert macs_of_example(type) == count
