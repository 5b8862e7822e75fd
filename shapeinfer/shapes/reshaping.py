"""Reshape targets, with their 0 and -1 entries."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer.dims import Dim, Expr, Predicate, all_of, eq, if_else, ne, negate
from shapeinfer.dims.atoms import Quotient
from shapeinfer.dims.polynomial import factorize
from shapeinfer.errors import InvalidInputsError, InvalidParamsError
from shapeinfer.shapes.axes import normalize_axis
from shapeinfer.shapes.checker import Checker, Shape
from shapeinfer.shapes.emptiness import is_empty


def reshape(
    ctx: Checker,
    shape: Sequence[Dim] | None,
    target: Sequence[Dim | None],
    *,
    zero_copies: bool,
    skip_zeros: bool = False,
) -> Shape:
    """The shape that a target gives. None is an unknown rank in `shape`, and an unknown entry in `target`.

    One entry may be -1, and takes what is left. With `zero_copies`, a 0 copies the input's size at its position.
    A size of 0 beside the -1 is an error. With `skip_zeros` it is not, and the zeros of both shapes are left out.
    Where zeros are copied, only those are left out.
    """
    if target.count(-1) > 1:
        message = f"the target may hold one -1 at most: found {list(target)}"
        raise InvalidInputsError(message, expected="at most one -1", found=target)
    entries = [_entry(ctx, shape, axis, size, zero_copies) for axis, size in enumerate(target)]
    sizes = [size for size in entries if size is not None and size != -1]
    # An entry that isn't known may be the -1.
    unknown = len(entries) - len(sizes)
    if shape is None or unknown > 1:
        return tuple(ctx.fresh("missing_value") if size is None or size == -1 else size for size in entries)
    if not unknown:
        _require_same_count(ctx, shape, sizes)
        return tuple(sizes)
    if None in entries and not ctx.decide(ctx.product(sizes) >= 1):
        left_over = ctx.fresh("missing_value")  # beside a 0, the element count says nothing of it
    elif skip_zeros and zero_copies:
        own, given = _without_empty_copies(ctx, shape, target, entries)
        left_over = _left_over(ctx, own, given, target)
    elif skip_zeros and ctx.decide(is_empty(sizes)) is not False:
        left_over = _left_beside_zero(ctx, shape, sizes)
    else:
        left_over = _left_over(ctx, shape, sizes, target)
    return tuple(left_over if size is None or size == -1 else size for size in entries)


def _without_empty_copies(
    ctx: Checker, shape: Sequence[Dim], target: Sequence[Dim | None], entries: Sequence[Dim | None]
) -> tuple[list[Dim], list[Dim]]:
    """The input's sizes and the target's but for its -1, with 1 for both where a 0 copies a size that may be 0."""
    own, given = list(shape), []
    for axis, (written, size) in enumerate(zip(target, entries, strict=True)):
        if written is None or size is None or size == -1:
            continue
        if axis >= len(shape) or _is_not_zero(ctx, size) or _is_not_zero(ctx, shape[axis]):
            given.append(size)
        elif size == shape[axis]:
            own[axis] = 1  # whether it is copied or stated, it cancels
        else:
            is_copy = ctx.reduce(eq(written, 0))
            own[axis] = if_else(is_copy, 1, shape[axis])
            given.append(if_else(is_copy, 1, size))
    return own, given


def _left_over(ctx: Checker, shape: Sequence[Dim], sizes: list[Dim], target: Sequence[Dim | None]) -> Dim:
    """The size that a -1 takes beside the target's other `sizes`."""
    for size in sizes:
        ctx.require(ne(size, 0), "beside a -1, the target's sizes can't be 0", found=tuple(target))
    own, given = _without_shared(ctx, shape, sizes)
    divisor, count = ctx.product(given), ctx.product(own)
    if isinstance(count, int) and isinstance(divisor, int) and count % divisor:
        reason = f"{list(shape)} can't be reshaped to {list(target)}"
        ctx.require(False, reason, expected=f"a multiple of {ctx.product(sizes)} elements", found=ctx.product(shape))
    return ctx.exact_div(count, divisor, "element count")


def _left_beside_zero(ctx: Checker, shape: Sequence[Dim], sizes: list[Dim]) -> Dim:
    """The size that a -1 takes where one of the other `sizes` may be 0. Zeros then count on neither side."""
    empty = ctx.reduce(is_empty(sizes))
    reason = "only an empty tensor can be reshaped to a size of 0"
    ctx.require(negate(empty) | is_empty(shape), reason, found=tuple(shape))
    own, others = list(shape), []
    for size in sizes:
        if size in own:
            own.remove(size)
        else:
            others.append(ctx.maximum(size, 1))
    count = if_else(empty, ctx.product([ctx.maximum(size, 1) for size in own]), ctx.product(own))
    return ctx.exact_div(count, ctx.product(others), "element count")


def _entry(ctx: Checker, shape: Sequence[Dim] | None, axis: int, size: Dim | None, zero_copies: bool) -> Dim | None:
    """A target's entry with a 0 resolved: a size, -1, or None where it can't be told."""
    if size is None or size == -1:
        return size
    if isinstance(size, Expr) and shape is not None and axis < len(shape) and size is shape[axis]:
        return size
    if isinstance(size, int) and size > 0:
        return size
    size = ctx.simplify(size)
    ctx.require(size >= -1, "a target's size can't be below -1", found=size)
    if size == -1:
        return size
    if isinstance(size, Expr) and size not in (shape or ()) and not ctx.decide(size >= 0):
        # It may be the -1 or a size. As a size it must fit the element count, which goes unchecked.
        ctx.incomplete()
        return None
    is_zero = ctx.reduce(eq(size, 0)) if zero_copies else False
    if is_zero is False:
        return size
    if shape is None:
        return None
    if axis < len(shape):
        return if_else(is_zero, shape[axis], size)
    ctx.require(ne(size, 0), f"the 0 at position {axis} of the target has no axis to copy in {list(shape)}")
    return size


def _without_shared(ctx: Checker, left: Sequence[Dim], right: Sequence[Dim]) -> tuple[list[Dim], list[Dim]]:
    """Both lists without the sizes, other than 0, that they share. It keeps products small."""
    own, other = [], list(right)
    for size in left:
        if size in other and _is_not_zero(ctx, size):
            other.remove(size)
        else:
            own.append(size)
    return own, other


def _is_not_zero(ctx: Checker, size: Dim) -> bool:
    return size != 0 if isinstance(size, int) else bool(ctx.decide(size >= 1))


def _require_same_count(ctx: Checker, shape: Sequence[Dim], sizes: list[Dim]) -> None:
    own, given = _without_shared(ctx, shape, sizes)
    same = eq(ctx.product(own), ctx.product(given))
    if isinstance(same, Predicate) and (pairs := _factor_pairs(ctx, own, given)):
        same = all_of(eq(a, b) for a, b in pairs)
    if same is not True:
        reason = f"reshaping {list(shape)} to {sizes} must keep the element count"
        ctx.require(same, reason, expected=ctx.product(sizes), found=ctx.product(shape))


def _factor_pairs(ctx: Checker, own: list[Dim], given: list[Dim]) -> list[tuple[Dim, Dim]]:
    """Equalities of one name each that say what the equal counts say, if there are such.

    `H*W == 256*(H//16)*(W//16)` needs `H == 16*(H//16)` and the same of W: neither can make up for the other.
    """
    own_scale, own_factors = factorize(ctx.product(own))
    given_scale, given_factors = factorize(ctx.product(given))
    if len(own_factors) != len(given_factors) or len(own_factors) < 2:
        return []
    pairs: list[tuple[Dim, Dim]] = []
    for factor in own_factors:
        partners = [other for other in given_factors if other.symbols == factor.symbols]
        atom = partners[0].atom if len(partners) == 1 else None
        if not isinstance(atom, Quotient) or not isinstance(atom.denominator, int):
            return []
        own_scale *= atom.denominator
        pairs.append((factor, atom.denominator * partners[0]))
    if own_scale == 0 or own_scale != given_scale or len({partner for _, partner in pairs}) < len(pairs):
        return []
    # Equal products mean equal factors only if all factors of one side are at least their partners.
    for sign in (1, -1):
        if all(ctx.decide((sign * (a - b) >= 0) & (a >= 1) & (b >= 0)) for a, b in pairs):
            return pairs
    return []


def merge_axes(ctx: Checker, shape: Sequence[Dim], axis: int, end_axis: int) -> Shape:
    """The shape with the axes from `axis` to `end_axis`, both included, made one."""
    first, last = normalize_axis(axis, len(shape)), normalize_axis(end_axis, len(shape), "end_axis")
    if first > last:
        message = f"end_axis can't come before axis: expected at least {first}, found {last}"
        raise InvalidParamsError(message, expected=f"at least {first}", found=last, field="params.end_axis")
    return (*shape[:first], ctx.product(shape[first : last + 1]), *shape[last + 1 :])
