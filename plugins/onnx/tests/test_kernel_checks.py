"""What onnxruntime's kernels check beyond the schemas: we refuse the same, at numbers and in conditions."""

from itertools import product

import numpy as np
import onnx
import pytest

import shapeinfer
from shapeinfer.analysis.result import walk_of
from shapeinfer.dims import symbol

from .models.engine import admits, load, proto
from .real_runs.engine import REFUSALS
from .real_runs.single_node import Case, Input, assert_same_verdict, f32, i32, i64, run, standard, u8

SLIDING = {"sliding_window_cache": 1, "local_window_size": 2}


def grouped(total, last, *others, head=8, new="S", past="P", **attributes):
    """A GroupQueryAttention of one sequence. `last` is its entry in seqlens_k."""
    keys = f32(1, new, 2 * head)
    cache = past and f32(1, 2, past, head)
    inputs = f32(1, "S", 4 * head), keys, keys, cache, cache, np.int32([last]), np.int32(total), *others
    return Case("GroupQueryAttention", *inputs, num_heads=4, kv_num_heads=2, outputs=3, **attributes)


@pytest.mark.parametrize("form", [{}, {"new": 0}, {"past": None}, SLIDING], ids=["plain", "shared", "first", "sliding"])
def test_the_lengths_of_grouped_attention(form):
    verdicts = {
        assert_same_verdict(grouped(total, last, **form), {"S": new, "P": past})
        for new, past, total, last in product((1, 2), (1, 3), range(1, 7), (-1, 0, 1, 3, 4))
    }
    assert verdicts == {True, False}


def test_lengths_that_a_mask_gives():
    source = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["" : 17, "com.microsoft" : 1]>
        g (float[B,S,64] qkv, float[B,2,P,8] past, int64[B,T] mask) => (float[] y, float[] k, float[] v)
        <int64[1] one = {1}, int64 axis = {1}> {
            count = ReduceSum<keepdims=0>(mask, one) last = Sub(count, one) lengths = Cast<to=6>(last)
            shape = Shape(mask) width = Gather(shape, axis) total = Cast<to=6>(width)
            y, k, v = com.microsoft.GroupQueryAttention<num_heads=4, kv_num_heads=2>(
                qkv, "", "", past, past, lengths, total) }""")
    model = load(source)
    symbolic = model.infer()
    assert model.compile().sizes().complete
    for batch, new, past, total in product((1, 2), (1, 3), (1, 4), range(1, 9)):
        feeds = {
            "qkv": np.ones((batch, new, 64), "f"),
            "past": np.ones((batch, 2, past, 8), "f"),
            "mask": np.ones((batch, total), "int64"),
        }
        try:
            runs = bool(run(source.SerializeToString(), feeds))
        except REFUSALS:
            runs = False
        assert model.infer({name: array.shape for name, array in feeds.items()}).ok == runs
        assert admits(symbolic, {"B": batch, "S": new, "P": past, "T": total}) == runs


def rotated(total, last, *positions, head=16, cos=(5, 8), sin=(5, 8)):
    return grouped(total, last, f32(*cos), sin and f32(*sin), *positions, head=head, do_rotary=1)


def biased(*dims):
    return grouped(5, 4, None, None, None, f32(*dims))


@pytest.mark.parametrize("dims", [("B", "S", 16), ("B", "S", 18), ("B", 2, "S", 8), ("B", 2, "S", 9)], ids=str)
@pytest.mark.parametrize(("heads", "part"), [(0, 0), (0, 4), (2, 0), (2, 3), (2, 4), (2, 10)])
def test_the_caches_of_a_rotary_embedding_must_suit_its_heads(dims, heads, part):
    for angles in range(1, 9):
        inputs = f32(*dims), i64("B", "S"), f32(9, angles), f32(9, angles)
        assert_same_verdict(Case("RotaryEmbedding", *inputs, num_heads=heads, rotary_embedding_dim=part))
        inputs = f32(*dims), i64(3, "B", "S"), f32(9, angles), f32(9, angles)
        attributes = {"num_heads": heads, "rotary_embedding_dim": part, "mrope_section": [angles, 0, 0]}
        assert_same_verdict(Case("MRotaryEmbedding", *inputs, **attributes))


def masked(*dims):
    return Case("MultiHeadAttention", f32(2, 5, 16), f32(2, 7, 16), f32(2, 7, 16), None, i32(*dims), num_heads=2)


def decoder(*dims):
    return Case("DecoderMaskedMultiHeadAttention", f32(2, 1, 16), *[f32(2, 2, 7, 8)] * 2, i32(*dims), num_heads=2)


def buffered(filled):
    """A MultiHeadAttention that adds S keys to buffers of length P, of which `filled` places are in use."""
    inputs = *[f32(2, "S", 16)] * 3, None, None, None, *[f32(2, 2, "P", 8)] * 2, np.int32([filled])
    return Case("MultiHeadAttention", *inputs, num_heads=2, outputs=3)


def biased_decoder(*dims):
    """A DecoderMaskedMultiHeadAttention for the fourth token."""
    inputs = *[f32(2, 1, 16)] * 3, None, f32(*dims), *[f32(2, 2, "P", 8)] * 2, np.int32([3])
    return Case("DecoderMaskedMultiHeadAttention", *inputs, num_heads=2, past_present_share_buffer=1, outputs=3)


def blocks(weights=(6, 3, 8), scales=(6, 3), zero_points=None, groups=None, **attributes):
    inputs = f32("S", 40), u8(*weights), f32(*scales), zero_points, groups
    return Case("MatMulNBits", *inputs, K=40, N=6, block_size=16, **attributes)


def padded(type, *inputs, pads=(0, 0), auto_pad="VALID", **attributes):
    return standard(type, *inputs, pads=pads, auto_pad=auto_pad, **attributes)


SIGNAL, FILTER = f32(1, 1, "P"), f32(1, 1, 3)
RUN = [
    *[biased(1, heads, "S", 5) for heads in (1, 4)],
    grouped(5, 4, None, None, i64(1, 3), None, f32(4)),
    rotated(5, 4),
    rotated(5, 4, np.int64([[3, 4]])),
    rotated(2, 1, np.int64([[3, 0]])),
    *[masked(*dims) for dims in ([2], [8], [2, 7], [2, 5, 7])],
    decoder(2, 7),
    buffered(7),
    *[biased_decoder(*dims) for dims in ([2, 2, 1, 4], [1, 1, 1, 4])],
    Case("Attention", f32(2, "S", 16), f32(16, 40), f32(40), num_heads=2, qkv_hidden_sizes=[8, 8, 24], outputs=2),
    blocks(scales=[18]),
    blocks((6, 3, 16), bits=8),
    blocks((6, 3, 4), bits=2),
    *[blocks(zero_points=given) for given in (u8(6, 2), u8(12), f32(6, 3), f32(18))],
    *[blocks(groups=i32(count)) for count in (40, 48)],
    padded("Conv", SIGNAL, FILTER, pads=[1, 1], auto_pad="NOTSET"),
    padded("MaxPool", SIGNAL, pads=[1, 1], kernel_shape=[3]),
    *[standard("Compress", f32(5, 3), np.ones(dims, bool), axis=0) for dims in ([], [2, 2], [2, 4])],
    standard("Compress", f32(5, 3), np.eye(3, dtype=bool)),
]
REFUSED = [
    *[grouped(5, 4, head=head) for head in (4, 12)],
    *[biased(*dims) for dims in ([1, 2, "S", 5], [2, 4, "S", 5], [1, 1, 1, 5], [1, 1, "S", "P"], ["S", 5])],
    *[grouped(5, 4, None, None, i64(*dims)) for dims in ([1, 1], [2, 2])],
    grouped(5, 4, None, None, None, None, f32(2)),
    rotated(5, 4, head=24),
    rotated(5, 4, sin=None),
    rotated(5, 4, sin=(6, 8)),
    *[rotated(5, 4, cos=dims, sin=dims) for dims in ((5, 4), (5, 16), (4, 8))],
    rotated(4, 6),
    rotated(5, 4, np.int64([[4, 5]])),
    rotated(2, 1, np.int64([[4, 0]])),
    *[masked(*dims) for dims in ([4], [2, 1], [1, 1], [2, 1, 7], [2, 1, 7, 7])],
    *[decoder(*dims) for dims in ([2], [2, 6], [2, 1, 7])],
    *[buffered(filled) for filled in (8, 9)],
    *[biased_decoder(*dims) for dims in ([2, 2, 1, 9], [3, 2, 1, 4], [2, 4])],
    Case("MultiHeadAttention", f32(2, 5, 16), f32(2, 2, 7, 8), f32(2, 2, 7, 4), num_heads=2),
    *[blocks(weights) for weights in ([6, 24], [7, 3, 8], [6, 4, 8], [6, 3, 16])],
    *[blocks(scales=dims) for dims in ([3, 6], [6, 3, 1], [24])],
    *[blocks(zero_points=given) for given in (u8(6, 3), f32(6, 2))],
    blocks(groups=i32(50)),
    padded("Conv", SIGNAL, FILTER),
    padded("ConvTranspose", SIGNAL, FILTER, pads=[1, 1], auto_pad="SAME_UPPER"),
    padded("ConvInteger", u8(1, 1, 7), u8(1, 1, 3)),
]


@pytest.mark.parametrize("case", RUN, ids=repr)
def test_runs(case):
    assert assert_same_verdict(case, {"S": 2, "P": 9})


@pytest.mark.parametrize("case", REFUSED, ids=repr)
def test_is_refused(case):
    assert not assert_same_verdict(case, {"S": 2, "P": 9})


@pytest.mark.parametrize("type", ["MaxPool", "AveragePool", "LpPool"])
@pytest.mark.parametrize(
    "window", [{}, {"ceil_mode": 1}, {"pads": [1, 0, 0, 0]}, {"auto_pad": "VALID"}, {"dilations": [2, 1]}], ids=str
)
def test_the_error_for_a_large_pool_says_where_onnxruntime_runs_it(type, window):
    verdicts = set()
    for height, width, stride in product(range(1, 14, 2), (1, 4), (1, 3)):
        x = Input("float32", (1, 1, height, width))
        case = standard(type, x, kernel_shape=[8, 4], strides=[stride, 1], **window)
        result = shapeinfer.load(case.model(shapes=True)).infer()
        if result.ok:
            continue
        try:
            runs = bool(run(case.model(shapes=False), case.feeds({})))
        except REFUSALS:
            runs = False
        assert ("onnxruntime would run it" in result.problems[0].message) == runs, (height, width, stride)
        verdicts.add(runs)
    assert verdicts == {True, False}


def test_a_reshape_that_allows_zeros_records_its_target():
    model = load("""g (float[N,W] x) => (float[] y) <int64[1] rest = {-1}, int64[1] one = {1}> {
        width = Shape<start=1>(x) fewer = Sub(width, one) target = Concat<axis=0>(fewer, rest)
        y = Reshape<allowzero=1>(x, target) }""")
    ((record,),) = walk_of(model.infer()).records.values()
    assert record.target == (symbol("W") - 1, -1)


@pytest.mark.parametrize(
    "field", [b"\xa0\x06\x01", b"\xa2\x06\x02hi", b"\xa5\x06abcd"], ids=["number", "bytes", "fixed"]
)
@pytest.mark.parametrize("place", [0, 2])
def test_an_unknown_field_may_stand_before_the_graph(field, place):
    plain = proto("g (float[2,3] x) => (float[] y) { y = Transpose(x) }").SerializeToString()
    data = plain[:place] + field + plain[place:]
    assert run(data, {"x": np.ones((2, 3), "f")})["y"].shape == (3, 2)
    assert shapeinfer.load(data).infer()["y"].shape == (3, 2)


def test_another_message_with_a_field_7_is_no_model():
    with pytest.raises(shapeinfer.UnknownFormatError):
        shapeinfer.load(b"\xa0\x06\x01\x3a\x00")
