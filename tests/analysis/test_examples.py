"""The search for sizes that meet some statements."""

import pytest

from shapeinfer.analysis.examples import sizes_near
from shapeinfer.dims import eq, holds, symbol

A, B, C = map(symbol, "abc")


@pytest.mark.parametrize(
    "statement",
    [eq(A * B, 35), eq(A * B, 221), eq(A * A + B * B, 74), eq(5 * A, 7 * B), eq(A * B * C, 1001)],
    ids=str,
)
def test_small_sizes_are_found_where_no_round_one_fits(statement):
    sizes = sizes_near([statement, A >= 2, B >= 2, C >= 2], {"a": 16, "b": 16, "c": 16})
    assert holds(statement, sizes)
    assert min(sizes.values()) >= 2
