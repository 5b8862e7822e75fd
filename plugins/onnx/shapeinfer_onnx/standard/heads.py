"""The two layouts of attention heads, which attention and rotary embeddings share."""

from shapeinfer import Context, Tensor, ops
from shapeinfer.params import missing_param


def by_heads(ctx: Context, x: Tensor, heads: int | None, what: str, attribute: str, rank: int) -> Tensor:
    """A tensor as `[batch, heads, steps, head size]`. At rank 3, the parameter named `attribute` gives the heads."""
    if rank != 3:
        return x.with_shape(ctx.dims(x, 4, what=what))
    if not heads:
        raise missing_param(attribute, "for inputs of rank 3")
    return ops.split_heads(ctx, x, heads, what=what)
