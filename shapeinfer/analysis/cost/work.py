"""The multiply-accumulates that records add up to."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import cast

from shapeinfer.analysis.cost.gaps import TOO_LONG, Gaps
from shapeinfer.dims import Dim, Expr, if_else, maximum, names_in
from shapeinfer.dims.divisors import with_nonzero_divisors
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.dims.facts import Facts
from shapeinfer.dims.sums import total
from shapeinfer.engine.records import BodyRun, Branches, Macs, Record, Repeated
from shapeinfer.graph.walk import Walk


class Work:
    """Counts what it can, and notes the rest in `gaps`."""

    def __init__(self, facts: Facts) -> None:
        self.gaps = Gaps()
        self._facts = facts
        self._products: dict[Macs, Dim] = {}
        self._bodies: dict[Walk, Dim] = {}

    def of(self, records: Sequence[Record], layer: str) -> Dim:
        try:
            return sum(self._of_record(record, layer) for record in records)
        except TooComplexError:
            self.gaps.add(TOO_LONG, layer)
            return 0

    def _of_record(self, record: Record, layer: str) -> Dim:
        match record:
            case Macs():
                return self._of_product(record, layer)
            case BodyRun(walk):
                return self._of_body(walk)
            case Repeated():
                return self._of_loop(record, layer)
            case Branches(test, then, otherwise):
                sides = self.of(then, layer), self.of(otherwise, layer)
                return maximum(*sides) if test is None else if_else(self._facts.reduce(test), *sides)
        return 0

    def _of_product(self, record: Macs, layer: str) -> Dim:
        if None in record.factors:
            self.gaps.add("the work of some layers isn't known", layer)
            return 0
        if record not in self._products:
            factors = cast(tuple[Dim, ...], record.factors)
            self._products[record] = prod(map(self._facts.simplify, factors))
        return self._products[record]

    def _of_body(self, walk: Walk) -> Dim:
        if walk not in self._bodies:
            layers = [self.of(records, walk.prefix + node.name) for node, records in walk.records.items()]
            self._bodies[walk] = self.gaps.sum(layers)
        return self._bodies[walk]

    def _of_loop(self, loop: Repeated, layer: str) -> Dim:
        once = 0 if loop.times == 0 else self.of(loop.records, layer)
        if once == 0:
            return 0
        if loop.times is None:
            self.gaps.add("a loop's trips aren't known", layer)
            return 0
        times = self._facts.simplify(loop.times)
        found: Dim | None
        if names_in(once) & loop.local_names:
            found = None
        elif isinstance(loop.number, Expr) and names_in(once) & names_in(loop.number):
            found = total(once, loop.number, times, self._facts)
        else:
            found = times * with_nonzero_divisors(once, self._facts)
        if found is None:
            self.gaps.add("a loop's work changes from trip to trip, and has no formula", layer)
            return 0
        return found
