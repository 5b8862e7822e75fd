"""The cases in which we differ from OpenVINO on purpose. docs/openvino.md lists them for users.

Each difference has a predicate on the case alone, and an example that shows it. A predicate takes the parameters, and
then each input with its `shape`, `dtype` and `value`, which is None for all but constants.
"""

from collections.abc import Callable
from math import prod
from types import SimpleNamespace
from typing import NamedTuple

from shapeinfer.dialect import constant, example, typed


class Difference(NamedTuple):
    verdict: str  # "strict": only we refuse. "lenient": only OpenVINO refuses. "looser": we say less.
    operations: list[str]  # the example is of the first
    reason: str
    predicate: Callable
    example: dict
    code: str | None  # of our refusal

    def covers(self, name, case):
        if name not in self.operations:
            return False
        inputs = [SimpleNamespace(**{"value": None} | given) for given in case["inputs"]]
        return self.predicate(case["params"], *inputs)


DIFFERENCES = []


def differs(verdict, operations, shown_by, code=None):
    def register(predicate):
        DIFFERENCES.append(Difference(verdict, operations.split(), predicate.__doc__, predicate, shown_by, code))
        return predicate

    return register


def strict(operations, shown_by, code="shape_mismatch"):
    return differs("strict", operations, shown_by, code)


def lenient(operations, shown_by):
    return differs("lenient", operations, shown_by)


def looser(operations, shown_by):
    return differs("looser", operations, shown_by)


def ints(*shape):
    return typed("int64", *shape)


def constants(*values):
    return [constant(value) for value in values]


def holds_below(limit, tensor):
    return tensor is not None and any(element < limit for element in tensor.value or ())


def masks(**given):
    names = ("begin", "end", "new_axis", "shrink_axis", "ellipsis")
    return {f"{name}_mask": given.get(name, [0]) for name in names}


# Looser bounds


@looser("Squeeze", example([2, "1..4"], constant([1])))
def squeeze_of_an_open_axis(params, data, axes=None):
    """The axis may or may not be 1. OpenVINO assumes that it is."""
    named = data.shape
    if axes is not None and axes.value:
        named = [data.shape[axis] for axis in axes.value]
    return any(isinstance(size, str) and size.startswith("1..") for size in named)


@looser("StridedSlice", example([6], ints(1), constant([4]), constant([2]), **masks()))
def strided_slice_from_an_unknown_start(params, data, begin, end, strides):
    """We bound the length by the axis, whatever the step."""
    return begin.value is None and any(abs(step) > 1 for step in strides.value)


# Stricter checks


@strict("Reshape", example([2, 8, 6], constant([0, 5]), special_zero=True))
def reshape_with_a_zero_to_another_count(params, data, target):
    """OpenVINO doesn't count the elements where the target has a 0."""
    if target.value is None or 0 not in target.value or -1 in target.value:
        return False
    sizes = list(target.value)
    if params["special_zero"]:
        for axis, size in enumerate(data.shape[: len(sizes)]):
            sizes[axis] = sizes[axis] or size
    return prod(sizes) != prod(data.shape)


@strict("Broadcast", example([8, 1], constant([-1, 8, 6]), mode="bidirectional"))
def broadcast_to_a_negative_size(params, data, target, axes=None):
    """No tensor has a negative size."""
    return holds_below(0, target)


@strict("Broadcast", example([3, 1], ints(1), mode="numpy"))
def broadcast_to_a_lower_rank(params, data, target, axes=None):
    """No value of the target can work."""
    return params["mode"] != "bidirectional" and target.value is None and target.shape[0] < len(data.shape)


@strict("Pad", example([1, 8], constant([0, 0]), constant([-2, 0]), pad_mode="constant"))
def pad_that_crops_more_than_the_axis(params, data, begin, end, fill=None):
    """No tensor has a negative size."""
    if begin.value is None:
        return False
    return any(
        size + before + after < 0 for size, before, after in zip(data.shape, begin.value, end.value, strict=True)
    )


@strict("Pad", example([2, 5], ints(2), constant([2, 0]), pad_mode="reflect"))
def mirrored_pad_longer_than_its_axis(params, data, begin, end, fill=None):
    """OpenVINO checks neither end unless it knows both."""
    if begin.value is not None or params["pad_mode"] not in ("reflect", "symmetric"):
        return False
    skipped_edge = 1 if params["pad_mode"] == "reflect" else 0
    return any(pad > size - skipped_edge for size, pad in zip(data.shape, end.value, strict=True))


@strict("Pad", example([4, 5], ints(1), constant([2, 0]), pad_mode="edge"))
def unknown_pads_of_the_wrong_length(params, data, begin, end, fill=None):
    """No value of the pads can work."""
    return begin.value is None and begin.shape != [len(data.shape)]


@strict("VariadicSplit", example([1, 6], constant(0), constant([2, -1, 3])))
def split_that_leaves_less_than_nothing(params, data, axis, lengths):
    """No tensor has a negative size."""
    if lengths.value is None or -1 not in lengths.value:
        return False
    return sum(length for length in lengths.value if length != -1) > data.shape[axis.value[0]]


@strict(
    "Convolution GroupConvolution BinaryConvolution ConvolutionBackpropData GroupConvolutionBackpropData",
    example([1, 3, 8], [4, 3, 0], strides=[2], dilations=[1], pads_begin=[0], pads_end=[0]),
)
def convolution_with_an_empty_kernel(params, data, kernel, output_shape=None):
    """The kernel has no taps. OpenVINO counts windows as if it had one."""
    spatial_axes = len(data.shape) - 2
    return 0 in kernel.shape[-spatial_axes:]


@strict(
    "ConvolutionBackpropData GroupConvolutionBackpropData",
    example([1, 2, 1], [2, 4, 3], strides=[1], dilations=[1], pads_begin=[2], pads_end=[1], output_padding=[0]),
)
def transposed_convolution_without_an_output(params, data, kernel, output_shape=None):
    """The pads take all of an axis, or more."""
    if output_shape is not None:
        return holds_below(1, output_shape)
    if params.get("auto_pad", "explicit") != "explicit":
        return False
    sizes = data.shape[2:]
    for axis, (size, taps) in enumerate(zip(sizes, kernel.shape[-len(sizes) :], strict=True)):
        full = (size - 1) * params["strides"][axis] + (taps - 1) * params["dilations"][axis] + 1
        extra = params["output_padding"][axis] if "output_padding" in params else 0
        if full + extra <= params["pads_begin"][axis] + params["pads_end"][axis]:
            return True
    return False


@strict("SpaceToBatch BatchToSpace", example([2, 6], *constants([1, 2], [0, -1], [0, 1])))
def negative_block_or_margin(params, data, block, begin, end):
    """The specification allows neither."""
    return any(holds_below(0, tensor) for tensor in (block, begin, end))


@strict("BatchToSpace SpaceToBatch", example([12, 4], *constants([1, 2], [1, 0], [0, 0])))
def block_or_margin_on_the_batch(params, data, block, begin, end):
    """The specification allows neither."""
    return (block.value[0], begin.value[0], end.value[0]) != (1, 0, 0)


@strict("CumSum LRN", example([2, 6], constant(2)), "invalid_params")
def axis_out_of_range(params, data, axes):
    """OpenVINO doesn't look at an axis that leaves the shape as it is."""
    return any(not -len(data.shape) <= axis < len(data.shape) for axis in axes.value)


@strict("Gather", example([2, 5, 6], ints(2, 3), constant(1), batch_dims=-3))
def gather_with_batch_dims_below_the_rank(params, data, indices, axis):
    """`batch_dims` is out of range."""
    return params.get("batch_dims", 0) < -len(indices.shape)


@strict("StridedSlice", example([5], *constants([5], [6], [1]), **masks(shrink_axis=[1])))
def shrunk_axis_without_that_element(params, data, begin, end, strides):
    """The index is out of range."""
    if begin.value is None:
        return False

    def is_set(mask, entry):
        return entry < len(params[mask]) and params[mask][entry] == 1

    entries = range(len(begin.value))
    indexing = [entry for entry in entries if not is_set("new_axis_mask", entry) or is_set("ellipsis_mask", entry)]
    axis = 0
    for entry in indexing:
        if is_set("ellipsis_mask", entry):
            axis += len(data.shape) - len(indexing)
        elif is_set("shrink_axis_mask", entry) and not -data.shape[axis] <= begin.value[entry] < data.shape[axis]:
            return True
        axis += 1
    return False


@strict("Unsqueeze", example([2, 6], constant([3, -1])), "invalid_params")
def one_new_axis_under_two_numbers(params, data, axes):
    """One number counts from the start, and the other from the end."""
    numbers = set(axes.value or ())
    rank = len(data.shape) + len(numbers)
    return any(axis - rank in numbers for axis in numbers)


RECURRENT = "RNNCell GRUCell LSTMCell RNNSequence GRUSequence LSTMSequence"


@strict(RECURRENT, example([2, 5], [2, 8], [8, 5], [8, 8], [8], hidden_size=9, activations="tanh"))
def state_of_another_hidden_size(params, data, state, *others):
    """OpenVINO reads the size from the inputs, and ignores the attribute."""
    return state.shape[-1] != params["hidden_size"]


@strict(RECURRENT, example([2, 5], [2, 8], [8, 6], [8, 8], [8], hidden_size=8, activations="tanh"))
def weights_for_another_input_size(params, data, state, *others):
    """The data can't be multiplied by W."""
    # Before W come the lengths of a sequence, and an LSTM's second state.
    weights = [tensor for tensor in others if len(tensor.shape) == len(data.shape)][-2]
    return weights.shape[-1] != data.shape[-1]


@strict("DFT IDFT RDFT IRDFT", example([4, 5, 2], constant([0]), constant([-2])))
def signal_size_below_minus_one(params, data, axes, sizes=None):
    """Only -1 has a meaning."""
    return holds_below(-1, sizes)


@strict("ISTFT", example([9, 22, 3], [16], constant(16), constant(4), center=True, normalized=False))
def spectrum_that_is_not_complex(params, data, *others):
    """The last axis holds a real and an imaginary part."""
    return data.shape[-1] != 2


@strict("Interpolate", example([3, 9], [2], constant([1]), shape_calculation_mode="scales"), "invalid_inputs")
def more_unknown_scales_than_axes(params, data, scales, axes=None, *others):
    """No value of the scales can work."""
    return scales.value is None and axes is not None and scales.shape[0] > axes.shape[0]


@strict("Interpolate", example([3, 9], constant([-1]), constant([1]), shape_calculation_mode="sizes"))
def interpolation_to_a_negative_size(params, data, sizes, *others):
    """No tensor has a negative size."""
    return params.get("shape_calculation_mode", "sizes") == "sizes" and holds_below(0, sizes)


@strict("GroupedMatMul", example([10, 8], [4, 16, 8], typed("int32", 3)))
def offsets_for_other_groups(params, a, b, offsets=None):
    """Each group has one offset."""
    return offsets is not None and offsets.shape != b.shape[:1]


@strict("Proposal", example([2, 18, 14, 20], [2, 36, 15, 20], [3], post_nms_topn=100))
def deltas_on_another_grid(params, scores, deltas, image):
    """Scores and deltas are of one feature map."""
    return scores.shape[2:] != deltas.shape[2:]


@strict("ScatterNDUpdate", example([4], ints(1), [2]))
def several_updates_for_one_element(params, data, indices, updates):
    """One index picks one element."""
    return len(data.shape) == 1 and indices.shape == [1] and prod(updates.shape) != 1


@strict("Range", example(*constants(0.0, 7.0, 0.75), output_type="i64"))
def integer_range_with_a_step_below_one(params, start, stop, step):
    """The step becomes 0."""
    return params.get("output_type") in ("i32", "i64") and abs(step.value[0]) < 1


@strict("SegmentMax", example([3, 2], constant([-1, 0, 1]), fill_mode="zero"))
def negative_segment(params, data, segment_ids, count=None):
    """Segments are counted from 0."""
    return holds_below(0, segment_ids) or holds_below(0, count)


@strict("EmbeddingSegmentsSum", example([100, 16], ints(9), ints(9), constant(-1)))
def negative_number_of_segments(params, table, indices, segment_ids, count, *others):
    """No tensor has a negative size."""
    return holds_below(0, count)


# Fewer checks


@lenient("Interpolate", example([3, 9], constant([5]), constant([-1]), shape_calculation_mode="sizes"))
def interpolation_along_a_negative_axis(params, data, *others):
    """It counts from the end."""
    return len(others) > 1 and any(-len(data.shape) <= axis < 0 for axis in others[-1].value or ())


@lenient("Interpolate", example([3, 9], [1], constant([1]), shape_calculation_mode="sizes"))
def sizes_that_are_floats(params, data, sizes, *others):
    """We don't check that an operation supports its inputs' dtype."""
    return params.get("shape_calculation_mode") == "sizes" and sizes.dtype == "float32"


@lenient("SegmentMax", example([3, 2], constant([0, 2, 1]), fill_mode="zero"))
def unsorted_segments(params, data, segment_ids, count=None):
    """The order of the ids is data, not shape."""
    return segment_ids.value is not None and segment_ids.value != sorted(segment_ids.value)


@lenient(
    "SparseFillEmptyRows",
    example([1], constant([5, 6]), {"shape": [1, 2], "dtype": "int64", "value": [0, 6]}, constant(0.0)),
)
def sparse_index_out_of_range(params, values, dense_shape, indices, default):
    """The indices are data, not shape."""
    return any(not 0 <= index < dense_shape.value[place % 2] for place, index in enumerate(indices.value or ()))


@lenient(
    "SparseAttention",
    example(
        [2, 4, 14, 8], [2, 2, 12, 8], [2, 2, 12, 16], typed("int32", 2, 1, 14, 3), typed("bool", 2, 1, 14),
        key_block_size=1,
    ),
)  # fmt: skip
def more_queries_than_keys(params, query, key, *others):
    """The output's shape doesn't depend on it."""
    return query.shape[2] > key.shape[2]


@lenient(
    "QSAPrepare",
    example(
        [2, 10, 8], [2, 1, 8], constant([11, 6], "int32"), [2, 5, 4], [2, 5, 4], [8], [2, 3, 8], [2, 8],
        key_block_size=4,
    ),
)  # fmt: skip
def rotations_or_weights_of_another_size(params, keys, pending, lengths, cos, sin, weights, *others):
    """The outputs' shapes don't depend on them."""
    if cos.shape == [0]:
        return False
    rotations_fit = cos.shape == sin.shape and cos.shape[:2] == keys.shape[:2] and cos.shape[2] <= keys.shape[2]
    return not rotations_fit or weights.shape != keys.shape[2:]
