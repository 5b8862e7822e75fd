"""The greatest and the least value of a formula over its positions."""

import pytest

from shapeinfer import Context
from shapeinfer.dims import eq, if_else
from shapeinfer.ops.extremes import extreme
from shapeinfer.ops.positions import position, ranges_of


def spikes(count):
    """A formula that is 1, 2, ... `count` at the positions 10, 20, ..., and 0 elsewhere."""
    return sum(if_else(eq(position(0), 10 * height), height, 0) for height in range(1, count + 1))


@pytest.mark.parametrize(("choices", "greatest"), [(1, 1), (6, 6), (7, None)])
def test_a_formula_with_too_many_choices_is_not_searched(choices, greatest):
    assert extreme(Context(), spikes(choices), ranges_of([100]), 1) == greatest
