"""Operators that find elements: the largest, the distinct, or those that aren't 0."""

from __future__ import annotations

from pydantic import Field

from shapeinfer import Context, Tensor
from shapeinfer.dialect import example
from shapeinfer.params import Dtype
from shapeinfer_tensorflow.dialects import tflite
from shapeinfer_tensorflow.tensorflow.rules import search
from shapeinfer_tensorflow.tensorflow.rules.attributes import int32
from shapeinfer_tensorflow.tflite.rules.options import as_scalar

tflite.variant(search.where, "WHERE")
tflite.unary("BUCKETIZE", dtype="int32", ignored=["boundaries"])


class TopKOptions(search.TopKV2Params):
    index_type: Dtype = Field("int32", alias="output_type")


@tflite.rule("TOPK_V2", kind="reduction", outputs=2, example=example([2, 10], int32(3)))
def top_k(ctx: Context, params: TopKOptions, x: Tensor, k: Tensor) -> tuple[Tensor, Tensor]:
    """The `k` largest elements along the last axis, and their indices."""
    return search.top_k_v2(ctx, params, x, as_scalar(ctx, k, "k"))


class UniqueOptions(search.UniqueParams):
    out_idx: Dtype = Field("int32", alias="idx_out_type")


tflite.variant(search.unique, "UNIQUE", params=UniqueOptions)
