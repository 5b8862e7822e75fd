"""Layers that turn text and categories into numbers."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, Literal, TypeAlias

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.dims import Dim, eq
from shapeinfer.params import Count, Flag, Floats, Size, invalid_param, missing_param
from shapeinfer_tensorflow.dialects import keras
from shapeinfer_tensorflow.keras.arguments import KEYWORD, NONE_AS_TEXT
from shapeinfer_tensorflow.keras.layers.base import LayerParams
from shapeinfer_tensorflow.keras.serialization import array_shape

OutputMode: TypeAlias = Literal["int", "one_hot", "multi_hot", "binary", "count", "tf_idf", "tf-idf"]
_INDICES = typed("int32", 2, 5)


def _encoded(ctx: Context, x: Tensor, output_mode: OutputMode, depth: Dim, dtype: str) -> Tensor:
    """Indices of `depth` categories, as they are or as vectors with an entry for each category."""
    if output_mode == "int":
        return x.with_dtype(dtype)
    dims = ctx.dims(x) or (1,)
    if output_mode != "one_hot":  # the vectors along one axis are added up
        kept = () if len(dims) == 1 else (dims[0], *dims[2:])
        return Tensor((*kept, depth), dtype)
    if len(dims) == 1:
        return Tensor((*dims, depth), dtype)
    return _by_last_axis(ctx, dims[-1], Tensor((*dims[:-1], depth), dtype), Tensor((*dims, depth), dtype))


def _by_last_axis(ctx: Context, size: Dim, if_one: Tensor, otherwise: Tensor) -> Tensor:
    is_one = ctx.reduce(eq(size, 1))
    if isinstance(is_one, bool):
        return if_one if is_one else otherwise
    return ops.join(ctx, if_one, otherwise, is_one)


def _dtype(params: LayerParams, output_mode: OutputMode) -> str:
    """Indices are int64, unless the layer states a dtype."""
    return "int64" if output_mode == "int" and "dtype" not in params.model_fields_set else params.compute_dtype


class CategoryEncodingParams(LayerParams):
    ignored = ("sparse",)

    num_tokens: Count
    output_mode: Literal["one_hot", "multi_hot", "binary", "count"] = "multi_hot"


@keras.rule("CategoryEncoding", kind="rearrange", example=example(_INDICES, num_tokens=10))
def category_encoding(
    ctx: Context, params: CategoryEncodingParams, inputs: Tensor, count_weights: Tensor | None = None
) -> Tensor:
    """Indices as vectors with an entry for each category."""
    ops.same_shape(ctx, inputs, count_weights)
    return _encoded(ctx, inputs, params.output_mode, params.num_tokens, params.compute_dtype)


class DiscretizationParams(LayerParams):
    ignored = ("epsilon", "sparse")

    bin_boundaries: Floats | None = None
    num_bins: Size | None = None
    output_mode: Annotated[Literal["int", "one_hot", "multi_hot", "count"], KEYWORD] = "int"


@keras.rule("Discretization", kind="elementwise", example=example([2, 5], bin_boundaries=[0.0, 1.0]))
def discretization(ctx: Context, params: DiscretizationParams, inputs: Tensor) -> Tensor:
    """The bin that each number falls into."""
    if params.bin_boundaries is None:
        raise missing_param("bin_boundaries", "until the layer is adapted")
    dtype = "int32" if params.output_mode == "int" else params.compute_dtype
    return _encoded(ctx, inputs, params.output_mode, len(params.bin_boundaries) + 1, dtype)


class HashingParams(LayerParams):
    ignored = ("mask_value", "salt", "sparse")

    num_bins: Count
    output_mode: Annotated[Literal["int", "one_hot", "multi_hot", "count"], KEYWORD] = "int"


@keras.rule("Hashing", kind="elementwise", example=example(_INDICES, num_bins=10))
def hashing(ctx: Context, params: HashingParams, inputs: Tensor) -> Tensor:
    """The bin that each element is hashed into."""
    dtype = _dtype(params, params.output_mode)

    def encoded(x: Tensor) -> Tensor:
        return _encoded(ctx, x, params.output_mode, params.num_bins, dtype)

    if params.output_mode != "one_hot":
        return encoded(inputs)
    *leading, last = ctx.dims(inputs, min_rank=1)  # it drops a last axis of size 1, and the encoding may drop another
    return _by_last_axis(ctx, last, encoded(inputs.with_shape(leading)), encoded(inputs))


class HashedCrossingParams(LayerParams):
    ignored = ("sparse",)

    num_bins: Count
    output_mode: Literal["int", "one_hot"] = "int"


@keras.rule("HashedCrossing", kind="elementwise", example=example(*[typed("int32", 2, 1)] * 2, num_bins=10))
def hashed_crossing(ctx: Context, params: HashedCrossingParams, inputs: Tensor, other: Tensor, *more: Tensor) -> Tensor:
    """The bin that each sample's features, together, are hashed into."""
    x = inputs.with_shape(ops.same_shape(ctx, inputs, other, *more))
    ctx.require_rank(x, 0, 1, 2)
    if x.rank == 2:
        x = x.with_size(1, ctx.merge(1, ctx.dims(x)[1], "each input must have one feature"))
    return _encoded(ctx, x, params.output_mode, params.num_bins, _dtype(params, params.output_mode))


class _VocabularyParams(LayerParams):
    ignored: ClassVar[Iterable[str]] = ("idf_weights", "sparse", "encoding")

    max_tokens: Count | None = None
    output_mode: Annotated[OutputMode, KEYWORD] = "int"
    pad_to_max_tokens: Annotated[Flag, KEYWORD] = False
    vocabulary: Annotated[Any, KEYWORD] = None
    vocabulary_size: Annotated[Size | None, KEYWORD] = None


class LookupParams(_VocabularyParams):
    ignored = ("oov_token", "oov_method", "salt")

    num_oov_indices: Size = 1
    mask_token: Any = None
    invert: Annotated[Flag, KEYWORD] = False
    vocabulary_dtype: Annotated[str | None, KEYWORD] = None


def _looked_up(ctx: Context, params: _VocabularyParams, x: Tensor, oov_count: int) -> Tensor:
    if params.output_mode == "int":
        return x.with_dtype("int64")
    dtype = "float32" if params.output_mode.startswith("tf") else "int64"
    return _encoded(ctx, x, params.output_mode, _depth(ctx, params, oov_count), dtype)


def _depth(ctx: Context, params: _VocabularyParams, oov_count: int) -> Dim:
    if params.pad_to_max_tokens:
        if params.max_tokens is None:
            raise missing_param("max_tokens", "with pad_to_max_tokens")
        return params.max_tokens
    if params.vocabulary_size:
        return params.vocabulary_size
    if params.vocabulary is None:
        raise missing_param("vocabulary", "until the layer is adapted")
    if not (shape := array_shape(params.vocabulary)):  # the name of a file, which is never opened
        return ctx.fresh("missing_value", 1, params.max_tokens)
    first = params.vocabulary[0] if isinstance(params.vocabulary, list | tuple) and params.vocabulary else None
    return shape[0] if first in ("[UNK]", -1) else shape[0] + oov_count


def _declare_lookup(name: str, token_dtype: str) -> None:
    @keras.rule(name, kind="elementwise", example=example(typed(token_dtype, 2, 5)))
    def lookup(ctx: Context, params: LookupParams, inputs: Tensor) -> Tensor:
        """The index of each token in a vocabulary. With `invert`, the token at each index."""
        if not params.invert:
            return _looked_up(ctx, params, inputs, params.num_oov_indices)
        if params.output_mode != "int":
            raise invalid_param("output_mode", "'int' beside invert", params.output_mode)
        return inputs.with_dtype(token_dtype)


_declare_lookup("StringLookup", "string")
_declare_lookup("IntegerLookup", "int64")


class TextVectorizationParams(_VocabularyParams):
    ignored = ("standardize", "ragged")
    nullable = ("split",)

    split: Annotated[Any, NONE_AS_TEXT, KEYWORD] = "whitespace"
    ngrams: Annotated[Any, KEYWORD] = None
    output_sequence_length: Annotated[Count | None, KEYWORD] = None


@keras.rule("TextVectorization", kind="rearrange", example=example(typed("string", 2, 1), output_sequence_length=16))
def text_vectorization(ctx: Context, params: TextVectorizationParams, inputs: Tensor) -> Tensor:
    """Split texts into tokens, and look those up. The data decides their number, unless the length is stated."""
    dims = ctx.dims(inputs)
    length = params.output_sequence_length
    if length is not None and params.output_mode != "int":
        raise invalid_param("output_sequence_length", "none, unless output_mode is 'int'", length)
    if params.split is not None:
        if len(dims) > 1:
            ctx.merge(1, dims[-1], "texts that are split must have a last axis of size 1")
            dims = dims[:-1]
    elif params.ngrams is None and length is None:
        return _looked_up(ctx, params, inputs, oov_count=1)
    else:
        dims = ctx.dims(inputs, min_rank=1)[:-1]
    is_counted = params.output_mode not in ("int", "one_hot") and len(dims) <= 1
    tokens = length or (1 if is_counted else ctx.fresh())
    return _looked_up(ctx, params, inputs.with_shape((*dims, tokens)), oov_count=1)
