"""Hashing and splitting strings."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor
from shapeinfer.dialect import example, typed
from shapeinfer.shapes import is_empty
from shapeinfer_onnx.dialects import microsoft
from shapeinfer_onnx.flags import TrueIfOne


class HashParams(Params):
    positive: TrueIfOne = True
    ignored = ("seed",)


@microsoft.rule("MurmurHash3", kind="elementwise", example=example(typed("string", 5)))
def murmur_hash(ctx: Context, params: HashParams, X: Tensor) -> Tensor:
    """A 32-bit hash of each element."""
    return X.with_dtype("uint32" if params.positive else "int32")


@microsoft.rule(
    "Tokenizer",
    kind="other",
    example=example(typed("string", 5), mark=0, mincharnum=1, pad_value="#", separators=[" "]),
    ignored=["mark", "mincharnum", "pad_value", "separators", "tokenexp"],
)
def tokenizer(ctx: Context, params: Params, X: Tensor) -> Tensor:
    """Split each string into tokens, padded along a new last axis to the most that one has."""
    ctx.require_rank(X, 1, 2)
    if X.shape is None:
        return Tensor(None, "string")
    # onnxruntime adds no axis to an empty input.
    empty = ctx.decide(is_empty(X.shape))
    if empty is None:
        return Tensor(None, "string")
    if empty:
        return X.with_dtype("string")
    return Tensor((*X.shape, ctx.fresh("data")), "string")
