"""The outputs of the operations that have more or fewer than one. Inside a function, they are read by their names."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from shapeinfer import get_limits

_BATCH_NORM = "y batch_mean batch_variance reserve_space_1 reserve_space_2"
_LSTM = "i cs f o ci co h"
_SPARSE = "indices values shape"

# `name*attribute` is a list of outputs, as many as the attribute says or has entries.
_WRITTEN = {
    **dict.fromkeys(("Assert", "ControlTrigger", "NoOp", "TensorArrayCloseV3"), ""),
    **dict.fromkeys(("AssignAddVariableOp", "AssignSubVariableOp", "AssignVariableOp"), ""),
    **dict.fromkeys(("InitializeTableFromTextFileV2", "InitializeTableV2", "PrintV2"), ""),
    **dict.fromkeys(("LookupTableImportV2", "LookupTableInsertV2"), ""),
    **dict.fromkeys(("BlockLSTM", "BlockLSTMV2", "LSTMBlockCell"), _LSTM),
    **dict.fromkeys(("Case", "If", "StatelessCase", "StatelessIf"), "output*Tout"),
    **dict.fromkeys(("FusedBatchNorm", "FusedBatchNormV2"), _BATCH_NORM),
    **dict.fromkeys(("IdentityN", "StatelessWhile", "While"), "output*T"),
    **dict.fromkeys(("Merge", "RefMerge"), "output value_index"),
    **dict.fromkeys(("PartitionedCall", "StatefulPartitionedCall"), "output*Tout"),
    **dict.fromkeys(("RefSwitch", "Switch"), "output_false output_true"),
    **dict.fromkeys(("SoftmaxCrossEntropyWithLogits", "SparseSoftmaxCrossEntropyWithLogits"), "loss backprop"),
    **dict.fromkeys(("Split", "SplitV"), "output*num_split"),
    **dict.fromkeys(("StringSplit", "StringSplitV2"), _SPARSE),
    **dict.fromkeys(("TensorListConcat", "TensorListConcatV2"), "tensor lengths"),
    **dict.fromkeys(("TopK", "TopKV2"), "values indices"),
    **dict.fromkeys(("_RefSwitchN", "_SwitchN"), "outputs*num_outs"),
    "CTCBeamSearchDecoder": (
        "decoded_indices*top_paths decoded_values*top_paths decoded_shape*top_paths log_probability"
    ),
    "CTCGreedyDecoder": "decoded_indices decoded_values decoded_shape log_probability",
    "CombinedNonMaxSuppression": "nmsed_boxes nmsed_scores nmsed_classes valid_detections",
    "DecodeWav": "audio sample_rate",
    "DynamicPartition": "outputs*num_partitions",
    "FusedBatchNormV3": f"{_BATCH_NORM} reserve_space_3",
    "GRUBlockCell": "r u c h",
    "ListDiff": "out idx",
    "LogMatrixDeterminant": "sign log_abs_determinant",
    "MaxPoolWithArgmax": "output argmax",
    "NonMaxSuppressionV4": "selected_indices valid_outputs",
    "NonMaxSuppressionV5": "selected_indices selected_scores valid_outputs",
    "ParseExample": "sparse_indices*Nsparse sparse_values*sparse_types sparse_shapes*Nsparse dense_values*Tdense",
    "ParseExampleV2": (
        "sparse_indices*num_sparse sparse_values*sparse_types sparse_shapes*num_sparse dense_values*Tdense "
        "ragged_values*ragged_value_types ragged_row_splits*ragged_split_types"
    ),
    "Qr": "q r",
    "QuantizeV2": "output output_min output_max",
    "RaggedRange": "rt_nested_splits rt_dense_values",
    "RaggedTensorToSparse": "sparse_indices sparse_values sparse_dense_shape",
    "SelfAdjointEigV2": "e v",
    "ShapeN": "output*N",
    "SparseFillEmptyRows": "output_indices output_values empty_row_indicator reverse_index_map",
    "SparseReorder": "output_indices output_values",
    "SparseReshape": "output_indices output_shape",
    "StatelessRandomGetKeyCounter": "key counter",
    "StringNGrams": "ngrams ngrams_splits",
    "Svd": "s u v",
    "TensorArrayConcatV3": "value lengths",
    "TensorArrayV3": "handle flow",
    "TensorListPopBack": "output_handle tensor",
    "Unique": "y idx",
    "UniqueWithCounts": "y idx count",
    "UniqueV2": "y idx",
    "Unpack": "output*num",
}
OUTPUTS = {operation: names.split() for operation, names in _WRITTEN.items()}


def output_ranges(operation: str, attributes: Mapping[str, Any]) -> dict[str, range]:
    """The numbers that each named output has, of an operation in `OUTPUTS`."""
    ranges = {}
    start = 0
    for written in OUTPUTS[operation]:
        name, _, attribute = written.partition("*")
        count = _length(attributes, attribute) if attribute else 1
        ranges[name] = range(start, start + count)
        start += count
    get_limits().check("max_tensors_per_layer", start, "the number of a layer's outputs")
    return ranges


def _length(attributes: Mapping[str, Any], name: str) -> int:
    if name not in attributes:
        return 0
    return max(int(attributes[name].i), len(attributes[name].list.type))
