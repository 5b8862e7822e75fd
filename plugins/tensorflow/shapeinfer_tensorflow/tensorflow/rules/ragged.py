"""Operations on ragged tensors, which a graph holds as flat values and the partitions of their rows."""

from __future__ import annotations

from typing import Literal

from shapeinfer import Context, Tensor
from shapeinfer.dialect import constant, example, typed
from shapeinfer.dims import Dim
from shapeinfer.params import Dtype
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes, int32

_SPLITS = constant([0, 1, 4])


class PaddingParams(Attributes):
    row_partition_types: list[Literal["FIRST_DIM_SIZE", "VALUE_ROWIDS", "ROW_SPLITS"]]


@tensorflow.rule(
    "RaggedTensorToTensor",
    kind="sparse",
    example=example(constant([-1, 6]), [4], [], _SPLITS, row_partition_types=["ROW_SPLITS"]),
    ignored=["num_row_partition_tensors"],
)
def ragged_to_dense(
    ctx: Context, params: PaddingParams, shape: Tensor, values: Tensor, default: Tensor, first: Tensor, *others: Tensor
) -> Tensor:
    """Pad or cut the rows to a shape. A size of -1, or a scalar for the whole shape, asks for what the rows need."""
    types = params.row_partition_types
    ctx.require(len(types) == 1 + len(others), "each partition needs a type", found=types)
    ctx.require(types[0] != "VALUE_ROWIDS", "the first partition must tell the number of rows")
    has_splits = types[0] == "ROW_SPLITS"
    rows = ctx.dims(first, 1, what="the splits")[0] - 1 if has_splits else ctx.size(first, "the number of rows")
    ctx.require(rows >= 0, "the splits can't be empty")
    ragged_rank = len(types) if has_splits else len(others)
    inner = ctx.dims(values, min_rank=1, what="the values")[1:]
    rank = 1 + ragged_rank + len(inner)

    wanted = (-1,) * rank if shape.rank == 0 else ctx.entries(shape, "the shape") or (None,) * rank
    ctx.require(len(wanted) == rank, "the shape needs a size for each axis", expected=rank, found=len(wanted))
    needed = (rows, *[None] * ragged_rank)
    outer = [_padded_size(ctx, *sizes) for sizes in zip(wanted, needed, strict=False)]
    for size, actual in zip(wanted[len(outer) :], inner, strict=True):
        if size is not None and ctx.decide(size >= 0):
            ctx.merge(size, actual, "the values' own axes can't be padded")
    return values.with_shape((*outer, *inner))


def _padded_size(ctx: Context, wanted: Dim | None, needed: Dim | None) -> Dim:
    if wanted is not None and ctx.decide(wanted >= 0):
        return wanted
    if wanted is not None and needed is not None and ctx.decide(wanted < 0):
        return needed
    return ctx.fresh("data")


class SplitsParams(Attributes):
    Tsplits: Dtype = "int64"


@tensorflow.rule("RaggedRange", kind="sparse", outputs=2, example=example(int32([0, 2]), int32([3, 4]), int32(1)))
def ragged_range(ctx: Context, params: SplitsParams, starts: Tensor, limits: Tensor, deltas: Tensor) -> list[Tensor]:
    """A range for each row, as splits and values. A scalar serves all rows."""
    vectors = [ctx.dims(bound, 1)[0] for bound in (starts, limits, deltas) if ctx.dims(bound)]
    rows = vectors[0] if vectors else 1
    for length in vectors[1:]:
        rows = ctx.merge(rows, length, "the starts, limits and deltas must have one length")
    return [Tensor((rows + 1,), params.Tsplits), starts.with_shape((ctx.fresh("data"),))]


@tensorflow.rule(
    "RaggedTensorToSparse", kind="sparse", outputs=3, example=example(_SPLITS, [4]), ignored=["RAGGED_RANK", "Tsplits"]
)
def ragged_to_sparse(ctx: Context, params: Attributes, splits: Tensor, second: Tensor, *others: Tensor) -> list[Tensor]:
    """The indices, values and shape of a sparse tensor, from the splits of each ragged axis and then the values."""
    *inner_splits, values = second, *others
    dims = ctx.dims(values, min_rank=1, what="the values")
    rows = ctx.dims(splits, 1, what="the splits")[0] - 1
    ctx.require(rows >= 0, "the splits can't be empty")
    shape = (rows, *(ctx.fresh("data") for _ in (splits, *inner_splits)), *dims[1:])
    count = ctx.product(dims)
    return [Tensor((count, len(shape)), "int64"), values.with_shape((count,)), Tensor((len(shape),), "int64", shape)]


@tensorflow.rule(
    "StringNGrams",
    kind="sparse",
    outputs=2,
    example=example(
        typed("string", 4),
        _SPLITS,
        separator=" ",
        ngram_widths=[2],
        left_pad="",
        right_pad="",
        pad_width=0,
        preserve_short_sequences=False,
    ),
    ignored=["ngram_widths", "left_pad", "right_pad", "pad_width", "preserve_short_sequences", "Tsplits"],
)
def ngrams(ctx: Context, params: Attributes, words: Tensor, splits: Tensor) -> list[Tensor]:
    """The runs of neighbouring words in each row, as values and splits."""
    ctx.require_rank(words, 1, what="the words")
    return [words.with_shape((ctx.fresh("data"),)), splits.with_shape(ctx.dims(splits, 1, what="the splits"))]
