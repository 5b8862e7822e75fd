"""Loops over the chunks of an axis, and loops that may not run, against onnxruntime."""

import numpy as np
import pytest

from .engine import assert_agrees, assert_fits, load, proto, run, written
from .test_control import branches, loop, model

# `m` is the length that is cut. The longest takes more iterations than are unrolled.
SIZES = [(3, 1), (1, 2), (3, 7), (2, 8), (2, 9), (3, 15), (5, 16), (4, 17), (2, 36), (3, 1000), (7, 1001)]
NUMBERS = " ".join(f"v{k} = Constant<value_ints=[{k}]>()" for k in (0, 1, 2, 3, 4, 8, 20))
NUMBERS += f" edge = Constant<value_ints=[{2**63 - 1}]>()"
PRELUDE = f"{NUMBERS} vn = Unsqueeze(n, v0) vm = Unsqueeze(m, v0) none = Slice(x, v0, v0, v1) empty = SequenceEmpty()"


def counting(hop):
    return f"up = Add(vm, {hop}) less = Sub(up, v1) quotient = Div(less, {hop}) trips = Squeeze(quotient)"


def frames(hop, width):
    return f"lo = Mul(vi, {hop}) hi = Add(lo, {width}) piece = Slice(x, lo, hi, v1)"


GO_ON = "more = Identity(on)"
# How the trips are counted, how an iteration cuts its `piece`, and whether another follows.
CUTS = {
    "chunks": (counting("v8"), frames("v8", "v8"), GO_ON),
    "chunks of a size": (counting("vn"), frames("vn", "vn"), GO_ON),
    "while": ("", frames("v8", "v8"), "more = Less(hi, vm)"),
    "while, by a size": ("", frames("vn", "vn"), "more = Less(hi, vm)"),
    "a fixed count": ("trips = Squeeze(v3)", frames("v8", "v8"), GO_ON),
    "a count of another size": ("trips = Identity(n)", frames("v4", "v4"), GO_ON),
    "overlapping frames": (counting("v4"), frames("v4", "v8"), GO_ON),
    "long frames": (counting("v3"), frames("v3", "v20"), GO_ON),
    "gaps": (counting("v8"), frames("v8", "v3"), GO_ON),
    "a clamped end": (
        counting("v8"),
        "lo = Mul(vi, v8) far = Add(lo, v8) hi = Min(far, vm) piece = Slice(x, lo, hi, v1)",
        GO_ON,
    ),
    "left context": (
        counting("v8"),
        "at = Mul(vi, v8) back = Sub(at, v2) lo = Max(back, v0) hi = Add(at, v8) piece = Slice(x, lo, hi, v1)",
        GO_ON,
    ),
    "strided chunks": (counting("v8"), "lo = Mul(vi, v8) hi = Add(lo, v8) piece = Slice(x, lo, hi, v1, v2)", GO_ON),
    "prefixes": ("trips = Identity(m)", "hi = Add(vi, v1) piece = Slice(x, v0, hi, v1)", GO_ON),
    "an even split": (
        "trips = Identity(n)",
        "a = Mul(vi, vm) b = Add(a, vm) lo = Div(a, vn) hi = Div(b, vn) piece = Slice(x, lo, hi, v1)",
        GO_ON,
    ),
}
# What is carried, how the body adds a piece to it, and how the end is read.
GATHERINGS = {
    "a tensor": ("none", "next = Concat<axis=1>(acc, piece)", "y = Identity(all)"),
    "a sequence": ("empty", "next = SequenceInsert(acc, piece)", "y = ConcatFromSequence<axis=1>(all)"),
    "the front": ("empty", "next = SequenceInsert(acc, piece, zero)", "y = SequenceAt(all, zero)"),
    "the last": ("none", "next = Identity(piece)", "y = Identity(all)"),
}


def chunked(cut, initial, step, end):
    count, piece, go_on = CUTS[cut]
    inputs = f"trips, go, {initial}" if count else f'"", go, {initial}'
    body = f"vi = Unsqueeze(i, v0) {piece} {step} {go_on}"
    return model("y", f"{PRELUDE} {count} all = {loop(inputs, 'acc', 'more next', body)} {end}")


@pytest.mark.parametrize("gathering", GATHERINGS)
@pytest.mark.parametrize("cut", CUTS)
def test_pieces_get_formulas(cut, gathering):
    text = chunked(cut, *GATHERINGS[gathering])
    assert_agrees(text, *SIZES)
    assert load(text).compile().sizes().complete


@pytest.mark.parametrize("gathering", ["a tensor", "a sequence"])
@pytest.mark.parametrize("cut", ["chunks", "chunks of a size", "while", "while, by a size", "a clamped end"])
def test_chunks_add_up_to_the_axis(cut, gathering):
    assert written(load(chunked(cut, *GATHERINGS[gathering])).infer()["y"]) == ["N", "M"]


@pytest.mark.parametrize("step", ["v8", "vn"])
@pytest.mark.parametrize(
    ("initial", "nodes"),
    [
        ("v0", "far = Add(state, STEP) after = Min(far, vm) piece = Slice(x, state, after, v1) more = Less(after, vm)"),
        (
            "v0",
            """far = Add(state, STEP) piece = Slice(x, state, far, v1) taken = Shape<start=1>(piece)
            after = Add(state, taken) more = Less(after, vm)""",
        ),
        (
            "x",
            """piece = Slice(state, v0, STEP, v1) after = Slice(state, STEP, edge, v1) left = Shape<start=1>(after)
            more = Greater(left, v0)""",
        ),
    ],
    ids=["a clamped position", "a position that moves by each piece", "the rest"],
)
def test_a_while_loop_that_carries_its_place(initial, nodes, step):
    body = f"{nodes.replace('STEP', step)} next = Concat<axis=1>(acc, piece)"
    walked = loop(f'"", go, {initial}, none', "state acc", "more after next", body)
    text = model("y", f"{PRELUDE} end, y = {walked}")
    assert_agrees(text, *SIZES)


@pytest.mark.parametrize(
    "end",
    [
        "y = ConcatFromSequence<axis=0>(all)",
        "y = ConcatFromSequence<axis=0, new_axis=1>(all)",
        "y = SequenceAt(all, one)",
        "rest = SequenceErase(all, zero) y = ConcatFromSequence<axis=1>(rest)",
        "rest = SequenceErase(all) y = ConcatFromSequence<axis=1>(rest)",
        """twice = SequenceMap<body = f (float[] e) => (float[] d) { d = Concat<axis=1>(e, e) }>(all)
        y = ConcatFromSequence<axis=1>(twice)""",
    ],
)
def test_a_sequence_of_chunks_is_read(end):
    text = chunked("chunks", "empty", "next = SequenceInsert(acc, piece)", end)
    assert_agrees(text, *SIZES)
    assert load(text).compile().sizes().complete


def test_stacked_chunks_must_be_whole():
    body = f"vi = Unsqueeze(i, v0) {frames('v8', 'v8')} {GO_ON}"
    text = model("y", f"{PRELUDE} {counting('v8')} y = {loop('trips, go', '', 'more piece', body)}")
    assert_agrees(text, *SIZES)
    assert load(text).compile().sizes().complete


def test_stacked_outputs_need_only_the_same_element_count():
    body = f"{GO_ON} next = Transpose(acc) item = Neg(acc)"
    assert_agrees(model("y", "end, y = " + loop("two, go, x", "acc", "more next item", body)), *SIZES)


def test_a_condition_that_holds_at_both_ends_holds_throughout():
    text = model("y", "y = " + loop("m, go", "", "more row", f"{GO_ON} row = Gather(x, i)"))
    assert_agrees(text, (1, 1), (2, 3), (200, 200), (200, 201))
    assert load(text).compile().sizes().complete


def test_a_while_loop_fails_in_its_last_iteration():
    # The Gather fits just where the loop goes on, so only a failure would end it.
    body = "row = Gather<axis=1>(x, i) more = Less(i, m)"
    text = model("y", "y = " + loop('"", go', "", "more row", body))
    with pytest.raises(Exception, match="out of data bounds"):
        run(proto(text), {"x": (1, 500)})
    assert not load(text).infer({"x": (1, 500)}).ok


def test_a_condition_that_fails_in_between_is_not_called_complete():
    body = f"{GO_ON} gap = Sub(i, two) item = Div(n, gap)"
    text = model("y", "y = " + loop("m, go", "", "more item", body))
    assert not load(text).compile().sizes().complete
    assert [load(text).infer({"x": (1, m)}).ok for m in (2, 3, 4, 500)] == [True, False, False, False]


@pytest.mark.parametrize("axis", [0, 1])
def test_a_split_by_a_uniform_vector(axis):
    count = ["vn", "half"][axis]
    size = ["v1", "v2"][axis]
    nodes = f"""{PRELUDE} half = Div(vm, v2) sizes = Expand({size}, {count})
        parts = SplitToSequence<axis={axis}>(x, sizes) y = ConcatFromSequence<axis=0, new_axis=1>(parts)"""
    assert_agrees(model("y", nodes), *SIZES, (2000, 4000))


def test_rows_are_repeated_by_a_uniform_vector():
    body = f"""{GO_ON} row = SequenceAt(rows, i) count = SequenceAt(counts, i) target = Concat<axis=0>(count, vm)
        block = Expand(row, target) next = SequenceInsert(acc, block)"""
    nodes = f"""{PRELUDE} ones = Expand(v1, vn) repeats = Expand(v3, vn) rows = SplitToSequence(x, ones)
        counts = SplitToSequence(repeats, ones) all = {loop("n, go, empty", "acc", "more next", body)}
        y = ConcatFromSequence<axis=0>(all)"""
    assert written(assert_agrees(model("y", nodes), *SIZES, (300, 2), (2000, 2))["y"]) == ["3*N", "M"]


@pytest.mark.parametrize("new_axis", [0, 1])
def test_an_empty_element_need_not_fit(new_axis):
    nodes = f"""{PRELUDE} rest = Slice(x, v2, edge, v0) narrow = Slice(rest, v0, v8, v1)
        all = SequenceConstruct(narrow, x) y = ConcatFromSequence<axis=0, new_axis={new_axis}>(all)"""
    assert_agrees(model("y", nodes), *SIZES)


PART = "divisor = Max(fewer, one) k = Div(m, divisor) vk = Unsqueeze(k, v0) part = ConstantOfShape(vk)"
START = f"{PRELUDE} fewer = Sub(n, one) many = Greater(n, one) z = ConstantOfShape(v1) first = SequenceConstruct(z)"
APPEND = f"{GO_ON} {PART} next = SequenceInsert(acc, part)"
JOIN = "y = ConcatFromSequence<axis=0>(all)"


@pytest.mark.parametrize(
    "nodes",
    [
        "y = " + loop("fewer, go, z", "acc", "more next", f"{GO_ON} {PART} next = Concat<axis=0>(acc, part)"),
        "y = " + loop("two, many, z", "acc", "more next", f"{GO_ON} {PART} next = Concat<axis=0>(acc, part)"),
        "y = " + loop("fewer, go, z", "acc", "more part", f"{GO_ON} {PART}"),
        f"all = {loop('fewer, go, first', 'acc', 'more next', APPEND)} {JOIN}",
        "y = " + branches("many", f"{PART} a = Identity(part)", "b = Identity(z)"),
        f"all = {branches('many', f'{PART} a = SequenceInsert(first, part)', 'b = Identity(first)')} {JOIN}",
    ],
    ids=["grows", "by its condition", "is replaced", "a sequence", "a branch", "a branch's sequence"],
)
def test_a_formula_holds_where_its_body_doesnt_run(nodes):
    text = model("y", f"{START} {nodes} twice = Add(y, y)")
    assert_agrees(text, *SIZES)
    assert load(text).compile()({"N": 1, "M": 6})["y"].shape == (1,)


@pytest.mark.parametrize("source", ["acc", "x"])
@pytest.mark.parametrize("row", ["[]", "[?,?]", "[?,3]", "[2,3]", "[2,4]", "[9,3]", "[7]"])
@pytest.mark.parametrize("carried", ["[]", "[?,3]", "[9,3]"])
def test_a_loop_that_doesnt_run_goes_by_its_declarations(carried, row, source):
    source = proto(f"""g (float[N,3] x, int64 trips) => (float[] y) {{
        end, y = Loop(trips, "", x) <body = b (int64 i, bool on, float{carried} acc)
            => (bool more, next, float{row} row) {{ more = Identity(on) next = Neg(acc) row = Neg({source}) }}>
    }}""")
    loaded = load(source)
    for trips in (0, 2):
        truth = run(source, {"x": (5, 3), "trips": np.array(trips)})["y"].shape
        assert_fits(loaded.infer(), "y", truth, {"N": 5}, exact=False)
        assert_fits(loaded.infer({"x": (5, 3)}), "y", truth, {}, exact=False)
        assert_fits(loaded.infer({"x": (5, 3), "trips": {"value": trips}}), "y", truth, {}, exact=trips > 0)
