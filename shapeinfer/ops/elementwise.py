"""Operations on each element, or on each tuple of broadcast elements."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce as fold

from shapeinfer import dtypes
from shapeinfer.dims import if_else, ne
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Element, Span, Tensor, Value, as_dim
from shapeinfer.ops import scalars, values
from shapeinfer.ops.scalars import Operation
from shapeinfer.shapes import Shape, broadcast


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


def elementwise(
    ctx: Context, operation: Operation | None, *inputs: Tensor, dtype: str | Callable[..., str | None] | None = None
) -> Tensor:
    """The inputs, broadcast and combined from the left. Without an `operation`, the result has no value.

    The result has the first input's dtype, or the `dtype` given. That may also be a policy such as `same_dtype`, which
    gives the dtype to compute in. A comparison gives bool, unless a dtype is named.
    """
    own = inputs[0].dtype
    if callable(dtype):
        own, dtype = dtype(*inputs), None
    shape = _broadcast_shape(ctx, inputs)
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
