"""Writing a layer as in Python, and what only we say of it. The expected figures are worked out by hand."""

import pytest

import shapeinfer
from shapeinfer import InvalidParamsError, TooLargeError, UnknownTypeError


def shapes(type, *inputs):
    return shapeinfer.infer(type, inputs).shapes


@pytest.mark.parametrize("prefix", ["keras/", "keras.layers.", "tf.keras.layers."])
def test_arguments_come_in_the_order_of_keras(prefix):
    assert shapes(f"{prefix}Conv2D(8, 3, 2, 'same')", (1, 9, 10, 3)) == ((1, 5, 5, 8),)
    assert shapes(f"{prefix}RandomRotation(0.2, 'reflect')", (1, 9, 10, 3)) == ((1, 9, 10, 3),)


def test_conv_3d_transpose_has_its_data_format_before_its_output_padding():
    layer = "keras/Conv3DTranspose(8, 3, 1, 'valid', 'channels_first')"
    assert shapes(layer, (1, 2, 4, 5, 6)) == ((1, 8, 6, 7, 8),)


def test_an_operation_is_no_layer():
    assert shapes("keras.layers.Add()", (2, 2, 3), (2, 3)) == ((2, 2, 3),)
    assert shapes("keras.layers.Add()", (2, 5, 3), (2, 3)) == ((2, 5, 3),)
    assert shapes("keras.ops.add", (2, 5, 3), (5, 3)) == ((2, 5, 3),)
    assert shapes("keras.ops.get_item('..., 1:-1:2, None, 0')", (2, 9, 3)) == ((2, 4, 1),)


def test_none_is_not_the_default():
    assert shapes("keras/Bidirectional(LSTM(64))", (2, 7, 3)) == ((2, 128),)
    assert shapes("keras/Bidirectional(LSTM(64), None)", (2, 7, 3)) == ((2, 64), (2, 64))


@pytest.mark.parametrize(
    ("type", "macs"),
    [
        ("Dense(4)", 2 * 7 * 3 * 4),
        ("TimeDistributed(Dense(4))", 2 * 7 * 3 * 4),
        ("SeparableConv1D(4, 3)", 2 * 5 * 3 * 3 + 2 * 5 * 3 * 4),
        ("Conv1DTranspose(4, 3, 2)", 2 * 7 * 3 * 3 * 4),
        ("Bidirectional(GRU(4))", 2 * 2 * 7 * 3 * 4 * (3 + 4)),
        ("Embedding(9, 4)", 0),
    ],
)
def test_multiply_accumulates(type, macs):
    assert shapeinfer.layer_cost(shapeinfer.infer(f"keras/{type}", [(2, 7, 3)])).macs == macs


def test_multiply_accumulates_of_attention():
    result = shapeinfer.infer("keras/MultiHeadAttention(2, 4)", [(1, 5, 6), (1, 7, 3)])
    projections, products = 5 * 6 * 8 + 2 * 7 * 3 * 8 + 5 * 8 * 6, 2 * 2 * 5 * 7 * 4
    assert shapeinfer.layer_cost(result).macs == projections + products


def test_an_activation_must_be_known():
    with pytest.raises(InvalidParamsError, match="did you mean 'relu'"):
        shapeinfer.layer("keras/Dense(4, 'rellu')")
    function = {"module": "builtins", "class_name": "function", "config": "halve", "registered_name": "function"}
    with pytest.raises(UnknownTypeError, match="Custom>halve"):
        shapeinfer.layer("keras/Dense(4)", {"activation": function})


def test_layers_nest_only_so_deep():
    layer = {"class_name": "ReLU", "config": {}}
    for _ in range(40):
        layer = {"class_name": "TimeDistributed", "config": {"layer": layer}}
    with pytest.raises(TooLargeError, match="SHAPEINFER_MAX_NESTING"):
        shapeinfer.layer("keras/TimeDistributed", {"layer": layer})
