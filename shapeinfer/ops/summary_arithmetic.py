"""Arithmetic on whole numbers that are too many to list: on their formulas, and on their bounds."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import reduce as fold

from shapeinfer import dtypes
from shapeinfer.dims import Dim, all_of, ceil_div, eq, if_else, maximum, minimum, ne, negate, substitute
from shapeinfer.engine.context import Context
from shapeinfer.engine.state import state_of
from shapeinfer.engine.tensor import Enclosure, Span, Tensor
from shapeinfer.ops import positions, scalars
from shapeinfer.ops.extremes import extreme, total
from shapeinfer.ops.overflow import overflows
from shapeinfer.ops.summaries import GAVE_UP, Summary, bounds_of, formula_of, is_followed, loosened, summarized
from shapeinfer.shapes import Shape, is_empty

# These give on whole floats what they give on integers.
_EXACT: dict[str, Callable[..., Dim]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "minimum": minimum,
    "maximum": maximum,
    "negative": operator.neg,
    "abs": lambda a: maximum(a, -a),
    "relu": lambda a: maximum(a, 0),
    "sign": lambda a: maximum(minimum(a, 1), -1),
    **dict.fromkeys(("floor", "ceil", "round"), lambda a: a),
}
_DIVISIONS = ("divide", "floor_divide", "mod", "fmod")
# These are greatest and least where their operands are, so they keep bounds attained.
_MONOTONIC = frozenset((*_EXACT, "divide", "floor_divide", "left_shift", "right_shift", "bitwise_not")) - {"abs"}
# These bound their result even where nothing is known of an operand.
_LIMITING = ("minimum", "maximum", "relu", "mod", "fmod")
# A float holds every whole number up to here.
_WHOLE_FLOATS = {"float16": 1 << 11, "bfloat16": 1 << 8, "float32": 1 << 24, "float64": 1 << 53}
_ORDINARY_SIZE = 1 << 24
_INT64 = (-(1 << 63), (1 << 63) - 1)


def combined(
    ctx: Context, operation: str, inputs: Sequence[Tensor], shape: Shape, working: str | None, dtype: str | None
) -> Tensor:
    """An elementwise operation in the `working` dtype, on inputs that broadcast to `shape`."""
    unknown = Tensor(shape, dtype)
    is_limiting = operation in _LIMITING and dtypes.is_integer(working)
    if not is_limiting and not all(map(is_followed, inputs)):
        return unknown
    function = _function(ctx, operation, inputs, working)
    if function is None:
        return unknown
    with suppress(*GAVE_UP):
        operands = _aligned(ctx, inputs, shape)
        element = None if operands is None else function(*operands)
        if operation in scalars.TESTS:
            return unknown if element is None else summarized(ctx, shape, dtype, element, Enclosure(0, 1))
        bounds = _combined_bounds(ctx, operation, function, inputs, working)
        result = summarized(ctx, shape, dtype, element, bounds)
        if all(_fits(ctx, result, each) for each in dict.fromkeys((working, dtype))):
            return result
        if working == dtype:
            return _wrapped(ctx, shape, dtype, element)
    return unknown


def _function(ctx: Context, operation: str, inputs: Sequence[Tensor], dtype: str | None) -> Callable[..., Dim] | None:
    """The operation on formulas. Unlike `scalars.compute`, it leaves no condition, which would name positions."""
    if operation in scalars.TESTS:
        test = scalars.TESTS[operation]
        if operation in scalars.UNARY:
            return lambda a: if_else(test(a), 1, 0)
        return lambda *operands: fold(lambda a, b: if_else(test(a, b), 1, 0), operands)
    if operation in _EXACT:
        exact = _EXACT[operation]
        return exact if operation in scalars.UNARY else lambda *operands: fold(exact, operands)
    if not dtypes.is_integer(dtype):
        return None
    if operation == "bitwise_not":
        return lambda a: -1 - a
    right = bounds_of(inputs[1]) if len(inputs) == 2 else None
    if not isinstance(right, Span):
        return None
    if operation in _DIVISIONS and ctx.decide(right.low >= 1):
        return _division(ctx, operation, bounds_of(inputs[0]))
    if operation in _DIVISIONS and ctx.decide(right.high <= -1):
        return _division_by_negative(ctx, operation)
    factor = scalars.shift_factor(right.low, dtype) if right.low == right.high else None
    if factor is not None and operation == "left_shift":
        return lambda a, _: a * factor
    if factor is not None and operation == "right_shift":
        return lambda a, _: a // factor
    return None


def _division(ctx: Context, operation: str, numerator: Summary | None) -> Callable[[Dim, Dim], Dim]:
    """A quotient or a remainder by a positive number."""
    is_natural = numerator is not None and numerator.low is not None and ctx.decide(numerator.low >= 0)
    if is_natural or operation in ("floor_divide", "mod"):
        return operator.mod if operation in ("mod", "fmod") else operator.floordiv
    if operation == "divide":
        return lambda a, b: if_else(a >= 0, a // b, ceil_div(a, b))
    return lambda a, b: if_else(a >= 0, a % b, -(-a % b))


def _division_by_negative(ctx: Context, operation: str) -> Callable[[Dim, Dim], Dim]:
    """Negating both operands keeps a quotient and negates a remainder, whichever way they round."""
    by_positive = _division(ctx, operation, None)
    sign = -1 if operation in ("mod", "fmod") else 1
    return lambda a, b: sign * by_positive(-a, -b)


def _aligned(ctx: Context, inputs: Sequence[Tensor], shape: Shape) -> list[Dim] | None:
    """Each input's formula in the positions of the broadcast shape, if all have one."""
    if not all(map(is_followed, inputs)):
        return None
    operands = []
    for x in inputs:
        own = formula_of(ctx, x)
        if own is None or positions.has_unknowns(own):
            return None
        if x.shape != shape:
            own = positions.at(ctx, own, positions.broadcast_indices(ctx, ctx.dims(x), shape), shape)
        operands.append(own)
    return operands


def _combined_bounds(
    ctx: Context, operation: str, function: Callable[..., Dim], inputs: Sequence[Tensor], dtype: str | None
) -> Summary | None:
    """The bounds of the result, from those of the operands alone."""
    ends: list[tuple[Dim, Dim]] = []
    is_attained = operation in _MONOTONIC
    for x in inputs:
        bounds = bounds_of(x)
        is_attained &= isinstance(bounds, Span)
        if bounds is not None and bounds.low is not None and bounds.high is not None:
            ends.append((bounds.low, bounds.high))
        elif operation in _LIMITING and (limits := dtypes.integer_range(dtype)):
            ends.append(limits)
        else:
            return None
    (first_low, first_high), (last_low, last_high) = ends[0], ends[-1]
    if operation in ("mod", "fmod") and ctx.decide(last_high <= -1):
        return Enclosure(last_low + 1, 0 if operation == "mod" else -last_low - 1)
    if operation in ("mod", "fmod"):
        is_natural = operation == "mod" or ctx.decide(first_low >= 0)
        return Enclosure(0 if is_natural else 1 - last_high, last_high - 1)
    if operation == "abs":
        return Enclosure(0, ctx.maximum(first_high, -first_low))

    def at_ends(a: tuple[Dim, Dim], b: tuple[Dim, Dim]) -> tuple[Dim, Dim]:
        if operation in ("add", "minimum", "maximum"):
            return function(a[0], b[0]), function(a[1], b[1])
        if operation == "subtract":
            return a[0] - b[1], a[1] - b[0]
        corners = [function(left, right) for left in a for right in b]
        return ctx.minimum(*corners), ctx.maximum(*corners)

    if operation in ("negative", "bitwise_not"):
        low, high = function(first_high), function(first_low)
    elif operation in scalars.UNARY:
        low, high = function(first_low), function(first_high)
    else:
        low, high = fold(at_ends, ends)
    varying = [ctx.dims(x) for x, (least, most) in zip(inputs, ends, strict=True) if least != most]
    kind = Span if is_attained and _each_meets_each(varying) else Enclosure
    return kind(ctx.simplify(low), ctx.simplify(high))


def _each_meets_each(shapes: Sequence[Shape]) -> bool:
    """Whether no two of the shapes are longer than 1 on the same axis."""
    long_axes = [axis for shape in shapes for axis, size in enumerate(reversed(shape)) if size != 1]
    return len(long_axes) == len(set(long_axes))


def _fits(ctx: Context, x: Tensor, dtype: str | None) -> bool:
    """Whether a dtype holds the elements without wrapping or rounding. Ordinary sizes are taken to fit a wide one."""
    bounds = bounds_of(x)
    if bounds is None or bounds.low is None or bounds.high is None:
        element = formula_of(ctx, x)
        return dtype == "int64" and not (element is not None and overflows(element, *_INT64))
    if dtype == "int64":
        return not overflows(bounds.low, *_INT64) and not overflows(bounds.high, *_INT64)
    if dtype in _WHOLE_FLOATS:
        least, most = -_WHOLE_FLOATS[dtype], _WHOLE_FLOATS[dtype]
    else:
        least, most = dtypes.integer_range(dtype or "int64") or (0, 1)
    fits = ctx.reduce(all_of([bounds.low >= least, bounds.high <= most]))
    if isinstance(fits, bool):
        return fits
    if most < _ORDINARY_SIZE or (least == 0 and not ctx.decide(bounds.low >= 0)):
        return False
    if most < 1 << 32:
        state_of(ctx).exact_only_while(fits)
        return True
    return not overflows(bounds.high, least, most)


def _wrapped(ctx: Context, shape: Shape, dtype: str | None, element: Dim | None) -> Tensor:
    """Whole numbers as an integer dtype holds them: what doesn't fit wraps around."""
    limits = dtypes.integer_range(dtype)
    if limits is None or element is None or positions.has_unknowns(element):
        return Tensor(shape, dtype)
    least, most = limits
    with suppress(*GAVE_UP):
        return summarized(ctx, shape, dtype, (element - least) % (most - least + 1) + least, Enclosure(least, most))
    return Tensor(shape, dtype)


def converted(ctx: Context, x: Tensor, dtype: str | None) -> Tensor:
    """The elements in another dtype."""
    if not is_followed(x) or x.shape is None or dtype is None:
        return x.with_dtype(dtype)
    if dtype == "bool":
        return combined(ctx, "not_equal", (x, Tensor((), x.dtype, (0,))), x.shape, x.dtype, dtype)
    if not _fits(ctx, x, dtype):
        # Engines differ on a float that is out of range.
        return _wrapped(ctx, x.shape, dtype, formula_of(ctx, x) if dtypes.is_integer(x.dtype) else None)
    if isinstance(x.content, Span | Enclosure):
        return Tensor(x.shape, dtype, x.content)
    return summarized(ctx, x.shape, dtype, formula_of(ctx, x), bounds_of(x))


def chosen(ctx: Context, condition: Tensor, then: Tensor, otherwise: Tensor, shape: Shape, dtype: str | None) -> Tensor:
    """Elements of `then` where the condition holds, and of `otherwise` elsewhere."""
    if not is_followed(then) or not is_followed(otherwise):
        return Tensor(shape, dtype)
    element = bounds = None
    with suppress(*GAVE_UP):
        lows, highs = [], []
        for side in map(bounds_of, (then, otherwise)):
            if side is not None and side.low is not None and side.high is not None:
                lows.append(side.low)
                highs.append(side.high)
        if len(lows) == 2 and dtypes.is_integer(dtype):
            bounds = Enclosure(ctx.minimum(*lows), ctx.maximum(*highs))
        if operands := _aligned(ctx, (condition, then, otherwise), shape):
            flag, first, second = operands
            element = positions.at(ctx, if_else(ne(flag, 0), first, second), positions.positions(len(shape)), shape)
    return summarized(ctx, shape, dtype, element, bounds)


def reduced(ctx: Context, x: Tensor, axes: Sequence[int], operation: str) -> Tensor:
    """The elements combined along some axes, which become 1."""
    dims = ctx.dims(x)
    shape = tuple([1 if axis in axes else size for axis, size in enumerate(dims)])
    unknown = x.with_shape(shape)
    if not is_followed(x) and 0 not in dims:
        return unknown
    own = formula_of(ctx, x)
    if own is not None and positions.has_unknowns(own):
        own = None
    ranges = {positions.name_of(axis): dims[axis] for axis in axes}
    with suppress(*GAVE_UP):
        if operation in ("maximum", "minimum") or (operation in ("or", "and") and x.dtype == "bool"):
            return _reduced_to_extreme(ctx, x, own, ranges, shape, 1 if operation in ("maximum", "or") else -1)
        if operation == "multiply" and own == 1:
            return summarized(ctx, shape, x.dtype, 1)
        if operation == "add" and own is not None:
            result = summarized(ctx, shape, x.dtype, total(ctx, own, ranges))
            return result if _is_exact_sum(ctx, x, result) else unknown
    return unknown


def _reduced_to_extreme(
    ctx: Context, x: Tensor, own: Dim | None, ranges: positions.Ranges, shape: Shape, sign: int
) -> Tensor:
    bounds = bounds_of(x)
    if isinstance(bounds, Span) and all(size == 1 for size in shape):
        element: Dim | None = bounds.high if sign > 0 else bounds.low
    else:
        element = None if own is None else extreme(ctx, own, ranges, sign)
    has_none = ctx.reduce(is_empty(list(ranges.values())))
    if has_none is False:
        return summarized(ctx, shape, x.dtype, element, loosened(bounds))
    # The extreme of no elements is the far end of the dtype.
    limits = dtypes.integer_range(x.dtype)
    if has_none is True:
        element = 0  # it is never chosen
    if element is None or limits is None:
        return x.with_shape(shape)
    least, most = limits
    if has_none is not True:
        # Arithmetic on that end wraps and formulas don't, so later checks may be off where there are no elements.
        state_of(ctx).exact_only_while(negate(has_none))
        ctx.incomplete()
    return summarized(ctx, shape, x.dtype, if_else(has_none, least if sign > 0 else most, element))


def accumulated(ctx: Context, x: Tensor, axis: int, operation: str, *, exclusive: bool, reverse: bool) -> Tensor:
    """Running totals along an axis."""
    own = formula_of(ctx, x) if is_followed(x) else None
    if own is None or positions.has_unknowns(own):
        return x.without_value()
    shape = ctx.dims(x)
    if operation == "multiply":
        return summarized(ctx, shape, x.dtype, 1 if own == 1 else None)
    # How many elements come before this one, and the position of each that is added.
    before: Dim = positions.position(axis)
    term: Dim = positions.named("#term")
    if reverse:
        before, term = shape[axis] - 1 - before, shape[axis] - 1 - term
    with suppress(*GAVE_UP):
        terms = substitute(own, {positions.name_of(axis): term})
        element = total(ctx, terms, {"#term": before if exclusive else before + 1})
        result = summarized(ctx, shape, x.dtype, element)
        if _is_exact_sum(ctx, x, result):
            return result
    return x.without_value()


def _is_exact_sum(ctx: Context, terms: Tensor, result: Tensor) -> bool:
    """Whether no partial sum wraps or rounds. Floats of both signs might, although their total is small."""
    if dtypes.is_float(terms.dtype):
        bounds = bounds_of(terms)
        if bounds is None or bounds.low is None or not ctx.decide(bounds.low >= 0):
            return False
    return _fits(ctx, result, terms.dtype)


def count_of_non_zero(ctx: Context, x: Tensor) -> Dim | None:
    """How many elements are not 0, where their formula tells."""
    own = formula_of(ctx, x) if is_followed(x) else None
    if own is None or positions.has_unknowns(own):
        return None
    return total(ctx, if_else(eq(own, 0), 0, 1), positions.ranges_of(ctx.dims(x)))
