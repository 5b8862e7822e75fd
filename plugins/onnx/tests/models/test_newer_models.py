"""Models that are newer than the installed onnx: the shapes are right, and what it can't write is refused."""

import onnx
import pytest

import shapeinfer
from shapeinfer import CannotReshapeError, InvalidRequestError

from .engine import load, proto

INT2 = 26  # a dtype of IR version 13, which onnx 1.19 doesn't know
RELU = "g (float[1,4] x) => (float[1,4] y) { y = Relu(x) }"


def test_newer_dtypes_and_operators_have_their_shapes():
    text = f"""g (float[N,2,4,6] x) => (float[] y, float[] z) {{
        y = SpaceToDepth<blocksize=2, mode="CRD">(x) narrow = Cast<to={INT2}>(y) z = Cast<to=1>(narrow) }}"""
    result = load(text, opset=28, ir=14).infer((5, 2, 4, 6))
    assert result.problems == []
    assert (result["narrow"].shape, result["narrow"].dtype) == ((5, 8, 2, 3), "int2")


def test_a_size_from_a_newer_attribute_is_right_or_has_a_name():
    """Channels 0 and 1 hold 1 to 4 and 5 to 8. CRD leaves them in that order, and DCR would put 5 second."""
    text = """g (float[1] x) => (float[] y) <float[1,2,2,2] c = {1, 2, 3, 4, 5, 6, 7, 8}, int64[1] flat = {-1},
        int64[1] second = {1}> { d = SpaceToDepth<blocksize=2, mode="CRD">(c) f = Reshape(d, flat)
        g = Gather(f, second) s = Cast<to=7>(g) y = ConstantOfShape(s) }"""
    (size,) = load(text, opset=28, ir=14).infer()["y"].shape
    assert size == 2 or shapeinfer.dims.is_vague(size)


def test_reshaping_asks_for_a_newer_onnx():
    with pytest.raises(CannotReshapeError, match="upgrade onnx"):
        load(RELU, ir=onnx.IR_VERSION + 1).reshape({"x": ("N", 4)})


def test_it_is_saved_as_binary_and_refused_as_onnxtxt(tmp_path):
    source = proto(RELU, ir=onnx.IR_VERSION + 1)
    weights = source.graph.initializer.add(name="w", data_type=INT2, dims=[4], raw_data=b"\x1b")
    model = load(source)
    with pytest.raises(InvalidRequestError, match="upgrade onnx"):
        model.save(tmp_path / "new.onnxtxt", model.infer())
    model.save(tmp_path / "new.onnx", model.infer())
    assert [path.name for path in tmp_path.iterdir()] == ["new.onnx"]
    assert list(onnx.load(tmp_path / "new.onnx").graph.initializer) == [weights]
