"""A request that may not mean what it says keeps its answer, and gets a warning. All sizes are worked out by hand."""

import pytest

import shapeinfer
from shapeinfer import InvalidParamsError
from shapeinfer.testing import check_rule

IMAGE = [1, 4, 8, 8]
CONV = {"kernel": 3, "output": 6}
XY = {"kernel-x": 3, "kernel-y": 3, "output": 6}


def codes(result):
    return [problem.code for problem in result.problems]


@pytest.mark.parametrize("rule", shapeinfer.builtin_registry().rules("ie"), ids=lambda rule: rule.name)
def test_no_example_gets_a_warning(rule):
    assert not check_rule(rule, tries=0).problems


@pytest.mark.parametrize(
    ("type", "params", "before", "fitting", "misfitting"),
    [
        ("Convolution", CONV, [], [[6, 4, 3, 3], [216]], [[6, 3, 3, 3], [3, 3, 4, 6], [4, 6, 3, 3], [215]]),
        ("Convolution", CONV | {"group": 2}, [], [[6, 2, 3, 3], [2, 3, 2, 3, 3]], [[6, 4, 3, 3]]),
        ("Convolution", XY | {"kernel-x": 1}, [], [[6, 4, 3, 1]], [[6, 4, 1, 3]]),
        ("Convolution", CONV, [[6, 4, 3, 3]], [[6], [1, 6, 1, 1]], [[4], [1]]),
        ("BinaryConvolution", CONV, [], [[6, 4, 3, 3]], [[6, 4, 1, 1]]),
        ("Deconvolution", CONV | {"group": 2}, [], [[4, 3, 3, 3]], [[6, 2, 3, 3]]),
        ("DeformableConvolution", CONV, [[1, 18, 6, 6]], [[6, 4, 3, 3]], [[6, 5, 3, 3]]),
        ("FullyConnected", {"out-size": 10}, [], [[10, 256], [2560]], [[256, 10], [10, 4]]),
        ("InnerProduct", {"out-size": 10}, [[10, 256]], [[10]], [[256]]),
        ("ScaleShift", {}, [], [[4], [1], [], [1, 4, 1, 1]], [[8]]),
        ("ScaleShift", {}, [[4]], [[4], [1]], [[3]]),
        ("PReLU", {}, [], [[4], [1], [4, 1, 1]], [[8]]),
        ("Normalize", {}, [], [[4], [1]], [[2]]),
        ("BatchNormalization", {}, [[4], [4], [4]], [[4]], [[1], [8]]),
    ],
)
def test_weights_that_do_not_fit(infer, type, params, before, fitting, misfitting):
    answer = infer(type, [IMAGE, *before], params).shapes
    for weights in fitting + misfitting:
        result = infer(type, [IMAGE, *before, weights], params)
        assert result.shapes == answer
        assert codes(result) == ([] if weights in fitting else ["shape_mismatch"]), weights


@pytest.mark.parametrize("weights", [[6, 4, 3, 3], [216]])
def test_with_a_symbolic_size_fitting_the_weights_is_a_condition(infer, weights):
    result = infer("Convolution", [[1, "C", 8, 8], weights], CONV)
    assert ([condition.expr for condition in result.conditions], codes(result)) == (["C == 4"], [])


def test_a_compiled_layer_keeps_its_answer_where_weights_do_not_fit():
    layer = shapeinfer.layer("Convolution", CONV)
    for channels in [4] * 40 + [5]:
        assert layer.shapes([1, channels, 8, 8], [6, 4, 3, 3]) == ((1, 6, 6, 6),)


@pytest.mark.parametrize("padding", [1, "1,1", [0, 1], "junk"])
def test_output_padding_is_an_error(infer, padding):
    with pytest.raises(InvalidParamsError, match=r"output_padding.*pads_end"):
        infer("Deconvolution", [IMAGE], CONV | {"strides": 2, "output_padding": padding})


def test_an_output_padding_of_0_changes_nothing(infer):
    assert infer("Deconvolution", [IMAGE], CONV | {"output_padding": "0,0"}).shapes == ((1, 6, 10, 10),)


@pytest.mark.parametrize(
    ("type", "more_inputs", "params", "name", "agreeing", "disagreeing"),
    [
        ("Pooling", [], {"kernel": 2, "strides": 2}, "kernel_size", 2, 4),
        ("Pooling", [], {"kernel": "2,4", "strides": 2}, "kernel_h", 2, 4),
        ("Pooling", [], {"kernel": "2,4", "strides": 2}, "kernel_w", 0, 2),
        ("Pooling", [], {"kernel": "2,4", "strides": 2}, "kernel-x", "4", "junk"),
        ("Pooling", [], {"kernel": 2, "strides": 2}, "stride", "1,1,2,2", "1,1,5,5"),
        ("Pooling", [], {"kernel": 2, "strides": 2, "pads_begin": 1}, "pad", 1, 0),
        ("Pooling", [], {"kernel_h": 2, "kernel_w": 2, "stride": 2}, "kernel_size", 2, 3),
        ("Pooling", [], {"kernel": 3, "strides": 2, "rounding_type": "floor"}, "rounding-type", "FLOOR", "ceil"),
        ("Convolution", [], CONV | {"strides": 2}, "stride", 2, 1),
        ("Convolution", [], CONV | {"strides": [1, 2]}, "stride-y", 0, 2),
        ("Convolution", [], CONV | {"pads_begin": 0, "pads_end": 1}, "pad-r", 1, 0),
        ("Convolution", [], CONV | {"dilations": 2}, "dilation_x", 2, 1),
        ("Convolution", [], XY | {"stride-x": 2, "stride-y": 1}, "strides", [1, 2], [2, 1]),
        ("Convolution", [], XY, "kernel_x", "3", 5),
        ("Convolution", [], CONV | {"auto_pad": "same_upper"}, "pads_begin", 1, 2),
        ("Convolution", [], CONV | {"auto_pad": "valid"}, "pads_begin", 0, 1),
        ("Deconvolution", [], CONV | {"auto_pad": "same_upper"}, "pads_begin", 1, 2),
        ("FullyConnected", [], {"out-size": 10}, "out_size", "10", 20),
        ("Resample", [], {"factor": 2}, "scale", "2.0", 3),
        ("Resample", [(1, 4, 16, 16)], {}, "factor", 2, 3),
        ("Interp", [], {"zoom_factor": 2}, "factor", 2, 3),
        ("Interp", [], {"height": 16, "width": 16}, "factor", 2, 3),
        ("Interp", [(1, 4, 16, 16)], {}, "height", 16, 20),
        ("Reshape", [(4, 64)], {}, "dim", [4, -1], [8, 32]),
        ("Crop", [[1, 4, 5, 5]], {"axis": 2, "offset": 1}, "dim", 5, 6),
        ("Crop", [], {"axis": 2, "offset": 1, "dim": 5, "crop_begin": 1}, "crop_end", 2, 1),
        ("Split", [], {"axis": 1, "out_sizes": [2, 2]}, "num_split", "2", 4),
    ],
)
def test_two_spellings_that_disagree(infer, type, more_inputs, params, name, agreeing, disagreeing):
    inputs = [IMAGE, *more_inputs]
    answer = infer(type, inputs, params).shapes
    for value, expected in ((agreeing, []), (disagreeing, ["unknown_param"])):
        result = infer(type, inputs, params | {name: value})
        assert (result.shapes, codes(result)) == (answer, expected), value


@pytest.mark.parametrize(
    ("type", "inputs", "params", "default", "shape"),
    [
        ("Pooling", [[1, 16, 75, 75]], {"kernel_size": 2, "stride": 2}, {"rounding_type": "ceil"}, (1, 16, 38, 38)),
        ("Pooling", [IMAGE], {"kernel": 2}, {"strides": 1}, (1, 4, 7, 7)),
        ("Pooling", [IMAGE], {"kernel_size": 2, "auto_pad": "same_upper"}, {"stride": 1}, (1, 4, 8, 8)),
        ("Flatten", [IMAGE], {}, {"axis": 0}, (256,)),
        ("Concat", [IMAGE, IMAGE], {}, {"axis": 1}, (1, 8, 8, 8)),
        ("Split", [[4, 4]], {"out_sizes": [1, 3]}, {"axis": 1}, (4, 1)),
        ("ReduceMean", [IMAGE, (2, 3)], {}, {"keep_dims": True}, (1, 4, 1, 1)),
    ],
)
def test_a_default_that_differs_from_pytorch(infer, type, inputs, params, default, shape):
    leaning, explicit = infer(type, inputs, params), infer(type, inputs, params | default)
    assert (leaning.shapes[0], codes(leaning)) == (shape, ["default_differs"])
    assert (explicit.shapes[0], codes(explicit)) == (shape, [])
    (name,) = default
    assert repr(name) in leaning.problems[0].message


@pytest.mark.parametrize(
    ("type", "inputs", "params"),
    [
        ("Pooling", [IMAGE], {"kernel": 2, "strides": 2}),
        ("Pooling", [[1, 4, "2*H", 8]], {"kernel": 2, "strides": 2}),
        ("Pooling", [[1, 4, "H", 8]], {"kernel": 3, "strides": 1}),
        ("Pooling", [IMAGE], {"kernel": 8}),
        ("Pooling", [IMAGE], {"kernel": 1}),
        ("Pooling", [IMAGE], {"kernel": 3, "strides": 2, "auto_pad": "valid"}),
        ("Flatten", [[6]], {}),
        ("Concat", [IMAGE, [1, 2, 8, 8]], {}),
        ("Concat", [IMAGE], {}),
        ("Split", [IMAGE], {"out_sizes": [1, 3]}),
    ],
)
def test_a_default_that_makes_no_difference(infer, type, inputs, params):
    assert not infer(type, inputs, params).problems


def test_rounding_is_reported_where_it_changes_a_formula(infer):
    result = infer("Pooling", [[1, 4, "H", 8]], {"kernel": 2, "strides": 2})
    assert "PyTorch rounds down, to [1, 4, H//2, 4]" in result.problems[0].message


@pytest.mark.parametrize(("height", "expected"), [(8, []), (9, ["default_differs"])])
def test_a_program_warns_at_the_sizes_where_a_default_matters(height, expected):
    pool = {"name": "pool", "type": "Pooling", "params": {"kernel": 2, "strides": 2}, "inputs": ["x"]}
    program = shapeinfer.load({"inputs": {"x": [1, 4, "H", 8]}, "layers": [pool]}).compile()
    assert codes(program({"H": height})) == expected
