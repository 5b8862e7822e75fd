"""What a cost has had to leave out, and sums that say so where they grow too long."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping

from shapeinfer.analysis.wording import listing
from shapeinfer.dims import Dim
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.dims.expr import all_terms, from_terms
from shapeinfer.engine.problem import Problem

TOO_LONG = "the formula is too long; set some sizes"
_MAX_LAYERS_NAMED = 3
_MAX_NAME_LENGTH = 48


def _short(name: str) -> str:
    """The end of a long path says most."""
    return name if len(name) <= _MAX_NAME_LENGTH else f"...{name[-_MAX_NAME_LENGTH:]}"


class Gaps:
    """The reasons for which one figure is incomplete, each with the layers or tensors that it concerns."""

    def __init__(self) -> None:
        self._places: dict[str, dict[str, None]] = {}

    def __bool__(self) -> bool:
        return bool(self._places)

    def __contains__(self, place: str) -> bool:
        return any(place in places for places in self._places.values())

    def add(self, reason: str, place: str | None = None) -> None:
        places = self._places.setdefault(reason, {})
        if place is not None:
            places[place] = None

    def warnings(self, figure: str) -> list[Problem]:
        problems = []
        for reason, places in self._places.items():
            where = f" ({listing(list(map(_short, places)), _MAX_LAYERS_NAMED)})" if places else ""
            problems.append(Problem("warning", "incomplete_cost", None, f"{figure} is incomplete: {reason}{where}"))
        return problems

    def sum(self, dims: Iterable[Dim]) -> Dim:
        """The sum of sizes, or of as many of them as one formula can hold."""
        terms = [dim for dim in dims if dim != 0]
        return self.weighted_sum(Counter(terms)) if len(terms) > 1 else next(iter(terms), 0)

    def weighted_sum(self, counts_by_dim: Mapping[Dim, int]) -> Dim:
        counts = list(counts_by_dim.items())
        while True:
            try:
                return from_terms((term, k * count) for dim, count in counts for term, k in all_terms(dim))
            except TooComplexError:
                self.add(TOO_LONG)
                del counts[len(counts) // 2 :]
