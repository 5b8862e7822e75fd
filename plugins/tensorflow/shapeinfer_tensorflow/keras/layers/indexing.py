"""Embeddings."""

from __future__ import annotations

from typing import Annotated

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.params import Count, Dtype, Flag
from shapeinfer_tensorflow.dialects import keras
from shapeinfer_tensorflow.keras.arguments import KEYWORD
from shapeinfer_tensorflow.keras.layers.base import KernelParams, add_kernel, add_weight, training_options
from shapeinfer_tensorflow.keras.promotion import promoted

_REQUEST = example(typed("int32", 2, 7), input_dim=100, output_dim=16)


class EmbeddingParams(KernelParams):
    ignored = (*training_options("embeddings"), "mask_zero", "weights", "input_length")

    input_dim: Count
    output_dim: Count


@keras.rule("Embedding", kind="rearrange", example=_REQUEST)
def embedding(ctx: Context, params: EmbeddingParams, inputs: Tensor) -> Tensor:
    """A vector for each index."""
    table = add_kernel(ctx, params, params.input_dim, params.output_dim)
    return ops.gather(ctx, table, inputs.without_value(), 0, check=False)


class ReversibleEmbeddingParams(EmbeddingParams):
    ignored = ("logit_soft_cap",)

    tie_weights: Flag = True
    reverse_dtype: Annotated[Dtype | None, KEYWORD] = None
    reverse: Annotated[Flag, KEYWORD] = False


@keras.rule("ReversibleEmbedding", kind="rearrange", example=_REQUEST)
def reversible_embedding(ctx: Context, params: ReversibleEmbeddingParams, inputs: Tensor) -> Tensor:
    """An Embedding that, with `reverse`, gives a score for each index from a vector."""
    if not params.tie_weights:
        add_weight(ctx, params, params.output_dim, params.input_dim)
    if not params.reverse:
        return embedding(ctx, params, inputs)
    table = add_kernel(ctx, params, params.input_dim, params.output_dim)
    return ops.linear(ctx, inputs, table).with_dtype(params.reverse_dtype or promoted(inputs, table))
