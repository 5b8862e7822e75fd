"""Sizes like those that people use, at which a model works."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from shapeinfer.analysis.examples import sizes_near
from shapeinfer.analysis.reinference import inferred_at
from shapeinfer.dims import Expr, Predicate, Truth, holds, is_vague, names_in, symbol
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.dims.logic import Junction
from shapeinfer.dims.rewriting import Rewriter
from shapeinfer.errors import ShapeInferError
from shapeinfer.graph.walk import Walk
from shapeinfer.shapes.constraints import SymbolInfo

_BATCH = 2  # not 1, which would hide a batch that only broadcasts
_CHANNELS = 3
_VOLUME_SIDE = 64
# An image's side and a sequence's length. The later pairs are for models whose conditions aren't all known.
_SIDES_AND_LENGTHS = ((224, 16), (256, 64), (32, 4))
_MOST_WISHES = 24  # each is one more search


def working_example(walk: Walk, needs: Sequence[Predicate]) -> dict[str, int] | None:
    """A size for each of the inputs' names, at which the model was inferred again without an error.

    `needs` are the conditions on those names. None means that no such sizes were found.
    """
    if walk.errors:
        return None
    for side, length in _SIDES_AND_LENGTHS:
        usual, sides = _usual_sizes(walk, side, length)
        if not usual:
            return {}
        with suppress(ShapeInferError, TooComplexError, ZeroDivisionError):
            example = _fitting(walk, needs, usual, sides)
            if example is not None and not inferred_at(walk, example).errors:
                return example
    return None


def _usual_sizes(walk: Walk, side: int, length: int) -> tuple[dict[str, int], list[str]]:
    """A size for each name, going by the axes on which it stands, and the names that are an image's sides."""
    usual: dict[str, int] = {}
    for tensor in (walk.named or walk.given).values():
        shape = tensor.shape or ()
        free = [axis for axis, size in enumerate(shape) if axis and isinstance(size, Expr)]
        has_two_sides = len(free) >= 2 and (len(shape) >= 4 or shape[0] in (1, _CHANNELS))
        is_image = has_two_sides or (len(shape) == 4 and shape[1] == _CHANNELS)
        for axis, size in enumerate(shape):
            if axis == 0:
                guess = _BATCH
            elif not is_image:
                guess = length
            elif axis == 1 and len(free) == len(shape) - 1 >= 3:
                guess = _CHANNELS
            else:
                guess = side if len(shape) <= 4 else min(side, _VOLUME_SIDE)
            for name in names_in(size):
                usual[name] = max(usual.get(name, 0), guess)
    names = _symbols(walk)
    sides = [name for name in names if usual.get(name) == side]
    return {name: _within(walk.state.symbols[name], usual.get(name, length)) for name in names}, sides


def _within(bounds: SymbolInfo, size: int) -> int:
    return max(bounds.min, size if bounds.max is None else min(size, bounds.max))


def _symbols(walk: Walk) -> dict[str, Expr]:
    known = walk.state.symbols.items()
    return {name: symbol(name, info.min, info.max) for name, info in known if info.cause is None}


def _fitting(
    walk: Walk, needs: Sequence[Predicate], usual: Mapping[str, int], sides: Sequence[str]
) -> dict[str, int] | None:
    """Sizes that meet the needs, and as many wishes as can be met beside them."""
    statements: list[Truth] = list(needs)
    best = _square(walk, statements, usual, sides) or sizes_near(statements, usual)
    searches = 0
    for wish in _wishes(walk):
        if best is None or searches == _MOST_WISHES:
            break
        if not _is_met(wish, best):
            searches += 1
            wished = [*statements, wish]
            better = _square(walk, wished, usual, sides) or sizes_near(wished, usual)
            if better is None:
                continue
            best = better
        statements.append(wish)
    return best


def _wishes(walk: Walk) -> Iterator[Truth]:
    """That no size is 0 or 1: neither an input's, nor a computed one where a condition has alternatives."""
    for size in _symbols(walk).values():
        yield size >= 2
    recorded = (condition.predicate for condition in walk.state.conditions)
    choosing = {name for need in recorded if isinstance(need, Junction) and not need.is_and for name in names_in(need)}
    if choosing:
        shapes = dict.fromkeys(tensor.shape for tensor in walk.slots if tensor)
        for size in dict.fromkeys(size for shape in shapes for size in shape or ()):
            if names_in(size) & choosing and not is_vague(size):
                yield size >= 2


def _is_met(wish: Truth, sizes: Mapping[str, int]) -> bool:
    with suppress(ZeroDivisionError):
        return holds(wish, sizes)
    return False


def _square(
    walk: Walk, statements: Sequence[Truth], usual: Mapping[str, int], sides: Sequence[str]
) -> dict[str, int] | None:
    """Sizes at which an image's two sides are equal, as they mostly are where its area is fixed."""
    if len(sides) != 2:
        return None
    height, width = sides
    symbols = _symbols(walk)
    with suppress(ZeroDivisionError):
        as_height = Rewriter({width: symbols[height]})
        sizes = sizes_near(map(as_height.truth, statements), usual)
        if sizes is not None:
            sizes[width] = sizes[height]
            return sizes if _within(walk.state.symbols[width], sizes[width]) == sizes[width] else None
    return None
