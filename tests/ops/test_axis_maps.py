"""What operations say of their axes. The numbers behind it are compared in the ONNX plugin's tests of `reshape`."""

import pytest

from shapeinfer import Context, Tensor, ops
from shapeinfer.engine.state import State


def tensor(*shape):
    return Tensor(shape, "float32")


def records(operation, *arguments, **options):
    state = State()
    state.axis_maps = []
    operation(Context(state), *arguments, **options)
    return [call.record for call in state.axis_maps]


def passed_on(record):
    """For each operand, the axis of the first result to which each axis goes unmixed."""
    result = record.results[0]
    kept = set(result) - record.mixed - {None}
    return [[result.index(label) if label in kept else None for label in labels] for _, labels in record.operands]


@pytest.mark.parametrize(
    ("operation", "arguments", "options", "expected"),
    [
        (ops.elementwise, ["add", tensor(2, 3, 4), tensor(3, 1)], {}, [[0, 1, 2], [1, 2]]),
        (ops.transpose, [tensor(2, 3, 4), [2, 0, 1]], {}, [[1, 2, 0]]),
        (ops.reduce, [tensor(2, 3, 4), [-2], False], {}, [[0, None, 1]]),
        (ops.normalize, [tensor(2, 3, 4), [0]], {}, [[None, 1, 2]]),
        (ops.matrix_product, [tensor(5, 4, 3), tensor(4, 6)], {"transpose_a": True}, [[0, None, 1], [None, 2]]),
        (ops.matrix_product, [tensor(4), tensor(5, 4, 6)], {}, [[None], [0, None, 1]]),
        (ops.gather, [tensor(2, 3, 4), tensor(5, 6), 1], {}, [[0, None, 3], [1, 2]]),
        (ops.gather_nd, [tensor(2, 3, 4), tensor(2, 5, 1), 1], {}, [[0, None, 2], [0, 1, None]]),
        (ops.gather_elements, [tensor(2, 3, 4), tensor(2, 2, 5), 2], {}, [[0, None, None], [0, None, 2]]),
        (ops.tile, [tensor(2, 1, 4), [1, 3, 2]], {}, [[0, 1, None]]),
        (ops.pool, [tensor(2, 8, 8, 3), 2, ops.Window()], {"layout": "NHWC"}, [[0, None, None, 3]]),
        (ops.rnn, [tensor(7, 2, 3), [None], 5, 1], {"output_layout": "NTC"}, [[None, 0, None]]),
    ],
)
def test_axes_go_where_the_operation_takes_them(operation, arguments, options, expected):
    (record,) = records(operation, *arguments, **options)
    assert passed_on(record) == expected


def test_an_operation_speaks_for_those_that_it_calls():
    (record,) = records(ops.instance_norm, tensor(2, 3, 4))  # it calls `batch_norm`
    assert passed_on(record) == [[0, 1, None]]


def test_nothing_is_said_where_samples_may_mix_or_a_rank_is_unknown():
    assert records(ops.batch_norm, tensor(2, 3, 4)) == [None]  # without statistics, it takes the batch's
    assert records(ops.transpose, Tensor(None)) == [None]


def test_a_rule_may_state_its_samples():
    x, y = tensor(2, 3), tensor(2, 5, 7)
    (record,) = records(ops.each_sample, [y], [x, None])
    assert passed_on(record) == [[0, None]]
