"""Sets of sizes that repeat: stretches of the number line, each with a period and its residues."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from math import gcd, lcm
from typing import NamedTuple

_MAX_LISTED = 8192


class Stretch(NamedTuple):
    """The sizes from `min` to `max` (None: no end) whose remainder by `period` is among `residues`."""

    min: int
    max: int | None
    period: int
    residues: frozenset[int]

    def has(self, size: int) -> bool:
        return self.min <= size and (self.max is None or size <= self.max) and size % self.period in self.residues

    def upward(self, start: int) -> Iterator[int]:
        """The members from `start` up."""
        start = max(start, self.min)
        offsets = sorted((residue - start) % self.period for residue in self.residues)
        while offsets:
            for offset in offsets:
                if self.max is not None and start + offset > self.max:
                    return
                yield start + offset
            start += self.period

    def last_up_to(self, limit: int) -> int | None:
        limit = limit if self.max is None else min(limit, self.max)
        size = max((limit - (limit - residue) % self.period for residue in self.residues), default=None)
        return size if size is not None and size >= self.min else None

    def shortest_period(self) -> Stretch:
        for period in range(1, self.period):
            if not self.period % period and all((r + period) % self.period in self.residues for r in self.residues):
                return self._replace(period=period, residues=frozenset(r % period for r in self.residues))
        return self


class SizeSet(NamedTuple):
    """Stretches in ascending order that leave no gap between them."""

    stretches: tuple[Stretch, ...]

    def members(self, start: int) -> Iterator[int]:
        for stretch in self.stretches:
            yield from stretch.upward(start)

    def is_empty(self) -> bool:
        return all(next(stretch.upward(stretch.min), None) is None for stretch in self.stretches)

    def hull(self) -> tuple[int, int | None]:
        """The smallest and the largest member of a set that isn't empty."""
        low = next(self.members(self.stretches[0].min))
        if self.stretches[-1].max is None and self.stretches[-1].residues:
            return low, None
        ends = [stretch.last_up_to(stretch.max) for stretch in self.stretches if stretch.max is not None]
        return low, max(end for end in ends if end is not None)

    def as_stretch(self) -> Stretch | None:
        """The set as one range with one pattern, if it is one."""
        if self.is_empty():
            return None
        low, high = self.hull()
        step = 0
        for size in islice(self.members(low), _MAX_LISTED if high is not None else 1):
            step = gcd(step, size - low)
            if step == 1:
                break
        step = step or 1
        patterns = {(step, frozenset([low % step]))} | {(s.period, s.residues) for s in self.stretches if s.residues}
        for period, residues in sorted(patterns, key=lambda pattern: (pattern[0], sorted(pattern[1]))):
            whole = Stretch(low, high, period, residues)
            if all(_agree(whole, stretch) for stretch in self.stretches):
                return whole
        return None


def _agree(whole: Stretch, part: Stretch) -> bool:
    """Whether both hold the same sizes where they overlap. One common period shows it."""
    start = max(whole.min, part.min)
    ends = [start + lcm(whole.period, part.period) - 1, whole.max, part.max]
    end = min(end for end in ends if end is not None)
    return end - start < 16 * _MAX_LISTED and all(whole.has(n) == part.has(n) for n in range(start, end + 1))
