"""Types that turn scores and beams into sequences."""

from __future__ import annotations

from shapeinfer import ops
from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.inputs import leading_sizes
from shapeinfer.builtin.rules.parameters import LayerParams
from shapeinfer.dialect import example
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor


@ie.rule("CTCGreedyDecoder", kind="sequence", ignored=("ctc_merge_repeated",), example=example([88, 1, 71], [88, 1]))
def ctc_greedy_decoder(ctx: Context, params: LayerParams, data: Tensor, mask: Tensor | None = None) -> Tensor:
    """The likeliest labels of `[T, N, C]` scores, as `[N, T, 1, 1]`; T is an upper bound on their number."""
    # The engine looks at neither the mask nor the scores' further axes.
    labels = ops.ctc_greedy_decoder(ctx, data.with_shape(leading_sizes(ctx, data, 2)), layout="TN")
    return ops.unsqueeze(ctx, labels, (2, 3))


@ie.rule("GatherTree", kind="sequence", example=example([20, 2, 4], [20, 2, 4], [2], [1]))
def gather_tree(
    ctx: Context, params: LayerParams, step_ids: Tensor, parent_ids: Tensor, max_lengths: Tensor, end_token: Tensor
) -> Tensor:
    """Trace the beams of a search back from their last step, over `[T, B, W]` ids."""
    return ops.gather_tree(ctx, step_ids, parent_ids, max_lengths, end_token)
