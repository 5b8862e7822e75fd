"""Facts about more names than a small table holds."""

import random

import pytest

from shapeinfer.dims import eq, evaluate, holds, symbol
from shapeinfer.dims.expr import sum_of
from shapeinfer.dims.facts import Facts

SIZES = [symbol(f"s{index:03}") for index in range(300)]


def given(statements):
    facts = Facts()
    for statement in statements:
        facts = facts.assume(facts.reduce(statement))
    return facts


@pytest.mark.parametrize(
    "sizes", [SIZES, SIZES[::-1], random.Random(0).sample(SIZES, 300)], ids=["up", "down", "mixed"]
)
def test_equal_sizes_become_one_and_then_a_number(sizes):
    facts = given(eq(sizes[0], size) for size in sizes[1:])
    assert {facts.simplify(size) for size in sizes} == {SIZES[0]}
    fixed = facts.assume(facts.reduce(eq(sizes[150], 7)))
    assert fixed.simplify(sum_of(sizes)) == 2100
    assert facts.simplify(sum_of(sizes)) == 300 * SIZES[0]  # the earlier facts are as they were


def test_a_late_relation_among_many_of_one_size_is_used():
    first = SIZES[0]
    facts = given(first >= size + index for index, size in enumerate(SIZES[1:], 1))
    for index in (1, 9, 150, 299):
        assert facts.reduce(first >= SIZES[index] + index) is True
        assert facts.bounds(first - SIZES[index])[0] >= index
    assert facts.bounds(first - SIZES[299]) == (299, None)
    assert facts.bounds(first - SIZES[299] + symbol("free", 2, 5)) == (301, None)


def test_each_of_many_sizes_keeps_its_own_multiple_and_alternatives():
    multiples = [eq(size % (2 + index % 5), 0) for index, size in enumerate(SIZES[:150])]
    hub = SIZES[150]
    facts = given([*multiples, *(eq(size, hub) | eq(size, 1) for size in SIZES[151:])])
    assert facts.simplify(2 * (SIZES[0] // 2) + 6 * (SIZES[149] // 6)) == SIZES[0] + SIZES[149]
    assert facts.reduce(SIZES[151] <= hub) is True
    assert facts.reduce(SIZES[299] <= hub) is True


@pytest.mark.parametrize("seed", range(5))
def test_what_follows_from_many_facts_holds_where_they_do(seed):
    rng = random.Random(seed)
    names = SIZES[:40]
    point = {str(size): rng.randint(1, 6) for size in names}

    def some_sum():
        return rng.choice([1, 2]) * rng.choice(names[:3]) + rng.choice([-1, 1]) * rng.choice(names[:30])

    sums = [some_sum() for _ in range(150)]
    gaps = [(dim - evaluate(dim, point), rng.random()) for dim in sums]
    facts = given(eq(gap, 0) if roll < 0.05 else gap >= -1 if roll < 0.5 else gap <= 1 for gap, roll in gaps)
    for _ in range(100):
        dim = some_sum() - rng.choice(names)
        value = evaluate(dim, point)
        low, high = facts.bounds(dim)
        assert evaluate(facts.simplify(dim), point) == value
        assert (low is None or low <= value) and (high is None or value <= high)
        assert holds(facts.reduce(dim >= 2), point) == (value >= 2)
