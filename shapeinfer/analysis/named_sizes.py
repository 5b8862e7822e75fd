"""An inference done again with names for its inputs' sizes, to see what they must satisfy and where they go."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from shapeinfer.dims import Expr, substitute, symbol
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.dims.parsing import is_name
from shapeinfer.engine.input_spec import TensorSpec, Written
from shapeinfer.graph.inputs import spec_at, walk_graph
from shapeinfer.graph.walk import Walk

_IMAGE_AXES = ("batch", "channels", "height", "width")


@dataclass
class Freed:
    """`walk` has the names, `chosen` the sizes that they stand for, and `declared` the file's where it has one."""

    walk: Walk
    chosen: dict[str, int]
    declared: dict[str, int]


def free(walk: Walk) -> Freed:
    """Name each size that the file leaves open or that the request changed."""
    return _with_names(walk, every_size=False)


def with_every_size_named(walk: Walk) -> Walk:
    """The inference with a name for each input size, also for those that the file fixes."""
    return _with_names(walk, every_size=True).walk


def _with_names(walk: Walk, *, every_size: bool) -> Freed:
    declared_specs = {origin.name: origin.spec for origin in walk.graph.inputs if origin.spec}
    shared = _chosen_elsewhere(walk, declared_specs)
    taken = walk.state.symbols.keys() - shared.keys()
    names: dict[tuple[object, ...], str] = {}
    chosen: dict[str, int] = {}
    fixed: dict[str, int] = {}
    specs = {}
    for input_name, tensor in walk.given.items():
        spec = declared_specs.get(input_name)
        shape = [substitute(size, shared) for size in tensor.shape or ()]
        own = spec.shape if spec and spec.shape is not None and len(spec.shape) == len(shape) else [None] * len(shape)
        for axis, (size, written) in enumerate(zip(shape, own, strict=True)):
            if isinstance(size, Expr) or tensor.value is not None:
                continue
            if not every_size and size in (written, 0):
                continue
            # Sizes that the file gives one name change together, as long as the request keeps them equal.
            key = (written, size) if isinstance(written, str) else (input_name, axis, size)
            if key not in names:
                names[key] = unused_name(_hint(written, input_name, axis, own, len(declared_specs)), taken)
                chosen[names[key]] = size
                if isinstance(written, int):
                    fixed[names[key]] = written
            shape[axis] = symbol(names[key])
        specs[input_name] = spec_at(tensor, shared)._replace(shape=tensor.shape and tuple(shape))
    return Freed(walk_graph(walk.graph, specs) if chosen else walk, chosen, fixed)


def _chosen_elsewhere(walk: Walk, declared: dict[str, TensorSpec]) -> dict[str, int]:
    """The file's names that the request gave one size in some inputs, and left open in others."""
    sizes: dict[str, set[int]] = {}
    for name, spec in declared.items():
        for written, size in zip(spec.shape or (), walk.given[name].shape or (), strict=False):
            if isinstance(written, str) and written in walk.state.symbols and isinstance(size, int):
                sizes.setdefault(written, set()).add(size)
    shared = {name: min(found) for name, found in sizes.items() if len(found) == 1}
    try:
        for tensor in walk.given.values():
            spec_at(tensor, shared)
    except (ZeroDivisionError, TooComplexError):
        return {}  # an input's formula has no value at these sizes, so the request means others by the names
    return shared


def _hint(written: Written, input_name: str, axis: int, shape: Any, input_count: int) -> str:
    if isinstance(written, str) and is_name(written) and not written.startswith("_"):
        return written
    is_image = len(shape) == 4 and shape[1] in (1, 3) and input_count == 1
    return _IMAGE_AXES[axis] if is_image else axis_name(input_name, axis)


def axis_name(input_name: str, axis: int) -> str:
    stem = input_name if is_name(input_name) and not input_name.startswith("_") else "input"
    return f"{stem}_{axis}"


def unused_name(hint: str, taken: set[str]) -> str:
    """A name like the hint that isn't in `taken`, to which it is added."""
    name = hint if hint not in taken else f"{hint}_{len(taken)}"
    while name in taken:
        name += "_"
    taken.add(name)
    return name
