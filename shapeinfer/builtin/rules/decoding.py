"""Types that turn scores and beams into sequences."""

from __future__ import annotations

from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.inputs import leading_sizes
from shapeinfer.builtin.rules.parameters import LayerParams
from shapeinfer.dialect import example
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor


@ie.rule("CTCGreedyDecoder", kind="sequence", ignored=("ctc_merge_repeated",), example=example([88, 1, 71], [88, 1]))
def ctc_greedy_decoder(ctx: Context, params: LayerParams, data: Tensor, mask: Tensor | None = None) -> Tensor:
    """The likeliest labels of `[T, N, C]` scores, as `[N, T, 1, 1]`; T is an upper bound on their number."""
    steps, batch = leading_sizes(ctx, data, 2)
    return data.with_shape((batch, steps, 1, 1))


@ie.rule("GatherTree", kind="sequence", example=example([20, 2, 4], [20, 2, 4], [2], [1]))
def gather_tree(
    ctx: Context, params: LayerParams, step_ids: Tensor, parent_ids: Tensor, max_lengths: Tensor, end_token: Tensor
) -> Tensor:
    """Trace the beams of a search back from their last step, over `[T, B, W]` ids."""
    sizes = ctx.match(
        step_ids=(step_ids, "steps batch beams"),
        parent_ids=(parent_ids, "steps batch beams"),
        max_lengths=(max_lengths, "batch"),
    )
    ctx.one_element(end_token, "the end token")
    return step_ids.with_shape((sizes["steps"], sizes["batch"], sizes["beams"]))
