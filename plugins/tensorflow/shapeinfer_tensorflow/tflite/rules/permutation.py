"""Operators that put the elements in another order."""

from __future__ import annotations

from shapeinfer.params import Count
from shapeinfer_tensorflow.dialects import tflite
from shapeinfer_tensorflow.tensorflow.rules import permutation

tflite.variant(permutation.transpose, "TRANSPOSE")
tflite.variant(permutation.reverse, "REVERSE_V2")
tflite.variant(permutation.reverse_sequence, "REVERSE_SEQUENCE")
tflite.variant(permutation.space_to_batch_nd, "SPACE_TO_BATCH_ND")
tflite.variant(permutation.batch_to_space_nd, "BATCH_TO_SPACE_ND")


class BlockOptions(permutation.DepthParams):
    block_size: Count


tflite.variant(permutation.depth_to_space, "DEPTH_TO_SPACE", params=BlockOptions)
tflite.variant(permutation.space_to_depth, "SPACE_TO_DEPTH", params=BlockOptions)
