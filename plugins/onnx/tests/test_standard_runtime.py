"""Single operators with seeded attributes and inputs, against what onnxruntime does with them."""

import random
from typing import NamedTuple

import numpy as np
import onnxruntime
import pytest
from onnx import helper

import shapeinfer
from shapeinfer import testing
from shapeinfer.dims import evaluate, holds, names_in

LARGEST = 2**63 - 1
TRIES = 60
REFUSALS = (shapeinfer.ShapeMismatchError, shapeinfer.InvalidInputsError, shapeinfer.InvalidParamsError)


class Case(NamedTuple):
    """A list among the inputs is the shape of a float tensor; an array is a constant."""

    type: str
    inputs: list
    params: dict = {}
    version: int = 22
    outputs: int = 1


def ints(*values):
    return np.array(values, np.int64)


def floats(*values):
    return np.array(values, np.float32)


def shape(rng, rank=None, least=0, most=4):
    return [rng.randint(least, most) for _ in range(rng.randint(1, 3) if rank is None else rank)]


def nearly(rng, sizes):
    """Mostly these sizes; now and then, one is off."""
    return [rng.choice([0, 1, size + 1]) if rng.random() < 0.1 else size for size in sizes]


def numbers(rng, sizes, least=-6, most=6):
    return np.array([rng.randint(least, most) for _ in range(int(np.prod(sizes)))], np.int64).reshape(sizes)


def axis_of(rng, sizes):
    return rng.randrange(-len(sizes), len(sizes))


def axes_of(rng, rank, least=0):
    return [axis - rng.choice([0, rank]) for axis in rng.sample(range(rank), rng.randint(least, rank))]


def window(rng, kernel):
    params = {"strides": shape(rng, len(kernel), 1), "dilations": shape(rng, len(kernel), 1, 2)}
    if rng.random() < 0.6:
        return params | {"pads": [rng.randrange(size) for size in kernel * 2]}
    return params | {"auto_pad": rng.choice(["VALID", "SAME_UPPER", "SAME_LOWER"])}


def conv(rng):
    group, kernel = rng.randint(1, 2), shape(rng, rng.randint(1, 2), 1)
    params = window(rng, kernel) | {"group": group}
    if "SAME" in params.get("auto_pad", ""):
        del params["dilations"]  # onnxruntime has no kernel for both
    inputs = [[1, 2 * group, *shape(rng, len(kernel), 0, 9)], [*nearly(rng, [4]), 2, *kernel], [4]]
    return Case("Conv", inputs, params)


def conv_transpose(rng):
    group, kernel = rng.randint(1, 2), shape(rng, rng.randint(1, 2), 1)
    params = window(rng, kernel) | {"group": group}
    params["output_padding"] = [rng.randrange(stride) for stride in params["strides"]]
    if rng.random() < 0.4:
        params["output_shape"] = shape(rng, len(kernel), 1, 12)
    return Case("ConvTranspose", [[1, 2, *shape(rng, len(kernel), 1)], [2, 3, *kernel]], params)


def pool(rng):
    name, kernel = rng.choice(["MaxPool", "AveragePool", "LpPool"]), shape(rng, rng.randint(1, 2), 1)
    params = window(rng, kernel) | {"kernel_shape": kernel, "ceil_mode": rng.randint(0, 1)}
    if "SAME" in params.get("auto_pad", ""):
        params["strides"] = list(map(min, params["strides"], kernel))  # onnxruntime refuses negative pads
    # Smaller inputs are where we are stricter on purpose.
    spans = [(size - 1) * dilation + 1 for size, dilation in zip(kernel, params["dilations"], strict=True)]
    spare = [1 - stride if params["ceil_mode"] else 0 for stride in params["strides"]]
    sizes = [max(span + rng.randint(low, 7), 0) for span, low in zip(spans, spare, strict=True)]
    if "SAME" in params.get("auto_pad", ""):
        sizes = [size + 4 for size in sizes]
    return Case(name, [[1, 2, *sizes]], params)


def unpool(rng):
    sizes, kernel = [1, 2, *shape(rng, 2, 1)], shape(rng, 2, 2, 3)
    params = {"kernel_shape": kernel, "strides": shape(rng, 2, 2, 3), "pads": [rng.randint(0, 1), 0, 0, 1]}
    return Case("MaxUnpool", [sizes, np.zeros(sizes, np.int64)], params)


def slices(rng):
    sizes = shape(rng)
    axes = axes_of(rng, len(sizes), 1)
    bounds = [*range(-6, 7), LARGEST, -LARGEST, 2**31 - 1, -(2**31)]
    starts, ends = (ints(*rng.choices(bounds, k=len(axes))) for _ in range(2))
    data = rng.choice([sizes, numbers(rng, sizes)])
    return Case("Slice", [data, starts, ends, ints(*axes), ints(*rng.choices([1, 2, 3, -1, -2], k=len(axes)))])


def split(rng):
    count, data = rng.randint(1, 4), rng.choice([[rng.randint(0, 9), 2], numbers(rng, [rng.randint(0, 9)])])
    return rng.choice(
        [
            Case("Split", [data], {"num_outputs": count}, 18, count),
            Case("Split", [data], {}, rng.choice([11, 13]), count),
            Case("Split", [data, numbers(rng, [count], 0, 3)], {}, 13, count),
        ]
    )


def concat(rng):
    sizes = shape(rng, most=2)
    parts = [[rng.randint(0, 2) if rng.random() < 0.3 else size for size in sizes] for _ in range(rng.randint(1, 3))]
    return Case("Concat", parts, {"axis": axis_of(rng, sizes)})


def reshape(rng):
    sizes = shape(rng)
    target = rng.choices([*sizes, 0, 1, 2], k=rng.randint(0, 2))
    target.insert(rng.randint(0, len(target)), rng.choice([-1, -1, 0, sizes[0]]))
    return Case("Reshape", [sizes, ints(*target)], {"allowzero": rng.randint(0, 1)})


def pad(rng):
    mode = rng.choice(["constant", "reflect", "edge", "wrap"])
    sizes = shape(rng, rng.randint(1, 2), int(mode == "wrap"))  # onnxruntime wraps no empty tensor
    axes = axes_of(rng, len(sizes), 1)
    inputs = [rng.choice([sizes, numbers(rng, sizes)]), numbers(rng, [2 * len(axes)], -2, 3), None, ints(*axes)]
    return Case("Pad", inputs, {"mode": mode})


def resize(rng):
    sizes = nearly(rng, [1, 1, *shape(rng, 2, 1, 40)])
    if rng.random() < 0.5:
        return Case("Resize", [sizes, None, floats(1, 1, *rng.choices([0.1, 0.3, 1 / 3, 0.5, 0.7, 1.1, 2], k=2))])
    policy = rng.choice(["stretch", "not_larger", "not_smaller"])
    params = {"axes": rng.choice([[3, 2], [2, -1], [-2, -1]]), "keep_aspect_ratio_policy": policy}
    return Case("Resize", [sizes, None, None, ints(*nearly(rng, shape(rng, 2, 1, 30)))], params)


def reduction(rng):
    name, sizes = rng.choice(["ReduceSum", "ReduceProd", "ReduceMax", "ReduceMin", "ReduceL1"]), shape(rng, most=3)
    data, axes = rng.choice([sizes, numbers(rng, sizes, -2, 2)]), axes_of(rng, len(sizes))
    if rng.random() < 0.3 and axes:
        return Case(name, [data], {"keepdims": rng.randint(0, 1), "axes": axes}, 11)
    return Case(name, [data, ints(*axes)], {"keepdims": rng.randint(0, 1), "noop_with_empty_axes": rng.randint(0, 1)})


def arithmetic(rng):
    sizes = shape(rng, most=3)
    a, b = numbers(rng, sizes), numbers(rng, nearly(rng, sizes)[rng.randint(0, 1) :])
    name = rng.choice(["Add", "Sub", "Mul", "Min", "Max", "Equal", "Less", "BitwiseAnd", "BitwiseOr", "BitwiseXor"])
    return rng.choice(
        [
            Case(name, [a, b]),
            Case("Div", [a, b | 1]),
            Case("Mod", [a, b | 1], {"fmod": rng.randint(0, 1)}),
            Case("Pow", [a, abs(b)]),
            Case(
                "BitShift", [a.astype(np.uint8), abs(b).astype(np.uint8)], {"direction": rng.choice(["LEFT", "RIGHT"])}
            ),
            Case(rng.choice(["Abs", "Neg", "Sign", "BitwiseNot", "Relu"]), [a.astype(np.int32)]),
            Case("Clip", [a, numbers(rng, []), numbers(rng, [])]),
            Case("Cast", [(a * 0.7).astype(np.float32)], {"to": rng.choice([6, 7, 9])}),
        ]
    )


def along_axis(rng):
    sizes = shape(rng)
    axis, data = {"axis": axis_of(rng, sizes)}, numbers(rng, sizes, 0, 2)
    directions = {"exclusive": rng.randint(0, 1), "reverse": rng.randint(0, 1)}
    flags = numbers(rng, [rng.randint(0, 5)], 0, 1).astype(bool)
    return rng.choice(
        [
            Case("Flatten", [data], {"axis": rng.randint(-len(sizes), len(sizes))}),
            Case("ArgMax", [sizes], axis | {"keepdims": rng.randint(0, 1)}),
            Case("TopK", [sizes, ints(rng.randint(0, 4))], axis, outputs=2),
            Case("CumSum", [data, np.array(axis["axis"])], directions),
            Case("Compress", [data, flags], rng.choice([axis, {}])),
            Case("Unique", [numbers(rng, [size or 1 for size in sizes], 0, 1)], rng.choice([axis, {}]), outputs=4),
            Case("NonZero", [data]),
            Case("OneHot", [data, np.array(rng.choice([0, 1, 3.5]), np.float32), floats(0, 1)], axis),
            Case("Squeeze", [sizes, ints(*axes_of(rng, len(sizes)))]),
            Case("Unsqueeze", [data, ints(*axes_of(rng, len(sizes) + 1))]),
            Case("Shape", [sizes], {"start": rng.randint(-4, 4), "end": rng.randint(-4, 4)}),
            Case("Tile", [data, numbers(rng, [len(sizes)], 0, 2)]),
            Case("Expand", [data, ints(*nearly(rng, [2, *sizes]))]),
        ]
    )


def indexing(rng):
    sizes = shape(rng)
    data, axis = numbers(rng, sizes), {"axis": axis_of(rng, sizes)}
    each = numbers(rng, nearly(rng, sizes), -1, 1)
    depth = rng.randint(1, len(sizes))
    tuples = numbers(rng, [rng.randint(0, 2), depth], -1, 0)
    return rng.choice(
        [
            Case("Gather", [data, numbers(rng, shape(rng, rng.randint(0, 2), most=2), -2, 2)], axis),
            Case("GatherElements", [data, each], axis),
            Case("ScatterElements", [data, each, numbers(rng, each.shape)], axis),
            Case("GatherND", [data, tuples]),
            Case("ScatterND", [data, tuples, numbers(rng, nearly(rng, [len(tuples), *sizes[depth:]]))]),
        ]
    )


def products(rng):
    m, k, n = shape(rng, 3)
    flips = {"transA": rng.randint(0, 1), "transB": rng.randint(0, 1)}
    a, b = [k, m] if flips["transA"] else rng.choice([[m, k], [k]]), [n, k] if flips["transB"] else [k, n]
    return rng.choice(
        [
            Case("Gemm", [a, nearly(rng, b), nearly(rng, [m, n])[rng.randint(0, 2) :]], flips),
            Case("MatMul", [nearly(rng, [2, m, k])[rng.randint(0, 2) :], nearly(rng, [2, k, n])[rng.randint(0, 1) :]]),
            Case("Einsum", [nearly(rng, [2, m, k]), nearly(rng, [2, k, n])], {"equation": "...ik,...kj"}),
        ]
    )


def recurrent(rng):
    name, gates, outputs = rng.choice([("RNN", 1, 2), ("GRU", 3, 2), ("LSTM", 4, 3)])
    (steps, batch, features), ways = shape(rng, 3, 1), rng.randint(1, 2)  # onnxruntime aborts on a 0
    inputs = [[steps, batch, features], nearly(rng, [ways, gates * 2, features]), [ways, gates * 2, 2], None, None]
    params = {"hidden_size": 2, "direction": "bidirectional" if ways == 2 else "reverse"}
    return Case(name, [*inputs, nearly(rng, [ways, batch, 2])], params, outputs=outputs)


def attention(rng):
    batch, steps, new, past = *shape(rng, 3, 1, 3), rng.randint(0, 2)
    mask = [*nearly(rng, [batch, 4]), steps, past + new + (rng.random() < 0.1)][rng.randint(0, 2) :]
    cache = [nearly(rng, [batch, 2, past, 4]), [batch, 2, past, 6]]
    rotary = [[batch, 2, steps, 4], [9, 2], [9, 2], np.zeros(nearly(rng, [batch, steps]), np.int64)]
    heads = {"q_num_heads": 4, "kv_num_heads": 2}
    return rng.choice(
        [
            Case("Attention", [[batch, 4, steps, 4], [batch, 2, new, 4], [batch, 2, new, 6], mask, *cache], {}, 23, 4),
            Case("Attention", [[batch, steps, 16], [batch, new, 8], [batch, new, 12], mask, *cache], heads, 24, 3),
            Case("RotaryEmbedding", rotary, {}, 23),
            Case("RotaryEmbedding", [[batch, steps, 8], *[nearly(rng, [batch, steps, 2])] * 2], {"num_heads": 2}, 23),
        ]
    )


def normalization(rng):
    sizes = shape(rng, 3, 1)
    channels, axis = nearly(rng, sizes[1:2]), {"axis": axis_of(rng, sizes)}
    blocks = nearly(rng, [sizes[0], (sizes[1] + 1) // 2, sizes[2]])
    return rng.choice(
        [
            Case("BatchNormalization", [sizes, *[channels] * 4]),
            Case("BatchNormalization", [sizes, *[sizes[1:]] * 4], {"spatial": 0}, 7),
            Case("InstanceNormalization", [sizes, channels, channels]),
            Case("LayerNormalization", [sizes, nearly(rng, sizes[axis["axis"] :])], axis, outputs=3),
            Case("QuantizeLinear", [sizes, channels]),
            Case("QuantizeLinear", [sizes, blocks], {"block_size": 2}),
            Case("PRelu", [sizes, nearly(rng, sizes)[1:]]),
            Case("Dropout", [sizes], {}, rng.choice([7, 10, 22]), 2),
        ]
    )


def signals(rng):
    length, frame, onesided = rng.randint(2, 12), rng.randint(1, 8), rng.randint(0, 1)
    inverse = rng.randint(0, 1)
    signal, options = [2, length, 1 + (inverse and onesided)], {"onesided": onesided, "inverse": inverse}
    step = np.array(rng.randint(1, 4))
    return rng.choice(
        [
            Case("DFT", [signal, rng.choice([None, np.array(frame)])], options, rng.choice([17, 20])),
            Case("STFT", [rng.choice([[2, length], [2, length, 1]]), step, [frame]], {"onesided": onesided}),
            Case("STFT", [[2, length, 1], step, None, np.array(frame)], {"onesided": onesided}),
        ]
    )


def run(case):
    """The outputs that onnxruntime gives, or None where it refuses. It is told no shapes beforehand."""
    names = ["" if given is None else f"in{index}" for index, given in enumerate(case.inputs)]
    arrays = [np.ones(given, np.float32) if isinstance(given, list) else np.asarray(given) for given in case.inputs]
    feeds = {name: array for name, array in zip(names, arrays, strict=True) if name}
    outputs = [f"out{index}" for index in range(case.outputs)]
    graph = helper.make_graph(
        [helper.make_node(case.type, names, outputs, **case.params)],
        "case",
        [helper.make_tensor_value_info(n, helper.np_dtype_to_tensor_dtype(a.dtype), None) for n, a in feeds.items()],
        list(map(helper.make_empty_tensor_value_info, outputs)),
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", case.version)], ir_version=10)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    try:
        return session.run(None, feeds)
    except Exception:  # its errors have no common base
        return None


def request(case):
    def spelt(given):
        if isinstance(given, list):
            return {"shape": given, "dtype": "float32"}
        return {"shape": given.shape, "dtype": given.dtype.name, "value": given.reshape(-1).tolist()}

    inputs = [None if given is None else spelt(given) for given in case.inputs]
    return {"inputs": inputs, "params": case.params, "version": case.version, "num_outputs": case.outputs}


def admits(answer, dim, size):
    symbol = answer.symbols.get(str(dim))
    return dim == size if symbol is None else symbol.min <= size <= symbol.max


def compare_formulas(case, ran):
    """With a name that may be 0 for each size, the conditions must hold just where it ran, and the formulas fit."""
    asked, sizes = request(case), {}
    for index, given in enumerate(case.inputs):
        if isinstance(given, list):
            sizes |= {f"d{index}_{axis}": size for axis, size in enumerate(given)}
            asked["inputs"][index]["shape"] = [f"d{index}_{axis}:0.." for axis in range(len(given))]
    try:
        answer = shapeinfer.infer(case.type, domain="onnx", **asked)
    except REFUSALS as error:
        assert ran is None, f"{case} runs, but with names we say: {error}"
        return
    checkable = [c.predicate for c in answer.conditions if names_in(c.predicate) <= sizes.keys()]
    allowed = all(holds(predicate, sizes) for predicate in checkable)
    if ran is None:
        vague = any(output.shape is None for output in answer.outputs) or answer.symbols.keys() - sizes.keys()
        assert not allowed or vague, f"{case} fails, but meets {answer.conditions}"
        return
    assert allowed, f"{case} runs, but is said to need {answer.conditions}"
    for ours, array in zip(answer.outputs, ran, strict=True):
        for dim, size in zip(ours.shape or (), array.shape, strict=False):
            assert not names_in(dim) <= sizes.keys() or evaluate(dim, sizes) == size, f"{case}: {ours}, {array.shape}"


def compare(case):
    ran, asked = run(case), request(case)
    compare_formulas(case, ran)
    try:
        answer = shapeinfer.infer(case.type, domain="onnx", **asked)
    except REFUSALS as error:
        assert ran is None, f"{case} gives {[array.shape for array in ran]}, but we say: {error}"
        return False
    assert ran is not None, f"{case} fails, but we give {answer.shapes}"
    for ours, array in zip(answer.outputs, ran, strict=True):
        assert (ours.dtype, ours.rank) == (array.dtype.name, array.ndim), f"{case}: {ours} for {array!r}"
        assert all(map(admits, [answer] * array.ndim, ours.shape, array.shape)), f"{case}: {ours} for {array.shape}"
        if ours.value is not None:
            assert list(ours.value) == array.reshape(-1).tolist(), f"{case}: {ours} for {array!r}"
    testing.check_rule(shapeinfer.default_registry().find(case.type, "onnx", case.version), asked, tries=8)
    return True


FAMILIES = [
    along_axis, arithmetic, attention, concat, conv, conv_transpose, indexing, normalization, pad, pool, products,
    recurrent, reduction, reshape, resize, signals, slices, split, unpool,
]  # fmt: skip


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.__name__)
def test_we_answer_and_refuse_as_onnxruntime_does(family):
    assert sum(compare(family(random.Random(seed))) for seed in range(TRIES)) > TRIES // 4
