"""Tables and hashes, as models of text use them."""

from __future__ import annotations

from typing import Literal

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer_tensorflow.dialects import tflite

_HANDLE = {"shape": [1]}
_KEYS = typed("string", 5)


@tflite.rule("HASHTABLE", kind="state", example=example(), ignored=["table_id", "key_dtype", "value_dtype"])
def table(ctx: Context, params: Params) -> Tensor:
    """The handle of a table."""
    return Tensor((1,))


@tflite.rule("HASHTABLE_FIND", example=example(_HANDLE, _KEYS, typed("int64")))
def find(ctx: Context, params: Params, table: Tensor, keys: Tensor, default_value: Tensor) -> Tensor:
    """The value of each key."""
    return keys.with_dtype(default_value.dtype)


@tflite.rule("HASHTABLE_IMPORT", kind="state", outputs=0, example=example(_HANDLE, _KEYS, typed("int64", 5)))
def fill(ctx: Context, params: Params, table: Tensor, keys: Tensor, values: Tensor) -> list[Tensor]:
    """Put keys and their values into a table."""
    ops.same_shape(ctx, keys, values, what="the keys and the values")
    return []


@tflite.rule("HASHTABLE_SIZE", example=example(_HANDLE))
def size(ctx: Context, params: Params, table: Tensor) -> Tensor:
    """The number of a table's keys."""
    return Tensor((1,), "int64")


@tflite.rule("HASHTABLE_LOOKUP", outputs=2, example=example(typed("int32", 5), typed("int32", 10), [10, 4]))
def lookup(ctx: Context, params: Params, wanted: Tensor, keys: Tensor, values: Tensor) -> list[Tensor]:
    """The row of each wanted key, and whether it was found."""
    sizes = ctx.match(wanted=(wanted, "count"), keys=(keys, "rows"))
    rows, *rest = ctx.dims(values, min_rank=1, what="the values")
    ctx.merge(sizes["rows"], rows, "each key needs a row of the values")
    return [values.with_shape((sizes["count"], *rest)), Tensor((sizes["count"],), "uint8")]


class ProjectionOptions(Params):
    type: Literal["SPARSE", "DENSE"]


@tflite.rule("LSH_PROJECTION", example=example([3, 2], typed("int32", 5), type="DENSE"))
def project(ctx: Context, params: ProjectionOptions, seeds: Tensor, x: Tensor, weights: Tensor | None = None) -> Tensor:
    """A signature of the input: a number for each hash function, or with DENSE for each of their bits."""
    functions, bits = ctx.dims(seeds, 2, what="the seeds")
    ctx.require(bits <= 32, "a hash has at most 32 bits", found=bits)
    rows = ctx.dims(x, min_rank=1)[0]
    ctx.require(rows >= 1, "the input can't be empty")
    ctx.require_shape(weights, (rows,), "the weights")
    return Tensor((functions * bits if params.type == "DENSE" else functions,), "int32")


@tflite.rule(
    "SKIP_GRAM", example=example(typed("string", 1)), ignored=["ngram_size", "max_skip_size", "include_all_ngrams"]
)
def skip_gram(ctx: Context, params: Params, sentence: Tensor) -> Tensor:
    """The n-grams of a sentence."""
    return Tensor((ctx.fresh("data"),), "string")
