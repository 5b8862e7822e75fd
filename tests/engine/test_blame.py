"""An error of a single layer names the input or the parameter at fault."""

import pickle
from collections import Counter
from types import SimpleNamespace

import pytest

import shapeinfer
from shapeinfer import Context, Params, ShapeInferError, Tensor, hookimpl
from shapeinfer.params import invalid_param

IMAGE = [1, 3, 9, 9]


def refusal(type, *inputs, **options):
    with pytest.raises(ShapeInferError) as caught:
        shapeinfer.infer(type, inputs, **options)
    return caught.value


def place(error):
    return f"{error.field}.{error.part}" if error.part else error.field


@pytest.mark.parametrize(
    ("type", "inputs", "wanted"),
    [
        ("Concat(axis=1)", ["1x3x27x28", "1x3x28x28"], "inputs.1"),
        ("onnx/Concat(axis=1)", [[1, 3, 27, 28], [1, 3, 27, 28], [1, 3, 28, 28]], "inputs.2"),
        ("onnx/Concat(axis=1)", [["N", 3, 27], ["N", 3]], "inputs.1"),
        ("onnx/Concat(axis=4)", [[4, 4], [4, 4]], "params.axis"),
        ("tensorflow/Concat", [{"value": 1}, [2, 3], [5, 3]], "inputs.2"),
        ("onnx/Add", [[2, 3], [4]], "inputs.1"),
        ("onnx/MatMul", [[5, 3], [5, 5]], "inputs.1"),
        ("Convolution(kernel=11, output=11)", [[11, 11, 9, 9]], "params.kernel"),
        ("Convolution(kernel=[3, 5], dilations=3, output=4)", [IMAGE], "params.kernel"),
        ("torch/Conv2d(3, 8, 11)", [["N", 3, 9, 9]], "params.kernel_size"),
        ("torch/Conv2d(4, 3, 3)", [IMAGE], "inputs.0"),
        ("torch/Conv2d(3, 8, 3)", [[9, 9]], "inputs.0"),
        ("torch/MaxPool2d(10)", [IMAGE], "params.kernel_size"),
        ("torch/Linear(8, 9)", [IMAGE], "inputs.0"),
        ("keras/Conv2D(8, 5)", [IMAGE], "params.kernel_size"),
        ("onnx/MaxPool(kernel_shape=[11, 11])", [IMAGE], "params.kernel_shape"),
        ("onnx/Conv", [IMAGE, [4, 3, 11, 11]], "inputs.1"),
        ("onnx/Conv", [IMAGE, [4, 3, 3, 3], [3]], "inputs.2"),
        ("onnx/BatchNormalization", [IMAGE, [3], [], [], [3]], "inputs.2"),
        ("onnx/Reshape", [[2, 3, 4], {"value": [5, 5]}], "inputs.1.value"),
        ("onnx/Reshape", [[2, 3, 4], {"value": [5, -1]}], "inputs.1.value"),
        ("onnx/Reshape", [[2, 3, 4], {"value": "4, 6+"}], "inputs.1.value"),
        ("onnx/Reshape", [[2, 3, 4], {"shape": [3], "value": [4, 6]}], "inputs.1.value"),
        ("onnx/Reshape", [[2, 3, 4], {"value": [4, 6], "dtype": "int65"}], "inputs.1.dtype"),
        ("keras/Reshape((5, 5))", [[2, 3, 4]], "params.target_shape"),
        ("onnx/Unsqueeze", [[7, 7], {"value": [7]}], "inputs.1.value"),
        ("tensorflow/MaxPoolV2(padding='VALID')", [IMAGE, {"value": [2] * 4}, {"value": [1] * 4}], "inputs.1.value"),
        ("Convolution(output=4)", [IMAGE], "params.kernel"),
        ("nn.Sequential(Conv2d(3, 8, 0))", [IMAGE], "params.layers"),
    ],
)
def test_the_field_at_fault(type, inputs, wanted):
    assert place(refusal(type, *inputs)) == wanted


def test_one_tuple_may_serve_two_inputs():
    square = (3, 3)
    assert refusal("onnx/Gemm", square, square, (2,)).field == "inputs.2"
    oblong = (2, 3)
    assert refusal("onnx/MatMul", oblong, oblong).field == "inputs.1"


@pytest.mark.parametrize(
    ("type", "others"),
    [
        ("Convolution(kernel=[7, 7], output=64)", []),
        ("Pooling(kernel=[3, 3], strides=[2, 2], auto_pad='same_upper')", []),
        ("onnx/Conv", [[64, 3, 7, 7]]),
        ("onnx/MaxPool(kernel_shape=[3, 3])", []),
        ("openvino/Convolution(strides=[1, 1], dilations=[1, 1], pads_begin=[0, 0], pads_end=[0, 0])", [[8, 3, 7, 7]]),
        ("keras/Conv2D(8, 3)", []),
    ],
)
def test_an_image_without_its_batch(type, others):
    error = refusal(type, "3x224x224", *others)
    assert error.field == "inputs.0"
    assert error.message.endswith("no batch axis: expected rank 4, such as [1, 3, 224, 224], found [3, 224, 224]")


def test_a_kernel_that_no_batch_would_mend_is_blamed():
    assert refusal("Convolution(kernel=[3, 3, 3], output=4)", [3, 9, 9]).field == "params.kernel"
    assert refusal("Convolution(kernel=[3, 3, 3], output=4)", IMAGE).field == "params.kernel"


def test_the_error_can_be_pickled():
    error = refusal("onnx/Add", ["N", 3], ["N", 4])
    assert pickle.loads(pickle.dumps(error)).to_json() == error.to_json()


class Sizes(Params):
    most: int
    decoy: int


def strangers(quick, calls):
    @shapeinfer.rule("Total", domain="acme", quick=quick, params=Sizes)
    def total(ctx: Context, params: Sizes, decoy: Tensor, x: Tensor) -> Tensor:
        calls.append(params)
        rows, columns = ctx.dims(x, 2)
        ctx.require(rows + columns <= params.most, "too many", expected=f"at most {params.most}", found=rows + columns)
        return decoy

    plugin = SimpleNamespace(shapeinfer_rules=hookimpl(lambda: [total]))
    return shapeinfer.builtin_registry().with_plugins({"acme": plugin})


def test_a_field_that_only_holds_the_same_number_is_not_blamed():
    registry = strangers(True, [])
    assert refusal("acme/Total(most=5, decoy=12)", [12, 12], [4, 8], registry=registry).field == "inputs.1"


def test_a_rule_is_called_again_only_after_an_error_and_only_if_it_is_quick():
    calls = []
    shapeinfer.infer("acme/Total(most=50, decoy=1)", [[1], [4, 8]], registry=strangers(True, calls))
    slow = strangers(False, calls)
    assert refusal("acme/Total(most=5, decoy=12)", [12], [4, 8], registry=slow).field is None
    assert refusal("acme/Total(most=5, decoy=12)", [12], [4], registry=slow).field == "inputs.1"
    assert len(calls) == 3


def test_a_parameter_that_the_type_lacks_is_not_named():
    @shapeinfer.rule("Narrow", domain="acme", quick=True, params=Sizes)
    def narrow(ctx: Context, params: Sizes, x: Tensor) -> Tensor:
        if params.most > 4:
            raise invalid_param("width", "at most 4", params.most)  # as a helper of several types may
        return x

    plugin = SimpleNamespace(shapeinfer_rules=hookimpl(lambda: [narrow]))
    registry = shapeinfer.builtin_registry().with_plugins({"acme": plugin})
    assert refusal("acme/Narrow(most=9, decoy=1)", [2], registry=registry).field == "params.most"


def with_longer_axis(inputs):
    """The inputs of an example, with each size in turn one greater."""
    for index, given in enumerate(inputs):
        tensor = given if isinstance(given, dict) else {"shape": given}
        if "value" in tensor or not isinstance(tensor.get("shape"), list | tuple):
            continue
        for axis, size in enumerate(tensor["shape"]):
            if type(size) is int:
                shape = [*tensor["shape"][:axis], size + 1, *tensor["shape"][axis + 1 :]]
                yield [*inputs[:index], tensor | {"shape": shape}, *inputs[index + 1 :]]


@pytest.mark.parametrize("domain", shapeinfer.default_registry().domains)
def test_in_every_domain_most_errors_name_a_field_that_the_type_has(domain):
    named = Counter()
    for rule in shapeinfer.default_registry().rules(domain):
        if not rule.example:
            continue
        layer = shapeinfer.layer(rule.name, rule.example.get("params"), domain=domain)
        for inputs in with_longer_axis(list(rule.example.get("inputs", ()))):
            try:
                layer.infer(*inputs)
            except ShapeInferError as error:
                group, _, name = (error.field or "").partition(".")
                named[bool(name)] += 1
                if name and group == "inputs":
                    assert inputs[int(name)] is not None, (rule, error)
                elif name:
                    assert name in rule.params.model_json_schema()["properties"], (rule, error)
    assert named[True] >= 9 * named[False]


@pytest.mark.parametrize("text", ["4 6", "4x6", "(4, 6)"])
def test_a_text_of_several_numbers_is_a_vector_and_no_fault(text):
    assert shapeinfer.infer("onnx/Reshape", [[2, 3, 4], {"value": text}]).outputs[0].shape == (4, 6)
