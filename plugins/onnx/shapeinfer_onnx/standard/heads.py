"""The two layouts of attention heads, which attention and rotary embeddings share."""

from shapeinfer import Context, Tensor
from shapeinfer.params import missing_param
from shapeinfer.shapes import Shape


def by_heads(ctx: Context, x: Tensor, heads: int | None, what: str, attribute: str, rank: int) -> Shape:
    """`[batch, heads, steps, head size]`, of a tensor that has that shape or `[batch, steps, heads*head size]`."""
    if rank != 3:
        return ctx.dims(x, 4, what=what)
    if not heads:
        raise missing_param(attribute, "for inputs of rank 3")
    batch, steps, hidden = ctx.dims(x, 3, what=what)
    return batch, heads, steps, ctx.exact_div(hidden, heads, f"hidden size of {what}")
