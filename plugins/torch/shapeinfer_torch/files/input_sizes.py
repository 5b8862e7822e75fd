"""The sizes that an export gave its inputs: their names, and the conditions that they put on other inputs."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from shapeinfer import Context, Tensor, UnreadableModelError, get_limits
from shapeinfer.dims import Dim, Expr, eq, names_in, substitute, symbol
from shapeinfer_torch.files.expressions import FormulaError, Formulas
from shapeinfer_torch.files.schema import Range, Size
from shapeinfer_torch.files.size_names import is_size_name

_SYMBOL = re.compile(r"[su][0-9]{1,20}")
_UNENFORCED_MINIMUM = 2  # PyTorch traces as if no size were 0 or 1, and then lets them pass
_UNBOUNDED = (1 << 63) - 2


class Input(NamedTuple):
    """An input of the program. One that `is_number` is a SymInt, and has its value as its only size."""

    name: str
    dtype: str | None
    sizes: Sequence[Size]
    is_number: bool = False


class Place(NamedTuple):
    input: int
    axis: int


@dataclass(frozen=True)
class _Source:
    """Where a symbol is read from: the size at `place` is `factor*symbol + offset`."""

    place: Place
    factor: int
    offset: int

    def solve(self, size: Dim) -> Dim:
        return (size - self.offset) // self.factor


class InputSizes:
    def __init__(self, inputs: Sequence[Input], ranges: Mapping[str, Range]) -> None:
        self.inputs = inputs
        formulas = Formulas()
        steps: dict[Place, int] = {}
        self._sizes: dict[Place, Dim | None] = {}  # in the export's symbols; None where it can't be read
        for index, given in enumerate(inputs):
            get_limits().check("max_rank", len(given.sizes), "an input's rank")
            for axis, size in enumerate(given.sizes):
                self._sizes[Place(index, axis)] = size.get("as_int")
                if size.get("as_int", 0) < 0 and not given.is_number:
                    raise UnreadableModelError(f"input {given.name!r} has a negative size", found=size["as_int"])
                if "as_expr" in size:
                    with suppress(FormulaError):
                        steps[Place(index, axis)] = formulas.add(size["as_expr"]["expr_str"])
        range_steps = {}
        for text in ranges:
            with suppress(FormulaError):
                range_steps[text] = formulas.add(text)

        symbols = {name: symbol(name, 0) for name in formulas.names() if _SYMBOL.fullmatch(name)}
        values = formulas.values(symbols)
        for place, step in steps.items():
            if type(values[step]) in (int, Expr):
                self._sizes[place] = values[step]
        # As in PyTorch, only the range of an input's whole size counts. The others may be stale.
        self._ranges = {values[step]: ranges[text] for text, step in range_steps.items()}
        self._sources = self._find_sources()

    def _find_sources(self) -> dict[str, _Source]:
        sources: dict[str, _Source] = {}
        plain: dict[str, _Source] = {}
        for place, size in self._sizes.items():
            if size is None or len(names_in(size)) != 1:
                continue
            (name,) = names_in(size)
            own = symbol(name, 0)
            with suppress(ZeroDivisionError):
                offset = substitute(size, {name: 0})
                factor = substitute(size, {name: 1}) - offset
                if isinstance(offset, int) and isinstance(factor, int) and factor > 0 and size == factor * own + offset:
                    found = plain if size == own else sources
                    found.setdefault(name, _Source(place, factor, offset))
        return sources | plain

    def declared(self, chosen: Mapping[str, Mapping[int, str]]) -> list[list[int | str]]:
        """Each input's sizes, in readable names. `chosen` has the names that the user gave, by input and axis."""
        names: dict[Place, str] = {}
        for place in self._sizes:
            name = chosen.get(self.inputs[place.input].name, {}).get(place.axis, "")
            if is_size_name(name):
                names[place] = name
        taken = set(names.values())
        source_places = {source.place for source in self._sources.values()}
        for place, size in self._sizes.items():
            if place not in names and (place in source_places or not self._has_formula(size)):
                names[place] = self._name_for(place, taken)
                taken.add(names[place])

        solved = {name: source.solve(symbol(names[source.place])) for name, source in self._sources.items()}
        shapes: list[list[int | str]] = [[] for _ in self.inputs]
        for place, size in self._sizes.items():
            if place in names:
                shapes[place.input].append(names[place])
            elif isinstance(size, Expr):
                shapes[place.input].append(str(_substituted(size, solved)))
            elif size is not None:
                shapes[place.input].append(size)
        return shapes

    def _has_formula(self, size: Dim | None) -> bool:
        return size is not None and names_in(size) <= self._sources.keys()

    def _name_for(self, place: Place, taken: set[str]) -> str:
        given = self.inputs[place.input]
        is_free = ["as_int" not in size for size in given.sizes]
        usual = None
        if place.axis == 0 and len(is_free) >= 2:
            usual = "batch"
        elif is_free[1:] == [False, True, True]:  # an image, with the channels first
            usual = "height" if place.axis == 2 else "width"
        if usual and usual not in taken:
            return usual
        stem = re.sub(r"[^A-Za-z0-9]+", "_", given.name).strip("_")[:60]
        if not stem[:1].isalpha():
            stem = f"input{stem}"
        name = f"{stem}_value" if given.is_number else f"{stem}_dim{place.axis}"
        return f"{name}_{len(taken)}" if name in taken else name

    def sizes_of(self, ctx: Context, tensors: Sequence[Tensor]) -> dict[Place, Dim]:
        """The sizes that the inputs have in this inference."""
        sizes = {}
        for index, (given, tensor) in enumerate(zip(self.inputs, tensors, strict=True)):
            what = f"input '{given.name}'"
            if given.is_number:
                value = ctx.scalar(tensor, what)
                sizes[Place(index, 0)] = ctx.fresh("missing_value") if value is None else value
                continue
            for axis, size in enumerate(ctx.dims(tensor, len(given.sizes), what=what)):
                sizes[Place(index, axis)] = size
        return sizes

    def as_traced(self, sizes: Mapping[Place, Dim]) -> dict[Place, Dim]:
        """The same sizes, with one that must be even as `2*(size//2)`. Guards on it then cancel as in the trace."""
        traced = dict(sizes)
        for source in self._sources.values():
            if isinstance(size := sizes[source.place], Expr):
                traced[source.place] = source.factor * source.solve(size) + source.offset
        return traced

    def require(self, ctx: Context, tensors: Sequence[Tensor]) -> None:
        """Require the fixed sizes, the ranges, and the relations between sizes."""
        sizes = self.sizes_of(ctx, tensors)
        solved = {name: source.solve(sizes[source.place]) for name, source in self._sources.items()}
        for source in self._sources.values():
            size = sizes[source.place]
            remainder = source.offset % source.factor
            plus = f" plus {remainder}" if remainder else ""
            reason = f"the export takes {self._describe(source.place)} as a multiple of {source.factor}{plus}"
            ctx.require(eq(size % source.factor, remainder), reason, found=size)
        for place, exported in self._sizes.items():
            size, where = sizes[place], self._describe(place)
            if exported is None or not self._has_formula(exported):
                ctx.incomplete()
                ctx.warn("unchecked_guard", f"the export's formula for {where} can't be checked")
            elif isinstance(exported, int):
                ctx.merge(exported, size, f"the export fixes {where}")
            else:
                ctx.merge(_substituted(exported, solved), size, f"the export ties {where} to other sizes")
                self._require_range(ctx, exported, size, where)

    def _require_range(self, ctx: Context, exported: Dim, size: Dim, where: str) -> None:
        bounds = self._ranges.get(exported)
        if bounds is None:
            return
        low, high = bounds["min_val"], bounds["max_val"]
        if low is not None and low > _UNENFORCED_MINIMUM:
            ctx.require(size >= low, f"the export's range for {where} begins at {low}", found=size)
        if high is not None and high < _UNBOUNDED:
            ctx.require(size <= high, f"the export's range for {where} ends at {high}", found=size)

    def _describe(self, place: Place) -> str:
        given = self.inputs[place.input]
        return f"'{given.name}'" if given.is_number else f"axis {place.axis} of '{given.name}'"


def _substituted(size: Dim, symbols: Mapping[str, Dim]) -> Dim:
    try:
        return substitute(size, symbols)
    except ZeroDivisionError:
        raise UnreadableModelError(f"the input size {size} divides by 0") from None
