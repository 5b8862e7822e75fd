"""Losses, which graphs that were saved from training keep beside their outputs."""

from __future__ import annotations

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes


@tensorflow.rule("L2Loss", kind="reduction", example=example([2, 3]))
def l2_loss(ctx: Context, params: Attributes, t: Tensor) -> Tensor:
    """Half the sum of the squares."""
    return t.with_shape(())


@tensorflow.rule("SoftmaxCrossEntropyWithLogits", kind="reduction", outputs=2, example=example([2, 10], [2, 10]))
def cross_entropy(ctx: Context, params: Attributes, features: Tensor, labels: Tensor) -> list[Tensor]:
    """The loss of each row against probabilities, and its gradient."""
    batch, classes = ctx.dims(ops.elementwise(ctx, None, features, labels), 2, what="the broadcast input")
    return [features.with_shape((batch,)), features.with_shape((batch, classes))]


@tensorflow.rule(
    "SparseSoftmaxCrossEntropyWithLogits", kind="reduction", outputs=2, example=example([2, 10], typed("int64", 2))
)
def sparse_cross_entropy(ctx: Context, params: Attributes, features: Tensor, labels: Tensor) -> list[Tensor]:
    """The loss of each row against the index of a class, and its gradient."""
    size = ctx.match(features=(features, "batch classes"), labels=(labels, "batch"))
    ctx.require(size["classes"] >= 1, "there must be a class")
    ops.require_between(ctx, labels, 0, size["classes"] - 1, "a label must name a class")
    return [features.with_shape((size["batch"],)), features.with_shape((size["batch"], size["classes"]))]
