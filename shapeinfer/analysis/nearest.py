"""The nearest sizes that work, for a request whose sizes don't."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from shapeinfer.analysis.named_sizes import Freed, free
from shapeinfer.analysis.reinference import inferred_at
from shapeinfer.analysis.wording import listing
from shapeinfer.dims import Dim, Predicate, all_of, holds, names_in, symbol
from shapeinfer.dims.conditions import essential
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.dims.rewriting import Rewriter
from shapeinfer.dims.solving import THOROUGH, solve
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import ShapeInferError
from shapeinfer.graph.walk import Walk

_MOST = 3  # each suggestion is checked by inferring the model again


@dataclass(frozen=True)
class Suggestion:
    """`text` names the nearest sizes. `inputs` are whole shapes that work, at the nearest of them."""

    text: str
    inputs: dict[str, tuple[Dim, ...] | None]

    def to_json(self) -> dict[str, Any]:
        shapes = {name: Tensor(shape).to_json()["shape"] for name, shape in self.inputs.items()}
        return {"text": self.text, "inputs": shapes}


def nearest_sizes(walk: Walk) -> list[Suggestion]:
    try:
        freed = free(walk)
        if freed.walk.errors:
            return []  # no size would help
        return _Search(freed).suggestions()
    except (ShapeInferError, TooComplexError, ZeroDivisionError):
        return []


class _Search:
    def __init__(self, freed: Freed) -> None:
        self.freed, self.chosen = freed, freed.chosen
        needed = (condition.predicate for condition in essential(freed.walk.state.conditions))
        self.needed = [predicate for predicate in needed if names_in(predicate) <= self.chosen.keys()]

    def broken(self, sizes: dict[str, int]) -> list[Predicate]:
        def fails(predicate: Predicate) -> bool:
            with suppress(ZeroDivisionError):
                return not holds(predicate, sizes)
            return True

        return list(filter(fails, self.needed))

    def suggestions(self) -> list[Suggestion]:
        suspects = self.suspects(self.chosen)
        found = self.suggestions_for([name] for name in suspects[: 2 * _MOST])
        if not found:
            # No size can change alone where, say, height times width is fixed. Equal sizes then change together.
            equal: dict[int, list[str]] = {}
            for name in suspects:
                equal.setdefault(self.chosen[name], []).append(name)
            found = self.suggestions_for(names for names in equal.values() if len(names) > 1)
        if not found:
            declared = {name: size for name, size in self.freed.declared.items() if name in suspects}
            if declared and (inputs := self.working(self.chosen | declared)):
                sizes = listing([self.described([name], size) for name, size in declared.items()], 4)
                found = [Suggestion(f"the file's own {sizes} fit", inputs)]
        return found[:_MOST]

    def suggestions_for(self, groups: Iterable[Sequence[str]]) -> list[Suggestion]:
        return [suggestion for names in groups if (suggestion := self.suggestion(names))]

    def suspects(self, sizes: dict[str, int]) -> list[str]:
        involved = {name for predicate in self.broken(sizes) for name in names_in(predicate)}
        return [name for name in self.chosen if name in involved]

    def suggestion(self, names: Sequence[str]) -> Suggestion | None:
        """For sizes that change together, with any other that is at fault moved to its nearest too."""
        size = self.chosen[names[0]]
        working = {}
        for nearest in self.neighbours(names, self.chosen):
            sizes = self.chosen | dict.fromkeys(names, nearest)
            for other in self.suspects(sizes):
                if other in self.suspects(sizes):
                    sizes[other] = next(self.neighbours([other], sizes), sizes[other])
            if inputs := self.working(sizes):
                working[nearest] = inputs
        if not working:
            return None
        if len(working) > 1:
            working.pop(1, None)  # it mostly fits only because it broadcasts
        fail = "doesn't fit" if len(names) == 1 else "don't fit"
        work = "does" if len(working) == 1 else "do"
        text = f"{self.described(names, size)} {fail}; {listing([str(n) for n in sorted(working)], 2)} {work}"
        return Suggestion(text, next(iter(working.values())))

    def described(self, names: Sequence[str], size: int) -> str:
        labels = [self.freed.labels.get(name, name) for name in names]
        return f"{listing(labels, 4)} {size}" if labels == list(names) else f"{listing(labels, 4)} = {size}"

    def neighbours(self, names: Sequence[str], sizes: dict[str, int]) -> Iterator[int]:
        """The valid sizes just below and above, the nearer first, while all other sizes stay."""
        size = sizes[names[0]]
        rewriter = Rewriter(dict[str, Dim](sizes) | dict.fromkeys(names, symbol("size")))
        with suppress(ZeroDivisionError):
            together = all_of(rewriter.truth(p) for p in self.needed if names_in(p) & set(names))
            solution = solve(together, THOROUGH) if isinstance(together, Predicate) else None
            if solution:
                lower = [stretch.last_up_to(size - 1) for stretch in solution.stretches]
                sides = [max(filter(None, lower), default=None), next(solution.members(size + 1), None)]
                yield from sorted(filter(None, sides), key=lambda side: abs(side - size))
                # Where only 224 to 239 are valid, the nearest to 256 is 239, but the model was made for 224.
                lowest = next(solution.members(1), None)
                if lowest and sides[0] and not sides[1] and sides[0] // 2 < lowest < sides[0]:
                    yield lowest

    def working(self, sizes: dict[str, int]) -> dict[str, tuple[Dim, ...] | None] | None:
        bounds = ((sizes[name], self.freed.walk.state.symbols[name]) for name in sizes)
        if self.broken(sizes) or any(info.max is not None and size > info.max for size, info in bounds):
            return None
        walk = inferred_at(self.freed.walk, sizes)
        return None if walk.errors else {name: tensor.shape for name, tensor in walk.given.items()}
