"""What a file declares is not taken for what a run gives."""

import numpy as np
import pytest

from shapeinfer.dims import is_vague

from .engine import load, proto, run


@pytest.mark.parametrize(
    ("body", "values", "shape"),
    [
        ("y = Expand(x, v)", [2, 5], (2, 5)),
        ("y = Tile(x, v)", [1, 5], (2, 5)),
        ("y = Reshape(x, v)", [1, 2], (1, 2)),
        ("y = ConstantOfShape(v)", [3, 5], (3, 5)),
        ("w = Abs(v) y = Expand(x, w)", [2, 5], (2, 5)),
        ("w = Concat<axis=0>(v, v) y = Pad(x, w)", [0, 2], (2, 5)),
        ("e = Expand(x, v) s = Squeeze(e) t = Constant<value=int64[2] {2, -1}>() y = Reshape(s, t)", [2, 5], (2, 5)),
    ],
)
@pytest.mark.parametrize("length", ["2", "K"])
def test_a_size_that_an_input_s_value_decides_is_not_the_declared_one(body, values, shape, length):
    model = proto(f"g (float[2,1] x, int64[{length}] v) => (float[2,2] y) {{ {body} }}")
    assert run(model, {"x": (2, 1), "v": np.array(values)})["y"].shape == shape
    inferred = load(model).infer()["y"].shape
    assert inferred is None or all(is_vague(ours) or ours == size for ours, size in zip(inferred, shape, strict=True))


def test_a_declared_size_is_used_after_an_unknown_operator():
    model = load("""g (float[6] x) => (float[2,3] y) <int64[2] to = {2, -1}> {
        odd = local.Oddity(x) same = Relu(odd) y = Reshape(same, to) }""")
    assert model.infer()["y"].shape == (2, 3)


def test_a_mask_that_is_declared_for_one_token():
    model = proto("""g (float[seq,4] x, float[past,4] cache, float[?] mask) => (float[] y) {
        keys = Concat<axis=0>(cache, x) turned = Transpose(keys) scores = MatMul(x, turned) y = Add(scores, mask) }""")
    model.graph.input[2].type.tensor_type.shape.dim[0].dim_param = "past + 1"  # an older onnx can't parse this
    (warning,) = load(model).compile().sizes().problems
    assert warning.message.endswith("--input mask=mask_0 (the shapes then also fit at seq=2, past=1, mask_0=3)")
    assert run(model, {"x": (2, 4), "cache": (1, 4), "mask": (3,)})["y"].shape == (2, 3)


@pytest.mark.parametrize("positions", ["float[seq,1] positions", "float[1,1] positions"])
def test_a_mask_that_is_declared_without_the_past(positions):
    model = proto(f"""g (float[seq,4] x, float[seq] mask, {positions}, float[past,4] cache) => (float[] y) {{
        q = Add(x, positions) keys = Concat<axis=0>(cache, q) turned = Transpose(keys) scores = MatMul(q, turned)
        y = Add(scores, mask) }}""")
    (warning,) = load(model).compile().sizes().problems
    assert "--input mask=mask_0 " in warning.message
    assert run(model, {"x": (2, 4), "positions": (1, 1), "cache": (2, 4), "mask": (4,)})["y"].shape == (2, 4)
