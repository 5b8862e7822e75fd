"""Einstein summation."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from shapeinfer.dims import Dim
from shapeinfer.errors import InvalidParamsError, quote
from shapeinfer.shapes.broadcasting import broadcast
from shapeinfer.shapes.checker import Checker, Shape

_TERM = re.compile(r"([A-Za-z]*)(\.\.\.)?([A-Za-z]*)")


def einsum(ctx: Checker, equation: str, shapes: Sequence[Sequence[Dim]]) -> Shape:
    """The shape that NumPy's `einsum` gives. Between operands, sizes broadcast."""
    left, arrow, right = equation.replace(" ", "").partition("->")
    terms = [_parts(term, equation) for term in left.split(",")]
    if len(terms) != len(shapes):
        raise _wrong(equation, f"it has {len(terms)} operands, but there are {len(shapes)} inputs")
    sizes: dict[str, Dim] = {}
    batch: Shape = ()
    for index, ((head, dots, tail), shape) in enumerate(zip(terms, shapes, strict=True)):
        spare = len(shape) - len(head + tail)
        ctx.require(spare >= 0 if dots else spare == 0, f"input {index} must fit {head + dots + tail!r}", found=shape)
        batch = broadcast(ctx, batch, shape[len(head) : len(head) + spare])
        own: dict[str, Dim] = {}
        for label, size in zip(head + tail, (*shape[: len(head)], *shape[len(head) + spare :]), strict=True):
            own[label] = ctx.merge(own.get(label, size), size, f"a diagonal over {label!r} needs equal sizes")
        sizes |= {label: broadcast(ctx, (sizes.get(label, size),), (size,))[0] for label, size in own.items()}
    if arrow:
        head, dots, tail = _parts(right, equation)
    else:
        counts = Counter(label for head, _, tail in terms for label in head + tail)
        head, dots, tail = "", "...", "".join(sorted(label for label, count in counts.items() if count == 1))
    if len(set(head + tail)) < len(head + tail) or not set(head + tail) <= sizes.keys():
        raise _wrong(equation, "the output's labels must be distinct, and stand in an operand")
    return (*[sizes[label] for label in head], *(batch if dots else ()), *[sizes[label] for label in tail])


def _parts(term: str, equation: str) -> tuple[str, str, str]:
    match = _TERM.fullmatch(term) if len(term) < 200 else None
    if not match:
        raise _wrong(equation, f"expected letters and at most one ellipsis, found {quote(term)}")
    return match[1], match[2] or "", match[3]


def _wrong(equation: str, why: str) -> InvalidParamsError:
    return InvalidParamsError(
        f"the equation {quote(equation)} is wrong: {why}", found=equation, field="params.equation"
    )
