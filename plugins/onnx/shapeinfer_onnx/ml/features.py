"""Preparing features: scaling, encoding, selecting and joining them."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import BeforeValidator

from shapeinfer import Context, InvalidParamsError, Params, Tensor, ops
from shapeinfer.dialect import constant, example, typed
from shapeinfer.params import Int, Sizes, invalid_param
from shapeinfer_onnx.attribute_types import Items, TensorAttribute
from shapeinfer_onnx.dialects import ml

_MAP = {"shape": None, "dtype": "map"}
_OPPOSITE = {"string": "int64", "int64": "string"}
_CAST_TYPES = {"TO_FLOAT": "float32", "TO_STRING": "string", "TO_INT64": "int64"}
_UPPERCASE = BeforeValidator(lambda word: word.strip().upper() if isinstance(word, str) else word)


class ScalerParams(Params):
    scale: Items = ()
    ignored = ("offset",)


class CategoryParams(Params):
    cats_int64s: Items = ()
    cats_strings: Items = ()
    ignored = ("zeros",)


class LabelEncoderParams(Params):
    values_floats: Items = ()
    values_int64s: Items = ()
    values_strings: Items = ()
    values_tensor: TensorAttribute | None = None
    ignored = (
        "default_float", "default_int64", "default_string", "default_tensor", "keys_floats", "keys_int64s",
        "keys_strings", "keys_tensor",
    )  # fmt: skip


class FeatureVectorizerParams(Params):
    inputdimensions: Sizes


class DictVectorizerParams(Params):
    int64_vocabulary: Items = ()
    string_vocabulary: Items = ()


class CastMapParams(Params):
    cast_to: Annotated[Literal["TO_FLOAT", "TO_STRING", "TO_INT64"], _UPPERCASE] = "TO_FLOAT"
    map_form: Annotated[Literal["DENSE", "SPARSE"], _UPPERCASE] = "DENSE"
    max_map: Int = 1


ml.unary(
    "Binarizer",
    since=1,
    inputs=["X"],
    summary="1 above a threshold, and 0 elsewhere.",
    example=example([5, 3], threshold=0.5),
    ignored=["threshold"],
)


ml.unary(
    "Imputer",
    since=1,
    inputs=["X"],
    summary="Replace the elements that stand for missing ones.",
    example=example([5, 3], imputed_value_floats=[0.0], replaced_value_float=-1.0),
    ignored=["imputed_value_floats", "imputed_value_int64s", "replaced_value_float", "replaced_value_int64"],
)


@ml.rule("Normalizer", since=1, kind="normalization", example=example([5, 3], norm="L2"), ignored=["norm"])
def normalizer(ctx: Context, params: Params, X: Tensor) -> Tensor:
    """Divide each sample by its norm."""
    ctx.require_rank(X, 1, 2)
    return X.with_dtype("float32")


@ml.rule("Scaler", since=1, kind="elementwise", example=example([5, 3], offset=[0.0] * 3, scale=[2.0] * 3))
def scaler(ctx: Context, params: ScalerParams, X: Tensor) -> Tensor:
    """Shift and scale each feature, or all alike."""
    if X.shape is not None:
        dims = ctx.dims(X, min_rank=1)
        features = dims[0] if len(dims) == 1 else dims[1]
        if len(params.scale) > 1:
            ctx.merge(len(params.scale), features, "each feature must have a scale")
    return X.with_dtype("float32")


@ml.rule(
    "CategoryMapper",
    since=1,
    kind="elementwise",
    example=example(typed("string", 5), cats_strings=["a", "b"], cats_int64s=[0, 1]),
    ignored=["cats_strings", "cats_int64s", "default_int64", "default_string"],
)
def category_mapper(ctx: Context, params: Params, X: Tensor) -> Tensor:
    """Turn strings into integers, or integers into strings."""
    return X.with_dtype(_OPPOSITE.get(X.dtype or ""))


ml.variant(
    category_mapper,
    "LabelEncoder",
    since=1,
    example=example(typed("string", 5), classes_strings=["a", "b"]),
    params=Params,
    ignored=["classes_strings", "default_int64", "default_string"],
)


@ml.rule(
    "LabelEncoder",
    since=2,
    kind="elementwise",
    example=example(typed("string", 5), keys_strings=["a", "b"], values_int64s=[0, 1]),
)
def label_encoder(ctx: Context, params: LabelEncoderParams, X: Tensor) -> Tensor:
    """Look each element up in a table."""
    if params.values_tensor is not None:
        return X.with_dtype(params.values_tensor.dtype)
    tables = {"string": params.values_strings, "int64": params.values_int64s, "float32": params.values_floats}
    for dtype, values in tables.items():
        if values:
            return X.with_dtype(dtype)
    return X.with_dtype(None)


def _length_of(*lists: Items, what: str) -> int:
    if not any(lists):
        raise InvalidParamsError(f"expected {what}, as strings or as integers; found neither")
    return max(map(len, lists))


@ml.rule("OneHotEncoder", since=1, kind="generate", example=example(typed("int64", 5, 1), cats_int64s=[2, 4, 8]))
def one_hot_encoder(ctx: Context, params: CategoryParams, X: Tensor) -> Tensor:
    """Add an axis with a flag for each category."""
    count = _length_of(params.cats_int64s, params.cats_strings, what="the categories")
    return ops.one_hot(ctx, X, count, -1, "float32")


@ml.rule("ArrayFeatureExtractor", since=1, kind="rearrange", example=example([5, 4], constant([0, 3])))
def array_feature_extractor(ctx: Context, params: Params, X: Tensor, Y: Tensor) -> Tensor:
    """Select features along the last axis. A vector counts as one sample."""
    if X.shape is None:
        return X.with_shape(None)
    *leading, features = ctx.dims(X, min_rank=1)
    count = ctx.fresh("unknown_rank", 1) if Y.shape is None else ctx.product(Y.shape)
    ctx.require(count >= 1, "at least one feature must be selected", found=count)
    ops.require_between(ctx, Y, 0, features - 1, f"the indices must lie within an axis of size {features}")
    return X.with_shape((*(leading or [1]), count))


@ml.rule(
    "FeatureVectorizer",
    since=1,
    kind="rearrange",
    example=example([5, 2], [5, 3], inputdimensions=[2, 3]),
    inputs=["X", "*rest"],
)
def feature_vectorizer(ctx: Context, params: FeatureVectorizerParams, *inputs: Tensor) -> Tensor:
    """Join the inputs' features, each cut or padded to its given number."""
    ctx.merge(len(inputs), len(params.inputdimensions), "inputdimensions must have an entry for each input")
    first = inputs[0]
    if first.shape is None:
        rows = ctx.fresh("unknown_rank")
    elif first.rank == 1:  # a vector is one sample
        rows = 1
    else:
        rows = ctx.dims(first, min_rank=1)[0]
    return Tensor((rows, sum(params.inputdimensions)), "float32")


@ml.rule("DictVectorizer", since=1, kind="generate", example=example(_MAP, string_vocabulary=["a", "b", "c"]))
def dict_vectorizer(ctx: Context, params: DictVectorizerParams, X: Tensor) -> Tensor:
    """One sample, with a map's value for each word of a vocabulary."""
    return Tensor((1, _length_of(params.int64_vocabulary, params.string_vocabulary, what="the vocabulary")))


@ml.rule("CastMap", since=1, kind="generate", example=example(_MAP, map_form="SPARSE", max_map=10))
def cast_map(ctx: Context, params: CastMapParams, X: Tensor) -> Tensor:
    """One sample, with a map's values in the order of their keys."""
    if params.map_form == "SPARSE" and params.max_map < 1:
        raise invalid_param("max_map", "at least 1 for a sparse map", params.max_map)
    features = params.max_map if params.map_form == "SPARSE" else ctx.fresh("data")
    return Tensor((1, features), _CAST_TYPES[params.cast_to])
