"""The calls that one model takes, made to another."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import islice

from shapeinfer.analysis.diff.interface import Interface
from shapeinfer.analysis.diff.needs import Need
from shapeinfer.analysis.diff.proof import counterexamples, implies
from shapeinfer.analysis.diff.report import Example
from shapeinfer.analysis.examples import example_sizes, sizes_near
from shapeinfer.analysis.result import walk_of
from shapeinfer.analysis.usual_sizes import working_example
from shapeinfer.dims import Expr, Predicate, Truth, evaluate, names_in
from shapeinfer.shapes import Shape

_MOST_EXAMPLES = 4  # each costs an inference of both models


class Calls:
    """`source` takes the calls, and `target` is asked about them. `names` has the target's name for each input.

    All formulas are in the source's names for its sizes.
    """

    def __init__(self, source: Interface, target: Interface, names: Mapping[str, str]) -> None:
        self.source, self.target, self.names = source, target, names
        self.known: list[Truth] = [need.truth for need in source.size_needs]

    def offered(self, shapes: Mapping[str, Shape]) -> dict[str, Shape]:
        """The source's input shapes, under the target's names."""
        return {self.names[name]: shape for name, shape in shapes.items() if name in self.names}

    @cached_property
    def answer(self) -> Interface:
        """The target at the source's shapes."""
        return self.target.at(self.offered(self.source.shapes))

    def unmet_needs(self) -> Iterator[Need]:
        """What the target needs, and the source's conditions aren't proved to give.

        Each is assumed from then on, so that one cause is one finding. Afterwards `known` is what both accept.
        """
        for need in self._needs():
            if not implies(self.known, need.truth):
                yield need
                if need.exact:
                    self.known.append(need.truth)
                if False in self.known:
                    return

    def _needs(self) -> Iterator[Need]:
        yield from self.target.declared_needs(self.offered(self.source.shapes))
        if self.answer.failure:
            yield Need(False, self.answer.failure)
        yield from self.answer.size_needs

    def examples(self, goal: Truth = False) -> Iterator[Example]:
        """Calls at which what is known holds and the goal doesn't, and at which the source doesn't fail."""
        for sizes in islice(counterexamples(self.known, goal, self._usual), _MOST_EXAMPLES):
            if (example := self._example(sizes, goal)) and not self.source.at(example.inputs).failure:
                yield example

    @cached_property
    def usual_example(self) -> Example | None:
        """A call that the source takes."""
        return next(Calls(self.source, self.target, self.names).examples(), None)

    def source_at(self, example: Example) -> Interface:
        return self.source.at(example.inputs)

    def target_at(self, example: Example) -> Interface:
        return self.target.at(self.offered(example.inputs))

    def target_refuses(self, example: Example) -> bool:
        declared = self.target.declared_needs(self.offered(example.inputs))
        return any(need.exact and need.truth is False for need in declared) or bool(self.target_at(example).failure)

    def _example(self, sizes: Mapping[str, int], goal: Truth) -> Example | None:
        with suppress(ZeroDivisionError):
            inputs = {name: tuple(evaluate(dim, sizes) for dim in shape) for name, shape in self.source.shapes.items()}
            return Example(dict(sizes), dict(inputs), names_in(goal))
        return None

    @cached_property
    def _usual(self) -> dict[str, int]:
        """A size for each of the source's names. They meet its conditions, if such sizes were found."""
        dims = (dim for shape in self.source.shapes.values() for dim in shape if isinstance(dim, Expr))
        names = dict.fromkeys(own for dim in dims for own in sorted(dim.symbols, key=lambda own: own.name))
        sizes = {own.name: max(own.min, 2 if own.max is None else min(2, own.max)) for own in names}
        needs = [need.truth for need in self.source.size_needs if isinstance(need.truth, Predicate)]
        ordinary = working_example(walk_of(self.source.result), needs) if self.source.result else None
        return sizes | (ordinary or sizes_near(needs, sizes) or example_sizes(needs) or {})
