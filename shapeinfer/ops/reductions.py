"""Operations that combine the elements along axes."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce as fold
from itertools import product

from shapeinfer.dims import Dim
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.ops import scalars, values
from shapeinfer.ops.scalars import Operation
from shapeinfer.shapes import normalize_axes


def reduce(
    ctx: Context, x: Tensor, axes: Sequence[int] | None, keep_dims: bool, operation: Operation | None = None
) -> Tensor:
    """The tensor reduced along axes, which may repeat; None stands for axes that aren't known.

    `operation` joins two elements: `multiply` for a product.
    """
    if x.shape is None or (axes is None and not keep_dims):
        return x.with_shape(None)
    if axes is None:
        return x.with_shape(ctx.fresh("missing_value", ctx.minimum(d, 1), ctx.maximum(d, 1)) for d in x.shape)
    axes = normalize_axes(axes, len(x.shape), repeats=True)
    shape: list[Dim] = [1 if a in axes else size for a, size in enumerate(x.shape) if keep_dims or a not in axes]
    value = values.listed(x) if operation else None
    sizes = values.small(x.shape)
    if not (operation and value and sizes is not None):
        return x.with_shape(shape)
    groups = product(*[[range(n)] if axis in axes else [[i] for i in range(n)] for axis, n in enumerate(sizes)])
    reduced = [
        fold(lambda a, b: scalars.compute(ctx, operation, (a, b), x.dtype), values.take(value, sizes, group))
        for group in groups
    ]
    return Tensor(tuple(shape), x.dtype, tuple(reduced))
