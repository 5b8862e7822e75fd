"""Operators on strings, n-grams and encoded images."""

from typing import Any, Literal

from shapeinfer import Context, Params, Tensor
from shapeinfer.dialect import example, typed
from shapeinfer.params import Int, Sizes
from shapeinfer_onnx.dialects import onnx

_WORDS = typed("string", 6)


onnx.binary(
    "StringConcat",
    since=20,
    dtype="string",
    inputs=["x", "y"],
    summary="Join the strings of two broadcast tensors.",
    example=example(typed("string", 2, 6), _WORDS),
)


onnx.unary(
    "RegexFullMatch",
    since=20,
    dtype="bool",
    summary="Whether each string matches a pattern.",
    example=example(_WORDS, pattern="[a-z]+"),
    ignored=["pattern"],
)


class StringSplitParams(Params):
    ignored = ("delimiter",)

    maxsplit: Int | None = None


@onnx.rule("StringSplit", since=20, kind="other", example=example(_WORDS, maxsplit=2), outputs=2)
def string_split(ctx: Context, params: StringSplitParams, x: Tensor) -> list[Tensor]:
    """Each string's parts along a new axis, as long as the most parts; and how many each has."""
    if x.shape is None:
        return [Tensor(None, "string"), Tensor(None, "int64")]
    if 0 in x.shape:
        most = 0
    elif params.maxsplit is not None and params.maxsplit >= 0:
        most = params.maxsplit + 1
    else:
        most = None
    return [Tensor((*x.shape, ctx.fresh("data", 0, most)), "string"), x.with_dtype("int64")]


class NormalizerParams(Params):
    ignored = ("case_change_action", "is_case_sensitive", "locale")

    stopwords: tuple[Any, ...] = ()


@onnx.rule("StringNormalizer", since=10, kind="other", example=example(_WORDS, stopwords=["the"]))
def string_normalizer(ctx: Context, params: NormalizerParams, x: Tensor) -> Tensor:
    """Drop stop words and change the letter case. Where none is left, one empty string is."""
    if x.shape is None:
        return Tensor(None, "string")
    ctx.require_rank(x, 1, 2)
    *rows, count = x.shape
    rows = [ctx.merge(1, size, "a matrix of strings must have one row") for size in rows]
    ctx.require(count >= 1, "there must be a string to normalize", found=count)
    return Tensor((*rows, ctx.fresh("data", 1, count) if params.stopwords else count), "string")


class TfIdfParams(Params):
    ignored = (
        "max_gram_length", "max_skip_count", "min_gram_length", "mode", "ngram_counts", "pool_int64s", "pool_strings",
        "weights",
    )  # fmt: skip

    ngram_indexes: Sizes


@onnx.rule("TfIdfVectorizer", since=9, kind="other", example=example(typed("int64", 2, 12), ngram_indexes=[0, 1, 2]))
def tf_idf(ctx: Context, params: TfIdfParams, x: Tensor) -> Tensor:
    """Count the n-grams of a sequence, or of each row."""
    if x.shape is None:
        return Tensor(None, "float32")
    ctx.require_rank(x, 0, 1, 2)
    ngram_count = max(params.ngram_indexes, default=-1) + 1
    return Tensor((*x.shape[:-1], ngram_count), "float32")


class DecoderParams(Params):
    pixel_format: Literal["RGB", "BGR", "Grayscale"] = "RGB"


@onnx.rule("ImageDecoder", since=20, kind="other", example=example(typed("uint8", 5000)))
def image_decoder(ctx: Context, params: DecoderParams, encoded_stream: Tensor) -> Tensor:
    """Decode an image file to `[height, width, channels]`."""
    ctx.require_rank(encoded_stream, 1, what="the file's bytes")
    channels = 1 if params.pixel_format == "Grayscale" else 3
    return Tensor((ctx.fresh("data"), ctx.fresh("data"), channels), "uint8")
