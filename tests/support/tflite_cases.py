"""Models of one TensorFlow Lite operator each, and the comparison of a model with what LiteRT gave for it."""

from itertools import product

from flatbuffers import flexbuffers

import shapeinfer
from shapeinfer.dims import is_vague
from tflite_files import Op, Subgraph, T, const, file_of, weights

SAME, VALID = 0, 1
CASES = {}


def x(sizes, dtype="float32"):
    """An input, as in "N 4". Equal letters get equal sizes."""
    return T(tuple(int(size) if size.isdigit() else size for size in sizes.split()), dtype)


def state(*shape):
    return T(shape, is_variable=True)


def case(types, *inputs, out="float32", table=None, custom=None, **options):
    for type in types.split():
        outputs = [T((), dtype) for dtype in out.split()]
        stored = bytes(flexbuffers.Dumps(custom)) if custom else table and (f"{table}Options", options)
        given = [tensor for tensor in inputs if tensor and tensor.data is None and not tensor.is_variable]
        number = sum(name.partition("-")[0] == type for name in CASES)
        CASES[f"{type}-{number}"] = Subgraph(given, [Op(type, list(inputs), outputs, stored)], outputs)


def lstm_weights(features, cells, outputs=None, coupled=False):
    def gates(*shape):
        return [None if coupled else weights(*shape), *[weights(*shape) for _ in range(3)]]

    projection = outputs and weights(outputs, cells)
    return [*gates(cells, features), *gates(cells, outputs or cells), None, None, None, *gates(cells), projection, None]


def rnn_inputs():
    return [weights(5, 3), weights(5, 5), weights(5), state(2, 5)]


IMAGE, STEPS, PAIR = "1 H W 4", {"stride_h": 2, "stride_w": 3}, const([2, 2])
ONE = {"stride_d": 1, "stride_h": 1, "stride_w": 1}
HALF = const(0.5, "float32")

case("ABS CEIL COS ELU EXP FLOOR HARD_SWISH LOG LOGISTIC NEG RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1", x("A 3"))
case("ROUND RSQRT SIGN SIN SQRT SQUARE TANH ZEROS_LIKE GELU LEAKY_RELU MATRIX_DIAG LOG_SOFTMAX", x("A 3"))
case("SOFTMAX", x("A B"), table="Softmax", beta=1.0)
case("L2_NORMALIZATION LOCAL_RESPONSE_NORMALIZATION", x(IMAGE))
case("ADD SUB MUL DIV MAXIMUM MINIMUM POW SQUARED_DIFFERENCE FLOOR_DIV FLOOR_MOD PRELU", x("2 A"), x("B"))
case("EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL", x("2 A"), x("B"), out="bool")
case("LOGICAL_AND LOGICAL_OR", x("A", "bool"), x("B", "bool"), out="bool")
case("BITWISE_XOR RIGHT_SHIFT", x("A", "int32"), x("B", "int32"), out="int32")
case("ADD_N", x("A"), x("B"))
case("ATAN2 STABLEHLO_ADD STABLEHLO_MULTIPLY STABLEHLO_MAXIMUM STABLEHLO_MINIMUM", x("A"), x("A"))
case("SELECT SELECT_V2", x("A", "bool"), x("B 2"), x("B 2"))
case("REAL IMAG COMPLEX_ABS", x("A", "complex64"))
case("CAST", x("A"), out="int64")
case("BITCAST", x("A"), out="uint8")
case("BITCAST", x("2 A", "uint8"), out="int32")
for padding in (SAME, VALID):
    window = {"padding": padding, **STEPS}
    case("CONV_2D", x(IMAGE), weights(6, 3, 5, 2), weights(6), table="Conv2D", dilation_h_factor=2, **window)
    case("DEPTHWISE_CONV_2D", x(IMAGE), weights(1, 5, 3, 8), weights(8), table="DepthwiseConv2D", **window)
    case("MAX_POOL_2D AVERAGE_POOL_2D L2_POOL_2D", x(IMAGE), table="Pool2D", filter_height=5, filter_width=2, **window)
    case("CONV_3D", x("1 D 4 W 2"), weights(3, 3, 3, 2, 5), None, table="Conv3D", stride_d=2, **window)
    case("TRANSPOSE_CONV", const([2, 7, 9, 3]), weights(3, 3, 3, 4), x("2 H W 4"), table="TransposeConv", **window)
    shape, filter = const([2, 4, 4, 4, 3]), weights(2, 2, 2, 3, 5)
    sides = "4 4" if padding == SAME else "3 3"
    case("CONV_3D_TRANSPOSE", shape, filter, x(f"N D {sides} 5"), table="Conv3D", padding=padding, **ONE)
case("CONV_2D", x("N 3 3 C"), weights(6, 1, 1, 2), weights(6), table="Conv2D", **STEPS)
case("FULLY_CONNECTED", x("A B"), weights(5, 4), weights(5), table="FullyConnected")
case("FULLY_CONNECTED", x("2 A B"), weights(5, 4), None, table="FullyConnected", keep_num_dims=True)
case("BATCH_MATMUL", x("A 2 3"), x("B 4 3"), table="BatchMatMul", adj_y=True)
case("BATCH_MATMUL", x("2 A"), x("3 B 4"), table="BatchMatMul")
case("RESHAPE", x("A B"), const([-1, 4]))
case("RESHAPE", x("A B"), table="Reshape", new_shape=[2, -1, 3])
case("RESHAPE", x("A"), table="Reshape", new_shape=[0])
case("SQUEEZE", x("A 3 B"), table="Squeeze", squeeze_dims=[-1])
case("EXPAND_DIMS", x("A 3"), const([-1]))
case("SHAPE", x("A 3"), out="int64", table="Shape", out_type=4)
case("RANK", x("A 3"), out="int32")
case("TRANSPOSE", x("A B 3"), const([2, 0, 1]))
case("REVERSE_V2", x("A B"), const([1]))
case("REVERSE_SEQUENCE", x("A B"), const([1, 1]), table="ReverseSequence", seq_dim=1)
case("SPACE_TO_BATCH_ND", x(IMAGE), PAIR, const([[1, 0], [2, 2]]))
case("BATCH_TO_SPACE_ND", x("N H 2 3"), PAIR, const([[1, 2], [0, 1]]))
case("SPACE_TO_DEPTH", x(IMAGE), table="SpaceToDepth", block_size=2)
case("DEPTH_TO_SPACE", x("1 H 2 C"), table="DepthToSpace", block_size=2)
case("CONCATENATION", x("A 2"), x("B 3"), table="Concatenation", axis=-1)
case("PACK", x("A"), x("B"), table="Pack", axis=1, values_count=2)
case("UNPACK", x("A B"), out="float32 float32", table="Unpack", axis=1, num=2)
case("SPLIT", const([1]), x("A B"), out="float32 float32", table="Split", num_splits=2)
case("SPLIT_V", x("A B"), const([3, -1]), const(1), out="float32 float32", table="SplitV", num_splits=2)
case("SLICE", x("A B"), const([1, 2]), const([2, -1]))
case("STRIDED_SLICE", x("A B"), const([1, -2]), const([5, 0]), const([2, -1]), table="StridedSlice", end_mask=2)
case("STRIDED_SLICE", x("A B"), const([-1]), const([0]), const([1]), table="StridedSlice", shrink_axis_mask=1)
case("STRIDED_SLICE", x("4 A"), const([1, 0]), const([2, 1]), const([1, 1]), table="StridedSlice", offset=True)
case(
    "STRIDED_SLICE",
    x("A B"),
    PAIR,
    const([3, 3]),
    const([1, 1]),
    table="StridedSlice",
    ellipsis_mask=1,
    new_axis_mask=2,
)
case("DYNAMIC_UPDATE_SLICE", x("A 4"), x("B 2"), PAIR)
case("PAD", x("A B"), const([[1, 0], [2, 3]]))
case("PADV2", x("A B"), const([[1, 0], [2, 3]]), weights(1))
for mode in (0, 1):
    case("MIRROR_PAD", x("A B"), const([[1, 0], [2, 3]]), table="MirrorPad", mode=mode)
case("DILATE", x("A B"), const([2, 3]), HALF)
case("BROADCAST_TO", x("A B"), const([2, 3, 4]))
case("BROADCAST_ARGS", const([3, 1]), const([2, 1, 4]), out="int32")
case("TILE", x("A B"), const([2, 3]))
case("GATHER", x("A B"), const([[0, 3]]), table="Gather", axis=1)
case("GATHER", x("A 5 2"), x("B 3", "int32"), table="Gather", axis=1, batch_dims=1)
case("GATHER_ND", x("A B"), const([[2]]))
case("SCATTER_ND", x("A 1", "int32"), x("B 4"), const([3, 4]))
case("EMBEDDING_LOOKUP", x("A", "int32"), weights(5, 4))
case("MATRIX_SET_DIAG", x("A 9"), x("A"))
case("ONE_HOT", x("A B", "int32"), const(7), HALF, HALF, table="OneHot", axis=1)
case("SUM MEAN REDUCE_PROD REDUCE_MAX REDUCE_MIN", x("A B 3"), const([1, -2]), table="Reducer", keep_dims=True)
case("REDUCE_ALL REDUCE_ANY", x("A B", "bool"), const(0), out="bool", table="Reducer")
case("ARG_MAX", x("A B"), const([1]), out="int32", table="ArgMax", output_type=2)
case("ARG_MIN", x("A B"), const(0), out="int64", table="ArgMin", output_type=4)
case("CUMSUM", x("A B"), const(1), table="Cumsum")
case("TOPK_V2", x("A B"), const(3), out="float32 int32")
case("UNIQUE", x("A"), out="float32 int64", table="Unique", idx_out_type=4)
case("WHERE", x("A B", "bool"), out="int64")
case("SEGMENT_SUM", x("A B"), const([0, 0, 1]))
case(
    "UNSORTED_SEGMENT_SUM UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN UNSORTED_SEGMENT_PROD",
    x("A B"),
    const([0, 2, 1]),
    const([4]),
)
case("SPARSE_TO_DENSE", x("A 2", "int32"), const([4, 6]), x("B"), HALF, table="SparseToDense")
case("RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR", x(IMAGE), const([5, 7]))
case("FILL", PAIR, x(""))
case("RANGE", const(2), const(11), const(4), out="int32")
case("RANDOM_UNIFORM RANDOM_STANDARD_NORMAL", PAIR, table="Random")
case("MULTINOMIAL", x("A B"), const(3), out="int64", table="Random")
case("RFFT2D", x("2 A B"), const([2, 8]), out="complex64")
case("AudioSpectrogram", x("A B"), custom={"window_size": 3, "stride": 2, "magnitude_squared": True})
case("NON_MAX_SUPPRESSION_V4", x("A 4"), x("B"), const(5), HALF, HALF, out="int32 int32")
case("NON_MAX_SUPPRESSION_V5", x("A 4"), x("A"), const(5), HALF, HALF, HALF, out="int32 float32 int32")
DETECTION = {"max_detections": 3, "max_classes_per_detection": 2, "num_classes": 2, "nms_iou_threshold": 0.5}
DETECTION |= {"nms_score_threshold": 0.1, "x_scale": 1.0, "y_scale": 1.0, "w_scale": 1.0, "h_scale": 1.0}
case("TFLite_Detection_PostProcess", x("N 4 4"), x("N 4 C"), weights(4, 4), out="float32 " * 4, custom=DETECTION)
case("HASHTABLE_LOOKUP", x("A", "int32"), const([1, 2]), x("B 3"), out="float32 uint8")
case("LSH_PROJECTION", weights(3, 2), x("A", "int32"), out="int32", table="LSHProjection", type=2)
for major, sizes in ((False, "N T 3"), (True, "T N 3")):
    lstm, states = lstm_weights(3, 5, 4, coupled=major), [state(2, 4), state(2, 5), None, None, None, None]
    case("UNIDIRECTIONAL_SEQUENCE_LSTM", x(sizes), *lstm, *states, table="UnidirectionalSequenceLSTM", time_major=major)
    case("UNIDIRECTIONAL_SEQUENCE_RNN", x(sizes), *rnn_inputs(), table="SequenceRNN", time_major=major)
    both = {"time_major": major, "merge_outputs": major, "out": "float32" if major else "float32 float32"}
    lstm = [*lstm_weights(3, 5), *lstm_weights(3, 5), *[state(2, 5) for _ in range(4)], *[None] * 9]
    case("BIDIRECTIONAL_SEQUENCE_LSTM", x(sizes), *lstm, table="BidirectionalSequenceLSTM", **both)
    rnn = [*rnn_inputs(), *rnn_inputs(), None, None, None]
    case("BIDIRECTIONAL_SEQUENCE_RNN", x(sizes), *rnn, table="BidirectionalSequenceRNN", **both)
case("LSTM", x("N C"), *lstm_weights(3, 5), state(2, 5), state(2, 5), table="LSTM")
case("LSTM", x("N C"), x("N 2"), weights(8, 5), weights(8), x("N 2"), out="float32 " * 4, table="LSTM", kernel_type=1)
case("RNN", x("N 3"), *rnn_inputs(), table="RNN")
case("SVDF", x("N C"), weights(8, 3), weights(8, 5), weights(4), state(2, 40), table="SVDF", rank=2)
PADS = {"edge_padding_low": [1, 0], "edge_padding_high": [2, 1], "interior_padding": [0, 2]}
case(
    "EMBEDDING_LOOKUP_SPARSE",
    x("A", "int32"),
    x("A 2", "int32"),
    const([3, 4]),
    x("B"),
    weights(5, 6),
    table="EmbeddingLookupSparse",
)
case("DEQUANTIZE", x("A", "float16"))
case("FAKE_QUANT", x("A"), table="FakeQuant", max=1.0, num_bits=8)
case(
    "Mfcc",
    x("A B 9"),
    const([16000]),
    custom={
        "upper_frequency_limit": 4000,
        "lower_frequency_limit": 20,
        "filterbank_channel_count": 8,
        "dct_coefficient_count": 5,
    },
)
case("STABLEHLO_PAD", x("A B"), HALF, table="StablehloPad", **PADS)
GATHER = {"offset_dims": [1], "collapsed_slice_dims": [0], "start_index_map": [0], "slice_sizes": [1, 3]}
case("STABLEHLO_GATHER", x("A 4"), x("B 1", "int32"), table="StablehloGather", index_vector_dim=1, **GATHER)
CASES["STABLEHLO_GATHER-0"].outputs[0].shape = ("B", 3)  # its kernel takes the rank from the file


def file_of_case(name):
    return file_of(CASES[name])


def sizes_of_case(name):
    """The shapes of a case's inputs, for each of its runs."""
    inputs = CASES[name].inputs
    letters = sorted({size for tensor in inputs for size in tensor.shape if isinstance(size, str)})
    for choice in dict.fromkeys([*product((1, 2, 3, 4), repeat=len(letters)), *[(n,) * len(letters) for n in (7, 8)]]):
        size_of = dict(zip(letters, choice, strict=True))
        yield {f"t{index}": [size_of.get(size, size) for size in tensor.shape] for index, tensor in enumerate(inputs)}


def check_runs(data, runs):
    """Each run is the inputs' shapes, and then the shape and the dtype of each tensor, or None where LiteRT failed."""
    model = shapeinfer.load(data)
    declared = model.infer()
    assert not declared.problems, declared.problems
    for inputs, truth in runs:
        result = model.infer(inputs)
        sizes = {
            str(dim): size
            for name, shape in inputs.items()
            for dim, size in zip(declared[name].shape, shape, strict=True)
            if not isinstance(dim, int)
        }
        errors = [problem.message for problem in result.problems if problem.severity == "error"]
        assert bool(errors) == (truth is None), (inputs, truth, errors)
        conditions = [condition["expr"] for condition in declared.to_json()["conditions"]]
        assert all(_at(text, sizes) for text in conditions) == (truth is not None), (inputs, conditions)
        for name, (shape, dtype) in (truth or {}).items():
            for tensor in (result[name], declared[name]):
                assert tensor.dtype == dtype, name
                for dim, size in zip(tensor.shape, shape, strict=True):
                    if is_vague(dim):
                        assert all(symbol.cause == "data" for key, symbol in result.symbols.items() if key[0] == "_")
                    else:
                        assert _at(str(dim), sizes) == size, (name, inputs, tensor.shape, shape)


def _at(formula, sizes):
    """Our formulas are Python's, so this needs nothing of the algebra under test."""
    return eval(formula, {"__builtins__": {"min": min, "max": max}}, sizes)
