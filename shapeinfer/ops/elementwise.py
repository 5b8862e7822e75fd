"""Operations on each element, or on each tuple of broadcast elements."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce as fold

from shapeinfer import dtypes
from shapeinfer.dims import Dim, if_else, ne
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Element, Tensor, Value, as_dim
from shapeinfer.ops import scalars, summary_arithmetic, values
from shapeinfer.ops.axis_maps import combining
from shapeinfer.ops.axis_maps.recording import described_by
from shapeinfer.ops.scalars import Operation
from shapeinfer.shapes import Shape, broadcast, normalize_axis


def _broadcast_shape(ctx: Context, tensors: Sequence[Tensor]) -> Shape | None:
    if len(tensors) == 1:
        return tensors[0].shape
    known = [tensor.shape for tensor in tensors if tensor.shape is not None]
    shape = broadcast(ctx, *known)
    return shape if len(known) == len(tensors) else None


def _aligned(tensors: Sequence[Tensor], shape: Shape | None) -> list[Value] | None:
    """Each tensor's value at the broadcast shape, if all have one."""
    if any(tensor.content is None for tensor in tensors) or (sizes := values.small(shape)) is None:
        return None
    aligned = []
    for tensor in tensors:
        value = values.listed(tensor)
        if value is None:
            return None
        aligned.append(values.repeated(value, tensor.shape, sizes))
    return aligned


@described_by(combining.elementwise)
def elementwise(
    ctx: Context, operation: Operation | None, *inputs: Tensor, dtype: str | Callable[..., str | None] | None = None
) -> Tensor:
    """The inputs, broadcast and combined from the left. Without an `operation`, the result has no value.

    The result has the first input's dtype, or the `dtype` given. That may also be a policy such as `same_dtype` or
    `promoted_dtype`, which gives the dtype to compute in. A comparison gives bool, unless a dtype is named.
    """
    working_dtype = inputs[0].dtype
    if callable(dtype):
        working_dtype = dtype(*inputs)
        dtype = None
    if dtype is None:
        dtype = "bool" if operation in scalars.TESTS else working_dtype
    shape = _broadcast_shape(ctx, inputs)
    if operation is None or shape is None:
        return Tensor(shape, dtype)
    if (aligned := _aligned(inputs, shape)) is None:
        return summary_arithmetic.combined(ctx, operation, inputs, shape, working_dtype, dtype)

    def combined(elements: tuple[Element, ...]) -> Element:
        if operation in scalars.UNARY:
            return scalars.compute(ctx, operation, elements, working_dtype)
        return fold(lambda a, b: scalars.compute(ctx, operation, (a, b), working_dtype), elements)

    value = tuple([combined(elements) for elements in zip(*aligned, strict=True)])
    if dtypes.is_integer(dtype) and float in map(type, value):
        value = tuple(scalars.convert(ctx, element, dtype) for element in value)
    return Tensor(shape, dtype, value)


def between(ctx: Context, a: Tensor, b: Tensor) -> Tensor:
    """A tensor that an engine may compute in two ways: each element lies between those of `a` and `b`.

    A size that is made of it is exact where both ways lead to the same one, and else gets a `rounding` name.
    """
    shape = _broadcast_shape(ctx, (a, b))
    aligned = _aligned((a, b), shape)
    if aligned is None:
        return Tensor(shape, a.dtype)
    value = tuple([scalars.between(ctx, first, second, a.dtype) for first, second in zip(*aligned, strict=True)])
    return Tensor(shape, a.dtype, value)


def same_shape(ctx: Context, *tensors: Tensor | None, what: str = "the inputs") -> Shape | None:
    """The shape that tensors must share, without broadcasting. None where no rank is known.

    Omitted inputs are passed over.
    """
    shape = None
    for tensor in tensors:
        if tensor is None or tensor.shape is None:
            continue
        if shape is None:
            shape = tensor.shape
        elif shape != tensor.shape:
            shape = ctx.merge_shapes(shape, tensor.shape, f"{what} must have the same shape")
    return shape


@described_by(combining.clip)
def clip(ctx: Context, x: Tensor, low: Tensor | Dim | float | None, high: Tensor | Dim | float | None) -> Tensor:
    """Each element raised to at least `low`, and then lowered to at most `high`.

    A limit is a number, a tensor that broadcasts with the input, or None for no limit.
    """
    if low is not None:
        x = elementwise(ctx, "maximum", x, _as_tensor(low, x.dtype))
    if high is not None:
        x = elementwise(ctx, "minimum", x, _as_tensor(high, x.dtype))
    return x


def _as_tensor(operand: Tensor | Dim | float, dtype: str | None) -> Tensor:
    return operand if isinstance(operand, Tensor) else Tensor((), dtype, (operand,))


def glu(ctx: Context, x: Tensor, axis: int = -1) -> Tensor:
    """A gated linear unit: one half of an axis gates the other. The axis must have an even size, and is halved."""
    if x.shape is None:
        return x.without_value()
    dims = ctx.dims(x, min_rank=1)
    return x.with_size(axis, ctx.exact_div(dims[normalize_axis(axis, len(dims))], 2, "size of the gated axis"))


@described_by(combining.where)
def where(ctx: Context, condition: Tensor, then: Tensor, otherwise: Tensor) -> Tensor:
    """Elements of `then` where the condition holds, and of `otherwise` elsewhere. All three broadcast."""
    dtype = then.dtype or otherwise.dtype
    shape = _broadcast_shape(ctx, (condition, then, otherwise))
    aligned = _aligned((condition, then, otherwise), shape)
    if shape is None:
        return Tensor(None, dtype)
    if aligned is None:
        return summary_arithmetic.chosen(ctx, condition, then, otherwise, shape, dtype)
    value = tuple([_choose(ctx, *elements) for elements in zip(*aligned, strict=True)])
    return Tensor(shape, dtype, value or None)


def _choose(ctx: Context, test: Element, then: Element, otherwise: Element) -> Element:
    if isinstance(test, int | float) or then == otherwise:
        return otherwise if test == 0 else then
    flag, first, second = as_dim(test), as_dim(then), as_dim(otherwise)
    if flag is None or first is None or second is None:
        return None
    return if_else(ctx.reduce(ne(flag, 0)), first, second)
