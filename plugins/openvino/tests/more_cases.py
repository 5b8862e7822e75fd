"""Cases for the branches that a rule's example doesn't reach, by operation."""

from shapeinfer.dialect import constant, typed


def case(*inputs, since=1, until=99, **params):
    return {"params": params, "inputs": list(inputs), "versions": range(since, until + 1)}


def window(count, **params):
    ones = {"strides": [2] * count, "dilations": [1] * count, "pads_begin": [1] * count, "pads_end": [0] * count}
    return ones | {"auto_pad": "explicit"} | params


def pool(count, **params):
    given = window(count, kernel=[3] * count, **{"exclude-pad": False} | params)
    return {name: value for name, value in given.items() if name != "dilations" or name in params}


def masks(**given):
    return {
        f"{name}_mask": given.get(name, [0, 0, 0]) for name in ("begin", "end", "new_axis", "shrink_axis", "ellipsis")
    }


def ints(*shape):
    return typed("int64", *shape)


EMPTY = constant([], "float32")
POOLS = [
    case([1, 2, 9], **pool(1, rounding_type="ceil")),
    case([1, 2, 5, 6, 7], **pool(3, rounding_type="ceil", auto_pad="same_upper")),
    case([1, 2, 5, 6], since=14, **pool(2, rounding_type="ceil_torch", pads_end=[1, 2])),
    case([1, 2, 9, 6], since=16, **pool(2, rounding_type="ceil", dilations=[2, 1])),
]
PATCHES = {"strides": [2, 2], "dilations": [1, 1], "pads_begin": [1, 1], "pads_end": [0, 0]}
RECURRENT = {"hidden_size": 4, "activations": "sigmoid,tanh"}
DETECTIONS = {"keep_top_k": [-1], "top_k": 7, "num_classes": 3, "normalized": False, "share_location": False}
PROMOTION = {"promote_unsafe": True, "pytorch_scalar_promotion": True, "u64_integer_promotion_target": "f32"}
MORE = {
    "Add": [
        case([2, 3], [2, 3], auto_broadcast="none"),
        case([2, 3, 4], [2, 1], auto_broadcast="pdpd"),
        case([2, 3, 4], [3], **{"auto_broadcast": "pdpd", "auto_broadcast.auto_broadcast_axis": 1}),
        case([2], ints(2)),
    ],
    "AvgPool": [*POOLS, case([1, 2, 9], **pool(1, pads_begin=[2], **{"exclude-pad": False}))],
    "BatchNormInference": [case([6], [6], [2, 6, 4], [6], [6], until=4, epsilon=0.1)],
    "Broadcast": [
        case([3], constant([2, 3, 4]), constant([1]), mode="explicit"),
        case([3, 1, 4], constant([5, 1]), since=3, mode="bidirectional"),
        case([3, 1], ints(3), mode="numpy"),
    ],
    "Col2Im": [case([18, 6], constant([5, 7]), constant([3, 3]), **PATCHES)],
    "ConvertPromoteTypes": [
        case(typed(a, *shape), typed(b, 2), **PROMOTION)
        for a, b, shape in (
            ("uint8", "int8", [2]),
            ("uint64", "int32", [2]),
            ("float16", "bfloat16", [2]),
            ("float64", "float16", []),
            ("uint16", "int8", []),
            ("bool", "int32", []),
            ("int64", "float32", [2]),
        )
    ],
    "Convolution": [case([1, 2, 9], [4, 2, 3], **window(1)), case([1, 2, 9, 8, 7], [4, 2, 3, 2, 1], **window(3))],
    "ConvolutionBackpropData": [
        case([1, 2, 9], [2, 4, 3], constant([20]), **window(1, output_padding=[0])),
        case([1, 2, 9], [2, 4, 3], **window(1, auto_pad="same_lower", output_padding=[1])),
    ],
    "DFT": [case([4, 5, 2], constant([-1])), case([4, 5, 2], ints(1)), case([4, 5, 2], constant([0]), ints(1))],
    "DeformableConvolution": [
        case([1, 4, 6, 6], [1, 8, 3, 3], [2, 4, 2, 2], [1, 4, 3, 3], since=8, **window(2, group=1, deformable_group=1))
    ],
    "DetectionOutput": [
        case([2, 120], [2, 30], [2, 2, 50], **DETECTIONS),
        case([2, 120], [2, 30], [1, 1, 50], [2, 20], [2, 120], **DETECTIONS, variance_encoded_in_target=True),
        case([2, 120], [2, 30], [2, 2, 50], **DETECTIONS | {"top_k": -1}),
    ],
    "Einsum": [case([2, 3, 4], [4, 5], equation="...j,jk"), case([3, 3], equation="ii->i")],
    "Gather": [
        case([2, 5, 6], ints(2, 3), constant(2), since=7, batch_dims=1),
        case([2, 5, 6], ints(2, 3), constant([1]), since=7, batch_dims=-1),
        case([2, 5], ints(), ints()),
    ],
    "GroupConvolutionBackpropData": [case([1, 4, 9], [2, 2, 5, 3], constant([20]), **window(1, output_padding=[0]))],
    "GroupedMatMul": [case([4, 5, 8], [4, 6, 8])],
    "GRUCell": [case([2, 5], [2, 4], [12, 5], [12, 4], [16], **RECURRENT, linear_before_reset=True)],
    "GRUSequence": [
        case(
            [2, 7, 5], [2, 2, 4], ints(2), [2, 12, 5], [2, 12, 4], [2, 16],
            **RECURRENT, linear_before_reset=True, direction="bidirectional",
        )
    ],
    "I420toRGB": [case([1, 8, 6, 1], [1, 4, 3, 1], [1, 4, 3, 1])],
    "Interpolate": [
        case([3, 9, 10], constant([7, 8]), until=3, axes=[2, 1], mode="linear"),
        case(
            [3, 9], constant([1, 1]), constant([0.3333333, 0.7]), since=4, until=10,
            shape_calculation_mode="scales", pads_begin=[0, 1], pads_end=[1],
        ),
        case([3, 9], constant([5]), constant([1]), since=11, shape_calculation_mode="sizes", pads_begin=[1, 1]),
        case([3, 9], [1], constant([1]), since=11, shape_calculation_mode="scales"),
    ],
    "IRDFT": [case([4, 5, 2], constant([1, 0]))],
    "ISTFT": [
        case([8, 5, 2], [15], constant(15), constant(4), center=True, normalized=False),
        case([9, 5, 2], [16], constant(16), constant(4), constant(30), center=True, normalized=False),
    ],
    "MatMul": [case([8], [2, 8, 3], transpose_a=True, transpose_b=False), case([3, 1, 4, 8], [5, 8, 2])],
    "MaxPool": [*POOLS, case([1, 2, 9, 6], since=8, **pool(2, dilations=[2, 1], index_element_type="i32", axis=2))],
    "MulticlassNms": [case([3, 50, 4], [3, 50], typed("int32", 2), since=9, nms_top_k=-1, keep_top_k=-1)],
    "NonMaxSuppression": [case([1, 9, 4], [1, 2, 9], ints(), constant(0.5), constant(0.1), since=3, output_type="i32")],
    "NonZero": [case([]), case(constant([0, 3, 1]))],
    "NV12toRGB": [case([1, 8, 6, 1], [1, 4, 3, 2])],
    "Pad": [
        case([4, 5], constant([1, 3]), constant([2, 0]), pad_mode="reflect"),
        case([4, 5], constant([-1, 3]), constant([2, -2]), constant(1.0), since=12, pad_mode="constant"),
        case([4, 5], ints(2), constant([2, 0]), pad_mode="edge"),
    ],
    "PriorBox": [
        case(
            constant([3, 4]), constant([30, 40]), min_size=[2.0, 4.0], max_size=[5.0, 6.0], aspect_ratio=[2.0, 0.5],
            fixed_size=fixed, density=density, fixed_ratio=ratio, flip=True, scale_all_sizes=False,
        )
        for fixed, density, ratio in (([], [], []), ([8.0, 16.0], [2.0, 3.0], []), ([8.0], [2.0], [1.0, 2.0]))
    ],
    "QSAPrepare": [
        case([2, 5, 8], [2, 1, 8], typed("int32", 1), EMPTY, EMPTY, EMPTY, [2, 3, 8], EMPTY, key_block_size=4),
    ],
    "Range": [
        case(constant(0.5), constant(7.25), constant(1.5), until=3),
        case(constant(0.5), constant(7.25), constant(1.5), since=4, output_type="f32"),
        case(constant(-2.5), constant(7.5), constant(1.5), since=4, output_type="i64"),
        case(constant(9), constant(1), constant(-2), since=4, output_type="i64"),
    ],
    "RDFT": [case([4, 5], constant([-1, 0]))],
    "ReduceSum": [
        case([2, 3, 4], constant(1), keep_dims=False),
        case([2, 3], constant([]), keep_dims=False),
        case([2, 3], ints(1), keep_dims=True),
    ],
    "Reshape": [
        case([2, 3, 4], constant([-1, 2]), special_zero=False),
        case([1], constant([]), special_zero=False),
        case([2, 3], ints(3), special_zero=True),
    ],
    "Reverse": [case([2, 3], constant([0, 1], "bool"), mode="mask")],
    "ScaledDotProductAttention": [case([2, 5, 8], [1, 7, 8], [1, 7, 4], [], [], causal=False)],
    "ScatterNDUpdate": [case([4], ints(1), [1])],
    "SearchSorted": [case([9], [2, 3], output_type="i32")],
    "SegmentMax": [case([5, 2], ints(5), constant(3), fill_mode="zero"), case([5, 2], ints(5), fill_mode="zero")],
    "Select": [case(typed("bool", 2, 3), [2, 3], [2, 3], auto_broadcast="none")],
    "ShapeOf": [case([2, 3], since=3, output_type="i32")],
    "Slice": [
        case([9, 4], constant([-12]), constant([-14]), constant([-1])),
        case([9, 4], constant([2], "int32"), constant([2**31 - 1], "int32"), constant([2], "int32")),
        case([9, 4], ints(1), constant([5]), constant([1]), constant([1])),
    ],
    "SparseFillEmptyRows": [case([3], constant([5, 6]), ints(3, 2), constant(0.0))],
    "Squeeze": [
        case([1, 3, 1]),
        case([1, 3, 1], constant([])),
        case([1, 3], constant([0, 1]), since=15, allow_axis_skip=True),
    ],
    "StridedSlice": [
        case([5, 6, 7], constant([1, 0, -1]), constant([4, 0, -9]), constant([1, 1, -2]), **masks(new_axis=[0, 1, 0])),
        case(
            [5, 6, 7, 8], constant([1, 0, 2]), constant([2, 0, 5]), constant([1, 1, 1]),
            **masks(shrink_axis=[1, 0, 0], ellipsis=[0, 1, 0]),
        ),
        case([5, 6, 7], constant([-7, 1]), constant([-9, 4]), constant([-1, 1]), **masks()),
        case([5, 6, 7], ints(2), constant([3, 4]), constant([1, 1]), **masks()),
    ],
    "Tile": [case([2, 3, 4], constant([2])), case([2, 3], ints(2))],
    "TopK": [
        case([3, 4], constant(6), since=3, axis=-1, mode="min", sort="index", index_element_type="i64"),
        case([3, 4], ints(), axis=0, mode="max", sort="value"),
    ],
    "Transpose": [case([2, 3, 4], constant([])), case([2, 3, 4], ints(3))],
    "Unique": [case([3, 4], sorted=True, index_element_type="i32", count_element_type="i64")],
    "Unsqueeze": [case([3, 4], constant(1)), case([3, 4], ints(1))],
    "VariadicSplit": [case([9, 4], constant(0), ints(2))],
}  # fmt: skip
