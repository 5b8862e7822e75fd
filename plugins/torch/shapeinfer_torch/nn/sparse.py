"""Embedding and EmbeddingBag."""

from __future__ import annotations

from typing import Any, Literal

from pydantic import Field

from shapeinfer import Context, InvalidInputsError, Params, Tensor
from shapeinfer.dialect import example, typed
from shapeinfer.params import Dtype, Flag, Int, Size, invalid_param
from shapeinfer_torch.aten.sparse import look_up, reduce_bags
from shapeinfer_torch.dialects import nn
from shapeinfer_torch.nn.features import count_weights


class EmbeddingParams(Params):
    num_embeddings: Size
    embedding_dim: Size
    padding_idx: Int | None = None
    max_norm: float | None = None
    norm_type: float = 2.0
    scale_grad_by_freq: Flag = False
    sparse: Flag = False
    weight: None = Field(None, alias="_weight")
    freeze: Flag = Field(False, alias="_freeze")
    device: Any = None
    dtype: Dtype | None = None


class EmbeddingBagParams(Params):
    num_embeddings: Size
    embedding_dim: Size
    max_norm: float | None = None
    norm_type: float = 2.0
    scale_grad_by_freq: Flag = False
    mode: Literal["sum", "mean", "max"] = "mean"
    sparse: Flag = False
    weight: None = Field(None, alias="_weight")
    include_last_offset: Flag = False
    padding_idx: Int | None = None
    device: Any = None
    dtype: Dtype | None = None


def _table(ctx: Context, params: EmbeddingParams | EmbeddingBagParams) -> Tensor:
    rows = params.num_embeddings
    if params.padding_idx is not None and not -rows <= params.padding_idx < rows:
        raise invalid_param("padding_idx", f"{-rows} to {rows - 1}", params.padding_idx)
    count_weights(ctx, params.dtype, (rows, params.embedding_dim))
    return Tensor((rows, params.embedding_dim), params.dtype or "float32")


@nn.rule("Embedding", example=example(typed("int64", 2, 5), num_embeddings=100, embedding_dim=16))
def embedding(ctx: Context, params: EmbeddingParams, input: Tensor) -> Tensor:
    """A learned vector for each index."""
    ctx.count_macs(0)
    return look_up(ctx, _table(ctx, params), input)


@nn.rule("EmbeddingBag", example=example(typed("int64", 2, 5), num_embeddings=100, embedding_dim=16))
def embedding_bag(
    ctx: Context,
    params: EmbeddingBagParams,
    input: Tensor,
    offsets: Tensor | None = None,
    per_sample_weights: Tensor | None = None,
) -> Tensor:
    """The sum, mean or maximum of the learned vectors in each bag of indices."""
    if params.mode == "max" and (params.sparse or params.scale_grad_by_freq):
        raise invalid_param("mode", "'sum' or 'mean', with sparse or scale_grad_by_freq", params.mode)
    if input.rank == 1 and offsets is None:
        raise InvalidInputsError("an input of rank 1 needs offsets, which say where each bag starts", field="inputs")
    if input.rank == 2 and offsets is not None:
        raise InvalidInputsError("an input of rank 2 takes no offsets: each row is a bag", field="inputs.1")
    ctx.count_macs(0)
    table = _table(ctx, params)
    return reduce_bags(ctx, table, input, offsets, per_sample_weights, params.mode, params.include_last_offset)
