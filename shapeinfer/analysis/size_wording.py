"""A rule for one size, in words."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice

from shapeinfer.analysis.wording import listing
from shapeinfer.dims.sizeset import Stretch
from shapeinfer.shapes.constraints import SymbolInfo

ANY_SIZE = "any size"
_FEW = 4
_MOST_RUNS = 3


def in_words(sizes: Stretch, declared: SymbolInfo, *, suffices: bool) -> str:
    """Only a rule that `suffices`, with no other condition beside it, may say that sizes work."""
    first = list(islice(sizes.upward(sizes.min), _FEW + 1))
    if len(first) == 1:
        return f"exactly {first[0]}"
    if len(first) <= (_FEW if sizes.period > 1 else 2):
        return listing(list(map(str, first)), _FEW, "or")
    extent = _extent(sizes, declared)
    if sizes.period == 1:
        return extent or ANY_SIZE
    residues = sorted(sizes.residues)
    if residues == [0]:
        pattern = "even" if sizes.period == 2 else f"a multiple of {sizes.period}"
    elif sizes.period == 2:
        pattern = "odd"
    elif multiples := _multiples_among(sizes):
        return _multiples_first(sizes, multiples, declared, suffices=suffices)
    else:
        offsets = listing(_runs(residues), 6, "or")
        pattern = f"a multiple of {sizes.period} plus {offsets} ({', '.join(map(str, first[:3]))}, ...)"
    return f"{pattern}, {extent}" if extent else pattern


def _extent(sizes: Stretch, declared: SymbolInfo) -> str:
    # The minimum is worth stating only where the pattern alone would allow a smaller size.
    has_min = sizes._replace(min=min(declared.min, 1)).last_up_to(sizes.min - 1) is not None
    if sizes.max is None:
        return f"at least {sizes.min}" if has_min else ""
    return f"from {sizes.min} to {sizes.max}" if has_min else f"at most {sizes.max}"


def _multiples_among(sizes: Stretch) -> Stretch | None:
    """The valid sizes that are multiples of the smallest number whose multiples are all valid, if there are several."""
    for step in range(2, sizes.period + 1):
        if sizes.period % step == 0 and all(residue in sizes.residues for residue in range(0, sizes.period, step)):
            multiples = sizes._replace(period=step, residues=frozenset([0]))
            first = list(islice(multiples.upward(sizes.min), 2))
            if len(first) < 2:
                return None
            return multiples._replace(min=first[0], max=sizes.max and multiples.last_up_to(sizes.max))
    return None


def _multiples_first(sizes: Stretch, multiples: Stretch, declared: SymbolInfo, *, suffices: bool) -> str:
    """People want a number to pad to. The other valid sizes are mostly an accident of rounding."""
    others = sizes._replace(residues=frozenset(r for r in sizes.residues if r % multiples.period))
    # So many sizes hold more runs than are shown, unless the range ends before.
    runs = _runs(islice(others.upward(others.min), (_MOST_RUNS + 1) * len(others.residues)))
    rest = ", ".join(runs[:_MOST_RUNS]) + (", ..." if len(runs) > _MOST_RUNS else "")
    extent = _extent(multiples, declared)
    if not suffices:
        rule = f"a multiple of {multiples.period}" + (f", {extent}" if extent else "")
        return f"{rule} (or {rest})" if rest else rule
    if multiples.max is None:
        extent = f"from {multiples.min} on" if extent else ""
    rule = f"multiples of {multiples.period} {extent.replace('at most', 'up to')}".strip()
    return f"{rule} work (so do {rest})" if rest else f"{rule} work"


def _runs(ascending: Iterable[int]) -> list[str]:
    """`1 to 3` and `7`, for 1, 2, 3 and 7."""
    numbers = dict.fromkeys(ascending)
    starts = [n for n in numbers if n - 1 not in numbers]
    ends = [n for n in numbers if n + 1 not in numbers]
    return [str(a) if a == b else f"{a} to {b}" for a, b in zip(starts, ends, strict=True)]
