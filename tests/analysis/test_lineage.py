"""The steps at sizes that happen to be equal are those at sizes that aren't."""

import random

import pytest

import shapeinfer
from harness import shared_cases
from shapeinfer.analysis.pasts import Pasts
from shapeinfer.dims import evaluate


def steps(model, tensor, inputs=None):
    """Each axis's steps, without their numbers."""
    traces = model.explain(tensor, inputs).dims
    return [[(step.layer, step.axis, step.note.partition(" of ")[0]) for step in trace.steps] for trace in traces]


def origins(model, tensor, inputs=None):
    return [(trace[0][0], trace[0][1]) for trace in steps(model, tensor, inputs)]


def random_rows(rng):
    """A chain of layers on a tensor of rank 4, which works at any sizes."""
    rows, last = [], "x"
    for index in range(8):
        name = f"layer{index}"
        order = rng.sample(range(4), 4)
        shape = (f"shape{index}", "Shape", {}, last)
        picked = (f"picked{index}", "Gather", {"axis": 0}, shape[0], {"value": order})
        mean = (f"mean{index}", "ReduceMean", {"keep_dims": True}, last, {"value": [order[0]]})
        turned = (f"turned{index}", "Permute", {"order": [0, 1, 3, 2]}, last)
        rows += rng.choice(
            [
                [(name, "Permute", {"order": order}, last)],
                [(name, "Concat", {"axis": order[0]}, last, last)],
                [(name, "Convolution", {"kernel": 3, "strides": 2, "pads_begin": 1, "output": 3}, last)],
                [(name, "Reshape", {"dim": [0, 0, -1, 1]}, last)],
                [shape, picked, (name, "Reshape", {}, last, picked[0])],
                [mean, (name, "Eltwise", {}, mean[0], last)],
                [turned, (name, "Gemm", {}, last, turned[0])],
            ]
        )
        last = name
    return rows


@pytest.mark.parametrize("seed", range(40))
def test_equal_sizes_change_no_step(network, seed):
    rows = random_rows(random.Random(seed))
    last = rows[-1][0]
    dynamic = network({"x": ["N", "C", "H", "W"]}, *rows)
    expected = steps(dynamic, last, (5, 7, 11, 13))
    assert len(expected) == 4
    assert steps(dynamic, last) == expected
    for shape in [(3, 3, 3, 3), (1, 1, 1, 1), (2, 1, 4, 4)]:
        assert steps(dynamic, last, shape) == expected, shape
        assert steps(network({"x": list(shape)}, *rows), last) == expected, shape


@pytest.mark.parametrize("declared", [[3, 3, 8, 8], ["N", "N", "S", "S"]])
def test_a_transposed_square_comes_from_the_other_axis(network, declared):
    model = network({"x": declared}, ("y", "Permute", {"order": [1, 0, 3, 2]}, "x"))
    assert origins(model, "y") == [("x", 1), ("x", 0), ("x", 3), ("x", 2)]


def test_an_unknown_type_is_not_said_to_pass_a_size_on(network):
    model = network({"x": [3, 3]}, ("odd", "Oddity", {}, "x"), ("y", "Reshape", {"dim": [3, -1]}, "odd"))
    assert [trace[0][0] for trace in steps(model, "y")] == ["y", "y"]


@pytest.mark.parametrize("shape", [(3, 8, 1), (1, 8, 1), (8, 1, 1)])
def test_a_size_that_a_squeeze_drops_is_still_an_origin(shape):
    model = shapeinfer.load(b"""<ir_version: 9, opset_import: ["": 18]>
        g (float[N,C,1] x) => (float[] y) <int64[2] target = {-1, 8}>
        { thin = Squeeze(x) y = Reshape(thin, target) }""")
    trace, _ = steps(model, "y", shape)
    assert {("x", 0), ("x", 1)} <= {(layer, axis) for layer, axis, _ in trace}


TEXT = [{"batch": 2, "seq": 7, "past": 5}, {"batch": 4, "seq": 16, "past": 16}, {"batch": 1, "seq": 1, "past": 1}]
IMAGES = [{"batch": 2, "height": 96, "width": 160}, {"batch": 3, "height": 64, "width": 64}]


@pytest.mark.parametrize(
    "path",
    [path for name in ("bert", "gpt2_kv", "unet", "shufflenet_v2") for path in shared_cases(f"onnx/{name}.onnx")],
)
def test_equal_sizes_change_no_step_of_a_real_model(path):
    model = shapeinfer.load(path)
    symbolic = model.infer()
    large = [name for name, tensor in symbolic.tensors.items() if any(str(d) == "batch" for d in tensor.shape or ())]
    tensors = random.Random(0).sample(large, 4) + [name for name in large if "Softmax" in name][:1]
    expected = [steps(model, tensor) for tensor in tensors]
    for sizes in TEXT if "seq" in symbolic.symbols else IMAGES:
        named = sizes | {"total": sizes.get("past", 0) + sizes.get("seq", 0)}
        inputs = {name: [evaluate(dim, named) for dim in tensor.shape] for name, tensor in symbolic.inputs.items()}
        assert [steps(model, tensor, inputs) for tensor in tensors] == expected, sizes


@pytest.mark.parametrize("shape", [[2, 2, 2, 2], [1, 3, 1, 3], ["N", 3, "H", "H"]], ids=str)
@pytest.mark.parametrize("seed", range(6))
def test_a_layer_that_takes_an_earlier_ones_links_has_those_of_its_own_rule(network, monkeypatch, seed, shape):
    rng = random.Random(seed)
    rows = [("layer0", "ReLU", {}, "x")]
    for index in range(1, 60):
        name, a, b = f"layer{index}", *(f"layer{rng.randrange(max(index - 3, 0), index)}" for _ in range(2))
        rows += rng.choice(
            [
                [(name, "ReLU", {}, a)],
                [(name, "Eltwise", {}, a, rng.choice([b, "x"]))],
                [(name, "Permute", {"order": [0, 1, 3, 2] if shape[2] == shape[3] else [2, 3, 0, 1]}, a)],
                [(name, "Convolution", {"kernel": 1, "output": shape[1]}, a)],
                [(f"shape{index}", "Shape", {}, a), (name, "Reshape", {}, b, f"shape{index}")],
            ]
        )
    model = network({"x": shape}, *rows)
    names = [f"layer{index}" for index in range(14, 60, 5)]
    shared = [model.explain(name).to_json() for name in names]
    monkeypatch.setattr(Pasts, "repeat", lambda *arguments: False)
    assert shared == [model.explain(name).to_json() for name in names]


def test_each_block_of_a_chain_is_a_step_of_its_own(network):
    rows = [("sum0", "ReLU", {}, "x")]
    for index in range(1, 6):
        rows.append((f"act{index}", "ReLU", {}, f"sum{index - 1}"))
        rows.append((f"conv{index}", "Convolution", {"kernel": 1, "output": 3}, f"act{index}"))
        rows.append((f"sum{index}", "Eltwise", {}, f"conv{index}", f"conv{index}"))
    model = network({"x": ["N", 3, "H", 9]}, *rows)
    assert origins(model, "sum5") == [("x", 0), ("conv5", 1), ("x", 2), ("x", 3)]
