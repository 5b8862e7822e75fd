"""Proofs and counterexamples, against trying every size."""

import random
from itertools import product

import pytest

from shapeinfer.analysis.diff.proof import counterexamples, implies
from shapeinfer.dims import parse_condition


@pytest.mark.parametrize(
    ("known", "goal"),
    [
        (["a % 6 == 0"], "a % 2 == 0 and a % 3 == 0"),
        (["a % 4 == 0"], "(a + 3)//4 == a//4"),
        (["a == b or a == 1"], "max(a, b) == b"),
        (["a <= 8", "b <= 8"], "a*b <= 64"),
        (["a*b == 12", "a >= 5", "a <= 12"], "b <= 2"),
        ([], "max(a, b) + min(a, b) == a + b"),
        (["c == a + b"], "c - b == a"),
    ],
)
def test_what_follows_is_proved(known, goal):
    assert implies(list(map(parse_condition, known)), parse_condition(goal))


@pytest.mark.parametrize(
    ("known", "goal"),
    [
        ([], "a != 1000003"),
        (["a % 16 == 0"], "a % 32 == 0"),
        (["a == b"], "a*b <= 1000000"),
        (["a >= 32", "b >= 16", "(a//16)*(b//16) == 196"], "b >= 32"),
    ],
)
def test_a_rare_counterexample_is_found(known, goal):
    statements, wanted = list(map(parse_condition, known)), parse_condition(goal)
    assert not implies(statements, wanted)
    sizes = next(counterexamples(statements, wanted, {"a": 2, "b": 2}))
    assert all(eval(text, {}, sizes) for text in known)
    assert not eval(goal, {}, sizes)


def formula(draw, depth):
    if not depth:
        return draw.choice(["a", "b", "a", "b", str(draw.randint(1, 6))])
    x, y, n = formula(draw, depth - 1), formula(draw, draw.randrange(depth)), draw.randint(2, 4)
    forms = ["({x} + {y})", "({x} - {y})", "({x}*{y})", "({x}//{n})", "({x} % {n})", "min({x}, {y})", "max({x}, {y})"]
    return draw.choice([*forms, "({x} if a > {n} else {y})"]).format(x=x, y=y, n=n)


def statement(draw):
    def comparison():
        return f"{formula(draw, draw.randint(0, 2))} {draw.choice(['==', '!=', '<=', '>='])} {formula(draw, 1)}"

    return " or ".join(comparison() for _ in range(draw.randint(1, 2)))


def check_random_claim(seed):
    """Whether the claim was proved. Python's own arithmetic is the judge."""
    draw = random.Random(seed)
    known, goal = [statement(draw) for _ in range(draw.randint(1, 3))], statement(draw)
    if not implies(list(map(parse_condition, known)), parse_condition(goal)):
        return False
    fails = eval(f"lambda a, b: ({') and ('.join(known)}) and not ({goal})")
    assert not any(fails(a, b) for a, b in product(range(1, 25), repeat=2)), (known, goal)
    return True


def test_nothing_false_is_proved():
    assert sum(map(check_random_claim, range(150))) > 30
