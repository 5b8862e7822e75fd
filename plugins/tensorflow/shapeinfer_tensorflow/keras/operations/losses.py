"""Cross entropies."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.params import Flag, Int
from shapeinfer_tensorflow.dialects import keras


class EntropyParams(Params):
    from_logits: Flag = False
    axis: Int = -1


@keras.rule("ops.binary_crossentropy", kind="elementwise", example=example([2, 5], [2, 5]))
def binary_crossentropy(ctx: Context, params: EntropyParams, target: Tensor, output: Tensor) -> Tensor:
    """The cross entropy of each element."""
    return output.with_shape(ops.same_shape(ctx, target, output))


@keras.rule("ops.categorical_crossentropy", kind="reduction", example=example([2, 5], [2, 5]))
def categorical_crossentropy(ctx: Context, params: EntropyParams, target: Tensor, output: Tensor) -> Tensor:
    """The cross entropy of distributions along an axis."""
    return ops.reduce(ctx, binary_crossentropy(ctx, params, target, output), [params.axis], keep_dims=False)


@keras.rule("ops.sparse_categorical_crossentropy", kind="reduction", example=example(typed("int32", 2), [2, 5]))
def sparse_categorical_crossentropy(ctx: Context, params: EntropyParams, target: Tensor, output: Tensor) -> Tensor:
    """The cross entropy of distributions against the indices of classes."""
    losses = ops.reduce(ctx, output, [params.axis], keep_dims=False)
    if target.rank is not None and target.rank == output.rank:
        target = ops.squeeze(ctx, target, [params.axis])
    return losses.with_shape(ops.same_shape(ctx, losses, target))
