"""What one model's declared inputs ask of another's shapes. Sizes are matched by their axes, never by their names."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from shapeinfer.dims import Dim, Expr, Truth, all_of, eq, names_in, substitute, symbol
from shapeinfer.dims.atoms import Symbol
from shapeinfer.dims.polynomial import split
from shapeinfer.shapes import Shape


class Need(NamedTuple):
    """A statement that a model needs to hold. `input` is set where that input's declaration is what asks for it.

    One that isn't `exact` is enough for the model, which may do with less.
    """

    truth: Truth
    text: str
    layer: str | None = None
    input: str | None = None
    exact: bool = True

    @classmethod
    def of(cls, truth: Truth, layer: str | None) -> Need:
        return cls(truth, f"{truth} (at layer {layer})" if layer else str(truth), layer)


class _Axis(NamedTuple):
    input: str
    position: int
    declared: Dim
    offered: Dim


def bind(declared: Mapping[str, Shape], offered: Mapping[str, Shape]) -> dict[str, Dim]:
    """The only size that each declared name can have, given the offered shapes. A name may stay without one."""
    axes = list(_axes(declared, offered))
    sizes: dict[str, Dim] = {}
    for axis in axes:
        if isinstance(axis.declared, Expr) and isinstance(axis.declared.atom, Symbol):
            sizes.setdefault(axis.declared.atom.name, axis.offered)
    while solved := next(filter(None, (_solved(axis, sizes) for axis in axes)), None):
        sizes |= solved
    return sizes


def _solved(axis: _Axis, sizes: Mapping[str, Dim]) -> dict[str, Dim] | None:
    """The one name without a size in a formula such as `2*half + 1`."""
    if isinstance(axis.declared, int):
        return None
    unbound = [own for own in axis.declared.symbols if own.name not in sizes]
    if len(unbound) != 1:
        return None
    factor, rest = split(axis.declared, unbound[0])
    if not isinstance(factor, int) or not factor or unbound[0].name in names_in(rest):
        return None
    return {unbound[0].name: (axis.offered - substitute(rest, sizes)) // factor}


def declared_needs(declared: Mapping[str, Shape], offered: Mapping[str, Shape], *, can_infer: bool) -> list[Need]:
    """With `can_infer`, an inference at the offered shapes will follow, which tells whether 0 works."""
    sizes = bind(declared, offered)
    needs = []
    for axis in _axes(declared, offered):
        own = sorted(axis.declared.symbols, key=lambda s: s.name) if isinstance(axis.declared, Expr) else []
        # Where the axes don't tell a name's size, as in `h*w`, the other model's name for it is worth a try.
        theirs = axis.offered.symbols if isinstance(axis.offered, Expr) else ()
        guessed = {s.name: symbol(s.name, s.min, s.max) for s in theirs}
        known = {s.name: symbol(s.name, s.min, s.max) for s in own} | guessed | sizes
        exact = names_in(axis.declared) <= sizes.keys()
        try:
            parts = [_in_range(s, known[s.name], can_infer) for s in own]
            truth = all_of([*parts, eq(substitute(axis.declared, known), axis.offered)])
        except ZeroDivisionError:
            truth = False
        if not names_in(axis.declared) <= sizes.keys() | guessed.keys():
            truth = False
        if truth is not True:
            wanted = f"axis {axis.position} to be {axis.declared}, not {axis.offered}"
            needs.append(Need(truth, wanted if truth is False else str(truth), input=axis.input, exact=exact))
    return needs


def _in_range(own: Symbol, size: Dim, can_infer: bool) -> Truth:
    # Every name starts at 1 unless told otherwise, so that alone doesn't rule out 0.
    is_default = own.min == 1 and (own.max is None or size == 0)
    low = 0 if is_default and can_infer else own.min
    return all_of([size >= low, own.max is None or size <= own.max])


def _axes(declared: Mapping[str, Shape], offered: Mapping[str, Shape]) -> Iterator[_Axis]:
    for name, shape in declared.items():
        if name in offered and len(offered[name]) == len(shape):
            for position, sizes in enumerate(zip(shape, offered[name], strict=True)):
                yield _Axis(name, position, *sizes)
