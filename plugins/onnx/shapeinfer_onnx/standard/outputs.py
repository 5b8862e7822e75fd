"""Outputs that a node may leave out."""

from collections.abc import Sequence

from shapeinfer import Context, Tensor


def wanted(ctx: Context, outputs: Sequence[Tensor], default: int = 1) -> Sequence[Tensor]:
    """The outputs that a layer asks for; where it doesn't say, the first `default` of them."""
    return outputs[: ctx.num_outputs or default]
