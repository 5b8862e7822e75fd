"""Element-wise operations, casts and reductions."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce as fold
from itertools import product

from shapeinfer import dtypes
from shapeinfer.core.context import Context
from shapeinfer.core.tensor import Element, Span, Tensor, Value, as_dim
from shapeinfer.dims import Dim, if_else, ne
from shapeinfer.ops import scalars, values
from shapeinfer.ops.scalars import Operation
from shapeinfer.shapes import Shape, broadcast, normalize_axes


def _broadcast_shape(ctx: Context, tensors: Sequence[Tensor]) -> Shape | None:
    known = [tensor.shape for tensor in tensors if tensor.shape is not None]
    shape = broadcast(ctx, *known)
    return shape if len(known) == len(tensors) else None


def _aligned(tensors: Sequence[Tensor], shape: Shape | None) -> list[Value] | None:
    """Each tensor's value at the broadcast shape, if all have one."""
    if any(tensor.content is None for tensor in tensors) or (sizes := values.small(shape)) is None:
        return None
    listed = [values.listed(tensor) for tensor in tensors]
    aligned = [values.spread(v, t.shape, sizes) for v, t in zip(listed, tensors, strict=True) if v is not None]
    return aligned if len(aligned) == len(tensors) else None


def elementwise(ctx: Context, operation: Operation | None, *inputs: Tensor, dtype: str | None = None) -> Tensor:
    """The inputs, broadcast and combined from the left. Without an `operation`, the result has no value.

    The dtype is the first input's, or bool for a comparison, unless given.
    """
    shape = _broadcast_shape(ctx, inputs)
    own = inputs[0].dtype
    dtype = dtype or ("bool" if operation in scalars.TESTS else own)
    if operation is None or inputs[0].content is None:
        return Tensor(shape, dtype)
    if (aligned := _aligned(inputs, shape)) is None:
        return Tensor(shape, dtype, None if shape is None else _combined_span(operation, inputs))

    def combined(elements: tuple[Element, ...]) -> Element:
        if operation in scalars.UNARY:
            return scalars.compute(ctx, operation, elements, own)
        return fold(lambda a, b: scalars.compute(ctx, operation, (a, b), own), elements)

    value = tuple([combined(elements) for elements in zip(*aligned, strict=True)])
    if dtypes.is_integer(dtype) and float in map(type, value):
        value = tuple(scalars.convert(ctx, element, dtype) for element in value)
    return Tensor(shape, dtype, value)


def _combined_span(operation: Operation, inputs: Sequence[Tensor]) -> Span | None:
    """Positions with an offset, a stride or another axis's positions are still a range of positions."""
    if (
        operation not in ("add", "subtract", "multiply")
        or len(inputs) != 2
        or inputs[0].dtype not in ("int32", "int64")
    ):
        return None
    a, b = map(values.span_of, inputs)
    if a is None or b is None:
        return None
    if operation == "multiply":
        factor, span = (a, b) if isinstance(a.low, int) and a.low == a.high else (b, a)
        if not isinstance(factor.low, int) or factor.low != factor.high:
            return None
        ends = span.low * factor.low, span.high * factor.low
        return Span(*(ends if factor.low >= 0 else ends[::-1]))
    # The ends meet only where each element of one input meets each of the other.
    left, right = (tensor.shape or () for tensor in inputs)
    crossed = all(1 in pair for pair in zip(reversed(left), reversed(right), strict=False))
    if a.low != a.high and b.low != b.high and not crossed:
        return None
    return Span(a.low + b.low, a.high + b.high) if operation == "add" else Span(a.low - b.high, a.high - b.low)


def where(ctx: Context, condition: Tensor, then: Tensor, otherwise: Tensor) -> Tensor:
    """Elements of `then` where the condition holds, and of `otherwise` elsewhere. All three broadcast."""
    shape = _broadcast_shape(ctx, (condition, then, otherwise))
    aligned = _aligned((condition, then, otherwise), shape)
    value = aligned and tuple([_choose(ctx, *elements) for elements in zip(*aligned, strict=True)])
    return Tensor(shape, then.dtype or otherwise.dtype, value or None)


def _choose(ctx: Context, test: Element, then: Element, otherwise: Element) -> Element:
    if isinstance(test, int | float) or then == otherwise:
        return otherwise if test == 0 else then
    flag, first, second = as_dim(test), as_dim(then), as_dim(otherwise)
    return None if flag is None or first is None or second is None else if_else(ctx.reduce(ne(flag, 0)), first, second)


def cast(ctx: Context, x: Tensor, dtype: str | None) -> Tensor:
    """The tensor in another dtype. Floats go towards 0."""
    if dtype == x.dtype and dtype is not None:
        return x
    if isinstance(span := x.content, Span):
        keeps = dtype in ("int32", "int64") or (span.low == span.high and span.low in (0, 1))
        return Tensor(x.shape, dtype, span if keeps else None)
    value = values.listed(x)
    return Tensor(x.shape, dtype, value and tuple([scalars.convert(ctx, element, dtype) for element in value]))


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
