"""Axes as products of factors in their order, which tells what a reshape's numbers stood for."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from math import prod
from typing import NamedTuple, TypeAlias

from shapeinfer.analysis.freeing.places import quotient
from shapeinfer.analysis.freeing.ties import Part
from shapeinfer.dims import Dim
from shapeinfer.shapes import Shape


class Factor(NamedTuple):
    size: Dim
    old: Dim

    @property
    def varies(self) -> bool:
        return self.size != self.old


Factors: TypeAlias = tuple[Factor, ...]


class UnsettledError(Exception):
    """The graph doesn't tell what a reshape would do at other sizes. The text says why."""


class _Piece(NamedTuple):
    """What an axis of the result takes of one factor of the input, at the old sizes."""

    factor: int
    old: Dim


def regrouped(factors: Sequence[Factor], old: Shape, is_fixed: Callable[[int, Part], bool]) -> list[Factors]:
    """The factors of each axis after a reshape that gave `old`. `is_fixed` says what weights need of those axes."""
    factors = _joined(factors)
    axes = _pieces(factors, old)
    places = defaultdict(list)
    for axis, pieces in enumerate(axes):
        for index, piece in enumerate(pieces):
            places[piece.factor].append((axis, index))

    result = [[Factor(piece.old, piece.old) for piece in pieces] for pieces in axes]
    for number, factor in enumerate(factors):
        if not factor.varies:
            continue
        own = places[number]
        free = own if len(own) == 1 else [at for at in own if not _is_fixed(axes, *at, is_fixed)]
        if len(free) != 1:
            parts = " * ".join(str(axes[axis][index].old) for axis, index in own)
            raise UnsettledError(f"it splits {factor.size} into {parts}, and nothing tells which of them would grow")
        ((axis, index),) = free
        others = prod(axes[at[0]][at[1]].old for at in own if at != (axis, index))
        result[axis][index] = Factor(factor.size // others, axes[axis][index].old)
    return [tuple(own) for own in result]


def _joined(factors: Sequence[Factor]) -> list[Factor]:
    """The factors, with neighbours that stay as one, since a reshape may cut those anywhere."""
    joined: list[Factor] = []
    for factor in factors:
        if factor.varies and factor.old == 1:
            raise UnsettledError(f"{factor.size} is 1 in the file, so nothing tells which axis it would go to")
        if joined and not factor.varies and not joined[-1].varies:
            size = joined.pop().size * factor.size
            joined.append(Factor(size, size))
        elif factor.old != 1:
            joined.append(factor)
    return joined


def _pieces(factors: Sequence[Factor], old: Shape) -> list[list[_Piece]]:
    pending = deque(_Piece(number, factor.old) for number, factor in enumerate(factors))
    axes = []
    for size in old:
        pieces = []
        lacking = size
        while lacking != 1:
            piece = pending.popleft() if pending else None
            if piece and (rest := quotient(lacking, piece.old)) is not None:
                pieces.append(piece)
                lacking = rest
            elif piece and (rest := quotient(piece.old, lacking)) is not None:
                pieces.append(piece._replace(old=lacking))
                pending.appendleft(piece._replace(old=rest))
                lacking = 1
            else:
                raise UnsettledError(f"the size {size} of its target is no product of its input's sizes")
        axes.append(pieces)
    return axes


def _is_fixed(axes: list[list[_Piece]], axis: int, index: int, is_fixed: Callable[[int, Part], bool]) -> bool:
    low = prod(piece.old for piece in axes[axis][index + 1 :])
    high = low * axes[axis][index].old
    return isinstance(low, int) and isinstance(high, int) and is_fixed(axis, Part(low, high))
