"""A legacy layer must fit its weights. The byte counts are worked out by hand."""

import pytest

IMAGE = (1, 4, 8, 8)
CONV = {"kernel": "3,3", "output": 6}


def blobs(weights, biases=0, precision=""):
    weights = f'<weights offset="0" size="{weights}" precision="{precision}"/>'
    return f'<blobs>{weights}<biases offset="0" size="{biases}"/></blobs>'


def errors(result):
    return [(problem.layer, problem.code) for problem in result.problems]


MISFIT = [("y", "shape_mismatch")]


@pytest.mark.parametrize(
    ("type", "shape", "params", "weights", "biases"),
    [
        ("Convolution", IMAGE, CONV, 864, 24),
        ("Convolution", IMAGE, CONV | {"group": 2, "precision": "FP16"}, 216, 12),
        ("Convolution", IMAGE, {"kernel-x": 3, "kernel-y": 1, "output": 6}, 288, 24),
        ("Deconvolution", IMAGE, CONV | {"group": 2}, 432, 24),
        ("BinaryConvolution", IMAGE, {"kernel": "3,3", "output": 5}, 23, 20),  # 180 bits
        ("FullyConnected", IMAGE, {"out-size": 10}, 10240, 40),
        ("InnerProduct", (1, 4), {"out-size": 10}, 160, 40),
        ("ScaleShift", IMAGE, {}, 16, 16),
        ("BatchNormalization", IMAGE, {}, 16, 16),
        ("PReLU", IMAGE, {}, 16, 0),
        ("Normalize", (1, 4), {}, 16, 0),
        ("RNNSequence", (1, 7, 4), {"hidden_size": 5}, 180, 20),
        ("GRUSequence", (1, 7, 4), {"hidden_size": 5}, 540, 60),
        ("GRUSequence", (1, 7, 4), {"hidden_size": 5, "linear_before_reset": 1}, 540, 80),
        ("LSTMSequence", (1, 7, 4), {"hidden_size": 5}, 720, 80),
    ],
)
def test_a_layer_must_fit_its_blobs(load, ir, type, shape, params, weights, biases):
    model = load(ir.one_layer(shape, type, inner=blobs(weights, biases), **params))
    assert errors(model.infer()) == []
    assert errors(model.infer([8 if size == 4 else size for size in shape])) == MISFIT
    sizes = model.compile(["C" if size == 4 else size for size in shape]).sizes()
    assert (sizes.sizes["C"].min, sizes.sizes["C"].max, sizes.complete) == (4, 4, True)
    if biases:
        assert errors(load(ir.one_layer(shape, type, inner=blobs(weights, biases + 4), **params)).infer()) == MISFIT


def test_a_cell_must_fit_its_blobs(load, ir):
    layers = [
        ir.layer(0, "x", "Input", outputs=[(1, 4)]),
        ir.layer(1, "state", "Input", outputs=[(1, 5)]),
        ir.layer(2, "y", "LSTMCell", [()] * 3, [()] * 2, blobs(720, 80), hidden_size=5),
    ]
    model = load(ir.net(layers, [(0, 10, 2, 0), (1, 10, 2, 1), (1, 10, 2, 2)]))
    assert errors(model.infer()) == []
    assert errors(model.infer({"x": (1, 5)})) == MISFIT


@pytest.mark.parametrize("type", ["ScaleShift", "PReLU", "Normalize"])
def test_one_weight_serves_any_number_of_channels(load, ir, type):
    result = load(ir.one_layer(IMAGE, type, inner=blobs(4))).infer((1, "C", 8, 8))
    assert (errors(result), list(result.conditions)) == ([], [])


def test_a_blob_may_have_its_own_precision(load, ir):
    assert load(ir.one_layer(IMAGE, "Convolution", inner=blobs(216, 24, "I8"), **CONV)).infer().ok


def test_a_blob_of_unknown_precision_leaves_the_sizes_incomplete(load, ir):
    model = load(ir.one_layer(IMAGE, "Convolution", inner=blobs(864), precision="MIXED", **CONV))
    assert model.infer().ok
    assert not model.compile((1, "C", 8, 8)).sizes().complete


def test_weights_for_one_pixel_fix_the_height_and_the_width(load, ir):
    model = load(ir.one_layer((1, 4, 1, 1), "FullyConnected", inner=blobs(160), **{"out-size": 10}))
    sizes = model.compile((1, 4, "H", "W")).sizes().sizes
    assert (sizes["H"].max, sizes["W"].max) == (1, 1)


def test_in_a_file_weights_that_are_inputs_must_fit_too(load, ir):
    layers = [
        ir.layer(0, "x", "Input", outputs=[IMAGE]),
        ir.const(1, "w", (6, 4, 3, 3), 0, 864, "FP32"),
        ir.layer(2, "y", "Convolution", [(), ()], **CONV),
    ]
    model = load(ir.net(layers, [(0, 10, 2, 0), (1, 10, 2, 1)]))
    assert errors(model.infer()) == []
    assert errors(model.infer((1, 3, 8, 8))) == MISFIT


@pytest.mark.parametrize(
    ("type", "params"),
    [
        ("Pooling", {"kernel": "3,3", "strides": "2,2", "kernel_size": 4}),
        ("Pooling", {"kernel": "3,3", "auto_pad": "valid", "pads_begin": "1,1"}),
        ("Flatten", {}),
        ("Resample", {"factor": 2, "scale": 3}),
    ],
)
def test_a_file_is_not_warned_of_what_its_converter_knew(load, ir, type, params):
    assert errors(load(ir.one_layer(IMAGE, type, **params)).infer()) == []
