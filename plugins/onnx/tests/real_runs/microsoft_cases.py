"""Nodes of onnxruntime's own domain that its CPU provider runs."""

import numpy as np
from onnx import TensorProto, helper

from .single_node import SIZES, Case, Input, f32, flags, i8, i32, i64, text, u8

SCALE, ZERO = np.float32(0.5), np.uint8(1)
Q = SCALE, ZERO
X, IDS = f32("B", "S", 16), i32("B", "S")
QKV = f32(16, 48), f32(48)
TABLES = f32(9, 16), f32(12, 16)
ANGLES = f32(32, 4), f32(32, 4)
PAST = [f32("B", 2, "P", 8)] * 2
GROUPED = f32("B", "S", 32), X, X
HEADS = {"num_heads": 4, "kv_num_heads": 2}
EMPTY_PAST = [*SIZES, {"B": 2, "S": 3, "L": 3, "P": 0}]
IMAGE, LAST = ("B", 4, "S + 2", "L + 2"), ("B", "S + 2", "L + 2", 4)
WINDOW = {"kernel_shape": [3, 2], "strides": [2, 3]}
INT4 = helper.tensor_dtype_to_np_dtype(TensorProto.INT4)


def ones(*shape, dtype=np.float32):
    return np.ones(shape, dtype)


def _group_query(past, new, total, *inputs, **attributes):
    """The total length is a constant, so that it tells the size of the caches."""
    sizes = [{"B": 1, "S": new, "L": 1, "P": past}]
    lengths = i32("B", fill=total - 1), np.int32(total)
    return Case("GroupQueryAttention", *inputs, *lengths, sizes=sizes, **{"outputs": 3} | HEADS | attributes)


ATTENTION = [
    Case("Attention", X, *QKV, num_heads=2),
    *[Case("Attention", X, *QKV, i32(*dims), num_heads=2) for dims in (["B"], ["2*B"], ["B", "S"], ["B", "S", "S"])],
    Case("Attention", X, *QKV, i32(1, 1), num_heads=2),
    Case("Attention", X, f32(16, 40), f32(40), num_heads=2, qkv_hidden_sizes=[8, 8, 24]),
    Case("Attention", X, *QKV, None, None, f32(1, 2, "S", "S"), num_heads=2),
    Case("Attention", X, *QKV, i32("B", "P + S"), f32(2, "B", 2, "P", 8), num_heads=2, outputs=2, sizes=EMPTY_PAST),
    Case("Attention", X, *QKV, num_heads=2, outputs=2, unidirectional=1),
    Case("QAttention", u8("B", "S", 16), u8(16, 48), f32(48), SCALE, SCALE, i32("B"), num_heads=2),
    Case(
        "QAttention", u8("B", "S", 16), u8(16, 48), f32(48), SCALE, SCALE, None, ZERO, ZERO, f32(2, "B", 2, "P", 8),
        num_heads=2, outputs=2,
    ),
    Case("MultiHeadAttention", X, f32("B", "L", 16), f32("B", "L", 24), f32(56), i32("B", "L"), num_heads=2),
    Case("MultiHeadAttention", X, f32("B", "L", 16), f32("B", "L", 24), num_heads=2, outputs=4),
    Case("MultiHeadAttention", X, f32("B", 2, "L", 8), f32("B", 2, "L", 8), num_heads=2),
    Case("MultiHeadAttention", X, f32("B", 2, "L", 8), f32("B", 2, "L", 8), num_heads=2, outputs=3),
    Case(
        "MultiHeadAttention", X, X, X, None, i32("B", "P + S"), f32("B", 1, "S", "P + S"), *PAST,
        num_heads=2, outputs=4, sizes=EMPTY_PAST,
    ),
    Case("MultiHeadAttention", *[f32("B", 1, 16)] * 3, None, None, None, *[f32("B", 2, "P + 2", 8)] * 2, np.int32([1]),
        num_heads=2, outputs=3),
    Case(
        "MultiHeadAttention", *[f32("B", 1, 16)] * 3, None, None, None, *[f32("B", 2, "P + 2", 8)] * 2, np.int32([1]),
        i32("B", 1, "P + 2", fill=0), num_heads=2, outputs=4,
    ),
    Case("DecoderMaskedMultiHeadAttention", f32("B", 1, 16), *[f32("B", 2, "L", 8)] * 2, num_heads=2),
    _group_query(3, 1, 4, *GROUPED, *PAST),
    _group_query(3, 2, 5, *GROUPED, *PAST, outputs=4, qk_output=1),
    _group_query(9, 1, 4, *GROUPED, *PAST),
    _group_query(0, 4, 4, *GROUPED, *PAST),
    _group_query(1, 4, 4, *GROUPED, None, None),
    _group_query(3, 1, 4, f32("B", "S", 64), None, None, *PAST),
    _group_query(4, 1, 9, *GROUPED, *PAST, sliding_window_cache=1, local_window_size=4),
    Case(
        "GroupQueryAttention", f32("B", 1, 64), *[f32("B", 1, 32)] * 2, *[f32("B", 2, "P", 16)] * 2, i32("B", fill="P"),
        i32(fill="P + 1"), f32(32, 8), f32(32, 8), do_rotary=1, outputs=3, vague=2, **HEADS,
    ),
    Case("RotaryEmbedding", X, i64("B", "S"), *ANGLES),
    Case("RotaryEmbedding", f32("B", 2, "S", 8), np.int64([20]), *ANGLES),
    Case("RotaryEmbedding", X, i64(1), f32(32, 2), f32(32, 2), rotary_embedding_dim=4, num_heads=2),
    Case("MRotaryEmbedding", X, i64(3, "B", "S"), *ANGLES, mrope_section=[2, 1, 1], num_heads=2),
    Case("LinearAttention", *GROUPED, q_num_heads=4, kv_num_heads=2, update_rule="linear", outputs=2),
    Case(
        "LinearAttention", X, X, f32("B", "S", 12), f32("B", 4, 8, 3), f32("B", "S", 4), f32("B", "S", 4),
        q_num_heads=2, kv_num_heads=4, outputs=2,
    ),
    Case("LinearAttentionGate", X, f32(16), f32(16), X, outputs=2),
    Case("CausalConvWithState", f32("B", 6, "S"), f32(6, 1, 4), f32(6), f32("B", 6, 6), dilation=2, outputs=2),
    Case("CausalConvWithState", f32("B", "S", 2, 3), f32(6, 1, 4), channels_last=1, outputs=2),
]  # fmt: skip

NORMALIZATION = [
    Case("EmbedLayerNormalization", IDS, None, *TABLES, None, f32(16), f32(16), outputs=2),
    Case("EmbedLayerNormalization", IDS, IDS, *TABLES, f32(2, 16), f32(16), f32(16), IDS, outputs=3),
    Case("EmbedLayerNormalization", IDS, None, *[f32(2, 16)] * 2, None, *[f32(16)] * 2, None, i32(1, "S"), outputs=2),
    Case(
        "QEmbedLayerNormalization", IDS, None, u8(9, 16), u8(12, 16), None, u8(16), u8(16), IDS,
        SCALE, SCALE, None, SCALE, SCALE, ZERO, ZERO, None, ZERO, ZERO, outputs=2,
    ),
    Case("SkipLayerNormalization", X, X, f32(16), f32(16), f32(16), outputs=["out", "", "", "sum"]),
    Case("SkipLayerNormalization", X, f32(1, "S", 16), f32(16), outputs=4),
    Case("SkipLayerNormalization", X, f32("S", 16), f32(16)),
    Case("SkipLayerNormalization", f32("2*B", "S", 16), X, f32(16)),
    Case("SkipSimplifiedLayerNormalization", f32("S", 16), f32("S", 16), f32(16), outputs=["out", "", "", "sum"]),
    Case("SimplifiedLayerNormalization", X, f32(16), domain="", version=17, outputs=2),
    Case("SimplifiedLayerNormalization", X, f32("S", 16), domain="", version=17, axis=1, outputs=2),
    Case("GatedRMSNorm", X, f32(8), X),
]  # fmt: skip

ELEMENTWISE = [
    Case("Gelu", X),
    Case("QuickGelu", X, alpha=1.7),
    Case("BiasGelu", X, f32(16)),
    Case("FastGelu", X),
    Case("FastGelu", X, f32(16)),
    Case("GatedAdd", X, X, f32("B", "S", 1)),
    Case("Trilu", X, np.int64(1)),
    Case("QLinearSigmoid", u8("B", "S"), *Q, *Q),
    Case("QLinearLeakyRelu", u8("B", "S"), *Q, *Q, alpha=0.1),
    Case("QLinearSoftmax", u8("B", "S"), *Q, *Q, opset=13, axis=1),
    Case("QLinearAdd", u8("B", 1, 4), *Q, u8("S", 1), *Q, *Q),
    Case("QLinearMul", i8("B", "S"), SCALE, np.int8(0), i8(), *[SCALE, np.int8(0)] * 2),
    Case("QLinearWhere", flags("B", 1, 1), u8("S", 1), *Q, u8("L"), *Q, *Q),
    Case("QLinearConcat", *Q, u8("B", "S"), *Q, u8("B", "L"), *Q, axis=-1),
    Case("QuantizeLinear", X, SCALE, np.uint16(1)),
    Case("QuantizeLinear", X, ones(16), ones(16, dtype=np.int8), axis=2),
    Case("QuantizeLinear", X, SCALE),
    Case("DequantizeLinear", Input("int16", ("B", "S")), SCALE),
]

PRODUCTS = [
    Case("FusedMatMul", X, f32("B", "L", 16), transB=1, alpha=0.5),
    Case("FusedMatMul", X, f32("S"), transA=1, transB=1),
    Case("FusedMatMul", f32("S"), X, transA=1),
    Case("FusedMatMul", f32("S", "B", 2, 8), f32("L", "B", 2, 8), transBatchA=1, transBatchB=1, transB=1),
    Case("FusedMatMul", f32(8, "B", "S"), f32("B", 8, "L"), transBatchA=1, transA=1),
    Case("TransposeMatMul", f32(8, "S"), f32("B", 8, "L"), transA=1),
    Case("FusedGemm", f32("B", "S"), f32("L", "S"), f32("L"), transB=1, activation="Relu"),
    Case("QGemm", u8("S", "B"), *Q, u8("S", 8), *Q, i32(8), transA=1),
    Case("QGemm", u8("B", "S"), *Q, u8("S", 8), *Q, None, *Q),
    Case("DynamicQuantizeMatMul", X, u8(16, 8), *Q, f32(8)),
    Case("MatMulIntegerToFloat", u8("B", "S", 16), u8("B", 16, "L"), SCALE, SCALE),
    Case("MatMulIntegerToFloat", u8("B", "S", 16), u8(16, 8), SCALE, ones(8), ZERO, None, f32(8)),
    Case("MatMulInteger16", Input("int16", ("B", "S")), Input("int16", ("S", "L"))),
    Case("MatMulNBits", X, ones(6, 1, 8, dtype=np.uint8), ones(6, 1), None, None, ones(6), K=16, N=6, block_size=16),
    Case("MatMulNBits", f32(16), ones(6, 1, 16, dtype=np.uint8), ones(6), K=16, N=6, block_size=16, bits=8),
    Case("MatMulBnb4", X, ones(48, dtype=np.uint8), ones(6), K=16, N=6, block_size=16, quant_type=1),
    Case("MatMulBnb4", f32(6), ones(48, dtype=np.uint8), ones(6), K=16, N=6, block_size=16, quant_type=1, transB=0),
    Case("CDist", f32("S", "P"), f32("L", "P"), metric="euclidean"),
    Case("MoE", X, f32("B*S", 4), f32(4, 32, 16), None, f32(4, 16, 32), k=2),
    Case(
        "QMoE", X, f32("B*S", 4), ones(4, 64, 8, dtype=np.uint8), ones(4, 64), None, ones(4, 16, 16, dtype=np.uint8),
        ones(4, 16), k=2, activation_type="swiglu", swiglu_fusion=1,
    ),
    Case("GatherBlockQuantized", ones(9, 16, dtype=np.uint8), i64("B", "S"), ones(9, 2), block_size=16),
    Case("GatherBlockQuantized", ones(9, 16, dtype=np.uint8), i64("S"), ones(9, 1), block_size=16, bits=8),
    Case("GatherBlockQuantized", ones(9, 16, dtype=np.uint8), i64("S"), ones(9, 4), block_size=16, bits=2),
    Case("GatherBlockQuantized", ones(9, 32, dtype=INT4), i64("B", "S"), ones(9, 2), block_size=16, gather_axis=1),
    Case(
        "DynamicQuantizeLSTM", X, u8(2, 16, 12), u8(2, 3, 12), *[None] * 5, *[ones(2), ones(2, dtype=np.uint8)] * 2,
        hidden_size=3, direction="bidirectional", outputs=3,
    ),
]  # fmt: skip

WINDOWS = [
    Case("FusedConv", f32(*IMAGE), f32(6, 2, 3, 2), f32(6), group=2, activation="Relu", **WINDOW),
    Case("FusedConv", f32(*IMAGE), f32(4, 4, 3, 3), None, f32(*IMAGE), pads=[1] * 4, activation="Relu"),
    Case("QLinearConv", u8(*LAST), *Q, u8(6, 4, 3, 2), *Q, *Q, i32(6), channels_last=1, **WINDOW),
    Case("QLinearConv", u8(*IMAGE), *Q, u8(6, 4, 3, 2), *Q, *Q, auto_pad="SAME_UPPER", **WINDOW),
    *[
        case
        for more in ({}, {"ceil_mode": 1, "pads": [1, 0, 2, 1]}, {"auto_pad": "SAME_LOWER"})
        for case in (
            Case("NhwcMaxPool", u8(*LAST), **WINDOW, **more),
            Case("QLinearAveragePool", u8(*IMAGE), *Q, *Q, **WINDOW, **more),
            Case("QLinearAveragePool", u8(*LAST), *Q, *Q, channels_last=1, **WINDOW, **more),
        )
    ],
    Case("MaxpoolWithMask", f32(*IMAGE), i32(*IMAGE), **WINDOW),
    Case("QLinearGlobalAveragePool", u8(*IMAGE), *Q, *Q),
    Case("QLinearGlobalAveragePool", u8(*LAST), *Q, *Q, channels_last=1),
]

GENERAL = [
    Case("GridSample", f32(*IMAGE), f32("B", "P", 3, 2)),
    Case("Inverse", f32("B", "S", "S")),
    Case("ExpandDims", X, np.int32(-2)),
    Case("Range", np.int32(2), np.int32(9)),
    Case("Range", np.float32(2), np.float32(9), np.float32(1.5)),
    Case("Unique", f32("S"), outputs=3, vague=2),
    Case("UnfoldTensor", f32(*IMAGE), size=3, step=2, dim=2),
    Case("CropAndResize", f32(*IMAGE), f32("P", 4), i32("P", fill=0), np.int32([2, 3])),
    Case("MurmurHash3", text("B", "S")),
    Case("MurmurHash3", IDS, positive=0),
    Case("Tokenizer", text("B", "S"), mark=1, mincharnum=1, pad_value="#", separators=[" "], vague=1),
    Case("Tokenizer", text(2, 0), mark=1, mincharnum=1, pad_value="#", separators=[" "]),
    Case("NGramRepeatBlock", i64("B", "S"), f32("B", 9), ngram_size=2),
]

UNLISTED = [
    Case(type, *inputs, domain="", version=8, **attributes)
    for type, inputs, attributes in (
        ("LayerNormalization", [X, f32(16), f32(16)], {"axis": -1, "outputs": 3}),
        ("Affine", [X], {"alpha": 2.0, "beta": 1.0}),
        ("ImageScaler", [f32(*IMAGE)], {"scale": 0.5, "bias": [0.0] * 4}),
        ("MeanVarianceNormalization", [f32(*IMAGE)], {"across_channels": 1, "normalize_variance": 1}),
        ("ParametricSoftplus", [X], {"alpha": 2.0, "beta": 1.0}),
        ("Scale", [X], {"scale": 2.0}),
        ("ScaledTanh", [X], {"alpha": 2.0, "beta": 1.0}),
        ("ThresholdedRelu", [X], {"alpha": 2.0}),
        ("DynamicSlice", [X, np.int64([1]), np.int64([4]), np.int64([1])], {}),
        ("Crop", [f32(*IMAGE)], {"border": [1, 0, 1, 1]}),
        ("Crop", [f32(*IMAGE)], {"border": [1, 0, 0, 0], "scale": [3, 2]}),
    )
]

CASES = [*ATTENTION, *NORMALIZATION, *ELEMENTWISE, *PRODUCTS, *WINDOWS, *GENERAL, *UNLISTED]
