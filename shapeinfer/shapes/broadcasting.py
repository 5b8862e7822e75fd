"""NumPy's broadcasting: align on the right; sizes must be equal, or one of them 1."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer.dims import Dim, eq, if_else
from shapeinfer.errors import ShapeMismatchError, suspecting
from shapeinfer.shapes.checker import Checker, Shape, plainer


def broadcast(ctx: Checker, *shapes: Sequence[Dim]) -> Shape:
    """The shape that all of these broadcast to."""
    result = tuple(shapes[0]) if shapes else ()
    for shape in shapes[1:]:
        if shape != result and shape:
            result = _pair(ctx, result, tuple(shape))
    return result


def _pair(ctx: Checker, left: Shape, right: Shape) -> Shape:
    shared = min(len(left), len(right))
    left_extra, right_extra = len(left) - shared, len(right) - shared
    sizes = [*left[:left_extra], *right[:right_extra]]
    for a, b in zip(left[left_extra:], right[right_extra:], strict=True):
        size: Dim | None
        if a == b or b == 1:
            size = a
        elif a == 1:
            size = b
        else:
            size = _unlike(ctx, a, b)
        if size is None:
            message = f"{list(left)} and {list(right)} don't broadcast: expected equal sizes or 1, found {a} and {b}"
            raise suspecting(ShapeMismatchError(message, expected=a, found=b), right)
        sizes.append(size)
    return tuple(sizes)


def _unlike(ctx: Checker, a: Dim, b: Dim) -> Dim | None:
    """The broadcast of two sizes that are written differently. None where they can't be broadcast."""
    if not ctx.try_require(eq(a, b) | eq(a, 1) | eq(b, 1), f"sizes {a} and {b} must be equal, or one of them 1"):
        return None
    if isinstance(a, int) or isinstance(b, int):
        return a if isinstance(a, int) else b
    if ctx.decide(eq(a, b)):
        return plainer(a, b)
    for one, other in ((a, b), (b, a)):
        if ctx.decide(eq(one, 1)) is False:
            return one
        if ctx.decide(eq(one, 1)):
            return other
    if ctx.decide(a >= 1) and ctx.decide(b >= 1):
        return ctx.maximum(a, b)
    return if_else(eq(a, 1), b, a)  # 0 against 1 gives 0, which is not the maximum


def broadcast_to(ctx: Checker, shape: Sequence[Dim], target: Sequence[Dim], what: str = "the input") -> None:
    """Require a shape to broadcast to a target, which itself stays as it is."""
    if not _fits(ctx, shape, target, what):
        ctx.require(False, f"{what} must broadcast to the target shape", expected=tuple(target), found=tuple(shape))


def _fits(ctx: Checker, shape: Sequence[Dim], target: Sequence[Dim], what: str) -> bool:
    if len(shape) > len(target):
        return False
    for size, wanted in zip(reversed(shape), reversed(target), strict=False):
        if size == wanted or size == 1:
            continue
        if not ctx.try_require(eq(size, wanted) | eq(size, 1), f"{what} must broadcast to {wanted}"):
            return False
    return True
