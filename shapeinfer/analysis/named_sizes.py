"""An inference done again with names for its inputs' sizes, to see what they must satisfy and where they go."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from shapeinfer.analysis.hints import Hint
from shapeinfer.analysis.wording import listing, size_flag
from shapeinfer.dims import Dim, Expr, names_in, substitute, symbol
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.dims.parsing import is_name
from shapeinfer.engine.input_spec import TensorSpec, Written
from shapeinfer.graph.inputs import spec_at, walk_graph
from shapeinfer.graph.walk import Walk

_IMAGE_AXES = ("batch", "channels", "height", "width")


@dataclass
class Freed:
    """`walk` has the names, `chosen` the sizes that they stand for, and `declared` the file's where it has one.

    `labels` has what to call a name that was made up here, and that the user wouldn't know.
    """

    walk: Walk
    chosen: dict[str, int]
    declared: dict[str, int]
    labels: dict[str, str]

    def in_users_names(self, text: str) -> str:
        """A formula or a condition, with labels in place of the made-up names."""
        return re.sub(r"\w+", lambda word: self.labels.get(word[0], word[0]), text)


def free(walk: Walk) -> Freed:
    """Name each size that the file leaves open or that the request changed."""
    return _with_names(walk, every_size=False)


def with_every_size_named(walk: Walk) -> Walk:
    """The inference with a name for each input size, also for those that the file fixes."""
    return _with_names(walk, every_size=True).walk


def _with_names(walk: Walk, *, every_size: bool) -> Freed:
    declared_specs = _declared(walk)
    shared = _chosen_elsewhere(walk)
    # Sizes that the request set by name get those names back. An empty axis stays empty.
    chosen = {} if every_size else {name: size for name, size in walk.sizes.items() if size}
    inputs = walk.named if chosen else walk.given
    numbers = shared | {name: 0 for name, size in walk.sizes.items() if not size}
    taken = (walk.state.symbols.keys() - shared.keys()) | chosen.keys()
    names: dict[tuple[object, ...], Dim] = {}
    for tensor in inputs.values():
        names |= {(str(size), chosen[str(size)]): size for size in tensor.shape or () if str(size) in chosen}
    fixed: dict[str, int] = {}
    labels: dict[str, str] = {}
    specs = {}
    for input_name, tensor in inputs.items():
        spec = declared_specs.get(input_name)
        shape = [substitute(size, numbers) for size in tensor.shape or ()]
        own = spec.shape if spec and spec.shape is not None and len(spec.shape) == len(shape) else [None] * len(shape)
        for axis, (size, written) in enumerate(zip(shape, own, strict=True)):
            if isinstance(size, Expr) or tensor.value is not None:
                continue
            if not every_size and size in (written, 0):
                continue
            # Sizes that the file gives one name change together, as long as the request keeps them equal.
            key = (written, size) if isinstance(written, str) else (input_name, axis, size)
            if key not in names:
                familiar = _familiar_name(written, axis, own, len(declared_specs))
                name = unused_name(familiar or axis_name(input_name, axis), taken)
                names[key], chosen[name] = symbol(name), size
                if name != familiar:
                    labels[name] = f"{input_name}.shape[{axis}]"
                if isinstance(written, int):
                    fixed[name] = written
            shape[axis] = names[key]
        specs[input_name] = spec_at(tensor, numbers)._replace(shape=tensor.shape and tuple(shape))
    return Freed(walk_graph(walk.graph, specs) if chosen else walk, chosen, fixed, labels)


def _declared(walk: Walk) -> dict[str, TensorSpec]:
    return {origin.name: origin.spec for origin in walk.graph.inputs if origin.spec}


def size_hints(walk: Walk) -> list[Hint]:
    """Advice for a request that gave one input's shape, where it probably meant the sizes in all inputs."""
    untouched = (size for name in walk.as_declared for size in walk.given[name].shape or ())
    still_open = {name for size in untouched for name in names_in(size)}
    sizes = {name: size for name, size in _chosen_elsewhere(walk).items() if name in still_open}
    if not sizes:
        return []
    verb, them = ("is", "it") if len(sizes) == 1 else ("are", "them")
    finding = f"{listing(list(sizes), 6)} {verb} still open in other inputs"
    return [Hint("open_elsewhere", finding, f"{finding}; {size_flag(sizes)} sets {them} in all")]


def _chosen_elsewhere(walk: Walk) -> dict[str, int]:
    """The file's names that the request gave one size in some inputs, and left open in others."""
    spelt = {info.original or name: name for name, info in walk.state.symbols.items() if info.cause is None}
    sizes: dict[str, set[int]] = {}
    for name, spec in _declared(walk).items():
        for written, size in zip(spec.shape or (), walk.given[name].shape or (), strict=False):
            if _spelling(written) in spelt and isinstance(size, int):
                sizes.setdefault(spelt[_spelling(written)], set()).add(size)
    shared = {name: min(found) for name, found in sizes.items() if len(found) == 1}
    if not shared:
        return {}
    try:
        for tensor in walk.given.values():
            spec_at(tensor, shared)
    except (ZeroDivisionError, TooComplexError):
        return {}  # an input's formula has no value at these sizes, so the request means others by the names
    return shared


def _spelling(written: Written) -> str:
    """A declared dim's text without its range: `N` for `N:1..8`."""
    if not isinstance(written, str):
        return ""
    return written.rpartition(":")[0].strip() if ".." in written else written


def _familiar_name(written: Written, axis: int, shape: Any, input_count: int) -> str | None:
    """The file's name for an axis, or the usual one for an image's."""
    name = _spelling(written)
    if is_name(name) and not name.startswith("_"):
        return name
    is_image = len(shape) == 4 and shape[1] in (1, 3) and input_count == 1
    return _IMAGE_AXES[axis] if is_image else None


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
