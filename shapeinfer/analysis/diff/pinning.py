"""Narrowing a comparison to given sizes, which may go by the names of either model."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from shapeinfer.analysis.diff.interface import Interface
from shapeinfer.analysis.diff.needs import bind
from shapeinfer.dims import Dim, substitute
from shapeinfer.errors import InvalidInputsError, quote
from shapeinfer.graph.given_sizes import checked_sizes
from shapeinfer.shapes import Shape


def pinned(old: Interface, new: Interface, names: Mapping[str, str], given: Any) -> tuple[Interface, Interface]:
    """Both models with numbers on the axes that the given names stand on. `names` pairs their inputs."""
    symbols = {name: info for name, info in (new.symbols | old.symbols).items() if info.cause is None}
    sizes = checked_sizes(given, symbols)
    of_old: dict[str, Dim] = {name: size for name, size in sizes.items() if name in old.symbols}
    new_shapes = {name: new.shapes[new_name] for name, new_name in names.items() if new_name in new.shapes}
    only_new = {name: size for name, size in sizes.items() if name not in of_old}
    of_old = _numbers(old.shapes, new_shapes, only_new) | of_old

    shapes = _at(old.shapes, of_old)
    for need in old.declared_needs(shapes):
        if need.truth is False:
            message = f"OLD doesn't cover these sizes: its input {quote(need.input)} needs {need.text}"
            raise InvalidInputsError(message, field="sizes")
    old_shapes = {names[name]: shape for name, shape in old.shapes.items() if name in names}
    of_new = _numbers(new.shapes, old_shapes, of_old) | only_new
    return old.at(shapes), new.at(_at(new.shapes, of_new))


def _numbers(own: Mapping[str, Shape], other: Mapping[str, Shape], sizes: Mapping[str, Dim]) -> dict[str, Dim]:
    """The numbers that one model's names get from numbers for the other's."""
    formulas = {name: size for name, size in bind(own, other).items() if not isinstance(size, int)}
    return {name: number for name, size in formulas.items() if isinstance(number := substitute(size, sizes), int)}


def _at(shapes: Mapping[str, Shape], sizes: Mapping[str, Dim]) -> dict[str, Shape]:
    return {name: tuple(substitute(dim, sizes) for dim in shape) for name, shape in shapes.items()}
