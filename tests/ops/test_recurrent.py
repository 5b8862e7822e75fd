"""Recurrent layers against the shapes in each framework's manual, and their cost by hand."""

import pytest

import shapeinfer
from mac_counts import macs
from shapeinfer import Context, ShapeInferError, Tensor, ops
from shapeinfer.dims import symbol
from shapeinfer.engine.state import state_of

T, N = symbol("T"), symbol("N")


def shapes(outputs):
    return [output.shape for output in outputs]


@pytest.mark.parametrize(
    ("shape", "layout", "output_layout", "state_layout", "expected"),
    [
        ((T, N, 5), "TNC", "TDNC", "DNC", [(T, 2, N, 8), (2, N, 8)]),
        ((N, T, 5), "NTC", "NTDC", "NDC", [(N, T, 2, 8), (N, 2, 8)]),
        ((N, T, 5), "NTC", "NDTC", "NDC", [(N, 2, T, 8), (N, 2, 8)]),
        ((N, T, 5), "NTC", None, "DNC", [(N, T, 16), (2, N, 8)]),
        ((T, 5), "TC", None, "DC", [(T, 16), (2, 8)]),
    ],
)
def test_layouts_with_two_directions(shape, layout, output_layout, state_layout, expected):
    layouts = {"layout": layout, "output_layout": output_layout, "state_layout": state_layout}
    assert shapes(ops.rnn(Context(), Tensor(shape), [None], 8, 3, directions=2, **layouts)) == expected


def test_a_cell():
    ctx = Context()
    outputs = ops.rnn(ctx, Tensor((N, 5), "float16"), [Tensor((2, 8)), None], 8, 4, layout="NC")
    assert outputs == (Tensor((2, 8), "float16"),) * 3
    assert [str(condition.predicate) for condition in state_of(ctx).conditions] == ["N == 2"]
    assert macs(ctx) == 2 * 32 * (5 + 8)


def test_stacked_layers_with_projections():
    ctx = Context()
    options = {"state_layout": "DNC", "directions": 2, "layers": 3, "projection_size": 6}
    outputs = ops.rnn(ctx, Tensor((T, N, 5)), [None, None], 8, 4, **options)
    assert shapes(outputs) == [(T, N, 12), (6, N, 6), (6, N, 8)]
    # Each weight is used once for each step and sample. These are PyTorch's weight_ih, weight_hh and weight_hr.
    first, later = 32 * 5 + 32 * 6 + 6 * 8, 32 * 12 + 32 * 6 + 6 * 8
    assert macs(ctx) == T * N * 2 * (first + 2 * later)


@pytest.mark.parametrize(
    "wrong",
    [
        {"weights": Tensor((24, 6))},
        {"weights": Tensor((32, 5))},
        {"weights": Tensor((1, 24, 5))},
        {"recurrence": Tensor((24, 5))},
        {"lengths": Tensor((7,))},
        {"states": [Tensor((3, 8))]},
        {"states": [Tensor((2, 9))]},
        {"layout": "TNX"},
    ],
)
def test_inputs_that_do_not_fit(wrong):
    x = Tensor((7, 2, 5))
    fitting = {"states": [Tensor((2, 8))], "weights": Tensor((24, 5)), "recurrence": Tensor((24, 8))}
    assert shapes(ops.rnn(Context(), x, hidden_size=8, gates=3, **fitting)) == [(7, 2, 8), (2, 8)]
    with pytest.raises(ShapeInferError):
        ops.rnn(Context(), x, hidden_size=8, gates=3, **fitting | wrong)


def test_an_unknown_rank_takes_its_batch_from_a_state():
    ctx = Context()
    every_step, last = ops.rnn(ctx, Tensor(None), [Tensor((2, 8))], 8, 1)
    assert (every_step.shape[1:], last.shape) == ((2, 8), (2, 8))
    assert [record.factors for record in state_of(ctx).records] == [(None,)]


@pytest.mark.parametrize(
    ("domain", "type", "expected"),
    [
        ("ie", "GRUSequence", 2 * 10 * 192 * (32 + 64)),
        ("onnx", "LSTM", 7 * 2 * 64 * (10 + 16)),
        ("com.microsoft", "DynamicQuantizeLSTM", 7 * 2 * 64 * (10 + 16)),
        ("openvino", "RNNCell", 2 * 8 * (5 + 8)),
    ],
)
def test_each_dialect_counts_once(domain, type, expected):
    example = shapeinfer.default_registry().find(type, domain).example
    assert macs(shapeinfer.infer(type, example["inputs"], example["params"], domain=domain)) == expected
