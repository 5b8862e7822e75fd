"""Attention, its heads and its cache, by hand arithmetic."""

import pytest

from mac_counts import macs, macs_of_example
from shapeinfer import Context, InvalidInputsError, ShapeMismatchError, Tensor, ops
from shapeinfer.dims import symbol

B, S, P = symbol("B"), symbol("S"), symbol("P")
UNKNOWN = Tensor(None)


def tensor(*shape):
    return Tensor(shape, "float32")


@pytest.mark.parametrize("broadcast", ["none", "operands", "all"])
def test_attention_counts_both_products_in_full(broadcast):
    ctx = Context()
    operands = tensor(B, 4, S, 8), tensor(B, 4, P, 8), tensor(B, 4, P, 16)
    output, scores = ops.attention(ctx, *operands, tensor(S, P), broadcast=broadcast)
    assert (output, scores) == (tensor(B, 4, S, 16), tensor(B, 4, S, P))
    assert macs(ctx) == 4 * (8 + 16) * B * S * P


def test_leading_axes_broadcast_only_when_asked():
    operands = tensor(2, 1, 5, 8), tensor(3, 7, 8), tensor(7, 16)
    assert ops.attention(Context(), *operands, broadcast="operands")[0].shape == (2, 3, 5, 16)
    with pytest.raises(ShapeMismatchError, match="the batch and the heads"):
        ops.attention(Context(), tensor(2, 5, 8), tensor(1, 7, 8), tensor(1, 7, 16))


def test_a_mask_enlarges_the_scores_only_when_asked():
    operands = tensor(5, 8), tensor(7, 8), tensor(7, 16), tensor(3, 1, 7)
    assert ops.attention(Context(), *operands, broadcast="all")[0].shape == (3, 5, 16)
    with pytest.raises(ShapeMismatchError, match="the mask"):
        ops.attention(Context(), *operands, broadcast="operands")


@pytest.mark.parametrize("broadcast", ["none", "operands"])
def test_grouped_heads_count_for_each_query_head(broadcast):
    ctx, key = Context(), tensor(B, 2, 7, 8)
    output, _ = ops.attention(ctx, tensor(B, 6, 5, 8), key, key, broadcast=broadcast, grouped_heads=True)
    assert output.shape == (B, 6, 5, 8)
    assert macs(ctx) == 6 * 5 * 7 * 16 * B
    with pytest.raises(ShapeMismatchError, match="multiple of 2"):
        ops.attention(ctx, tensor(B, 3, 5, 8), key, key, broadcast=broadcast, grouped_heads=True)


@pytest.mark.parametrize("broadcast", ["none", "operands", "all"])
@pytest.mark.parametrize(("key", "value"), [(tensor(7, 4), tensor(7, 8)), (tensor(7, 8), tensor(6, 8))])
def test_keys_must_fit_the_queries_and_the_values(key, value, broadcast):
    with pytest.raises(ShapeMismatchError):
        ops.attention(Context(), tensor(5, 8), key, value, broadcast=broadcast)


def test_an_unknown_rank_is_that_of_the_others_unless_they_broadcast():
    operands = tensor(2, 5, 8), UNKNOWN, tensor(2, 7, 16)
    assert ops.attention(Context(), *operands) == (tensor(2, 5, 16), tensor(2, 5, 7))
    ctx = Context()
    assert ops.attention(ctx, *operands, broadcast="operands")[0] == Tensor(None, "float32")
    assert macs(ctx) is None


def test_heads_split_and_merge():
    assert ops.split_heads(Context(), tensor(B, S, 32), 4) == tensor(B, 4, S, 8)
    assert ops.merge_heads(Context(), tensor(B, 4, S, 8)) == tensor(B, S, 32)
    assert ops.split_heads(Context(), UNKNOWN, 4).shape[1] == 4
    with pytest.raises(ShapeMismatchError, match="multiple of 5"):
        ops.split_heads(Context(), tensor(B, S, 32), 5)


def test_a_cache_grows_by_the_new_keys():
    new = tensor(B, 2, S, 8), tensor(B, 2, S, 16)
    assert ops.key_value_cache(Context(), *new, None, None) == new
    present = ops.key_value_cache(Context(), *new, tensor(B, 2, P, 8), tensor(B, 2, P, 16))
    assert present == (tensor(B, 2, P + S, 8), tensor(B, 2, P + S, 16))
    with pytest.raises(ShapeMismatchError, match="the past value"):
        ops.key_value_cache(Context(), *new, tensor(B, 2, 3, 8), tensor(B, 2, 4, 16))
    with pytest.raises(InvalidInputsError, match="go together"):
        ops.key_value_cache(Context(), *new, tensor(B, 2, P, 8), None)


@pytest.mark.parametrize(
    ("type", "count"),
    [
        ("onnx/Attention", 2 * 8 * 5 * 7 * (16 + 32)),
        ("onnx/LinearAttention", 10 * (2 + 4) * 16 * 8),
        ("openvino/ScaledDotProductAttention", 2 * 4 * 5 * 7 * (8 + 16)),
        ("openvino/SparseAttention", 2 * 4 * 5 * 12 * (8 + 16)),
        ("com.microsoft/Attention", 10 * 16 * 48 + 2 * 5 * 5 * (16 + 16)),
        ("com.microsoft/QAttention", 10 * 16 * 48 + 2 * 5 * 5 * (16 + 16)),
        ("com.microsoft/QOrderedAttention", 10 * 32 * 96 + 2 * 5 * 5 * (32 + 32)),
        ("com.microsoft/PackedAttention", 7 * 16 * 48 + 2 * 5 * 5 * (16 + 16)),
        ("com.microsoft/LongformerAttention", 2 * 16 * 16 * 48 + 2 * 8 * 8 * (16 + 16)),
        ("com.microsoft/MultiHeadAttention", 2 * 5 * 7 * (16 + 24)),
        ("com.microsoft/DecoderMaskedMultiHeadAttention", 2 * (3 + 1) * (64 + 64)),
        ("com.microsoft/GroupQueryAttention", 4 * 7 * (8 + 8)),
        ("com.microsoft/PagedAttention", None),
    ],
)
def test_the_count_of_a_types_example(type, count):
    assert macs_of_example(type) == count
