"""Turning scores into sequences of classes. A sequence comes as a sparse matrix: its indices, values and shape."""

from __future__ import annotations

from shapeinfer import Context, Tensor, get_limits, ops
from shapeinfer.dialect import example, typed
from shapeinfer.params import Count
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes

_SCORES = ([20, 2, 10], typed("int32", 2))


def _decoded(ctx: Context, logits: Tensor, lengths: Tensor, paths: int) -> list[Tensor]:
    """The indices of each path, then the values of each, then their shapes, and last their probabilities."""
    size = ctx.match(inputs=(logits, "steps batch _"), sequence_length=(lengths, "batch"))
    steps, batch = size["steps"], size["batch"]
    ctx.require(steps >= 1, "there must be a step")
    ops.require_between(ctx, lengths, 0, steps, "the lengths must fit the steps")
    counts = [ctx.fresh("data", 0, steps * batch) for _ in range(paths)]
    return [
        *[Tensor((count, 2), "int64") for count in counts],
        *[Tensor((count,), "int64") for count in counts],
        *[Tensor((2,), "int64", (batch, ctx.fresh("data", 0, steps))) for _ in counts],
        logits.with_shape((batch, paths)),
    ]


@tensorflow.rule("CTCGreedyDecoder", kind="sparse", outputs=4, example=example(*_SCORES))
def greedy_decoder(ctx: Context, params: Attributes, logits: Tensor, sequence_length: Tensor) -> list[Tensor]:
    """The likeliest class at each step of `[steps, batch, classes]`, without blanks."""
    return _decoded(ctx, logits, sequence_length, 1)


class BeamParams(Attributes):
    top_paths: Count


@tensorflow.rule("CTCBeamSearchDecoder", kind="sparse", outputs=4, example=example(*_SCORES, beam_width=4, top_paths=1))
def beam_search_decoder(ctx: Context, params: BeamParams, logits: Tensor, sequence_length: Tensor) -> list[Tensor]:
    """The likeliest sequences for `[steps, batch, classes]`."""
    get_limits().check("max_tensors_per_layer", 3 * params.top_paths + 1, "the number of a layer's outputs")
    return _decoded(ctx, logits, sequence_length, params.top_paths)
