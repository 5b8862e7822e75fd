"""Real-valued factors as fractions, so that sizes come of exact arithmetic."""

from __future__ import annotations

from fractions import Fraction

from shapeinfer import dtypes

_DENOMINATORS = (1, 10, 100, 1000, 10_000, 100_000, 1_000_000)


def as_fraction(number: float, dtype: str | None = "float64") -> Fraction:
    """The fraction that a finite float of this dtype stands for: 1/10 for 0.1, and 1/3 for `1/3`."""
    written = Fraction(repr(number))
    for denominator in _DENOMINATORS:
        simple = written.limit_denominator(denominator)
        if simple == number or dtypes.round_float(float(simple), dtype) == number:
            return simple
    return written
