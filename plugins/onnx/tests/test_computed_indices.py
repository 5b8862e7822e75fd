"""Indices that a model computes from sizes, of any length, against onnxruntime."""

import random

import numpy as np
import onnx
import onnxruntime
import pytest

import shapeinfer
from shapeinfer.dims import evaluate, holds

from .real_runs.engine import REFUSALS

SIZES = [(1, 1), (3, 2), (2, 9), (9, 4), (7, 40), (40, 7), (41, 40), (300, 3), (2, 600)]
CONSTANTS = """int64 c0 = {0}, int64 c1 = {1}, int64 c2 = {2}, int64 c3 = {3}, int64 c7 = {7}, int64 m1 = {-1},
    int64[1] v0 = {0}, int64[1] v1 = {1}, int64[1] v2 = {2}, int64[1] vm1 = {-1}, int64[1] far = {-9999999},
    int64[1] end = {9999999}, int64[2] pairs = {-1, 2}, int64[2] pads = {2, 1}, int64[3] odd = {5, 0, 3}"""
# `rows` and `columns` count the axes of x, `down` is `rows` as a column; `flat` is `row*W + column`.
PRELUDE = """dims = Shape(x) h = Gather(dims, c0) w = Gather(dims, c1)
    rows = Range(c0, h, c1) columns = Range(c0, w, c1)
    down = Unsqueeze(rows, v1) starts = Mul(down, w) flat = Add(starts, columns)
    ones = ConstantOfShape<value=int64[1] {1}>(dims)"""


def model_of(body, inputs="", constants=""):
    return f"""<ir_version: 9, opset_import: ["": 19, "com.microsoft": 1]>
        g (float[H,W] x {inputs}) => (y) <{CONSTANTS} {constants}> {{ {PRELUDE} {body} }}"""


def session_of(text):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(onnx.parser.parse_model(text).SerializeToString(), options)


def load(text):
    return shapeinfer.load(onnx.parser.parse_model(text).SerializeToString())


def run(session, **shapes):
    """The output, or None where onnxruntime refuses the sizes."""
    try:
        return session.run(None, {name: np.zeros(shape, "f") for name, shape in shapes.items()})[0]
    except REFUSALS:
        return None


def accepts(program, sizes):
    try:
        program(sizes)
    except shapeinfer.ShapeInferError:
        return False
    return True


def is_complete(text):
    return load(text).compile().sizes().complete


INDICES = {
    "picked": "i = Gather(rows, m1)",
    "sliced": "i = Slice(columns, v1, end, v0, v2)",
    "reversed": "r = Slice(columns, vm1, far, v0, vm1) i = Slice(r, v0, v2)",
    "split": "both = Concat<axis=0>(rows, rows) i, rest = Split<num_outputs=2>(both)",
    "flattened": "i = Reshape(flat, vm1)",
    "last column": "t = Transpose(flat) i = Gather(t, m1)",
    "flattened and folded": "r = Reshape(flat, vm1) i = Mod(r, w)",
    "rows of a flat range": "n = Size(x) r = Range(c0, n, c1) i = Div(r, w)",
    "reshaped range": "n = Size(x) r = Range(c0, n, c1) m = Reshape(r, dims) i = Gather<axis=1>(m, c0)",
    "running sum": "s = CumSum(ones, c1) i = Sub(s, c1)",
    "running sum backwards": "i = CumSum<exclusive=1, reverse=1>(ones, c0)",
    "running sum of a range": "i = CumSum(rows, c0)",
    "sum": "i = ReduceSum(flat, v0)",
    "sum of a mask": "m = Less(columns, down) n = Cast<to=7>(m) i = ReduceSum(n, v1)",
    "least of each row": "i = ReduceMin(flat, v1)",
    "distance": "d = Sub(down, columns) i = Abs(d)",
    "relative": "d = Sub(down, columns) i = Sub(d, w)",
    "difference on one axis": "d = Mul(rows, c3) i = Sub(d, rows)",
    "product": "i = Mul(down, columns)",
    "remainder": "s = Add(columns, c3) i = Mod(s, c7)",
    "truncated": "s = Sub(c3, columns) i = Div(s, c2)",
    "divided by a negative number": "s = Sub(c3, columns) d = Neg(c2) i = Div(s, d)",
    "remainder by a negative number": "d = Neg(c7) i = Mod(columns, d)",
    "fmod by a negative number": "s = Sub(c2, columns) d = Neg(c7) i = Mod<fmod=1>(s, d)",
    "clipped": "i = Clip(flat, c2, h)",
    "wrapped": "s = Sub(columns, c2) n = Less(s, c0) t = Add(s, h) i = Where(n, t, s)",
    "joined": "s = Add(columns, h) i = Concat<axis=0>(odd, s, rows)",
    "tiled": "t = Tile(rows, v2) i = Slice(t, v1, end)",
    "padded": "p = Pad(rows, pads, c7) i = Slice(p, v0, vm1)",
    "gathered": "s = Mul(columns, c3) back = Sub(m1, columns) i = Gather(s, back)",
    "int32": "n = Cast<to=6>(flat) i = Add(n, n)",
    "wrapped in a byte": "b = Cast<to=2>(columns) i = Cast<to=7>(b)",
    "wrapped in 64 bits": """big = Constant<value_int=4611686018427387904>()
        s = Mul(columns, big) i = Div(s, big)""",
    "a size wrapped in 64 bits": "big = Constant<value_int=4611686018427387904>() s = Mul(w, big) i = Div(s, big)",
    "through floats": "f = Cast<to=1>(rows) g = Add(f, f) i = Cast<to=7>(g)",
    "in a branch": """big = Greater(h, c2) i = If(big) <then_branch = a () => (p) { p = Add(rows, w) },
        else_branch = b () => (q) { q = Identity(rows) }>""",
}


@pytest.mark.parametrize("body", INDICES.values(), ids=INDICES)
def test_a_table_must_be_just_long_enough(body):
    text = model_of(f"{body} y = Gather(table, i)", ", float[T] table")
    model, session, indices = load(text), session_of(text), session_of(model_of(f"{body} y = Identity(i)"))
    symbolic, program = model.infer(), model.compile()
    assert program.sizes().complete
    for height, width in SIZES:
        found = run(indices, x=(height, width))
        needed = int(max(found.max(initial=0) + 1, -found.min(initial=0)))
        for length in {max(needed - 1, 1), needed}:
            sizes = {"H": height, "W": width, "T": length}
            runs = run(session, x=(height, width), table=(length,)) is not None
            assert model.infer({"x": (height, width), "table": (length,)}).ok == runs, sizes
            assert all(holds(condition.predicate, sizes) for condition in symbolic.conditions) == runs, sizes
            assert accepts(program, sizes) == runs, sizes


GRID = "a = Expand(down, dims) b = Expand(columns, dims)"
STACKED = f"{GRID} c = Unsqueeze(a, vm1) d = Unsqueeze(b, vm1) i = Concat<axis=-1>(c, d)"
LOOKUPS = {
    "stacked columns": f"{STACKED} y = GatherND(z, i)",
    "a list of pairs": f"{STACKED} j = Reshape(i, pairs) y = GatherND(z, j)",
    "flattened columns": f"""{GRID} c = Flatten<axis=2>(a) d = Flatten<axis=2>(b) i = Concat<axis=1>(d, c)
        y = GatherND(z, i)""",
    "transposed rows": """a = Unsqueeze(rows, v0) b = Mul(a, c2) j = Concat<axis=0>(a, b) i = Transpose(j)
        y = GatherND(z, i)""",
    "a column beside data": """f = ReduceMax(x, v1) d = Cast<to=7>(f) i = Concat<axis=1>(d, down)
        y = GatherND(z, i)""",
    "scattered pairs": f"{STACKED} y = ScatterND(z, i, x)",
    "elements": "i = Expand(columns, dims) y = GatherElements<axis=1>(z, i)",
    "scattered elements": "i = Expand(down, dims) y = ScatterElements(z, i, x)",
    "lengths": """s = Shape<end=1>(z) i = Expand(w, s) y = ReverseSequence<batch_axis=0, time_axis=1>(z, i)""",
    "labels": "y = SoftmaxCrossEntropyLoss(z, rows)",
    "ignored labels": "y = NegativeLogLikelihoodLoss<ignore_index=8>(z, rows)",
    "inside a branch": """big = Greater(w, c2) y = If(big) <then_branch = a () => (p) { p = Gather(z, rows) },
        else_branch = b () => (q) { q = Identity(z) }>""",
}


@pytest.mark.parametrize("name", LOOKUPS)
def test_every_operator_that_indexes_checks(name):
    text = model_of(LOOKUPS[name], ", float[A,B] z")
    model, session = load(text), session_of(text)
    symbolic = model.infer()
    assert is_complete(text)
    outcomes = set()
    for height, width in SIZES:
        others = [(height, width), (width, height), (height, height), (height, height - 1), (height - 1, width)]
        for other in [*others, (height, width - 1), (height, 2 * height - 1)]:
            # onnxruntime takes too few labels, which the standard doesn't.
            if 0 in other or ("labels" in name and other[0] != height):
                continue
            sizes = dict(zip("HWAB", (height, width, *other), strict=True))
            runs = run(session, x=(height, width), z=other) is not None
            outcomes.add(runs)
            assert model.infer({"x": (height, width), "z": other}).ok == runs, sizes
            assert all(holds(condition.predicate, sizes) for condition in symbolic.conditions) == runs, sizes
    assert outcomes == {True, False}


LENGTHS = {
    "greatest of a range": "n = ReduceMax<keepdims=0>(columns)",
    "last of a range": "n = Gather(columns, m1)",
    "longest row of a mask": "s = ReduceSum(ones, v1) n = ReduceMax<keepdims=0>(s)",
    "float mask": "f = Cast<to=1>(ones) s = ReduceSum<keepdims=0>(f) n = Cast<to=7>(s)",
    "sum of a range": "n = ReduceSum<keepdims=0>(rows)",
    "least of the last row": "r = Gather(flat, m1) n = ReduceMin<keepdims=0>(r)",
    "greatest of what may be empty": "r = Range(c2, w, c1) m = ReduceMax<keepdims=0>(r) n = Max(m, c0)",
    "count of a mask": "m = Greater(columns, c2) p = NonZero(m) n = Size(p)",
}


@pytest.mark.parametrize("body", LENGTHS.values(), ids=LENGTHS)
def test_a_reduction_gives_a_size(body):
    text = model_of(f"{body} y = Range(c0, n, c1)")
    model, session = load(text), session_of(text)
    (formula,) = model.infer()["y"].shape
    for height, width in SIZES:
        (length,) = run(session, x=(height, width)).shape
        assert model.infer((height, width))["y"].shape == (length,)
        assert evaluate(formula, {"H": height, "W": width}) == length


@pytest.mark.parametrize("first", ["Mod(down, c3)", "Div(down, c7)", "Min(down, c7)", "Clip(down, c2, c7)"])
@pytest.mark.parametrize("height", [130, 256])
def test_short_columns_are_checked_when_joined_into_a_long_tensor(first, height):
    text = model_of(f"a = {first} i = Concat<axis=1>(a, down) y = GatherND(z, i)", ", float[A,B] z")
    model, session = load(text), session_of(text)
    needed = int(run(session_of(model_of(f"y = {first}")), x=(height, 1)).max()) + 1
    for rows in (needed - 1, needed):
        shapes = {"x": (height, 1), "z": (rows, height)}
        assert model.infer(shapes).ok == (run(session, **shapes) is not None) == (rows == needed)


@pytest.mark.parametrize("reduction", ["ReduceMax", "ReduceMin"])
def test_the_extreme_of_no_elements_is_the_end_of_the_dtype(reduction):
    text = model_of(f"r = Range(c2, w, c1) y = {reduction}(r)")
    assert load(text).infer((1, 2))["y"].value == tuple(run(session_of(text), x=(1, 2)))


def test_the_extreme_of_no_elements_wraps_in_int32():
    text = model_of("r = Range(c2, w, c1) m = ReduceMin(r) i = Cast<to=6>(m) y = Gather(x, i)")
    conditions = load(text).infer().conditions
    for height, width in [(1, 1), (1, 2), (2, 3), (3, 3)]:
        runs = run(session_of(text), x=(height, width)) is not None
        assert all(holds(condition.predicate, {"H": height, "W": width}) for condition in conditions) == runs


@pytest.mark.parametrize("empty", ["ReduceMax<keepdims=0>(down_none, v1)", "CumSum(none, c0)"])
def test_padding_an_empty_result_gives_known_indices(empty):
    text = model_of(f"""none = Slice(rows, v0, v0) down_none = Slice(down, v0, v0) m = {empty}
        i = Pad(m, pads, c7) y = Gather(x, i)""")
    for height in (7, 8):
        assert load(text).infer((height, 2)).ok == (run(session_of(text), x=(height, 2)) is not None) == (height == 8)


def test_arithmetic_that_wraps_past_the_extreme_of_no_elements_is_not_called_complete():
    text = model_of("r = Range(c2, w, c1) m = ReduceMin(r) n = Add(m, v1) k = Min(n, v2) y = ConstantOfShape(k)")
    assert run(session_of(text), x=(1, 2)) is None
    assert not load(text).infer((1, 2)).ok
    assert not is_complete(text)


def test_an_index_that_counts_a_loop_is_not_passed_over():
    body = """y = Loop(h, "") <body = b (int64 n, bool c) => (bool d, float o) {
        d = Identity(c) i = Gather(rows, n) o = Gather(table, i) }>"""
    text = model_of(body, ", float[8] table")
    assert run(session_of(text), x=(8, 1), table=(8,)) is not None
    assert run(session_of(text), x=(9, 1), table=(8,)) is None
    assert not load(text).infer({"x": (9, 1)}).ok
    sizes = load(text).compile().sizes()
    assert sizes.sizes["H"].max == 8 or not sizes.complete
    large = load(text).compile({"x": (300, 1)})
    assert not accepts(large, {}) or not large.sizes().complete


def test_a_decoder_needs_a_mask_for_its_past_and_its_new_tokens():
    body = """n = Add(h, w) keys = Range(c0, n, c1) places = Unsqueeze(keys, v1) like = Shape(places)
        zeros = Expand(c0, like) i = Concat<axis=-1>(zeros, places) y = GatherND(mask, i)"""
    text = model_of(body, ", float[1,T] mask")
    assert [condition.expr for condition in load(text).infer().conditions] == ["T >= H + W"]
    for total, runs in ((128, False), (159, False), (160, True)):
        assert (run(session_of(text), x=(128, 32), mask=(1, total)) is not None) == runs
        assert load(text).infer({"x": (128, 32), "mask": (1, total)}).ok == runs


@pytest.mark.parametrize(("first", "step"), [(0, 1), (2, 1), (0, 3)])
def test_a_slice_of_a_long_constant_is_checked(first, step):
    numbers = ", ".join(str(first + step * index) for index in range(600))
    body = "n = Unsqueeze(w, v0) i = Slice(buffer, v0, n) y = Gather(table, i)"
    text = model_of(body, ", float[512] table", f", int64[600] buffer = {{{numbers}}}")
    sizes = load(text).compile().sizes()
    most = sizes.sizes["W"].max
    assert sizes.complete
    assert run(session_of(text), x=(1, most), table=(512,)) is not None
    assert run(session_of(text), x=(1, most + 1), table=(512,)) is None


LOST = "f = Cast<to=1>(rows) s = Sqrt(f) lost = Cast<to=7>(s)"
DATA = "f = ReduceMax<keepdims=0>(x, v1) data = Cast<to=7>(f)"
UNCHECKED = {
    "not followed": f"{LOST} y = Gather(table, lost)",
    "a column that is not followed": """f = Cast<to=1>(down) s = Sqrt(f) lost = Cast<to=7>(s)
        i = Concat<axis=1>(down, lost) y = GatherND(x, i)""",
    "an offset from data": f"{DATA} i = Add(data, rows) y = Gather(table, i)",
    "bounds that are too wide": f"{LOST} i = Clip(lost, c0, h) y = Gather(table, i)",
    "read by a branch": f"""{LOST} big = Greater(w, c2) y = If(big) <
        then_branch = a () => (p) {{ p = Gather(table, lost) }},
        else_branch = b () => (q) {{ q = Identity(table) }}>""",
    "made by a branch": """big = Greater(w, c2) i = If(big) <else_branch = b () => (q) { q = Identity(rows) },
        then_branch = a () => (p) { n = Size(x) r = Range(c0, n, c1) f = Cast<to=1>(r) s = Sqrt(f) p = Cast<to=7>(s) }>
        y = Gather(table, i)""",
    "scanned": "y = Scan(rows) <num_scan_inputs=1, body = b (int64 i) => (float o) { o = Gather(table, i) }>",
}


@pytest.mark.parametrize("body", UNCHECKED.values(), ids=UNCHECKED)
def test_an_index_that_cannot_be_checked_makes_the_answer_incomplete(body):
    model = load(model_of(body, ", float[8] table"))
    assert not model.compile().sizes().complete
    assert not model.compile({"x": (300, 300)}).sizes().complete


@pytest.mark.parametrize(
    "body",
    [
        f"{DATA} y = Gather(table, data)",
        f"{LOST} i = Clip(lost, c0, c7) y = Gather(table, i)",
        f"{LOST} i = Mod(lost, c7) y = Gather(table, i)",
        "best = ArgMax<axis=1>(x) i = Add(starts, best) all = Reshape(x, vm1) y = Gather(all, i)",
    ],
)
def test_data_and_indices_within_safe_bounds_leave_the_answer_complete(body):
    text = model_of(body, ", float[8] table")
    sizes = load(text).compile().sizes()
    assert sizes.complete
    assert sizes.sizes["H"].max is None
    assert run(session_of(text), x=(300, 2), table=(8,)) is not None


# onnxruntime's least and greatest valid index, with tables of 4 rows.
OTHER_OPERATORS = [
    ("onnx", "GRU", lambda i: [[4, 2, 3], [1, 6, 3], [1, 6, 2], None, i(2)], {"hidden_size": 2}, 0, 4),
    ("onnx", "RoiAlign", lambda i: [[4, 1, 5, 5], [2, 4], i(2)], {}, 0, 3),
    ("onnx", "MaxUnpool", lambda i: [[1, 1, 2], i(1, 1, 2)], {"kernel_shape": [2], "strides": [2]}, 0, 3),
    ("onnx", "TensorScatter", lambda i: [[2, 4, 3], [2, 1, 3], i(2)], {}, 0, 3),
    ("onnx", "RotaryEmbedding", lambda i: [[1, 1, 2, 4], [4, 2], [4, 2], i(1, 2)], {}, 0, 3),
    ("com.microsoft", "RotaryEmbedding", lambda i: [[1, 1, 2, 4], i(1, 2), [4, 2], [4, 2]], {}, 0, 3),
    ("com.microsoft", "RotaryEmbedding", lambda i: [[1, 1, 2, 4], i(1), [4, 2], [4, 2]], {}, 0, 2),
    ("com.microsoft", "EmbedLayerNormalization", lambda i: [i(1, 2), None, [4, 2], [4, 2], None, [2], [2]], {}, 0, 3),
    ("ai.onnx.ml", "ArrayFeatureExtractor", lambda i: [[2, 4], i(2)], {}, 0, 3),
]


@pytest.mark.parametrize(("domain", "type", "inputs", "params", "least", "most"), OTHER_OPERATORS)
def test_the_range_of_other_indices(domain, type, inputs, params, least, most):
    def infer(index):
        given = inputs(lambda *shape: {"shape": shape, "dtype": "int32", "value": [index] * int(np.prod(shape))})
        return shapeinfer.infer(type, given, params, domain=domain)

    assert infer(least).shapes == infer(most).shapes
    for index in (least - 1, most + 1):
        with pytest.raises(shapeinfer.ShapeMismatchError):
            infer(index)


STEPS = [
    "{out} = Add({a}, {b})", "{out} = Sub({a}, {b})", "{out} = Mul({a}, {k})", "{out} = Min({a}, {b})",
    "{out} = Max({a}, {k})", "{out} = Div({a}, {p})", "{out} = Mod({a}, {p})", "{out} = Mod<fmod=1>({a}, {p})",
    "{out} = Abs({a})", "{out} = Neg({a})", "{out} = Sub({a}, {k})", "{out} = Transpose({a})",
    "{out} = Concat<axis={axis}>({a}, {b})", "{out} = Slice({a}, v1, end, v{axis}, v2)",
    "{out} = Slice({a}, vm1, far, v{axis}, vm1)", "{out} = Slice({a}, v0, v2, v{axis})", "{out} = Flatten<axis=2>({a})",
    "{out} = Reshape({a}, dims)", "{out} = Expand({a}, dims)",
    "{out} = Tile({a}, pads)", "{out} = CumSum({a}, c{axis})",
    "{out} = ReduceSum({a}, v{axis})", "{out} = ReduceMax({a}, v{axis})", "{out} = ReduceMin({a}, v{axis})",
    "{out} = Gather<axis={axis}>({a}, rows)", "{out} = Gather<axis={axis}>({a}, vm1)",
    "{out} = Pad({a}, pads, {k}, v{axis})", "t{out} = Less({a}, {k}) {out} = Where(t{out}, {a}, {b})",
    "t{out} = Equal({a}, {k}) {out} = Cast<to=7>(t{out})",
]  # fmt: skip


def random_indices(rng):
    names = ["down", "flat", "ones", "across"]
    steps = ["across = Unsqueeze(columns, v0)"]
    last = rng.choice(names)
    for number in range(rng.randint(2, 4)):
        scalars = {"k": rng.choice(["c2", "c7", "m1", "h", "w"]), "p": rng.choice(["c2", "c3", "w", "h"])}
        out = f"n{number}"
        steps.append(rng.choice(STEPS).format(out=out, a=last, b=rng.choice(names), axis=rng.randint(0, 1), **scalars))
        names.append(last := out)
    return " ".join([*steps, f"i = Identity({last})"])


@pytest.mark.parametrize("seed", range(40))
def test_random_indices_are_never_judged_wrongly(seed):
    body = random_indices(random.Random(seed))
    model = load(model_of(f"{body} y = Gather(table, i)", ", float[T] table"))
    indices = session_of(model_of(f"{body} y = Identity(i)"))
    symbolic = model.infer()
    is_exact = model.compile().sizes().complete
    for height, width in [(1, 1), (3, 2), (2, 9), (18, 18), (7, 40), (300, 1)]:
        found = run(indices, x=(height, width))
        if found is None or not found.size or abs(found).max() > 1 << 40:
            continue
        needed = int(max(found.max() + 1, -found.min()))
        for length in {max(needed - 1, 1), needed}:
            sizes = {"H": height, "W": width, "T": length}
            concrete = model.compile({"x": (height, width), "table": (length,)})
            is_met = symbolic.ok and all(holds(condition.predicate, sizes) for condition in symbolic.conditions)
            if length == needed:
                assert accepts(concrete, {}), (body, sizes)
                assert is_met or not symbolic.ok, (body, sizes)
            else:
                assert not accepts(concrete, {}) or not concrete.sizes().complete, (body, sizes)
                assert not is_met or not is_exact, (body, sizes)
