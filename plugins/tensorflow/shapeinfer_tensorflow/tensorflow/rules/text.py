"""Operations on strings, and lookup tables."""

from __future__ import annotations

from typing import Any

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.params import Dtype
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes, int32, require_scalars
from shapeinfer_tensorflow.tensorflow.rules.reductions import ReduceParams, reduced

_STRINGS = typed("string", 4)
_STRING = typed("string")
_SCALAR_TABLE = "table of scalars"  # the `detail` of a handle


def _each_string(*names: str, dtype: str, **attributes: Any) -> None:
    tensorflow.unary(*names, dtype=dtype, params=Attributes, example=example(_STRINGS, **attributes))


_each_string("DecodeBase64", "EncodeBase64", "StringLower", "StringStrip", "StringUpper", dtype="string")
_each_string("StaticRegexReplace", dtype="string", pattern="a", rewrite="b")
_each_string("StaticRegexFullMatch", dtype="bool", pattern="a")
_each_string("StringLength", dtype="int32")
_each_string("StringToHashBucket", "StringToHashBucketFast", dtype="int64", num_buckets=10)
_each_string("StringToHashBucketStrong", dtype="int64", num_buckets=10, key=[1, 2])
tensorflow.unary("AsString", dtype="string", params=Attributes)


class NumberParams(Attributes):
    out_type: Dtype = "float32"


@tensorflow.rule("StringToNumber", kind="elementwise", example=example(_STRINGS))
def string_to_number(ctx: Context, params: NumberParams, strings: Tensor) -> Tensor:
    """The number that each string spells."""
    return strings.with_dtype(params.out_type)


@tensorflow.rule("RegexReplace", kind="elementwise", example=example(_STRINGS, _STRING, _STRING))
def regex_replace(ctx: Context, params: Attributes, strings: Tensor, pattern: Tensor, rewrite: Tensor) -> Tensor:
    """Rewrite what a pattern matches in each string."""
    require_scalars(ctx, pattern=pattern, rewrite=rewrite)
    return strings.with_shape(strings.shape)


@tensorflow.rule("RegexFullMatch", kind="elementwise", example=example(_STRINGS, _STRING))
def regex_full_match(ctx: Context, params: Attributes, strings: Tensor, pattern: Tensor) -> Tensor:
    """Whether a pattern matches each string."""
    require_scalars(ctx, pattern=pattern)
    return Tensor(strings.shape, "bool")


@tensorflow.rule("StringJoin", kind="elementwise", example=example(_STRINGS, _STRING))
def string_join(ctx: Context, params: Attributes, first: Tensor, *others: Tensor) -> Tensor:
    """Join the strings of tensors that are scalars, or have one shape."""
    arrays = [strings for strings in (first, *others) if strings.shape != ()]
    return Tensor(ops.same_shape(ctx, *arrays) if arrays else (), "string")


@tensorflow.rule("StringSplitV2", kind="sparse", outputs=3, example=example(_STRINGS, _STRING))
def string_split(ctx: Context, params: Attributes, strings: Tensor, separator: Tensor) -> list[Tensor]:
    """The words of each string, as a sparse matrix: its indices, its values and its shape."""
    (rows,) = ctx.dims(strings, 1)
    words = ctx.fresh("data")
    return [Tensor((words, 2), "int64"), Tensor((words,), "string"), Tensor((2,), "int64", (rows, ctx.fresh("data")))]


tensorflow.variant(string_split, "StringSplit")


@tensorflow.rule("HashTableV2", kind="state", example=example(key_dtype="string", value_dtype="int64"))
def hash_table(ctx: Context, params: Attributes) -> Tensor:
    """The handle of a table from scalar keys to scalar values."""
    return Tensor((), detail=_SCALAR_TABLE)


tensorflow.variant(hash_table, "MutableHashTableV2")


@tensorflow.rule("LookupTableFindV2", example=example({"shape": []}, _STRINGS, typed("int64")), ignored=["Tout"])
def table_find(ctx: Context, params: Attributes, table: Tensor, keys: Tensor, default_value: Tensor) -> Tensor:
    """The value of each key. Its shape is known for a table of scalars."""
    return default_value.with_shape(keys.shape if table.detail == _SCALAR_TABLE else None)


@tensorflow.rule("LookupTableSizeV2", example=example({"shape": []}))
def table_size(ctx: Context, params: Attributes, table: Tensor) -> Tensor:
    """The number of a table's keys."""
    return Tensor((), "int64")


@tensorflow.rule("InitializeTableV2", kind="state", outputs=0, example=example({"shape": []}, _STRINGS, _STRINGS))
def fill_table(ctx: Context, params: Attributes, table: Tensor, *contents: Tensor) -> list[Tensor]:
    """Put keys and values into a table. A file that they come from is never opened."""
    return []


for _name in ("InitializeTableFromTextFileV2", "LookupTableImportV2", "LookupTableInsertV2"):
    tensorflow.variant(fill_table, _name, ignored=["Tout"])


@tensorflow.rule("ReduceJoin", kind="reduction", example=example(typed("string", 2, 3), int32([1])))
def reduce_join(ctx: Context, params: ReduceParams, strings: Tensor, axes: Tensor) -> Tensor:
    """Join the strings along axes."""
    return reduced(ctx, params, strings, axes, None)


@tensorflow.rule("StringFormat", example=example([2, 3], template="%s"))
def string_format(ctx: Context, params: Attributes, *inputs: Tensor) -> Tensor:
    """One string that tells of the inputs."""
    return Tensor((), "string")


tensorflow.variant(string_format, "ScalarSummary", example=example(_STRING, []))
tensorflow.variant(string_format, "HistogramSummary", example=example(_STRING, [2, 3]))
tensorflow.variant(string_format, "MergeSummary", example=example(_STRING))


@tensorflow.rule("PrintV2", kind="output", outputs=0, example=example(_STRING), ignored=["end"])
def print_v2(ctx: Context, params: Attributes, text: Tensor) -> list[Tensor]:
    """Print a string."""
    return []
