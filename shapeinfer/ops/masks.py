"""StridedSlice: a NumPy index expression, spelt as three vectors and five masks."""

from __future__ import annotations

from collections.abc import Container
from functools import cache

from shapeinfer.core.context import Context
from shapeinfer.core.tensor import Tensor
from shapeinfer.dims import Dim, ne
from shapeinfer.limits import get_limits
from shapeinfer.ops.selecting import Cut, IndexItem, Pick, index


def strided_slice(
    ctx: Context,
    x: Tensor,
    begin: Tensor,
    end: Tensor,
    strides: Tensor | None = None,
    *,
    from_edge: Container[int] = (),
    to_edge: Container[int] = (),
    ellipsis: Container[int] = (),
    new_axis: Container[int] = (),
    shrink: Container[int] = (),
    keep_first: bool = False,
) -> Tensor:
    """`x[items]`, with an item for each position of the vectors. Each mask holds the positions where it applies.

    `ellipsis` wins over `new_axis`, and that over `shrink`. `from_edge` and `to_edge` leave a slice's bound open.
    """
    vectors = {"begin": begin, "end": end} | ({} if strides is None else {"strides": strides})
    lengths = [ctx.dims(vector, 1, what=name)[0] for name, vector in vectors.items()]
    count = lengths[0]
    for length in lengths[1:]:
        count = ctx.merge(count, length, "begin, end and strides must have one length")
    if not isinstance(count, int):
        ctx.missing(begin, "begin")
        return x.with_shape(None)
    # An item uses an axis of the input, makes one of the output, or is the one ellipsis.
    get_limits().check("max_rank", count // 2, "half the number of a slice's items")

    @cache  # a vector that the masks make needless isn't read, and so isn't missed
    def entries(name: str) -> tuple[Dim | None, ...]:
        return (ctx.entries(vectors[name], name) or (None,) * count) if name in vectors else (1,) * count

    def item(position: int) -> IndexItem:
        if position in ellipsis:
            return ...
        if position in new_axis:
            return None
        if position in shrink:
            return Pick(entries("begin")[position])
        used = {"begin": position not in from_edge, "end": position not in to_edge, "strides": True}
        bounds = {name: entries(name)[position] for name, is_used in used.items() if is_used}
        if (step := bounds["strides"]) is not None:
            ctx.require(ne(step, 0), "a stride can't be 0")
        unknown = [vectors[name] for name, bound in bounds.items() if bound is None]
        if unknown or step is None:
            return Cut(unknown=ctx.cause(unknown[0]))
        return Cut(bounds.get("begin"), bounds.get("end"), step)

    return index(ctx, x, [item(position) for position in range(count)], keep_first=keep_first)
