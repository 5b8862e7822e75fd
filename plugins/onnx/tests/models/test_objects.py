"""Models in memory: `shapeinfer.load(ModelProto)` and `infer_shapes`."""

import numpy as np
import onnx
import pytest
from google.protobuf.message import EncodeError
from onnx import numpy_helper
from onnxruntime import quantization

import shapeinfer
from shapeinfer_onnx import infer_shapes

from .engine import floats, proto, run
from .test_annotating import declared

# The reshape's target is computed, and onnx's own inference gives no type to what follows onnxruntime's Gelu.
NETWORK = """
g (float[batch, 3, height, 16] x) => (float[?, ?] y) <int64[1] rest = {512}, int64[1] any = {-1}> {
    features = Conv <pads = [1, 1, 1, 1]> (x, kernel)
    active = com.microsoft.Gelu(features)
    rows = Transpose <perm = [0, 2, 1, 3]> (active)
    target = Concat <axis = 0> (any, rest)
    flat = Reshape(rows, target)
    y = MatMul(flat, weight)
}
"""


@pytest.fixture
def network():
    model = proto(NETWORK)
    model.opset_import.add(domain="com.microsoft", version=1)
    weights = {"kernel": floats(32, 3, 3, 3), "weight": floats(512, 48)}
    model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in weights.items())
    return model


def test_a_proto_loads_like_its_file(network):
    model = shapeinfer.load(network)
    assert (model.format, model.infer(sizes={"batch": 2, "height": 5})["y"].shape) == ("onnx", (10, 48))
    saved = onnx.ModelProto.FromString(model.annotate(model.infer()))
    assert saved.graph.initializer == network.graph.initializer


def test_a_loaded_model_does_not_follow_later_changes(network):
    model = shapeinfer.load(network)
    network.graph.Clear()
    assert model.infer((1, 3, 4, 16))["y"].shape == (4, 48)


def test_a_proto_without_a_graph():
    with pytest.raises(shapeinfer.UnreadableModelError, match="has no graph"):
        shapeinfer.load(onnx.ModelProto())


def test_shapes_go_into_a_copy_that_keeps_its_weights(network):
    before = network.SerializeToString()
    annotated = infer_shapes(network)
    assert network.SerializeToString() == before
    assert annotated.graph.initializer == network.graph.initializer
    assert declared(annotated.graph)["rows"] == ["batch", "height", 32, 16]
    assert declared(annotated.graph)["y"] == ["batch*height", 48]
    onnx.checker.check_model(annotated, full_check=True)


def test_inputs_and_sizes_apply(network):
    shapes = declared(infer_shapes(network, {"x": ("N", 3, "H", 16)}, sizes={"N": 2}).graph)
    assert (shapes["x"], shapes["y"]) == ([2, 3, "H", 16], ["2*H", 48])


def test_a_layer_that_fails_is_raised(network):
    with pytest.raises(shapeinfer.ShapeMismatchError, match="Conv"):
        infer_shapes(network, (1, 4, 8, 16))


def test_only_a_proto_is_taken():
    with pytest.raises(shapeinfer.InvalidRequestError, match="found str"):
        infer_shapes("model.onnx")


def test_weights_past_the_limit_of_protobuf(network, monkeypatch):
    serialize = onnx.ModelProto.SerializeToString

    def with_a_low_limit(model):
        if len(data := serialize(model)) > 50_000:
            raise EncodeError
        return data

    monkeypatch.setattr(onnx.ModelProto, "SerializeToString", with_a_low_limit)
    with pytest.raises(shapeinfer.TooLargeError, match="infer_shapes"):
        shapeinfer.load(network)
    assert infer_shapes(network).graph.initializer == network.graph.initializer


class Samples(quantization.CalibrationDataReader):
    def __init__(self, *feeds):
        self.feeds = iter(feeds)

    def get_next(self):
        return next(self.feeds, None)


def quantized(model, path, feeds):
    """The model after `quantize_static`, and the tensors that this quantizes."""
    source = path.with_suffix(".source.onnx")
    onnx.save(model, source)  # given a ModelProto, quantize_static takes its weights away
    quantization.quantize_static(source, path, Samples(feeds), op_types_to_quantize=["Conv", "MatMul"])
    result = onnx.load(path)
    return result, {node.input[0] for node in result.graph.node if node.op_type == "QuantizeLinear"}


def test_in_place_of_symbolic_shape_infer_before_quantizing(network, tmp_path):
    feeds = {"x": floats(2, 3, 6, 16)}
    _, without_shapes = quantized(network, tmp_path / "plain.onnx", feeds)
    assert "flat" not in without_shapes

    model, with_shapes = quantized(infer_shapes(network), tmp_path / "quantized.onnx", feeds)
    assert with_shapes >= {"x", "features", "flat"}
    for shape in ((2, 3, 6, 16), (1, 3, 5, 16)):
        expected, found = run(network, {"x": shape})["y"], run(model, {"x": shape})["y"]
        assert found.shape == expected.shape
        assert np.linalg.norm(found - expected) < 0.1 * np.linalg.norm(expected)
