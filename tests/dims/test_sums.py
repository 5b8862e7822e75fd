"""Sums, recurrences and monotony of random terms, against integer arithmetic."""

import random
from itertools import pairwise, product

import pytest

from shapeinfer.dims import evaluate, if_else, maximum, minimum, symbol
from shapeinfer.dims.facts import NO_FACTS
from shapeinfer.dims.monotony import direction
from shapeinfer.dims.recurrences import solve_recurrence
from shapeinfer.dims.sums import total

INDEX, T, C = symbol("i", 0), symbol("T"), symbol("C")
SIZES = [{"T": t, "C": c} for t, c in product((1, 2, 7, 8, 9, 24, 31), (1, 3, 8))]


def random_term(rng, depth=2):
    if not depth:
        return rng.choice([0, 1, 4, -3, C, -C]) * INDEX + rng.choice([0, 2, 8, -5, T, C, T - C])
    a, b = random_term(rng, depth - 1), random_term(rng, rng.randrange(depth))
    return rng.choice([minimum(a, b), maximum(a, b), maximum(a, 0), a + b, a - b, a // 2, if_else(a >= b, a, 3), C * a])


@pytest.mark.parametrize("seed", range(4))
def test_a_total_is_the_sum_of_its_terms(seed):
    rng, solved = random.Random(seed), 0
    for _ in range(40):
        term, count = random_term(rng), rng.choice([T, T - 1, (T + 3) // 4, (T + C - 1) // C, T // C, 3, 50])
        formula = total(term, INDEX, count, NO_FACTS)
        if formula is None:
            continue
        solved += 1
        for sizes in SIZES:
            terms = [evaluate(term, sizes | {"i": i}) for i in range(evaluate(count, sizes))]
            assert evaluate(formula, sizes) == sum(terms), (term, count, formula, sizes)
    assert solved >= 15


@pytest.mark.parametrize("sign", [1, -1])
def test_a_term_moves_only_in_its_direction(sign):
    rng = random.Random(0)
    terms = [random_term(rng) for _ in range(300)]
    terms += [random_term(rng, 1) * random_term(rng, 1) for _ in range(300)]
    monotone = [term for term in terms if direction(term, INDEX, NO_FACTS) == sign]
    assert len(monotone) >= 50
    for term, sizes in product(monotone, SIZES):
        values = [sign * evaluate(term, sizes | {"i": i}) for i in range(12)]
        assert all(a <= b for a, b in pairwise(values)), (term, sizes)


SIZE = symbol("size", 0)


@pytest.mark.parametrize("start", [0, 1, T, C])
@pytest.mark.parametrize(
    "following",
    [
        minimum(SIZE + C, T),
        maximum(SIZE - 8, 0),
        SIZE + INDEX,
        2 * INDEX + T,
        SIZE + maximum(minimum(T - 8 * INDEX, 8), 0),
    ],
    ids=str,
)
def test_a_recurrence_is_solved(start, following):
    formula = solve_recurrence(start, SIZE, following, INDEX, NO_FACTS)(INDEX)
    for sizes in SIZES:
        size = evaluate(start, sizes)
        for i in range(8):
            assert evaluate(formula, sizes | {"i": i}) == size
            size = evaluate(following, sizes | {"i": i, "size": size})
